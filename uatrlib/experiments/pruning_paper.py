"""The runs behind each table and figure of the pruning paper. Chapters 7 to 9.

Each function trains what is missing from the store and returns a tidy table, a row a run.
"""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from uatrlib.experiments.prediction import Predictor
from uatrlib.experiments.pruning_published import TABLE_2
from uatrlib.experiments.recognition import resolve, run_recognition
from uatrlib.experiments.recorded import write_recorded
from uatrlib.experiments.run import Run
from uatrlib.recognition.inputs import Inputs
from uatrlib.recognition.pruning import cross_entropy_score
from uatrlib.recognition.settings import FEATURES, METHODS

THRESHOLDS = (1e-4, 1e-5, 1e-6)
ALPHAS = (0.5, 1.0, 2.0, 4.0, 8.0)
# Figures 1b and 3 compare these, at the paper's thresholds.
RECIPES: dict[str, dict[str, Any]] = {
    "plain": {"method": "plain"},
    "plain, pruned": {"method": "plain", "epsilon": 1e-4},
    "smooth": {"method": "smooth"},
    "smooth, pruned": {"method": "smooth", "epsilon": 1e-5},
}


def run_grid(data: str | Path, scale: str, **axes: Iterable[Any]) -> pd.DataFrame:
    """A run for every combination, as in `run_grid(data, scale, method=[...], seed=[0, 1])`."""
    points = (dict(zip(axes, row, strict=True)) for row in itertools.product(*axes.values()))
    return pd.DataFrame(run_recognition(data, scale, **point).row() for point in points)


def segment_similarity(inputs: Inputs, indices: np.ndarray) -> np.ndarray:
    """Fig. 1a: the correlation of segments' mean spectra, less what they all have in common."""
    spectra = inputs.clean(indices)[0].mean(-1).cpu()
    return np.corrcoef((spectra - spectra.mean(0)).numpy())


@torch.no_grad()
def pruning_scores(run: Run, inputs: Inputs, train: np.ndarray) -> list[tuple[np.ndarray, Tensor]]:
    """One epoch's batches, each with the pairwise scores that a finished run's network gives."""
    predictor = Predictor.load(run.folder)
    model: Any = predictor.network.eval()
    count = math.ceil(len(train) / predictor.settings.batch_size)
    batches = np.array_split(np.random.default_rng(0).permutation(train), count)
    embeddings = (model(inputs.clean(batch)[0])[1] for batch in batches)
    scores = [cross_entropy_score(model.pruning_layer(e), e) for e in embeddings]
    return list(zip(batches, scores, strict=True))


def threshold_runs(
    data: str | Path, scale: str, seeds: Sequence[int], methods: Sequence[str] = METHODS
) -> pd.DataFrame:
    """Table 2: each method on Mel features, without pruning and at each threshold."""
    return run_grid(data, scale, seed=seeds, method=methods, epsilon=(0.0, *THRESHOLDS))


def choose_thresholds(runs: pd.DataFrame) -> dict[str, float]:
    """For each method, the ε with the best mean validation accuracy. The test set has no say."""
    pruned = runs[runs.epsilon > 0].groupby(["method", "epsilon"])
    means = pruned[["validation_accuracy", "validation_loss"]].mean().round(5).reset_index()
    ranked = means.sort_values(["validation_accuracy", "validation_loss"], ascending=[False, True])
    return ranked.groupby("method").epsilon.first().to_dict()


def table_1_runs(
    data: str | Path, scale: str, seeds: Sequence[int], other_seeds: Sequence[int] | None = None
) -> pd.DataFrame:
    """Table 1: features × methods × pruning off and on, at the thresholds chosen on Mel.

    STFT and CQT run for `other_seeds`, if those are given.
    """
    chosen = choose_thresholds(threshold_runs(data, scale, seeds))
    grids = [
        run_grid(
            data,
            scale,
            feature=[feature],
            method=[method],
            epsilon=(0.0, chosen[method]),
            seed=seeds if feature == "mel" else other_seeds or seeds,
        )
        for feature, method in itertools.product(FEATURES, METHODS)
    ]
    return pd.concat(grids, ignore_index=True)


def comparison_runs(
    data: str | Path, scale: str, seeds: Sequence[int], methods: Sequence[str]
) -> pd.DataFrame:
    """Some Mel rows of Table 1, at the thresholds that the paper found best."""
    return pd.concat(
        run_grid(data, scale, method=[m], epsilon=(0.0, TABLE_2.epsilon[m]), seed=seeds)
        for m in methods
    )


def random_control(data: str | Path, scale: str, **options: Any) -> Run:
    """The twin of a pruned run that drops as many segments in each epoch, but at random."""
    counts = np.bincount(run_recognition(data, scale, **options).pruned.epoch.astype(int))
    options |= {"epsilon": 0.0, "random_removals": counts.tolist(), "score": cross_entropy_score}
    return run_recognition(data, scale, **options)


def control_runs(
    data: str | Path, scale: str, seeds: Sequence[int], thresholds: dict[str, float]
) -> pd.DataFrame:
    """A control that the paper lacks: `random_control` for each method's threshold."""
    return pd.DataFrame(
        random_control(data, scale, method=method, epsilon=epsilon, seed=seed).row()
        for (method, epsilon), seed in itertools.product(thresholds.items(), seeds)
    )


def alpha_runs(data: str | Path, scale: str, seeds: Sequence[int]) -> pd.DataFrame:
    """Fig. 4: the weight of the regularizer."""
    return run_grid(data, scale, method=["smooth"], alpha=ALPHAS, seed=seeds)


def loss_curves(
    data: str | Path, scale: str, seeds: Sequence[int], recipes: Iterable[str] = RECIPES
) -> pd.DataFrame:
    """Fig. 1b: a row an epoch for each recipe, with early stopping off."""
    return pd.concat(
        run_recognition(data, scale, seed=seed, patience=0, **RECIPES[name]).history.assign(
            recipe=name, seed=seed
        )
        for name, seed in itertools.product(recipes, seeds)
    )


def count_confusions(runs: Mapping[str, Iterable[Run]]) -> pd.DataFrame:
    """Test segments by recipe, true label and prediction, summed over each recipe's runs."""
    parts = (run.predictions.assign(recipe=name) for name in runs for run in runs[name])
    counts = pd.concat(parts).groupby(["recipe", "label", "predicted"]).size()
    return counts.reset_index(name="count")


def confusion_counts(data: str | Path, scale: str, seeds: Sequence[int]) -> pd.DataFrame:
    """Fig. 3: the confusion of each recipe."""
    return count_confusions(
        {
            name: [run_recognition(data, scale, seed=seed, **recipe) for seed in seeds]
            for name, recipe in RECIPES.items()
        }
    )


def pruned_pairs(data: str | Path, scale: str, seeds: Sequence[int]) -> pd.DataFrame:
    """What the two pruned recipes removed: by class, and how often beside its own recording."""
    pruned = pd.concat(
        run_recognition(data, scale, seed=seed, **RECIPES[name]).pruned.assign(recipe=name)
        for name, seed in itertools.product(("plain, pruned", "smooth, pruned"), seeds)
    )
    same = (pruned.file == pruned.beside_file).groupby([pruned.recipe, pruned.label])
    return same.agg(pruned="size", same_recording="sum").reset_index()


def record_paper(
    data: str | Path, scale: str, seed_count: int, other_count: int, out: Path
) -> None:
    """Run everything above, and write it as `<data set>_<table>.csv` with its provenance."""
    recordings, settings = resolve(data, scale)
    name, seeds = recordings.placeholder.lower(), range(seed_count)
    command = f"uatr record --data {recordings.placeholder} --scale {scale} --seeds {seed_count}"
    command += f" --other-seeds {other_count}"
    thresholds = threshold_runs(data, scale, seeds)
    tables = {
        "thresholds": lambda: thresholds,
        "confusion": lambda: confusion_counts(data, scale, seeds),
        "pruned": lambda: pruned_pairs(data, scale, seeds),
        "control": lambda: control_runs(data, scale, seeds, choose_thresholds(thresholds)),
        "alpha": lambda: alpha_runs(data, scale, seeds),
        "curves": lambda: loss_curves(data, scale, seeds),
        "table1": lambda: table_1_runs(data, scale, seeds, range(other_count)),
    }
    for table, make in tables.items():
        origin = {"command": command, "data": recordings.description, "scale": scale}
        write_recorded(out, f"{name}_{table}", make(), **origin, split=settings.split)
