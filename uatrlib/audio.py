"""Waveforms as tensors: read, write, resample, level and add noise. Time is the last axis."""

import warnings
from pathlib import Path

import numpy as np
import soundfile
import soxr
import torch
from torch import Tensor

from uatrlib.audiofile import blocks
from uatrlib.errors import InputError
from uatrlib.storage import atomic_path


def read(
    path: Path | str, rate: int | None = None, start: float = 0, seconds: float | None = None
) -> Tensor:
    """A file, or `seconds` of it from `start`, as mono float32 `[samples]` without DC."""
    return remove_dc(torch.from_numpy(np.concatenate(list(blocks(path, rate, start, seconds)))))


def write(path: Path | str, x: Tensor, rate: int) -> None:
    """Write `[samples]` in the format that the name's extension gives. Nothing is ever clipped.

    Samples beyond ±1 are kept as floats where the format can, as WAV can; else all is scaled down.
    """
    target, samples = Path(path).expanduser(), x.detach().float().cpu().numpy()
    kind, peak, subtype = target.suffix[1:].upper(), float(abs(samples).max(initial=0)), None
    if kind not in soundfile.available_formats():
        raise InputError(f"{path}: names no sound format. End the name in .wav or .flac.")
    if not np.isfinite(peak):
        raise InputError(f"{path}: was not written, as the signal holds NaN or infinite samples.")
    if peak > 1 and soundfile.check_format(kind, "FLOAT"):
        subtype = "FLOAT"
    elif peak > 1:
        warnings.warn(f"{path}: divided by {peak:.3g}, as {kind} would clip it.", stacklevel=2)
        samples = samples / peak
    with atomic_path(target) as temporary:
        soundfile.write(temporary, samples, rate, subtype)


def resample(x: Tensor, rate: int, new_rate: int) -> Tensor:
    """`[samples]` or `[batch, samples]` at another rate."""
    return torch.from_numpy(soxr.resample(x.cpu().numpy().T, rate, new_rate).T).to(x.device)


def remove_dc(x: Tensor) -> Tensor:
    """Subtract the mean. Recorders add a constant that can be louder than the ship."""
    return x - x.mean(-1, keepdim=True)


def rms(x: Tensor) -> Tensor:
    """Root mean square, `[..., samples] -> [..., 1]`."""
    return torch.linalg.vector_norm(x, dim=-1, keepdim=True) / x.shape[-1] ** 0.5


def standardize(x: Tensor) -> Tensor:
    """Zero mean and unit variance, so that a recorder's gain says nothing about the class."""
    if x.is_cpu:  # one kernel is faster here, but on a GPU it leaves most cores idle
        return torch.nn.functional.layer_norm(x, x.shape[-1:], eps=1e-24)
    variance, mean = torch.var_mean(x, -1, correction=0, keepdim=True)
    return (x - mean) * (variance + 1e-24).rsqrt()


def add_noise(x: Tensor, snr_db: Tensor | float, noise: Tensor | None = None) -> Tensor:
    """`x + g·noise`, with g such that 20·log10(rms(x) / rms(g·noise)) = `snr_db`. Chapter 7.

    x, noise: `[..., samples]`; snr_db: a number or `[..., 1]`. The default noise is white.
    """
    if noise is None:
        noise = torch.randn_like(x)
    gain = rms(x) / rms(noise) * 10 ** (-snr_db / 20)
    return torch.addcmul(x, gain, noise)
