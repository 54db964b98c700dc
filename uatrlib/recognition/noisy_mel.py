"""Mel features of noisy waveforms by matrix products, which an H100 does faster than FFTs."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from uatrlib.features import Mel, average_runs

HIGHEST_SNR_DB = 40  # half precision adds noise at about 70 dB, which the real noise must cover


class NoisyMel(nn.Module):
    """`mel` in half precision, for waveforms of unit variance with white noise in them.

    Seen from its middle, a frame's even part meets only cosines and its odd part only sines,
    which halves the products.
    """

    cosines: Tensor
    sines: Tensor
    filters: Tensor

    def __init__(self, mel: Mel):
        super().__init__()
        self.stft, self.bands, window = mel.stft, len(mel.filters), mel.stft.window
        self.filters = nn.Buffer(_for_tensor_cores(mel.filters.T).bfloat16())
        later = torch.arange((len(window) + 1) // 2, len(window), device=window.device)
        time = (later - len(window) / 2).double()[:, None]
        bins = torch.arange(mel.filters.shape[1], device=window.device)
        angles = 2 * torch.pi * time * bins / self.stft.fft_size
        weights = window[later, None] * torch.where(time == 0, 0.5, 1)  # the middle has no twin
        self.cosines = nn.Buffer(_for_tensor_cores(weights * angles.cos()).half())
        self.sines = nn.Buffer(_for_tensor_cores(weights * angles.sin()).half())

    def forward(self, x: Tensor) -> Tensor:
        length = len(self.stft.window)
        frames = x.unfold(-1, length, self.stft.hop)
        earlier, later = frames[..., 1 : length // 2 + 1].flip(-1), frames[..., -(length // 2) :]
        even, odd = (
            F.pad(part, (0, -(length // 2) % 8)).half()
            for part in (later + earlier, later - earlier)
        )
        power = (even @ self.cosines).float().square() + (odd @ self.sines).float().square()
        power = average_runs(power, self.stft.frame_pool, -2)
        return (power.bfloat16() @ self.filters)[..., : self.bands].float().mT


def _for_tensor_cores(matrix: Tensor) -> Tensor:
    """Zeros make its sizes multiples of 8."""
    return F.pad(matrix, (0, -matrix.shape[1] % 8, 0, -len(matrix) % 8)).contiguous()
