"""A finished recognition run: what `result.json` holds, and ways to read it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from torch import nn

from uatrlib.datasets.splits import Split, missing_classes
from uatrlib.experiments.store import RESULT
from uatrlib.recognition.evaluation import evaluate, logits_of
from uatrlib.recognition.inputs import Inputs
from uatrlib.storage import read_json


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
            **{
                k: result["settings"].get(k)
                for k in ("feature", "method", "epsilon", "alpha", "seed")
            },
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


def predictions_of(model: nn.Module, inputs: Inputs, indices: np.ndarray) -> pd.DataFrame:
    """A row a segment: file, start, label and predicted."""
    predicted = np.array(inputs.classes)[logits_of(model, inputs, indices).argmax(1).numpy()]
    return (
        inputs.segments.table[["file", "start", "label"]].iloc[indices].assign(predicted=predicted)
    )


def describe_run(
    model: nn.Module, inputs: Inputs, split: Split, removed: list[dict[str, Any]]
) -> dict[str, Any]:
    """Score the test set, and say what each set held and what was pruned."""
    table = inputs.segments.table[["file", "start", "label"]]
    predictions = predictions_of(model, inputs, split.test)
    pruned = [{**entry, **table.iloc[entry["segment"]].to_dict()} for entry in removed]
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
        "pruned": pruned,
        "predictions": predictions.to_dict("records"),
    }
