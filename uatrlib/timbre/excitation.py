"""Our addition: a source of noise after the decoder, which the paper's network lacks."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from uatrlib.timbre.bands import band_shares, equalize
from uatrlib.timbre.baseline import blend

FRAME, HOP = 512, 128
ZONE = 32  # bins, or 1 kHz


def impose_envelope(noise: Tensor, style: Tensor) -> Tensor:
    """Make `noise` swell and fade as `style` does; both are [batch, samples] (chapter 13).

    Each bin of the style is measured against its own average. The median over a zone of bins then
    sees a burst, which lifts them all, and overlooks a tone or a chirp, which lifts a few.
    """
    window = torch.hann_window(FRAME, device=noise.device)
    power = torch.stft(style, FRAME, HOP, window=window, return_complex=True).abs().square()
    relative = power / power.mean(-1, keepdim=True).clamp(min=1e-20)  # [batch, bins, frames]
    zones = relative[:, 1:].unflatten(1, (-1, ZONE)).median(2).values
    zones = F.avg_pool1d(zones, 3, 1, 1, count_include_pad=False)
    gain = F.interpolate(zones.sqrt()[:, None], power.shape[1:], mode="bilinear")[:, 0]
    frames = torch.stft(noise, FRAME, HOP, window=window, return_complex=True)
    return torch.istft(frames * gain, FRAME, HOP, window=window, length=noise.shape[-1])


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


def excite(
    mixer: Mixer, decoded: Tensor, content: Tensor, style: Tensor, noise: Tensor, balance: float
) -> Tensor:
    """The decoder's lines plus shaped `noise`; every signal is [batch, samples] (chapter 13)."""
    shares = band_shares(content)
    # Give each band the content's level back. That restores weakened lines, and silences the
    # decoder's own inventions wherever the content has nothing.
    lines = equalize(decoded, shares)
    wanted = mixer(shares, band_shares(style), torch.full_like(shares[:, :1], balance))
    return blend(lines, equalize(impose_envelope(noise, style), wanted), balance)
