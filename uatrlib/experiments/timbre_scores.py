"""Judging timbre transfer: held-out pairs, the rivals, the paper's tables and its Fig. 2."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import torch
from scipy import stats
from torch import Tensor

from uatrlib.audio import rms, standardize
from uatrlib.datasets.styles import Styles
from uatrlib.experiments.timbre import content_lines
from uatrlib.runtime import seed_everything
from uatrlib.simulation.machinery import Lines
from uatrlib.simulation.narrowband import pick, render
from uatrlib.timbre import metrics
from uatrlib.timbre.bands import decibels, spectrum
from uatrlib.timbre.baseline import filtered_noise
from uatrlib.timbre.network import Autoencoder
from uatrlib.timbre.quantizer import perplexity
from uatrlib.timbre.settings import RATE, SECONDS, TimbreSettings

Method = Callable[[Tensor, Tensor], Tensor]  # content and style to output, all [batch, samples]
SAMPLES = SECONDS * RATE
TIME = torch.arange(SAMPLES, dtype=torch.float64) / RATE
HERTZ = torch.fft.rfftfreq(SAMPLES, 1 / RATE)
LOW_HZ = 100


@dataclass(frozen=True)
class Pairs:
    """Held-out contents with their lines, and a held-out style for each: [pairs, samples]."""

    lines: Lines
    content: Tensor
    style: Tensor


def held_out_content(settings: TimbreSettings, part: str = "validation") -> tuple[Lines, Tensor]:
    """`settings.pairs` signals, spread over the part's simulated ships, with their lines."""
    lines = content_lines(settings, part)
    lines = pick(lines, torch.linspace(0, len(lines.phase) - 1, settings.pairs).long())
    return lines, render(lines)


def held_out_pairs(settings: TimbreSettings, styles: Styles, part: str = "validation") -> Pairs:
    """Pairs from the `validation` or `test` ships; `all` takes every style of another data set."""
    lines, content = held_out_content(settings, "test" if part == "all" else part)
    return Pairs(lines, content, styles.take(part, settings.pairs))


def sine(hertz: float = 600) -> Tensor:
    """Fig. 2's content II: [samples] at unit RMS."""
    return (2**0.5 * torch.sin(2 * torch.pi * hertz * TIME)).float()


def coloured_noise(count: int, power: Tensor) -> Tensor:
    """[count, samples] of noise whose spectrum is `power`, given at each of `HERTZ`."""
    return standardize(torch.fft.irfft(torch.fft.rfft(torch.randn(count, SAMPLES)) * power.sqrt()))


def small_craft(count: int) -> Tensor:
    """Made-up styles unlike the simulated fleet's: no rumble, and a hump from 0.3 to 3 kHz."""
    seed_everything(0)
    centre = 300 * 10 ** torch.rand(count, 1)
    return coloured_noise(count, 1 / (1 + (HERTZ / centre - centre / HERTZ.clamp(min=1)) ** 2))


def with_tone(style: Tensor) -> Tensor:
    """Fig. 2's style C: a 2.5 kHz tone, 10 dB below the style."""
    return standardize(style + 0.316 * rms(style) * sine(2500))


def with_chirp(style: Tensor) -> Tensor:
    """Fig. 2's style D: a sweep from 0.5 to 6.5 kHz, 10 dB below the style."""
    chirp = 2**0.5 * torch.sin(2 * torch.pi * (500 * TIME + 1000 * TIME**2)).float()
    return standardize(style + 0.316 * rms(style) * chirp)


def with_fades(style: Tensor) -> Tensor:
    """Fig. 2's style E: a fade of 20 dB in the middle, and three bursts of 12 dB."""
    gain_db = -20 * torch.exp(-(((TIME - 1.5) / 0.4) ** 2))
    for moment in (0.4, 2.3, 2.7):
        gain_db += 12 * ((TIME - moment).abs() < 0.05)
    return standardize(style * 10 ** (gain_db.float() / 20))


def figure_2_styles(styles: Styles, other: Styles | None = None) -> dict[str, Tensor]:
    """Styles A to F, from validation ships. F comes from `other`, or else is made up."""
    a, b = styles.take("validation", 2)
    f = other.take("all", 1) if other else small_craft(1)
    changed = {"C: B + tone": with_tone(b), "D: B + chirp": with_chirp(b)}
    return {"A": a, "B": b, **changed, "E: B, fades, bursts": with_fades(b), "F: other data": f[0]}


@torch.no_grad()
def apply(method: Method, content: Tensor, style: Tensor) -> Tensor:
    """A method's outputs at unit RMS, two at a time and with the same noise on every call."""
    seed_everything(0)
    parts = zip(content.split(2), style.split(2), strict=True)
    return standardize(torch.cat([method(c, s) for c, s in parts]))


def score(method: Method, pairs: Pairs) -> dict[str, float]:
    """A method's mean scores (chapter 13).

    Half of the pairs are run twice more: with a sine for content, which hides no stray line, and
    with style E's fades. False lines are counted for the ships and the sine together.
    """
    c, s, half = pairs.content, pairs.style, len(pairs.style) // 2
    y, mask = apply(method, c, s), metrics.line_mask(pairs.lines, SAMPLES)
    tone, faded = sine().expand(half, -1), with_fades(s[:half])
    leaked, false = metrics.stray_lines(apply(method, tone, s[:half]), tone, s[:half])
    swell = metrics.loudness(apply(method, c[:half], faded))
    scores = {
        "mfr": metrics.masked_frequency_ratio(y, c, mask),
        "time_correlation": metrics.correlation(y, c),
        "frequency_correlation": metrics.correlation(spectrum(y), spectrum(c)),
        "shape_error_db": metrics.shape_error(y, s),
        "style_correlation": metrics.correlation(y, s).abs(),
        "leaked_lines": leaked,
        "false_lines": torch.cat([false, metrics.stray_lines(y, c, s)[1]]),
        "low_line_gain": metrics.line_gain(y, c, mask * (HERTZ < LOW_HZ)),
        "high_line_gain": metrics.line_gain(y, c, mask * (HERTZ >= LOW_HZ)),
        "fade_correlation": metrics.correlation(swell, metrics.loudness(faded)),
    }
    return {name: float(values.nanmean()) for name, values in scores.items()}


def score_table(methods: Mapping[str, Method], pairs: Pairs) -> pd.DataFrame:
    """A row of `score` for each named method."""
    return pd.DataFrame({name: score(method, pairs) for name, method in methods.items()}).T


def references(styles: Styles) -> dict[str, Method]:
    """Outputs that take no training: Table II's three, the content itself and a training ship."""
    return {
        "white noise": lambda c, s: torch.randn_like(c),
        "pink noise": lambda c, s: coloured_noise(len(c), 1 / HERTZ.clamp(min=1)),
        "style": lambda c, s: s,
        "content": lambda c, s: c,
        "unrelated ship": lambda c, s: styles.draw(*c.shape).cpu(),
    }


def baseline_at(correlation: float) -> Method:
    """The filtered-noise baseline, set to reach a given correlation with the content."""
    return partial(filtered_noise, balance=min(1, max(0, correlation)) ** 2)


@torch.no_grad()
def rebuild(network: Autoencoder, x: Tensor) -> Tensor:
    """What an autoencoder makes of [batch, samples], with no style."""
    device = next(network.parameters()).device
    return torch.cat([network(part.to(device)).cpu() for part in x.split(2)])


def rebuild_snr(network: Autoencoder, x: Tensor) -> float:
    """The mean ratio, in dB, of a signal's power to that of its reconstruction's error."""
    return float(decibels(x.square().sum(-1) / (rebuild(network, x) - x).square().sum(-1)).mean())


@torch.no_grad()
def code_counts(network: Autoencoder, content: Tensor, style: Tensor | None = None) -> Tensor:
    """[levels, codes]: how often each codeword is chosen, with or without a style."""
    device, counts = next(network.parameters()).device, []
    for i in range(len(content)):
        phi_s = None if style is None else network.encode(style[i : i + 1].to(device))
        levels = network.decode(network.encode(content[i : i + 1].to(device)), phi_s).indices
        counts.append(
            torch.stack([x[0].bincount(minlength=network.settings.codes) for x in levels])
        )
    return torch.stack(counts).sum(0).float().cpu()


def codebook_use(counts: Tensor) -> pd.DataFrame:
    """For each level, the codewords that exist, that are ever chosen, and their perplexity."""
    rows = [(len(level), int((level > 0).sum()), perplexity(level)) for level in counts]
    levels = pd.Index(["1/4", "1/8", "1/16"], name="level")
    return pd.DataFrame(rows, levels, ["codewords", "used", "perplexity"])


def table_1(judge: Autoencoder, methods: Mapping[str, Method], pairs: Pairs) -> pd.DataFrame:
    """Table I (chapter 13): the judge's errors on each method's outputs, less those on styles."""

    def describe(x: Tensor) -> pd.DataFrame:
        errors = metrics.reconstruction_errors(rebuild(judge, x), x)
        rows = [
            (np.median(e), stats.iqr(e), stats.skew(e), stats.kurtosis(e))
            for e in (error.double().numpy() for error in errors.values())
        ]
        return pd.DataFrame(rows, list(errors), ["median", "IQR", "skewness", "kurtosis"])

    style = describe(pairs.style)
    outputs = {name: apply(method, pairs.content, pairs.style) for name, method in methods.items()}
    table = pd.concat({name: describe(y) - style for name, y in outputs.items()})
    table.index.names = ["signal", "error"]
    return table.swaplevel().sort_index(level=0, sort_remaining=False)
