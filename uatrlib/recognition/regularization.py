"""Smoothness-inducing regularization (section 2.2). Chapter 6."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from uatrlib.audio import add_noise

Perturbation = Callable[[Tensor], Tensor]


def white_noise(x: Tensor, min_snr_db: float = 5, max_snr_db: float = 30) -> Tensor:
    """x̃: each waveform of `[n, samples]` with fresh Gaussian noise at an SNR of its own."""
    n, samples = x.shape
    snr_db = torch.empty(n, 1, device=x.device).uniform_(min_snr_db, max_snr_db)
    # Drawing Gaussians is slow, so the rows are windows, far apart, on one fresh draw.
    step = samples // n + 1
    noise = torch.randn(samples + step * (n - 1), device=x.device).unfold(0, samples, step)
    return add_noise(x, snr_db, noise)


def kl_divergence(z: Tensor, z_tilde: Tensor) -> Tensor:
    """Eq. 2: the batch mean of Σ p·log(p / p̃), from logits `[n, classes]`."""
    log_p, log_p_tilde = z.log_softmax(-1), z_tilde.log_softmax(-1)
    return (log_p.exp() * (log_p - log_p_tilde)).sum(-1).mean()


def smooth_loss(z: Tensor, z_tilde: Tensor, y: Tensor, alpha: float) -> Tensor:
    """Eq. 1. The noisy logits z̃ are compared with z, and never with the label y."""
    regularizer = kl_divergence(z, z_tilde) + kl_divergence(z_tilde, z)
    return F.cross_entropy(z, y) + alpha * regularizer
