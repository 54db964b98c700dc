"""Pictures for the last part: comparisons, descriptors and labels over time."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from torch import Tensor

from uatrlib.display.view import View, figure, picture


def plot_scores(panels: Mapping[str, pd.DataFrame], rows: str, colours: str) -> View:
    """Accuracy in a row for each value of `rows`: a mark a seed, and a shape for each `colours`."""
    names = list(dict.fromkeys(name for runs in panels.values() for name in runs[rows]))
    kinds = list(dict.fromkeys(kind for runs in panels.values() for kind in runs[colours]))
    canvas, grid = figure(1, len(panels), (8, 1.5 + 0.45 * len(names)), sharey=True, squeeze=False)
    for axes, (title, runs) in zip(grid.flat, panels.items(), strict=True):
        for number, (kind, marker) in enumerate(zip(kinds, "os^Dv", strict=False)):
            part = runs[runs[colours] == kind]
            height = part[rows].map(names.index) + 0.2 * (number - (len(kinds) - 1) / 2)
            axes.plot(100 * part.accuracy, height, marker, alpha=0.7, label=kind)
        largest = 100 * runs.majority_accuracy.mean()
        axes.axvline(largest, color="grey", linestyle=":", label="always the largest class")
        axes.set(title=title, xlabel="Accuracy (%)", xlim=(0, 102), ylim=(len(names) - 0.5, -0.5))
        axes.set_yticks(range(len(names)), names)
        axes.grid(axis="x", alpha=0.3)
    canvas.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return picture(canvas, f"Accuracy for each {rows} and {colours}, a mark for each seed.")


def plot_signatures(signatures: Mapping[str, Tensor], from_hz: int = 100, to_hz: int = 200) -> View:
    """A stretch of each signature, one under the other."""
    canvas, grid = figure(len(signatures), 1, (8, 0.8 + len(signatures)), sharex=True, sharey=True)
    for axes, (name, signature) in zip(grid, signatures.items(), strict=True):
        hertz = np.arange(len(signature)) / 2
        shown = (from_hz <= hertz) & (hertz < to_hz)
        axes.plot(hertz[shown], signature.cpu().numpy()[shown], linewidth=0.9)
        axes.set(title=name, ylabel="dB")
    axes.set_xlabel("Frequency (Hz)")
    return picture(canvas, f"The fine structure of the spectrum for: {', '.join(signatures)}.")


def plot_descriptors(groups: Mapping[str, Tensor], labels: list[str]) -> View:
    """A panel for each group of descriptors `[segments, crops, numbers]`, a line a segment."""
    canvas, grid = figure(2, 2, (8, 4.6))
    for axes, (name, values) in zip(grid.flat, groups.items(), strict=True):
        lines = axes.plot(values.mean(1).T.cpu(), linewidth=1)
        axes.set(title=name, xlabel="Number in the group", ylabel="dB")
    canvas.legend(lines, labels, loc="outside upper center", ncols=4)
    return picture(canvas, "The four groups of descriptors, with a line for each class.")


def plot_over_time(probabilities: pd.DataFrame, truth: Mapping[float, str], seconds: float) -> View:
    """Each class's probability in each segment of a file. `truth` maps a start to its label."""
    canvas, axes = figure(size=(8, 1.4 + 0.35 * probabilities.shape[1]))
    middles, classes = (probabilities.index + seconds / 2) / 60, list(probabilities)
    image = axes.pcolormesh(
        middles, range(len(classes)), probabilities.T, cmap="Blues", vmin=0, vmax=1
    )
    for start, label in truth.items():
        axes.axvline(start / 60, color="#D55E00")
        axes.annotate(label, (start / 60, 1), (3, 3), ("data", "axes fraction"), "offset points")
    axes.set_yticks(range(len(classes)), classes)
    axes.set(xlabel="Time (minutes)", ylabel="Answer")
    axes.invert_yaxis()
    canvas.colorbar(image, label="Probability")
    return picture(canvas, "The probability of each class along a long recording.")
