"""How much of a score is leakage? Chapter 14."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from uatrlib.beyond.classical import nearest_neighbours
from uatrlib.datasets.splits import FOLDS, audit_split
from uatrlib.experiments.folds import compare, honest_splits, pooled_scores
from uatrlib.experiments.recognition import prepare, resolve


def neighbour_runs(data: str | Path, scale: str, splits: Sequence[str]) -> pd.DataFrame:
    """A row a split: the classical baseline on mean Mel spectra, and what the split shares."""
    rows = []
    for name in splits:
        folds, audits = [], []
        for fold in range(FOLDS):
            inputs, split = prepare(*resolve(data, scale, split=name, fold=fold, inner=True))
            (known, labels), unknown = inputs.clean(split.train), inputs.clean(split.test)[0]
            predicted = nearest_neighbours(known.mean(-1), labels, unknown.mean(-1)).cpu().numpy()
            table = inputs.segments.table
            folds.append(
                table.iloc[split.test].assign(predicted=np.array(inputs.classes)[predicted])
            )
            audits.append(audit_split(table, split.train, split.test))
        shared = pd.DataFrame(audits).mean().add_prefix("shares_").to_dict()
        rows.append(
            {"recipe": "nearest neighbours", "split": name, **pooled_scores(folds), **shared}
        )
    return pd.DataFrame(rows)


def leakage_runs(data: str | Path, scale: str, seeds: Sequence[int]) -> pd.DataFrame:
    """The paper's baseline and the classical one, under each split."""
    splits = ["segment", *honest_splits(data)]
    network = compare(data, scale, {"the paper's baseline": {}}, splits, seeds)
    return pd.concat([network, neighbour_runs(data, scale, splits)], ignore_index=True)
