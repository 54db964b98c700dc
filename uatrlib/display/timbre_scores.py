"""Tables and the trade-off plot of the timbre scores."""

from collections.abc import Sequence

import pandas as pd

from uatrlib.display.text import table
from uatrlib.display.view import COLOURS, View, figure, picture
from uatrlib.experiments.timbre_paper import BASELINE, IMPROVED, PAPER

HEADINGS = {
    "mfr": "MFR",
    "time_correlation": "σ temp",
    "frequency_correlation": "σ freq",
    "shape_error_db": "Shape error (dB)",
    "style_correlation": "Correlation with style",
    "leaked_lines": "Leaked lines (share)",
    "false_lines": "False lines",
    "low_line_gain": "Line gain < 100 Hz",
    "high_line_gain": "Line gain ≥ 100 Hz",
    "fade_correlation": "Fades carried",
}


def show_scores(scores: pd.DataFrame, caption: str, columns: Sequence[str] = ()) -> View:
    """A row a method. Where a method has several rows (seeds), their mean ± standard deviation."""

    def summary(values: pd.Series) -> str:
        if values.isna().all():
            return "–"
        mean = f"{round(values.mean(), 2) + 0.0:.2f}"
        return f"{mean} ± {values.std():.2f}" if len(values) > 1 else mean

    scores = scores.set_index("method") if "method" in scores else scores
    shown = scores[[name for name in columns or HEADINGS if name in scores]]
    shown = shown.groupby(level=0, sort=False).agg(summary).rename(columns=HEADINGS)
    return table(shown.rename_axis(None), caption, index=True)


def plot_trade_off(points: pd.DataFrame, title: str) -> View:
    """Content kept against style missed, from `trade_off`. The bottom right is best."""
    canvas, axes = figure(size=(8, 4))
    for name, colour, marker in zip((IMPROVED, BASELINE, PAPER), COLOURS, "osD", strict=False):
        rows = points[points.method == name]
        x, y = rows.time_correlation, rows.shape_error_db
        axes.plot(x, y, marker=marker, markersize=5, color=colour, label=name)
        if name == BASELINE:
            continue  # its balances are the improved setting's
        for row in rows.iloc[[0, -1] if name == PAPER else slice(None)].itertuples():
            text = f"λ = {row.control:g}" if name == PAPER else f"{row.control:g}"
            shift, side = ((-7, 3), "right") if name == PAPER else ((4, -12), "left")
            place = (row.time_correlation, row.shape_error_db)
            axes.annotate(text, place, shift, textcoords="offset points", ha=side, color=colour)
    for row in points[points.control.isna()].itertuples():
        place = (row.time_correlation, row.shape_error_db)
        axes.plot(*place, "*", color="black", markersize=9)
        shift, side = ((-8, -3), "right") if place[0] > 0.5 else ((7, 5), "left")
        axes.annotate(str(row.method), place, shift, textcoords="offset points", ha=side)
        if row.method == "unrelated ship":
            axes.axhline(place[1], color=COLOURS[7], linestyle=":", linewidth=1)
    axes.set(
        xlabel="Correlation with the content (higher is better)", title=title, xlim=(-0.03, 1.06)
    )
    axes.set(
        ylabel="Shape error (dB, lower is better)", ylim=(-0.6, 1.08 * points.shape_error_db.max())
    )
    axes.legend(loc="upper left")
    return picture(canvas, f"Shape error against correlation with the content. {title}")
