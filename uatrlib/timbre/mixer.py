"""The one part of the noise excitation that learns."""

import torch
from torch import Tensor, nn


class Mixer(nn.Module):
    """Learns where to spend the noise, given the bands that the lines already fill.

    The same small network looks at each band, and at the average of all. Untrained, it answers
    with the style's own shares, as the filtered-noise baseline does.
    """

    def __init__(self, width: int = 32) -> None:
        super().__init__()
        self.read = nn.Sequential(nn.Linear(5, width), nn.GELU(), nn.Linear(width, width))
        self.join = nn.Sequential(nn.GELU(), nn.Linear(2 * width, width), nn.GELU())
        self.correction = nn.Parameter(torch.zeros(width))

    def forward(self, lines: Tensor, style: Tensor, balance: Tensor) -> Tensor:
        """The noise's band shares. `lines` and `style` are [batch, bands], `balance` [batch, 1]."""
        excess = (lines / style).log10().clamp(-3, 3)
        views = [lines.log10() / 2 + 1, style.log10() / 2 + 1, 3 * style.sqrt(), excess]
        h = self.read(torch.stack([*views, (2 * balance - 1).expand_as(lines)], -1))
        h = self.join(torch.cat([h, h.mean(1, keepdim=True).expand_as(h)], -1))
        return (style.log() + 8 * h.float() @ self.correction).float().softmax(-1)
