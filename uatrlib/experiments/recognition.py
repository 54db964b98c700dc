"""One recognition run, from a data set's name to a stored result."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from uatrlib.datasets import Recordings, load_recordings
from uatrlib.datasets.segments import Segments
from uatrlib.datasets.splits import (
    FOLDS,
    Split,
    choose_split,
    inner_split,
    make_split,
    missing_classes,
)
from uatrlib.errors import InputError
from uatrlib.experiments.scales import scaled_settings
from uatrlib.experiments.store import CHECKPOINT, RESULT, stored_run
from uatrlib.fingerprint import code_digest, function_digest
from uatrlib.recognition.evaluation import evaluate, logits_of
from uatrlib.recognition.inputs import Inputs
from uatrlib.recognition.prediction import Predictor
from uatrlib.recognition.pruning import Score, cross_entropy_score
from uatrlib.recognition.regularization import Perturbation
from uatrlib.recognition.settings import Settings
from uatrlib.recognition.training import State, train
from uatrlib.runtime import environment, memory_advice, pick_device
from uatrlib.storage import read_json

SCALES = {
    "quick": Settings(
        rate=16_000,
        frame_seconds=0.128,
        hop_seconds=0.128,
        frame_pool=14,
        bands=256,
        bin_pool=4,
        bins_per_octave=26,
        lowest_hz=10.0,
        width=16,
        heads=4,
        epochs=30,
        learning_rate=1e-3,
        pruning_rate=5e-3,
        gan_steps=600,
    ),
    "colab": Settings(rate=16_000, frame_pool=8, bin_pool=2, width=32, epochs=40, gan_steps=3000),
    "paper": Settings(),
}
SHRINK = {
    "rate": 2000,
    "bands": 32,
    "bin_pool": 4,
    "bins_per_octave": 5,
    "width": 4,
    "gan_steps": 3,
}
SHRINK |= {"epochs": 3, "warmup_epochs": 1, "tau": 1}
CODE = ["audio.py", "audiofile.py", "features.py", "runtime.py", "recognition"]
CODE += ["datasets/segments.py", "datasets/splits.py", "experiments/recognition.py"]


@dataclass(frozen=True)
class Run:
    """A finished run. `result` is the content of `result.json` in `folder`."""

    folder: Path
    result: dict[str, Any]

    @classmethod
    def load(cls, folder: Path | str) -> "Run":
        return cls(Path(folder), read_json(Path(folder) / RESULT))

    @property
    def history(self) -> pd.DataFrame:
        return pd.DataFrame(self.result["history"])

    @property
    def pruned(self) -> pd.DataFrame:
        """What was pruned, in which epoch, beside which segment, and at what score."""
        columns = ["epoch", "label", "file", "start", "beside_file", "beside_start", "score"]
        return pd.DataFrame(self.result["pruned"], columns=["segment", "beside", *columns])

    @property
    def predictions(self) -> pd.DataFrame:
        return pd.DataFrame(self.result["predictions"])

    def report(self) -> str:
        """The result in words."""
        r, s = self.result, self.result["settings"]
        low, high = r["accuracy_interval"]
        lines = [
            f"Data: {r['data']}; split: {s['split']}, fold {s['fold']}; seed {s['seed']}.",
            f"Accuracy {r['accuracy']:.1%} (95% interval {low:.1%} to {high:.1%}) on "
            f"{r['segments']['test']} test segments; macro recall {r['macro_recall']:.1%}; "
            f"always answering the largest class scores {r['majority_accuracy']:.1%}.",
            f"Kept {r['kept']} of {r['segments']['train']} training segments "
            f"over {len(r['history'])} epochs.",
        ]
        lacking = r["missing_classes"].items()
        lines += [f"The {part} set has no {', '.join(names)}." for part, names in lacking if names]
        if s["split"] == "segment":
            lines.append("This split leaks: test segments overlap training ones.")
        return "\n".join(lines)

    def row(self) -> dict[str, Any]:
        """The run as one row of a tidy table."""
        result, history = self.result, self.history
        return {
            **{k: result["settings"][k] for k in ("feature", "method", "epsilon", "alpha", "seed")},
            **{k: result[k] for k in ("accuracy", "macro_recall", "majority_accuracy", "kept")},
            "validation_accuracy": history.validation_accuracy.iloc[-1],
            "validation_loss": history.validation_loss.iloc[-1],
            "train_segments": result["segments"]["train"],
            "epochs": len(history),
            "max_epochs": result["settings"]["epochs"],
            "passes": int(history.segments.sum()),
            "seconds": history.seconds.sum(),
            "setup_seconds": result["setup_seconds"],
        }


def resolve(data: str | Path, scale: str, **overrides: Any) -> tuple[Recordings, Settings]:
    """The recordings, and settings fitted to them: the split named, the rate one that all have."""
    settings = scaled_settings(SCALES, scale, overrides, SHRINK)
    recordings = load_recordings(data, settings.shipsear_classes)
    # Otherwise an empty top band would tell the network which recorder was used.
    rate = min(settings.rate, int(recordings.table.rate.min()))
    return recordings, replace(settings, rate=rate, split=choose_split(recordings, settings.split))


def prepare(recordings: Recordings, s: Settings) -> tuple[Inputs, Split]:
    """Segments with their cached features, and their split."""
    segments = Segments(recordings, s.rate, s.segment_seconds, s.segment_hop_seconds)
    if s.inner:
        split = inner_split(segments.table, choose_split(recordings), s.split, s.fold)
    else:
        split = make_split(segments.table, s.split, s.fold)
    return Inputs(segments, s, pick_device()), split


def run_recognition(
    data: str | Path = "simulated",
    scale: str = "quick",
    *,
    score: Score = cross_entropy_score,
    perturb: Perturbation | None = None,
    force: bool = False,
    out: Path | str | None = None,
    **overrides: Any,
) -> Run:
    """Train and test a recogniser, or load the run if it is stored. `force` trains it anew.

    `overrides` are fields of `Settings`, such as `method="smooth", epsilon=1e-5, seed=1`.
    """
    recordings, settings = resolve(data, scale, **overrides)
    if perturb and settings.method not in ("smooth", "augment"):
        raise InputError(f"The method '{settings.method}' never calls perturb. Use 'smooth'.")
    if score is not cross_entropy_score and not settings.epsilon:
        raise InputError("Without a threshold the score is never called. Set epsilon.")
    identity = {
        "settings": asdict(settings),
        "data": recordings.digest(),
        "code": [code_digest(*CODE), function_digest([score, perturb])],
    }

    def compute(folder: Path) -> dict[str, Any]:
        with memory_advice("batch_size"):
            inputs, split = prepare(recordings, settings)
            trained = train(inputs, split, settings, score, perturb, folder / CHECKPOINT)
            result = _report(trained, inputs, split)
        Predictor(trained.model, settings, inputs.classes).save(folder)
        origin = {"data": recordings.description, "scale": scale, "settings": asdict(settings)}
        return {**origin, **environment(), **result}

    return Run(*stored_run("recognition", identity, compute, force, out))


def cross_validate(data: str | Path, scale: str, split: str, **options: Any) -> dict[str, Any]:
    """Run the four folds of a split and score their test segments pooled."""
    runs = [run_recognition(data, scale, split=split, fold=f, **options) for f in range(FOLDS)]
    pooled = pd.concat([run.predictions for run in runs], ignore_index=True)
    return {**evaluate(pooled, runs[0].result["classes"]), "runs": runs}


def _report(trained: State, inputs: Inputs, split: Split) -> dict[str, Any]:
    table = inputs.segments.table[["file", "start", "label"]]
    predicted = logits_of(trained.model, inputs, split.test).argmax(1).numpy()
    predictions = table.iloc[split.test].assign(predicted=np.array(inputs.classes)[predicted])
    pruned = [
        {**entry, **table.iloc[entry["segment"]].to_dict()} for entry in trained.pruner.record
    ]
    for entry in pruned:
        if entry["beside"] is not None:
            beside = table.iloc[entry["beside"]]
            entry.update(beside_file=beside.file, beside_start=beside.start)
    parts = split.parts().items()
    return {
        **evaluate(predictions, inputs.classes),
        "classes": inputs.classes,
        "segments": {part: len(rows) for part, rows in parts},
        "kept": len(split.train) - len(pruned),
        "recordings": {part: sorted(set(table.file.iloc[rows])) for part, rows in parts},
        "missing_classes": missing_classes(table, split),
        "setup_seconds": trained.setup_seconds,
        "history": trained.history,
        "pruned": pruned,
        "predictions": predictions.to_dict("records"),
    }
