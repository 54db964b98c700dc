"""Exercises of chapters 10 to 13: lines, the quantizer, AdaIN and the scores."""

import math

import torch
from torch import Tensor, tensor

from uatrlib.exercises.checking import Case, exercise


@exercise(
    Case((120, 6, 2), 12.0, "Two turns a second, and six cylinders that fire at every turn."),
    Case((1200, 8, 4), 80.0, "A four-stroke cylinder fires at every second turn."),
)
def firing_rate(rpm: float, cylinders: int, stroke: int) -> float:
    return cylinders * rpm / 60 * 2 / stroke


@exercise(
    Case((1.0, tensor([1.0]), tensor([0.0, 0.25, 0.75])), [0, 1, -1], "Use sin(2π f t)."),
    Case(
        (1.0, tensor([1.0, 0.5]), tensor([0.125, 0.25])),
        [0.5**0.5 + 0.5, 1.0],
        "The first amplitude belongs to the fundamental, the second to twice the fundamental.",
    ),
)
def harmonic_tone(fundamental: float, amplitudes: Tensor, t: Tensor) -> Tensor:
    orders = torch.arange(1, len(amplitudes) + 1)
    return amplitudes @ torch.sin(2 * math.pi * fundamental * orders[:, None] * t)


@exercise(
    Case(
        (tensor([[0.9, 0.1], [-1.0, 2.0]]), tensor([[0.0, 1.0], [1.0, 0.0], [9.0, 9.0]])),
        [[1, 0], [0, 1]],
        "Return the codewords, not their indices. Nearest means least distance: try torch.cdist.",
    )
)
def quantize(vectors: Tensor, codebook: Tensor) -> Tensor:
    return codebook[torch.cdist(vectors, codebook).argmin(1)]


@exercise(
    Case((256, [4], 16_000), 32_000, "4,000 codewords a second, each of log₂ 256 bits."),
    Case((4, [4, 8, 16], 16), 14, "Add the levels up."),
)
def bits_per_second(codes: int, strides: list[int], rate: int) -> float:
    return sum(rate / stride * math.log2(codes) for stride in strides)


@exercise(
    Case(
        (tensor([[1.0, 3.0], [0.0, -4.0]]), tensor([[20.0, 0.0], [1.0, 3.0]])),
        [[0, 20], [3, 1]],
        "Take each channel's mean and standard deviation along time, with keepdim=True.",
    ),
    Case(
        (tensor([[1.0, 3.0]]), tensor([[0.0, 4.0, 0.0, 4.0]])),
        [[0, 4]],
        "The lengths may differ, so divide by n, not n − 1: std(..., correction=0).",
    ),
)
def adain(z_c: Tensor, z_s: Tensor) -> Tensor:
    sigma_c, mu_c = torch.std_mean(z_c, -1, correction=0, keepdim=True)
    sigma_s, mu_s = torch.std_mean(z_s, -1, correction=0, keepdim=True)
    return sigma_s * (z_c - mu_c) / sigma_c + mu_s


@exercise(
    Case((tensor([[1.0, 3.0]]), tensor([[3.0, 1.0]])), 0.0, "The order in time must not matter."),
    Case(
        (tensor([[3.0, 3.0], [2.0, 6.0]]), torch.zeros(2, 2)),
        7.0,
        "The means differ by (3, 4) and the deviations by (0, 2). Add the two lengths.",
    ),
)
def style_distance(phi_y: Tensor, phi_s: Tensor) -> Tensor:
    sigma_y, mu_y = torch.std_mean(phi_y, -1, correction=0)
    sigma_s, mu_s = torch.std_mean(phi_s, -1, correction=0)
    return (mu_y - mu_s).norm() + (sigma_y - sigma_s).norm()


@exercise(
    Case(
        (tensor([1.0, 9.0, 2.0]), tensor([4.0, 0.0, 2.0]), tensor([1.0, 0.0, 1.0])),
        0.5,
        "Sum over the masked bins first, then divide: (1 + 2) / (4 + 2).",
    )
)
def mfr(spectrum_y: Tensor, spectrum_c: Tensor, mask: Tensor) -> Tensor:
    return (mask * spectrum_y).sum() / (mask * spectrum_c).sum()


@exercise(
    Case((1.0,), 0.0, "A correlation of 1 leaves no room for noise."),
    Case((0.6,), 4 / 3, "With unit content and noise of RMS g, the correlation is 1 / √(1 + g²)."),
)
def noise_gain(correlation: float) -> float:
    return math.sqrt(1 / correlation**2 - 1)


@exercise(
    Case((tensor([0.0, 5.0, 2.0]), tensor([10.0, 15.0, 12.0])), 0.0, "Loudness must not count."),
    Case((tensor([1.0, 1.0, 10.0]), torch.zeros(3)), 3.0, "Remove the median gap, not the mean."),
)
def shape_error(levels_y: Tensor, levels_s: Tensor) -> Tensor:
    gap = levels_y - levels_s
    return (gap - gap.median()).abs().mean()
