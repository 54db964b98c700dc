"""Pictures of a data set, its segments and its splits."""

import numpy as np
import pandas as pd
from matplotlib.patches import Patch

from uatrlib.datasets import Recordings
from uatrlib.datasets.splits import Split
from uatrlib.display.view import COLOURS, View, figure, picture


def plot_durations(recordings: Recordings) -> View:
    """A bar a class, made of a block for each recording."""
    canvas, axes = figure(size=(8, 1 + 0.35 * len(recordings.classes)))
    for label, part in recordings.table.groupby("label"):
        minutes = part.duration.sort_values(ascending=False) / 60
        axes.barh(label, minutes, left=minutes.cumsum() - minutes, color=COLOURS[0], ec="white")
    axes.set(xlabel="Minutes (a block is a recording)", title=recordings.description)
    axes.invert_yaxis()
    return picture(canvas, "The minutes of audio in each class, divided into recordings.")


def plot_split(segments: pd.DataFrame, split: Split, rows: int = 20) -> View:
    """Recordings as rows, sorted by ship, with each segment coloured by the set it is in."""
    part_of = np.empty(len(segments), int)
    for number, indices in enumerate(split.parts().values()):
        part_of[indices] = number
    largest = segments.label.mode()[0]
    shown = segments.assign(part=part_of)[segments.label == largest].sort_values(["group", "file"])
    canvas, axes = figure(size=(8, 4))
    files = list(shown.groupby("file", sort=False))[:rows]
    for row, (_, part) in enumerate(files):
        lanes = row + 0.4 * (np.arange(len(part)) % 2) - 0.2  # neighbours overlap
        colours = [COLOURS[number] for number in part.part]
        axes.barh(lanes, part.end - part.start, 0.36, part.start, color=colours, ec="white")
    axes.set_yticks(range(len(files)), [part.group.iloc[0][:22] for _, part in files], size=8)
    axes.set(xlabel="Time in the recording (s)", title=f"Class '{largest}': a row a recording")
    axes.invert_yaxis()
    keys = [Patch(color=c, label=name) for c, name in zip(COLOURS, split.parts(), strict=False)]
    canvas.legend(handles=keys, loc="outside upper right", ncols=3)
    return picture(canvas, "Segments of each recording, coloured as training, validation or test.")
