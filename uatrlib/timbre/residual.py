"""The block from which the encoders and decoders are built. Chapter 12."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class Residual(nn.Module):
    """h + conv(act(dilated conv(h))), which starts as the identity.

    Bands may differ by 60 dB. So each is convolved alone, lest a loud one leak into a faint one,
    and without a bias, so that a faint one is treated like a loud one.
    """

    def __init__(self, bands: int, width: int, dilation: int) -> None:
        super().__init__()
        self.dilated = nn.Conv1d(
            2 * bands, width * bands, 3, 1, dilation, dilation, groups=bands, bias=False
        )
        self.mix = nn.Conv1d(width * bands, 2 * bands, 1, groups=bands, bias=False)
        nn.init.zeros_(self.mix.weight)
        self.corrected = corrected  # a long run swaps in its compiled form

    def forward(self, h: Tensor) -> Tensor:
        bands, gap = self.mix.groups, self.dilated.dilation[0]
        dilated, mix = self.dilated.weight.view(bands, -1, 6), self.mix.weight.view(bands, 2, -1)
        return self.corrected(h.unflatten(1, (bands, 2)), dilated, mix, gap).flatten(1, 2)


def corrected(h: Tensor, dilated: Tensor, mix: Tensor, gap: int) -> Tensor:
    """The block for `h` `[batch, bands, 2, time]`. Convolutions of so few channels are slow."""
    padded = F.pad(h, (gap, gap))
    taps = [padded[..., : h.shape[-1]], h, padded[..., 2 * gap :]]
    if torch.compiler.is_compiling():
        return h + by_sums(taps, dilated, mix)
    hidden = dilated @ torch.stack(taps, 3).flatten(2, 3)
    return h + mix @ F.leaky_relu_(hidden, 0.2)


def by_sums(taps: list[Tensor], dilated: Tensor, mix: Tensor) -> Tensor:
    """Both matrix products, spelt out. Compiled, the hidden channels never reach memory."""
    dilated, mix = (w.expand(len(taps[0]), *w.shape)[..., None] for w in (dilated, mix))
    rows = [tap[:, :, part, None] for part in range(2) for tap in taps]
    terms = [w * row for w, row in zip(dilated.unbind(3), rows, strict=True)]
    hidden = F.leaky_relu(sum(terms[1:], terms[0]), 0.2)
    return torch.stack([(w * hidden).sum(2) for w in mix.unbind(2)], 2)
