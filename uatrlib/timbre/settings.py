"""Everything that decides a timbre run. The defaults are the paper's, where it gives one."""

from dataclasses import dataclass

from uatrlib.errors import require_positive, require_rules

RATE = 16_000
SECONDS = 3


@dataclass(frozen=True)
class TimbreSettings:
    """The timbre page of the book explains each field."""

    # Content
    ships: int = 1000
    signals: int = 20
    # Network
    width: int = 64
    blocks: int = 4
    codes: int = 512
    adain: bool = True
    quantize: bool = True
    # Training; steps are counted per epoch
    seed: int = 0
    epochs: int = 20
    batch_size: int = 16
    crop_seconds: float = 3.0
    learning_rate: float = 1e-3
    rebuild_steps: int = 875
    commitment: float = 0.25
    restyle_steps: int = 875
    style_weight: float = 10.0
    # The improved setting
    excitation: bool = False
    mixer_steps: int = 200
    balance: float = 0.53
    # Scoring
    pairs: int = 1000

    @property
    def crop(self) -> int:
        """Samples in a training crop: a whole number of the top level's feature vectors."""
        return round(self.crop_seconds * RATE / 16) * 16

    def __post_init__(self) -> None:
        require_positive(self, may_be_zero=("seed", "commitment", "style_weight", "balance"))
        rules = {
            "ships must be 10 or more, to leave some for testing": self.ships >= 10,
            f"crop_seconds must lie from 0.064 to {SECONDS}": 0.064 <= self.crop_seconds <= SECONDS,
            "balance must lie from 0 (all noise) to 1 (all lines)": self.balance <= 1,
            "pairs must be 4 or more": self.pairs >= 4,
        }
        require_rules(rules)
