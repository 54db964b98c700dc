"""Everything that decides a recognition run. The defaults are the paper's, where it gives one."""

from dataclasses import dataclass

from uatrlib.audiofile import MIN_RATE
from uatrlib.errors import require_known, require_positive, require_rules

FEATURES = ("mel", "stft", "cqt")
METHODS = ("plain", "gan", "augment", "smooth")


@dataclass(frozen=True)
class DataSettings:
    """What every recogniser needs: which segments, how they are split, and a seed."""

    split: str = "auto"
    fold: int = 0
    inner: bool = False
    shipsear_classes: int = 9
    rate: int = 52_734
    segment_seconds: float = 30.0
    segment_hop_seconds: float = 15.0
    seed: int = 0

    def __post_init__(self) -> None:
        rules = {
            f"rate must be {MIN_RATE} or more": self.rate >= MIN_RATE,
            "segment_seconds must lie from 0.1 to 600": 0.1 <= self.segment_seconds <= 600,
            "segment_hop_seconds must be 0.1 or more": self.segment_hop_seconds >= 0.1,
        }
        require_rules(rules)


@dataclass(frozen=True)
class Settings(DataSettings):
    """The paper's recogniser. The reference page of the book explains each field."""

    # Features
    feature: str = "mel"
    frame_seconds: float = 0.050
    hop_seconds: float = 0.025
    frame_pool: int = 1
    bands: int = 300
    bin_pool: int = 1
    bins_per_octave: int = 30
    lowest_hz: float = 20.0
    # Network
    width: int = 64
    heads: int = 8
    # Training
    batch_size: int = 32
    learning_rate: float = 5e-4
    warmup_epochs: int = 5
    epochs: int = 100
    patience: int = 10
    # Regularization
    method: str = "plain"
    alpha: float = 2.0
    min_snr_db: float = 5.0
    max_snr_db: float = 30.0
    gan_steps: int = 4000
    gan_share: float = 0.25
    # Pruning
    epsilon: float = 0.0
    tau: int = 10
    pruning_rate: float = 2.5e-3
    random_removals: tuple[int, ...] = ()
    # Thinning before the first epoch, which is not in the paper
    thin_share: float = 0.0
    thin_by: str = "similarity"

    def __post_init__(self) -> None:
        require_known("feature", self.feature, FEATURES)
        require_known("method", self.method, METHODS)
        require_known("way to thin", self.thin_by, ("similarity", "random", "class"))
        zero = (
            "fold",
            "seed",
            "warmup_epochs",
            "patience",
            "alpha",
            "epsilon",
            "tau",
            "thin_share",
        )
        require_positive(self, may_be_zero=zero, signed=("min_snr_db", "max_snr_db"))
        super().__post_init__()
        span = self.frame_seconds + (self.frame_pool - 1) * self.hop_seconds
        rules = {
            "thin_share must be under 1": self.thin_share < 1,
            "hop_seconds must be a sample or more": self.hop_seconds * self.rate >= 1,
            "frame_seconds must hold bin_pool bins": self.frame_seconds * self.rate
            >= 2 * self.bin_pool,
            "segment_seconds must hold frame_pool frames": span <= self.segment_seconds,
            "heads must divide 8 × width": 8 * self.width % self.heads == 0,
            "batch_size must be 2 or more": self.batch_size >= 2,
            "min_snr_db must not exceed max_snr_db": self.min_snr_db <= self.max_snr_db,
            "tau must be under epochs for pruning to act": not self.epsilon
            or self.tau < self.epochs,
        }
        require_rules(rules)
