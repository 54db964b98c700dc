"""Adaptive instance normalization, the step that carries a style over to the content."""

from torch import Tensor

EPSILON = 1e-6  # keeps σ and its gradient finite on a constant channel


def statistics(z: Tensor) -> tuple[Tensor, Tensor]:
    """μ(z) and σ(z): each channel's mean and standard deviation over time (chapter 12).

    `z` is [batch, channels, time]; both results are [batch, channels, 1].
    """
    z = z.float()
    mu = z.mean(-1, keepdim=True)
    variance = (z - mu).square().mean(-1, keepdim=True)
    return mu, (variance + EPSILON).sqrt()


def adain(z_c: Tensor, z_s: Tensor) -> Tensor:
    """Eq. 1 (chapter 12): t(c, s) = σ(z(s)) · (z(c) − μ(z(c))) / σ(z(c)) + μ(z(s)).

    `z_c` is [batch, channels, time] and so is the result; `z_s` may have any length.
    """
    mu_c, sigma_c = statistics(z_c)
    mu_s, sigma_s = statistics(z_s)
    return (z_c - mu_c) * (sigma_s / sigma_c) + mu_s
