"""A simulated fleet that is tested only at lower speeds than it is trained at. Chapter 17."""

import functools
from pathlib import Path

import numpy as np
import pandas as pd

from uatrlib.datasets.simulated import CODE, Passages, cached_fleet
from uatrlib.datasets.splits import Split
from uatrlib.fingerprint import code_digest
from uatrlib.simulation.fleet import CLASSES, Ship, draw_ship, record_passage
from uatrlib.storage import shrunk

SEED = 101
THROTTLES = {"train": (0.9, 1.05), "validation": (0.9, 1.05), "test": (0.55, 0.75)}


@functools.cache
def trial_ships() -> dict[str, Ship]:
    """Five ships of each class, by name."""
    rng = np.random.default_rng([SEED, 0])
    numbers = range(1, 2 if shrunk() else 6)
    return {f"{label}-{n}": draw_ship(label, rng) for label in CLASSES for n in numbers}


def trial_manifest() -> Path:
    """Five passages of every ship, generated on first use."""

    def passages() -> Passages:
        rng = np.random.default_rng([SEED, 1])
        for name, ship in trial_ships().items():
            for part in ("train", "train", "validation", "test", "test"):
                throttle = rng.uniform(*THROTTLES[part])
                yield ship.label, name, f"{part}_passage", record_passage(ship, 28, rng, throttle)

    key = code_digest(*CODE, "datasets/speed_trial.py")
    return cached_fleet(f"{key}-{len(trial_ships())}", passages)


def trial_split(segments: pd.DataFrame) -> Split:
    """Each passage's name says which set it is in."""
    part = segments.file.str.split("_").str[1]
    return Split(*(np.flatnonzero(part == name) for name in THROTTLES))
