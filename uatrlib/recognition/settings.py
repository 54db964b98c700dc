"""Everything that decides a recognition run. The defaults are the paper's, where it gives one."""

from dataclasses import dataclass, fields

from uatrlib.audiofile import MIN_RATE
from uatrlib.errors import InputError, require_known

FEATURES = ("mel", "stft", "cqt")
METHODS = ("plain", "gan", "augment", "smooth")


@dataclass(frozen=True)
class Settings:
    """The reference page of the book explains each field."""

    # Data
    split: str = "auto"
    fold: int = 0
    inner: bool = False
    shipsear_classes: int = 9
    rate: int = 52_734
    segment_seconds: float = 30.0
    segment_hop_seconds: float = 15.0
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
    seed: int = 0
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

    def __post_init__(self) -> None:
        require_known("feature", self.feature, FEATURES)
        require_known("method", self.method, METHODS)
        may_be_zero = ("fold", "seed", "warmup_epochs", "patience", "alpha", "epsilon", "tau")
        for name in (field.name for field in fields(self) if field.type in (int, float)):
            value, signed = getattr(self, name), name.endswith("snr_db")
            if not signed and (value < 0 or (value == 0 and name not in may_be_zero)):
                least = "0 or more" if name in may_be_zero else "above 0"
                raise InputError(f"The setting {name} is {value}. It must be {least}.")
        span = self.frame_seconds + (self.frame_pool - 1) * self.hop_seconds
        rules = {
            f"rate must be {MIN_RATE} or more": self.rate >= MIN_RATE,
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
        for rule, holds in rules.items():
            if not holds:
                raise InputError(f"The setting {rule}. Change it.")
