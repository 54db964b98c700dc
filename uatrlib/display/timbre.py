"""Pictures and players for the timbre chapters. Signals are `[samples]` at 16 kHz."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import torch
from matplotlib.axes import Axes
from scipy.signal import spectrogram, welch
from torch import Tensor

from uatrlib.audio import standardize
from uatrlib.display.sound import player
from uatrlib.display.view import COLOURS, View, figure, picture
from uatrlib.experiments.timbre_scores import Method, apply
from uatrlib.simulation.machinery import Lines, Machinery
from uatrlib.timbre.bands import CENTRES, band_shares, decibels, spectrum
from uatrlib.timbre.metrics import loudness
from uatrlib.timbre.quantizer import nearest_code
from uatrlib.timbre.settings import RATE

GREY = COLOURS[7]


def tile(x: Tensor, title: str, simulated: bool) -> View:
    """A small spectrogram above its player. Every tile has the same colour scale."""
    hertz, _, power = spectrogram(standardize(x).numpy(), RATE, "hann", 1024, 768)
    # A row of pixels shows the loudest of its bins, so that no thin high line is lost.
    first_bins = np.searchsorted(hertz, np.geomspace(50, 8000, 120, endpoint=False))
    level = 10 * np.log10(np.maximum.reduceat(power, first_bins) + 1e-12)
    canvas, axes = figure(size=(2.7, 1.9))
    extent = (0, len(x) / RATE, np.log10(0.05), np.log10(8))
    axes.imshow(level, origin="lower", aspect="auto", extent=extent, vmin=-75, vmax=-15)
    axes.set_yticks(np.log10([0.1, 0.3, 1, 3]), ["0.1", "0.3", "1", "3"])
    axes.set(xlabel="Time (s)", ylabel="Frequency (kHz)")
    image = picture(canvas, f"A spectrogram, brighter where louder: {title}.")
    return image + player(x, RATE, title, simulated=simulated)


def _grid(cells: list[View], columns: int) -> View:
    layout = f"display:grid;grid-template-columns:repeat({columns},minmax(0,1fr));gap:.5em"
    parts = "".join(f"<div>{cell.html}</div>" for cell in cells)
    return View(f'<div style="{layout};max-width:{columns * 19}em">{parts}</div>')


def hear(signals: Mapping[str, Tensor], simulated: bool) -> View:
    """Tiles side by side, three to a row."""
    return _grid([tile(x, name, simulated) for name, x in signals.items()], min(3, len(signals)))


def transfer_grid(
    method: Method, contents: Mapping[str, Tensor], styles: Mapping[str, Tensor], simulated: bool
) -> View:
    """The paper's Fig. 2, turned on its side: a column a content, a row a style."""
    cells = [View("<p>Styles run down the left, contents along the top.</p>")]
    cells += [tile(x, name, True) for name, x in contents.items()]
    stacked = torch.stack(list(contents.values()))
    for style_name, style in styles.items():
        cells.append(tile(style, style_name, simulated))
        outputs = apply(method, stacked, style.expand_as(stacked))
        for name, y in zip(contents, outputs, strict=True):
            cells.append(tile(y, f"{name.split(':')[0]} in style {style_name[0]}", simulated))
    return _grid(cells, 1 + len(contents))


def plot_engine(x: Tensor, machinery: Machinery, max_hz: float = 400) -> View:
    """A spectrum of pure lines, with the multiples of the blade and firing rates marked."""
    canvas, axes = figure(size=(8, 2.8))
    _draw_lines(axes, x, max_hz)
    marks = (("blade", machinery.blade_rate, 6, "v"), ("firing", machinery.firing_rate, 11, "s"))
    for (name, rate, height, marker), colour in zip(marks, COLOURS[1:], strict=False):
        multiples = np.arange(rate, max_hz, rate)
        label = f"multiples of the {name} rate, {rate:.1f} Hz"
        axes.plot(multiples, 0 * multiples + height, marker, color=colour, ms=4, label=label)
    canvas.legend(loc="outside upper center", ncols=2)
    return picture(canvas, "Sharp spectral lines at the multiples of a ship's machinery rates.")


def plot_mask(x: Tensor, lines: Lines, max_hz: float = 200) -> View:
    """A spectrum, with a dot where the simulator says that each line is."""
    canvas, axes = figure(size=(8, 2.8))
    _draw_lines(axes, x, max_hz)
    hertz = lines.frequency[lines.amplitude > 0]
    axes.plot(hertz, 0 * hertz + 6, "v", color=COLOURS[1], ms=4, label="a line of the simulator")
    canvas.legend(loc="outside upper center")
    return picture(canvas, "A spectrum whose peaks lie under the simulator's line frequencies.")


def _draw_lines(axes: Axes, x: Tensor, max_hz: float) -> None:
    magnitude = spectrum(x * torch.hann_window(len(x)))
    level = decibels((magnitude / magnitude.max()).square() + 1e-12)
    axes.plot(torch.fft.rfftfreq(len(x), 1 / RATE), level, linewidth=0.8)
    axes.set(xlim=(0, max_hz), ylim=(-50, 14), xlabel="Frequency (Hz)", ylabel="Level (dB)")


def plot_bands(signals: Mapping[str, Tensor], floor_db: float = -65) -> View:
    """Third-octave levels of signals, or the median over a batch of them."""
    canvas, axes = figure()
    for name, x in signals.items():
        level = decibels(band_shares(torch.atleast_2d(x))).median(0).values
        axes.plot(CENTRES, level[1:-1], "o-", markersize=3, label=name)
    axes.set(xscale="log", xlabel="Band centre (Hz)", ylabel="Share of the power (dB)")
    axes.set_ylim(floor_db, 2)
    canvas.legend(loc="outside upper center", ncols=min(4, len(signals)))
    return picture(canvas, f"Third-octave band levels of {', '.join(signals)}.")


def plot_loudness(signals: Mapping[str, Tensor]) -> View:
    """How signals swell and fade, each about its own median."""
    canvas, axes = figure(size=(8, 2.6))
    for name, x in signals.items():
        level = loudness(x[None])[0]
        axes.plot(np.linspace(0, len(x) / RATE, len(level)), level - level.median(), label=name)
    axes.set(xlabel="Time (s)", ylabel="Broadband level (dB)")
    canvas.legend(loc="outside upper center", ncols=len(signals))
    return picture(canvas, f"Loudness against time for {', '.join(signals)}.")


def plot_codewords(vectors: Tensor, codebook: Tensor) -> View:
    """Two-dimensional vectors, coloured by their nearest codeword."""
    index = nearest_code(vectors, codebook)
    error = float((vectors - codebook[index]).square().mean())
    canvas, axes = figure(size=(4.6, 3.8))
    axes.scatter(*vectors.T, s=5, c=[COLOURS[i % 6] for i in index.tolist()], linewidths=0)
    axes.scatter(*codebook.T, marker="x", color="black", s=30)
    title = f"{len(codebook)} codewords (×), mean squared error {error:.3f}"
    axes.set(xlabel="Channel 1", ylabel="Channel 2", title=title, aspect="equal")
    return picture(canvas, f"A cloud of points divided among {title}.")


def plot_rebuilt(x: Tensor, y: Tensor) -> View:
    """A signal and its reconstruction: a short stretch, and the spectrum of the error."""
    canvas, (left, right) = figure(1, 2)
    shown = slice(RATE, RATE + 480)
    left.plot(np.arange(480) / 16, x[shown], color=GREY, linewidth=2.5, label="input")
    left.plot(np.arange(480) / 16, y[shown], linewidth=0.8, color=COLOURS[0], label="rebuilt")
    left.set(xlabel="Time (ms)", ylabel="Pressure (RMS = 1)")
    for signal, colour, name in ((x, GREY, None), (y - x, COLOURS[1], "error")):
        hertz, power = welch(signal.numpy(), RATE, nperseg=4096)
        level = 10 * np.log10(power[2:] + 1e-12)
        right.plot(hertz[2:], level, color=colour, linewidth=0.8, label=name)
    right.set(xscale="log", xlabel="Frequency (Hz)", ylabel="Power density (dB)", ylim=(-90, 0))
    canvas.legend(loc="outside upper center", ncols=3)
    return picture(canvas, "A waveform with its reconstruction, and the spectrum of the error.")


def plot_channels(panels: Mapping[str, Tensor]) -> View:
    """Features `[channels, time]` side by side on one scale."""
    canvas, row = figure(1, len(panels), (8, 2.4), sharey=True)
    for axes, (name, z) in zip(row, panels.items(), strict=True):
        axes.plot(z.T, linewidth=1)
        axes.set(title=name, xlabel="Time step")
    row[0].set_ylabel("Value")
    return picture(canvas, f"Each channel against time: {', '.join(panels)}.")


def plot_losses(history: pd.DataFrame, *columns: str) -> View:
    """A panel for each named loss, against the epoch."""
    canvas, row = figure(1, len(columns), (4 * len(columns), 2.4), squeeze=False)
    for axes, name in zip(row[0], columns, strict=True):
        axes.plot(history.epoch, history[name])
        axes.set(xlabel="Epoch", ylabel=f"{name.capitalize()} loss")
        axes.locator_params(axis="x", integer=True)
    return picture(canvas, f"Training losses against the epoch: {', '.join(columns)}.")
