"""Does timbre transfer help recognition? Chapter 17."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from uatrlib import audio
from uatrlib.beyond.synthesis import DRESSES, dress, heard_lines, known_lines
from uatrlib.datasets import Recordings
from uatrlib.datasets.segments import Segments
from uatrlib.datasets.speed_trial import trial_manifest, trial_ships, trial_split
from uatrlib.datasets.splits import FOLDS
from uatrlib.experiments.folds import honest_splits, pooled_scores
from uatrlib.experiments.recognition import prepare, resolve, stored_trial
from uatrlib.experiments.run import predictions_of
from uatrlib.recognition.inputs import Inputs
from uatrlib.recognition.settings import Settings
from uatrlib.recognition.training import train
from uatrlib.runtime import progress, seed_everything
from uatrlib.simulation.narrowband import render
from uatrlib.storage import file_digest
from uatrlib.timbre.model import SHIPPED, WEIGHTS
from uatrlib.timbre.settings import RATE, SECONDS

SPEEDS = "speed trial"  # in place of a data set: known ships, tested at speeds never trained on
SOURCES, USES = ("white noise", *DRESSES), ("augment", "smooth")
# Transfer works on three seconds, and lines need long frames and narrow bands.
SHORT: dict[str, Any] = {"segment_seconds": SECONDS, "rate": 2000, "bands": 128}
SHORT |= {"frame_seconds": 0.5, "hop_seconds": 0.25, "frame_pool": 1}
VERSIONS = 2
CODE = ("experiments/synthesis.py", "beyond/synthesis.py", "timbre", "simulation")

_spectrograms: dict[tuple[str, str, int], Tensor] = {}  # made once for all seeds and folds
_dress = functools.cache(dress)


def trial_settings(data: str | Path, scale: str, **overrides: Any) -> tuple[Recordings, Settings]:
    """The speed trial, or unseen ships inside the training recordings of `data`."""
    if data == SPEEDS:
        data, overrides = (
            trial_manifest(),
            overrides | {"split": "recording", "segment_hop_seconds": 6},
        )
    else:
        overrides |= {"inner": True, "split": honest_splits(data)[-1]}
    recordings, s = resolve(data, scale, **SHORT, **overrides)
    return recordings, replace(s, width=s.width // 2)


def synthesise(data: str | Path, styles: Segments, index: int, name: str) -> Tensor:
    """`[VERSIONS, samples]` for one segment: its own ship's lines, with itself as the style."""
    seed_everything(index)
    style = styles.waveforms([index])
    if data == SPEEDS:
        lines = [known_lines(trial_ships()[styles.table.group[index]]) for _ in range(VERSIONS)]
    else:
        lines = [heard_lines(style[0]) for _ in range(VERSIONS)]
    content = torch.stack([render(version) for version in lines])
    return _dress(name)(content, style.expand_as(content))


def synthetic_bank(
    data: str | Path, styles: Segments, inputs: Inputs, rows: np.ndarray, name: str
) -> dict[int, Tensor]:
    """The spectrograms of `synthesise` for each of `rows`, and for no other segment."""
    keys = {i: (styles.key, name, i) for i in rows.tolist()}
    for i in progress([i for i in keys if keys[i] not in _spectrograms], name):
        x = audio.resample(synthesise(data, styles, i, name), RATE, inputs.segments.rate)
        _spectrograms[keys[i]] = inputs.spectrogram(audio.standardize(x).to(inputs.device))
    return {i: _spectrograms[key] for i, key in keys.items()}


def trial(data: str | Path, scale: str, source: str, **overrides: Any) -> dict[str, Any]:
    """One run whose second batch comes from `source`."""
    recordings, s = trial_settings(data, scale, **overrides)

    def compute() -> dict[str, Any]:
        inputs, split = prepare(recordings, s)
        split = trial_split(inputs.segments.table) if data == SPEEDS else split
        styles = Segments(recordings, RATE, s.segment_seconds, s.segment_hop_seconds)
        bank = (
            synthetic_bank(data, styles, inputs, split.train, source) if source in DRESSES else {}
        )

        def synthetic(batch: np.ndarray, y: Tensor) -> list[Tensor]:
            return [torch.stack([bank[i][np.random.randint(VERSIONS)] for i in batch])]

        state = train(inputs, split, s, second_batch=synthetic if bank else None)
        return {"predictions": predictions_of(state.model, inputs, split.test).to_dict("records")}

    name = f"{source}, model {file_digest(SHIPPED / WEIGHTS)}"
    return stored_trial(name, recordings, s, compute, *CODE)


def synthesis_runs(
    data: str | Path,
    scale: str,
    seeds: Sequence[int],
    uses: Sequence[str] = USES,
    folds: Sequence[int] = range(FOLDS),
) -> pd.DataFrame:
    """A row for each source, use and seed. `data` may be `SPEEDS`, which has one fold."""
    rows, arms = [], [("nothing", "plain"), *itertools.product(SOURCES, uses)]
    for seed, (source, method) in itertools.product(seeds, arms):
        runs = [
            trial(data, scale, source, method=method, seed=seed, fold=fold)
            for fold in ([0] if data == SPEEDS else folds)
        ]
        scores = pooled_scores(pd.DataFrame(run["predictions"]) for run in runs)
        rows.append({"source": source, "method": method, "seed": seed, **scores})
    return pd.DataFrame(rows)
