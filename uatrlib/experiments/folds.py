"""Cross-validation inside the training recordings, as tidy tables. Chapters 14 to 17."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from uatrlib.experiments.recognition import cross_validate, resolve
from uatrlib.recognition.evaluation import evaluate


def pooled_scores(folds: Iterable[pd.DataFrame]) -> dict[str, float]:
    """Accuracy, macro recall and the largest class's share, over the predictions of all folds."""
    pooled = pd.concat(folds, ignore_index=True)
    scores = evaluate(pooled, sorted({*pooled.label, *pooled.predicted}))
    return {name: scores[name] for name in ("accuracy", "macro_recall", "majority_accuracy")}


def honest_splits(data: str | Path) -> list[str]:
    """By recording, and by ship too where ships are known."""
    ships_known = (resolve(data, "quick")[0].table.ship != "").any()
    return ["recording", "ship"] if ships_known else ["recording"]


def compare(
    data: str | Path,
    scale: str,
    recipes: Mapping[str, Mapping[str, Any]],
    splits: Sequence[str],
    seeds: Sequence[int],
) -> pd.DataFrame:
    """A row for each recipe, split and seed. The default split's test set is never touched."""
    rows = []
    for split in splits:
        for name, recipe in recipes.items():
            for seed in seeds:
                runs = cross_validate(data, scale, split, inner=True, seed=seed, **recipe)["runs"]
                costs = pd.DataFrame(run.row() for run in runs)
                rows.append(
                    {
                        "recipe": name,
                        "split": split,
                        "seed": seed,
                        **pooled_scores(run.predictions for run in runs),
                        "kept": costs.kept.sum() / costs.train_segments.sum(),
                        "seconds": (costs.seconds + costs.setup_seconds).mean(),
                    }
                )
    return pd.DataFrame(rows)
