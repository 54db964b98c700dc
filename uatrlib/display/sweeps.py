"""The plot of a sweep."""

import pandas as pd
from matplotlib.figure import Figure

from uatrlib.display.view import figure

MOST_PANELS = 4


def sweep_figure(results: pd.DataFrame, parameters: list[str]) -> Figure:
    """The first metrics against the first parameter: a line for each other value, a dot a seed."""
    done = results[results.status == "ok"]
    metrics = [name for name in done.select_dtypes("number") if name not in parameters]
    varied = [name for name in parameters if results[name].nunique() > 1] or parameters
    across, *others = sorted(varied, key=lambda name: name == "seed") or ["status"]
    lines = [name for name in others if name != "seed"]
    values = list(dict.fromkeys(results[across]))
    place = done[across].map(values.index)
    panels = max(1, min(MOST_PANELS, len(metrics)))
    canvas, grid = figure(1, panels, (max(5, 2.8 * panels), 3.2), squeeze=False)
    for axes, metric in zip(grid.flat, metrics, strict=False):
        for key, part in done.groupby(lines) if lines else [((), done)]:
            label = ", ".join(f"{name} = {value}" for name, value in zip(lines, key, strict=True))
            mean = part[metric].groupby(place).mean()
            (line,) = axes.plot(mean.index, mean, marker="_", label=label)
            axes.plot(place[part.index], part[metric], ".", color=line.get_color(), alpha=0.5)
        axes.set_xticks(range(len(values)), map(str, values))
        axes.set(xlabel=across, ylabel=metric.replace("_", " "))
    if lines and metrics:
        canvas.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    if not metrics:
        canvas.suptitle("No finished point reported a number")
    return canvas
