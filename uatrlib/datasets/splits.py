"""Which segments train, validate and test. No split depends on the training seed."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from uatrlib.datasets.recordings import Recordings
from uatrlib.datasets.shipsear import in_authors_test
from uatrlib.errors import InputError, require_known
from uatrlib.storage import digest

SPLITS = ("authors", "recording", "ship", "segment")
FOLDS = 4
ALWAYS_TRAIN = -1
VALIDATION_SHARE = 0.15


@dataclass(frozen=True)
class Split:
    """Row numbers in the segment table."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray

    def parts(self) -> dict[str, np.ndarray]:
        return {"train": self.train, "validation": self.validation, "test": self.test}


def choose_split(recordings: Recordings, name: str = "auto") -> str:
    """Check a split against the data. `auto` is the authors', else by ship, else by recording."""
    require_known("split", name, ("auto", *SPLITS))
    shipsear, ships_known = recordings.layout == "ShipsEar", (recordings.table.ship != "").any()
    if name == "authors" and not shipsear:
        raise InputError("The split 'authors' exists only for ShipsEar. Use 'ship' or 'recording'.")
    if name == "ship" and not ships_known:
        raise InputError(
            "The split 'ship' needs ships. Name them in a manifest or use 'recording'."
        )
    if name != "auto":
        return name
    return "authors" if shipsear else "ship" if ships_known else "recording"


def deal_folds(labels: pd.Series, groups: pd.Series) -> np.ndarray:
    """A fold for each segment: groups stay whole, and each class is spread evenly. Chapter 2."""
    sizes = pd.crosstab(groups, labels)
    held = np.zeros((FOLDS, sizes.shape[1]), int)  # segments, [fold, class]
    fold_of = {}
    for group in sorted(sizes.index, key=lambda name: (-sizes.loc[name].sum(), digest(name))):
        size = sizes.loc[group].to_numpy()
        fold = min(range(FOLDS), key=lambda f: (held[f] @ size, held[f].sum()))
        fold_of[group] = fold
        held[fold] += size
    # Testing on the only fold that holds a class would leave nothing of it to train on.
    for label in sizes.columns[(held > 0).sum(0) == 1]:
        fold_of[sizes[label].idxmax()] = ALWAYS_TRAIN
    return groups.map(fold_of).to_numpy()


def hold_out_validation(labels: pd.Series, groups: pd.Series) -> set[str]:
    """Whole groups that come nearest to 15% of each class and leave it two thirds at least."""
    sizes = pd.crosstab(groups, labels)
    total = sizes.sum()
    chosen: set[str] = set()
    held = total * 0
    for group in sorted(sizes.index, key=digest):
        more = held + sizes.loc[group]
        misses = [(count - VALIDATION_SHARE * total).abs().sum() for count in (more, held)]
        if misses[0] < misses[1] and (more <= total / 3).all():
            chosen.add(group)
            held = more
    if not chosen:  # very little data: the smallest group that no class depends on
        spare = sizes[(sizes < total).all(axis=1)]
        chosen = set(spare.sum(axis=1).nsmallest(1).index)
    return chosen


def make_split(segments: pd.DataFrame, name: str, fold: int = 0) -> Split:
    """Split a segment table by one of `SPLITS`. Only `segment` lets a recording on two sides."""
    require_known("split", name, SPLITS)
    require_known(f"fold of the split '{name}'", fold, [0] if name == "authors" else range(FOLDS))
    if segments.label.nunique() < 2:
        raise InputError(f"The data has one class only, '{segments.label.iloc[0]}'. Add another.")
    groups = segments.group if name == "ship" else segments.file
    if name == "authors":
        test = segments.file.map(in_authors_test).to_numpy()
    elif name == "segment":
        test = deal_folds(segments.label, segments.index.to_series().astype(str)) == fold
    else:
        test = deal_folds(segments.label, groups) == fold
    held_out = hold_out_validation(segments.label[~test], groups[~test])
    validation = groups.isin(held_out).to_numpy() & ~test
    split = Split(*map(np.flatnonzero, (~test & ~validation, validation, test)))
    empty = [part for part, rows in split.parts().items() if not len(rows)]
    if empty:
        raise InputError(
            f"Fold {fold} of the split '{name}' has no {empty[0]} segments. "
            "Add recordings (three or more ships a class), or choose another fold or split."
        )
    lost = sorted(set(segments.label) - set(segments.label.iloc[split.train]))
    if lost:
        raise InputError(f"The split '{name}' trains on no {', '.join(lost)}. Use 'recording'.")
    return split


def inner_split(segments: pd.DataFrame, outer: str, name: str, fold: int = 0) -> Split:
    """A split of what is left once the first test set of `outer` is sealed away. Chapter 14."""
    rows = np.setdiff1d(np.arange(len(segments)), make_split(segments, outer).test)
    split = make_split(segments.iloc[rows].reset_index(drop=True), name, fold)
    return Split(*(rows[part] for part in split.parts().values()))


def missing_classes(segments: pd.DataFrame, split: Split) -> dict[str, list[str]]:
    """The classes that the validation and the test set lack."""
    labels = segments.label
    return {
        part: sorted(set(labels) - set(labels.iloc[rows]))
        for part, rows in split.parts().items()
        if part != "train"
    }


def audit_split(segments: pd.DataFrame, train: np.ndarray, test: np.ndarray) -> dict[str, float]:
    """The share of test segments whose audio, recording or ship is also in training."""
    seen, shared = segments.iloc[train], Counter[str]()
    for row in segments.iloc[test].itertuples():
        same = seen[seen.file == row.file]
        shared["audio"] += bool(((same.start < row.end) & (row.start < same.end)).any())
        shared["recording"] += len(same) > 0
        shared["ship"] += bool((seen.group == row.group).any())
    return {kind: shared[kind] / len(test) for kind in ("audio", "recording", "ship")}
