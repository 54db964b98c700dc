"""Pictures of sound: waveforms, spectra, spectrograms, LOFAR and DEMON."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from scipy.signal import welch
from torch import Tensor

from uatrlib import sonar
from uatrlib.display.view import COLOURS, View, figure, picture
from uatrlib.features import Stft, decibels


def draw_spectrogram(axes: Axes, level_db: Tensor, hertz: Tensor, seconds: float) -> AxesImage:
    """`[bands, frames]` as the network sees it: a row a band, however the bands are spaced."""
    level, rows = level_db.cpu().numpy(), len(hertz)
    low, high = np.quantile(level, [0.03, 0.999])
    extent = (0, seconds, -0.5, rows - 0.5)
    image = axes.imshow(level, origin="lower", aspect="auto", extent=extent, vmin=low, vmax=high)
    ticks = np.linspace(0, rows - 1, 5).round().astype(int)
    axes.set_yticks(ticks, [f"{hertz[tick]:.0f}" for tick in ticks])
    axes.set(xlabel="Time (s)", ylabel="Frequency (Hz)")
    return image


def plot_spectrograms(
    panels: Mapping[str, tuple[Tensor, Tensor]],
    seconds: float,
    columns: int = 4,
    same_scale: bool = False,
) -> View:
    """Spectrograms side by side, from `{title: (decibels [bands, frames], hertz [bands])}`."""
    columns = min(columns, len(panels))
    rows = -(-len(panels) // columns)
    canvas, grid = figure(rows, columns, (8, 0.6 + 2.2 * rows), squeeze=False)
    for number, (title, (level_db, hertz)) in enumerate(panels.items()):
        axes = grid.flat[number]
        image = draw_spectrogram(axes, level_db, hertz, seconds)
        if same_scale:
            image.set_clim(grid.flat[0].images[0].get_clim())
        axes.set_title(title)
        if number % columns:
            axes.set_ylabel("")
    for axes in grid.flat[len(panels) :]:
        axes.set_axis_off()
    if len(panels) == 1:
        canvas.colorbar(image, label="Power (dB)")
    return picture(canvas, f"Spectrograms, brighter where louder: {', '.join(panels)}.")


def plot_sound(x: Tensor, rate: int, title: str = "", max_hz: float = 2000) -> View:
    """The first quarter second of a waveform beside the spectrogram of all of it."""
    canvas, (left, right) = figure(1, 2, width_ratios=[1, 1.6])
    head = (x / x.std())[: rate // 4]
    left.plot(np.arange(len(head)) / rate * 1000, head, linewidth=0.6)
    left.set(xlabel="Time (ms)", ylabel="Pressure (RMS = 1)", title="Waveform")
    stft = Stft(rate, rate // 4, rate // 16)
    shown = stft.hertz <= max_hz
    image = draw_spectrogram(
        right, decibels(stft(x / x.std()))[shown], stft.hertz[shown], len(x) / rate
    )
    right.set_title(title or "Spectrogram")
    canvas.colorbar(image, label="Power (dB)")
    return picture(canvas, f"A noisy waveform and its spectrogram. {title}")


def plot_spectra(
    signals: Mapping[str, Tensor], rate: int, max_hz: float | None = None, resolution_hz: float = 1
) -> View:
    """Average spectra: on a logarithmic axis, or on a linear one up to `max_hz`."""
    canvas, axes = figure()
    for name, x in signals.items():
        hertz, power = welch(x.numpy(), rate, nperseg=min(len(x), round(rate / resolution_hz)))
        shown = (hertz >= 4) & (hertz <= (max_hz or 0.45 * rate))
        axes.plot(hertz[shown], 10 * np.log10(power[shown] + 1e-20), label=name, linewidth=0.9)
    axes.set(xlabel="Frequency (Hz)", ylabel="Power density (dB)")
    axes.set_xscale("linear" if max_hz else "log")
    canvas.legend(loc="outside upper center", ncols=min(5, len(signals)))
    return picture(canvas, f"Power against frequency for {', '.join(signals)}.")


def plot_filters(filters: Tensor, hertz: Tensor) -> View:
    """A filter bank `[bands, bins]`."""
    canvas, axes = figure(size=(8, 2.2))
    axes.plot(hertz, filters.T, color=COLOURS[0], linewidth=1)
    axes.set(xlabel="Frequency (Hz)", ylabel="Weight (1/Hz)")
    return picture(canvas, "Triangular filters that grow wider and lower as frequency rises.")


def plot_lofar(x: Tensor, rate: int, title: str = "", max_hz: float = 300) -> View:
    """A LOFAR gram: steady tones run as horizontal lines."""
    hertz, seconds, level = sonar.lofar(x, rate, max_hz=max_hz)
    canvas, axes = figure(size=(8, 3.6))
    extent = (0, len(x) / rate, hertz[0], hertz[-1])
    image = axes.imshow(level, origin="lower", aspect="auto", extent=extent, vmin=0, vmax=20)
    axes.set(xlabel="Time (s)", ylabel="Frequency (Hz)", title=title)
    canvas.colorbar(image, label="Above the background (dB)")
    return picture(canvas, f"A LOFAR gram, in which steady tones are horizontal lines. {title}")


def plot_demon(x: Tensor, rate: int, marks: Mapping[str, float] | None = None) -> View:
    """A DEMON spectrum, with known rates marked."""
    canvas, axes = figure(size=(8, 2.6))
    axes.plot(*sonar.demon(x, rate), linewidth=1)
    for (name, hertz), colour in zip((marks or {}).items(), COLOURS[1:], strict=False):
        axes.axvline(hertz, color=colour, linestyle=":", label=f"{name}, {hertz:.1f} Hz", zorder=0)
    if marks:
        axes.legend()
    axes.set(xlabel="Rate at which the hiss swells (Hz)", ylabel="Above the median (dB)")
    return picture(canvas, "A DEMON spectrum, whose peaks are the beats of the propeller.")
