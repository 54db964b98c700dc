"""Scores of content and of style (chapter 13).

Signals are [batch, samples] at 16 kHz: `y` the output, `c` the content, `s` the style. Every score
is [batch], and none changes with loudness except the paper's three reconstruction errors.
"""

import torch
from scipy.ndimage import median_filter
from torch import Tensor
from torch.nn import functional as F

from uatrlib.audio import standardize
from uatrlib.simulation.machinery import Lines
from uatrlib.timbre.bands import band_shares, decibels, spectrum, taper
from uatrlib.timbre.losses import magnitudes, spectral_convergence, spectral_style_loss
from uatrlib.timbre.settings import RATE

LINE_DB = 8  # how far above its surroundings a peak must stand to count as a line
LINE_FRAME = 4000  # 4 Hz bins


def line_mask(lines: Lines, samples: int) -> Tensor:
    """Eq. 3's f_mask [batch, bins]: 1 at the bin nearest each line and at its two neighbours."""
    bins = (lines.frequency * samples / RATE).round().long()
    hits = torch.zeros(len(bins), samples // 2 + 1, device=bins.device)
    hits.scatter_add_(1, bins, (lines.amplitude > 0).float())
    return F.max_pool1d(hits.clamp(max=1), 3, 1, 1)


def masked_frequency_ratio(y: Tensor, c: Tensor, f_mask: Tensor) -> Tensor:
    """Eq. 3: MFR = Σ_k f_mask,k·|F(ŷ)|_k / Σ_k f_mask,k·|F(c)|_k, with ŷ and c at equal RMS."""
    kept, given = (f_mask * spectrum(standardize(x)) for x in (y, c))
    return kept.sum(-1) / given.sum(-1)


def line_gain(y: Tensor, c: Tensor, f_mask: Tensor) -> Tensor:
    """How much of the masked lines is left, in phase. Unlike MFR, noise there earns nothing."""
    kept, given = (f_mask * torch.fft.rfft(taper(standardize(x))) for x in (y, c))
    return (kept * given.conj()).real.sum(-1) / given.abs().square().sum(-1)


def correlation(a: Tensor, b: Tensor) -> Tensor:
    """Pearson's correlation along the last axis: σ_temp of waveforms, σ_freq of spectra."""
    return (standardize(a) * standardize(b)).mean(-1)


def shape_error(y: Tensor, s: Tensor) -> Tensor:
    """The mean gap in dB between third-octave levels, 12 Hz to 6.3 kHz, less the median gap."""
    return spectral_style_loss(band_shares(y)[:, 1:-1], band_shares(s)[:, 1:-1])


def loudness(x: Tensor) -> Tensor:
    """[batch, frames]: the level in dB averaged over frequency, which a few lines hardly move."""
    return decibels(magnitudes(standardize(x)).square() + 1e-8).mean(1)[:, 1:-1]


def line_levels(x: Tensor) -> Tensor:
    """An average spectrum in dB, [batch, 4 Hz bins], from 200 Hz up.

    Lower down, a third-octave band of noise is as narrow as a line.
    """
    window = torch.hann_window(LINE_FRAME, device=x.device)
    frames = standardize(x).unfold(-1, LINE_FRAME, LINE_FRAME // 2) * window
    power = torch.fft.rfft(frames).abs().square().mean(1)
    return decibels(power[:, 200 * LINE_FRAME // RATE :] + 1e-4)


def find_lines(level: Tensor) -> Tensor:
    """True at each peak of `line_levels` that stands `LINE_DB` above the 100 Hz around it."""
    floor = torch.from_numpy(median_filter(level.cpu().numpy(), (1, 25))).to(level.device)
    return (level > floor + LINE_DB) & (level == F.max_pool1d(level, 5, 1, 2))


def stray_lines(y: Tensor, c: Tensor, s: Tensor) -> tuple[Tensor, Tensor]:
    """The share of the style's lines that leak into `y`, and how many lines are neither's."""

    def near(found: Tensor) -> Tensor:
        return F.max_pool1d(found.float(), 3, 1, 1) > 0

    level_y = line_levels(y)
    not_content = level_y > line_levels(c) + 10  # the content gives under a tenth of the power
    new, own = find_lines(level_y) & not_content, find_lines(line_levels(s))
    return (own & near(new)).sum(-1) / own.sum(-1), (new & ~near(own)).sum(-1).float()


def log_spectral_distance(y: Tensor, x: Tensor) -> Tensor:
    """LSD: each frame's root-mean-square gap between log₁₀ power spectra, averaged over frames."""
    gap = (magnitudes(y).square() + 1e-6).log10() - (magnitudes(x).square() + 1e-6).log10()
    return gap.square().mean(1).sqrt().mean(-1)


def reconstruction_errors(y: Tensor, x: Tensor) -> dict[str, Tensor]:
    """Table I's three measures of how badly `y` rebuilds `x`."""
    l1 = (y - x).abs().mean(-1)
    return {"L1": l1, "LSD": log_spectral_distance(y, x), "SC": spectral_convergence(y, x)}
