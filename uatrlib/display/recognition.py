"""Pictures of recognition runs: curves, confusion, pruning and comparisons."""

from collections.abc import Mapping
from typing import cast

import numpy as np
import pandas as pd
from torch import Tensor

from uatrlib.display.signals import plot_spectrograms
from uatrlib.display.view import COLOURS, View, figure, picture
from uatrlib.recognition.inputs import Inputs, Spectrogram
from uatrlib.recognition.settings import Settings
from uatrlib.recognition.training import warmup_cosine


def plot_inputs(inputs: Inputs, panels: Mapping[str, Tensor], columns: int = 4) -> View:
    """Spectrograms as the network gets them."""
    hertz = cast(Spectrogram, inputs.spectrogram).power.hertz
    seconds = inputs.segments.samples / inputs.segments.rate
    return plot_spectrograms({name: (x, hertz) for name, x in panels.items()}, seconds, columns)


def plot_schedule(s: Settings) -> View:
    canvas, axes = figure(size=(8, 2.2))
    epochs = np.linspace(0, s.epochs, 200)
    axes.plot(
        epochs, [s.learning_rate * warmup_cosine(e, s.warmup_epochs, s.epochs) for e in epochs]
    )
    axes.set(xlabel="Epoch", ylabel="Learning rate")
    return picture(canvas, "The learning rate rises in a straight line, then falls as a cosine.")


def plot_curves(curves: pd.DataFrame, title: str) -> View:
    """A panel a recipe, a line a seed: training and validation loss by epoch."""
    recipes = list(curves.groupby("recipe", sort=False))
    canvas, grid = figure(1, len(recipes), (8, 3), sharey=True, squeeze=False)
    for axes, (recipe, part) in zip(grid.flat, recipes, strict=True):
        for _, run in part.groupby("seed"):
            lines = axes.plot(run.epoch + 1, run.train_loss, ":", color=COLOURS[0])
            lines += axes.plot(run.epoch + 1, run.validation_loss, color=COLOURS[1], alpha=0.8)
        axes.set(title=recipe, xlabel="Epoch")
    grid[0, 0].set(ylabel="Cross-entropy (nats)", ylim=(0, None))
    canvas.legend(lines, ["training", "validation"], loc="outside lower center", ncols=2)
    canvas.suptitle(title, size=10)
    return picture(canvas, f"Training and validation loss by epoch, a line a seed. {title}")


def plot_confusions(counts: pd.DataFrame, title: str) -> View:
    """Fig. 3: a matrix a recipe. Colour is the share of the true class; numbers are segments."""
    classes = sorted({*counts.label, *counts.predicted})
    recipes = list(counts.groupby("recipe", sort=False))
    columns = min(2, len(recipes))
    rows = -(-len(recipes) // columns)
    size = (1.5 + 3.2 * columns, 1.2 + 3 * rows)
    canvas, grid = figure(rows, columns, size, sharex=True, sharey=True, squeeze=False)
    for axes, (recipe, part) in zip(grid.flat, recipes, strict=False):
        pivot = part.pivot_table("count", "label", "predicted", "sum", fill_value=0)
        matrix = pivot.reindex(index=classes, columns=classes, fill_value=0).to_numpy()
        shares = matrix / np.maximum(1, matrix.sum(1, keepdims=True))
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for i, j in np.argwhere(matrix):
            colour = "white" if shares[i, j] > 0.6 else "black"
            axes.text(j, i, int(matrix[i, j]), ha="center", va="center", size=8, color=colour)
        axes.set_xticks(range(len(classes)), classes, rotation=45, ha="right")
        axes.set_yticks(range(len(classes)), classes)
        axes.set(title=recipe, xlabel="Predicted class", ylabel="True class")
        axes.label_outer()
    canvas.suptitle(title, size=10)
    return picture(canvas, f"Confusion matrices: right answers lie on the diagonal. {title}")


def plot_similarity(
    similarity: np.ndarray, files: pd.Series, measure: str = "Correlation of mean spectra"
) -> View:
    """Fig. 1a as numbers: each segment against each other, with recordings boxed."""
    canvas, axes = figure(size=(5.5, 4.4))
    image = axes.imshow(similarity, cmap="RdBu_r", vmin=-1, vmax=1)
    edges = np.flatnonzero(np.r_[True, files.to_numpy()[1:] != files.to_numpy()[:-1], True]) - 0.5
    for low, high in zip(edges, edges[1:], strict=False):
        axes.plot([low, high, high, low, low], [low, low, high, high, low], "k", linewidth=0.8)
    axes.set(xlabel="Segment (a box is one recording)", ylabel="Segment")
    canvas.colorbar(image, label=measure)
    return picture(canvas, "The similarity of all pairs of segments, with each recording boxed.")


def plot_removed(before: pd.Series, removed: pd.Series, title: str) -> View:
    """Training segments by class, kept and pruned. Both arguments hold a label a segment."""
    total = before.value_counts().sort_index()
    gone = removed.value_counts().reindex(total.index, fill_value=0)
    canvas, axes = figure(size=(8, 1.2 + 0.3 * len(total)))
    axes.barh(total.index, total - gone, label="kept")
    axes.barh(total.index, gone, left=total - gone, label="pruned", hatch="//", ec="white", lw=0)
    axes.set(xlabel="Training segments", title=title, xlim=(0, 1.03 * total.max()))
    axes.invert_yaxis()
    canvas.legend(loc="outside right upper")
    return picture(canvas, f"Kept and pruned training segments in each class. {title}")


def plot_segments_left(histories: Mapping[float, pd.DataFrame], title: str) -> View:
    """Training segments by epoch, from the history of a run at each threshold."""
    canvas, axes = figure()
    for (epsilon, history), marker in zip(histories.items(), "os^vD<>", strict=False):
        label = f"ε = {epsilon:.0e}" if epsilon else "no pruning"
        axes.plot(history.epoch + 1, history.segments, marker=marker, markersize=3, label=label)
    axes.set(xlabel="Epoch", ylabel="Training segments", title=title, ylim=(0, None))
    axes.legend(loc="lower left")
    return picture(canvas, f"The training segments left in each epoch, by threshold. {title}")


def plot_accuracies(panels: Mapping[str, pd.DataFrame], across: str) -> View:
    """Validation and test accuracy against a setting: a dot a seed, and a line for the mean."""
    canvas, grid = figure(1, len(panels), (8, 3), squeeze=False)
    for axes, (title, runs) in zip(grid.flat, panels.items(), strict=True):
        values = list(dict.fromkeys(runs[across]))
        place = runs[across].map(values.index)
        for shift, column, name in (
            (-0.05, "validation_accuracy", "validation"),
            (0.05, "accuracy", "test"),
        ):
            mean = 100 * runs[column].groupby(place).mean()
            (line,) = axes.plot(mean.index + shift, mean, "-" if shift > 0 else "--", label=name)
            axes.plot(place + shift, 100 * runs[column], ".", color=line.get_color(), alpha=0.6)
        axes.set_xticks(range(len(values)), [f"{value:g}" for value in values])
        axes.set(xlabel=across, ylabel="Accuracy (%)", title=title)
    canvas.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return picture(canvas, f"Validation and test accuracy against {across}, a dot a seed.")
