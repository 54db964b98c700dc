"""Our addition: a source of noise after the decoder, which the paper's network lacks."""

import torch
from torch import Tensor
from torch.nn import functional as F

from uatrlib.audio import standardize
from uatrlib.timbre.bands import band_shares, equalize
from uatrlib.timbre.baseline import blend
from uatrlib.timbre.mixer import Mixer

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


def clean_lines(decoded: Tensor, content: Tensor) -> Tensor:
    """Hold the decoder to the content; both are [batch, samples] (chapter 13).

    No frequency may be louder than it is in the content, which removes false lines. Then each band
    gets the content's level back, which restores weakened ones.
    """
    made, given = (torch.fft.rfft(standardize(x)) for x in (decoded, content))
    capped = made * (given.abs() / made.abs().clamp(min=1e-9)).clamp(max=1)
    return equalize(torch.fft.irfft(capped, content.shape[-1]), band_shares(content))


def excite(
    mixer: Mixer, decoded: Tensor, content: Tensor, style: Tensor, noise: Tensor, balance: float
) -> Tensor:
    """The decoder's lines plus shaped `noise`; every signal is [batch, samples] (chapter 13)."""
    shares = band_shares(content)
    wanted = mixer(shares, band_shares(style), torch.full_like(shares[:, :1], balance))
    hiss = equalize(impose_envelope(noise, style), wanted)
    return blend(clean_lines(decoded, content), hiss, balance)
