"""One plot style, and the piece of HTML that every display function returns."""

import base64
import io
from dataclasses import dataclass
from html import escape
from typing import Any

import matplotlib
from cycler import cycler
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatterSciNotation, NullFormatter

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000", "#999999")
STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "font.size": 9.5,
    "image.cmap": "magma",
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "text.parse_math": False,  # a label with two dollar signs stays text
}


@dataclass(frozen=True)
class View:
    """HTML that looks the same in JupyterLab, Colab and the site. `a + b` shows both."""

    html: str

    def __add__(self, other: "View") -> "View":
        return View(self.html + other.html)

    def _repr_html_(self) -> str:
        return self.html

    def __repr__(self) -> str:
        return "<a picture, table or player: show it in a notebook>"


def data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def figure(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (8, 3), **options: Any
) -> tuple[Figure, Any]:
    """Like `pyplot.subplots`, in the book's style. Hand the figure to `picture`."""
    matplotlib.rcParams.update(STYLE)
    canvas = Figure(figsize=size, layout="constrained")
    return canvas, canvas.subplots(rows, columns, **options)


def picture(canvas: Figure, alt: str) -> View:
    """A figure with its alt text, on white so that it reads in a dark theme too."""
    for axis in (axis for axes in canvas.axes for axis in (axes.xaxis, axes.yaxis)):
        if isinstance(axis.get_major_formatter(), LogFormatterSciNotation):  # it would write TeX
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter(NullFormatter())
    buffer = io.BytesIO()
    canvas.savefig(buffer, format="webp", dpi=110, facecolor="white", pil_kwargs={"quality": 88})
    source = data_url("image/webp", buffer.getvalue())
    return View(f'<img src="{source}" alt="{escape(alt)}" style="max-width:100%;height:auto">')
