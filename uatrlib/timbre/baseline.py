"""The rival that any learnt method has to beat: the content plus filtered noise."""

import torch
from torch import Tensor

from uatrlib.audio import standardize
from uatrlib.timbre.bands import band_shares, equalize


def blend(lines: Tensor, noise: Tensor, balance: float) -> Tensor:
    """Two signals [batch, samples] at unit RMS together, `balance` of the power in `lines`."""
    return balance**0.5 * standardize(lines) + (1 - balance) ** 0.5 * standardize(noise)


def filtered_noise(content: Tensor, style: Tensor, balance: float) -> Tensor:
    """`content` plus noise with the band levels of `style`, all [batch, samples] (chapter 13).

    Its correlation with the content is √balance.
    """
    return blend(content, equalize(torch.randn_like(content), band_shares(style)), balance)
