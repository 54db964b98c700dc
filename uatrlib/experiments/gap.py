"""Why is our score below the paper's, and how far can it be raised? Chapter 16."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from torch import Tensor

from uatrlib import audio
from uatrlib.datasets import Recordings
from uatrlib.datasets.segments import Indices
from uatrlib.datasets.splits import FOLDS, Split
from uatrlib.experiments.folds import compare, honest_splits
from uatrlib.experiments.pruning_paper import RECIPES
from uatrlib.experiments.recognition import prepare, resolve, run_recognition, stored_trial
from uatrlib.recognition.inputs import Inputs
from uatrlib.recognition.training import train

BEST = {"method": "best"}
RIVALS = {"the paper's recipe": RECIPES["smooth, pruned"], "best": BEST}
ABLATIONS: dict[str, dict[str, Any]] = {
    "best": {},
    "one network": {"members": 1},
    "one crop": {"crops": 1},
    "classes not balanced": {"balanced": False},
    "mixup added": {"mixup": 0.5},
    "50 ms frames": {"frame_seconds": 0.05},
    **{f"no {group}": {"leave_out": group} for group in ("shape", "lines", "wander", "beat")},
}
SUSPECTS: dict[str, dict[str, Any]] = {
    "the baseline": {},
    "half the band": {"rate": 8000},
    "an eighth of the band": {"rate": 2000},
    "loudness kept": {"loudness": True},
}


class WithLoudness(Inputs):
    """Spectrograms that keep each segment's level, which the paper does not say it removes."""

    def __init__(self, inputs: Inputs, recordings: Recordings):
        vars(self).update(vars(inputs))
        paths, rows = recordings.table.path, inputs.segments.table.itertuples()
        clips = (audio.read(paths[r.recording], None, r.start, r.end - r.start) for r in rows)
        level = torch.cat([audio.rms(clip) for clip in clips]).clamp_min(1e-9).log10()
        self.level = (level - level.median())[:, None, None].to(self.device)  # decibels / 20

    def clean(self, indices: Indices) -> tuple[Tensor, Tensor]:
        x, y = super().clean(indices)
        return x + self.level[torch.tensor(indices)], y


def watched_fold(data: str | Path, scale: str, loudness: bool = False, **overrides: Any) -> Any:
    """The baseline's right answers on an inner test fold after *every* epoch, and its size."""
    recordings, s = resolve(data, scale, split="recording", inner=True, patience=0, **overrides)

    def compute() -> dict[str, Any]:
        inputs, split = prepare(recordings, s)
        inputs = WithLoudness(inputs, recordings) if loudness else inputs
        history = train(inputs, Split(split.train, split.test, split.test), s).history
        size = len(split.test)
        return {
            "right": [round(row["validation_accuracy"] * size) for row in history],
            "size": size,
        }

    name = "watched" + ", loudness kept" * loudness
    return stored_trial(name, recordings, s, compute, "experiments/gap.py")


def suspect_runs(data: str | Path, scale: str, seeds: Sequence[int]) -> pd.DataFrame:
    """Right answers at the last epoch and at the luckiest: a row a suspect, seed and fold."""
    rows = []
    for name, recipe in SUSPECTS.items():
        for seed in seeds:
            for fold in range(FOLDS):
                run = watched_fold(data, scale, seed=seed, fold=fold, **recipe)
                rows.append((name, seed, fold, run["size"], run["right"][-1], max(run["right"])))
    return pd.DataFrame(rows, columns=["recipe", "seed", "fold", "size", "last", "luckiest"])


def rival_runs(data: str | Path, scale: str, seeds: Sequence[int]) -> pd.DataFrame:
    """The paper's recipe against `best`, by recording and by ship."""
    return compare(data, scale, RIVALS, honest_splits(data), seeds)


def ablation_runs(
    data: str | Path, scale: str, seeds: Sequence[int], names: Sequence[str] = tuple(ABLATIONS)
) -> pd.DataFrame:
    """`best` with one thing changed."""
    recipes = {name: BEST | ABLATIONS[name] for name in names}
    return compare(data, scale, recipes, honest_splits(data), seeds)


def final_runs(data: str | Path, scale: str, seeds: Sequence[int]) -> pd.DataFrame:
    """`best` on the sealed test set. Call it once, when nothing is left to choose."""
    runs = [run_recognition(data, scale, method="best", seed=seed) for seed in seeds]
    ends = [
        dict(zip(("low", "high"), run.result["accuracy_interval"], strict=True)) for run in runs
    ]
    return pd.DataFrame(run.row() | end for run, end in zip(runs, ends, strict=True))
