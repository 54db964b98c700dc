"""What the network sees: the chosen spectrogram, computed once for clean audio and cached."""

import math
from pathlib import Path

import torch
from torch import Tensor, nn

from uatrlib.datasets.segments import Indices, Segments
from uatrlib.features import Cqt, Mel, Stft, decibels
from uatrlib.fingerprint import code_digest
from uatrlib.recognition.settings import Settings
from uatrlib.runtime import home_for, progress, reuse_freed_memory
from uatrlib.storage import cached_file, digest


class Spectrogram(nn.Module):
    """`[batch, samples]` to `[batch, bands, frames]`: decibels about their mean, divided by 20."""

    def __init__(self, settings: Settings):
        super().__init__()
        rate, pool = settings.rate, settings.frame_pool
        frame, hop = round(settings.frame_seconds * rate), round(settings.hop_seconds * rate)
        kind, *arguments = {
            "stft": (Stft, rate, frame, hop, pool, settings.bin_pool),
            "mel": (Mel, rate, frame, hop, settings.bands, pool),
            "cqt": (Cqt, rate, hop, settings.lowest_hz, settings.bins_per_octave, pool),
        }[settings.feature]
        self.power = kind(*arguments)  # type: ignore[operator]
        self.key = digest(settings.feature, arguments)

    def forward(self, x: Tensor) -> Tensor:
        level = decibels(self.power(x))
        return (level - level.mean((1, 2), keepdim=True)) / 20


class Inputs:
    """Labels, waveforms and clean spectrograms of every segment, served on one device.

    `spectrogram` is any module from waveforms to `[batch, rows, columns]` that has a `key`.
    """

    def __init__(self, segments: Segments, spectrogram: nn.Module, device: torch.device):
        reuse_freed_memory()
        self.segments, self.device = segments.to(device), device
        self.spectrogram = spectrogram.to(device)
        self.classes = sorted(set(segments.table.label))
        self.labels = torch.tensor(segments.table.label.map(self.classes.index).to_numpy())
        self.shape = tuple(self.spectrogram(segments.waveforms([0])).shape[1:])
        count = len(segments) * math.prod(self.shape)
        code = code_digest("features.py", "recognition/inputs.py")
        name = f"features/{digest(segments.key, self.spectrogram.key, code)}.f16"
        path = cached_file(name, self._write, size=2 * count)
        cached = torch.from_file(str(path), size=count, dtype=torch.float16)
        self._clean = cached.view(-1, *self.shape).to(home_for(2 * count, device))

    def _write(self, path: Path) -> None:
        with path.open("wb") as file:
            for batch in progress(torch.arange(len(self.segments)).split(8), "Spectrograms"):
                spectrograms = self.spectrogram(self.segments.waveforms(batch.numpy()))
                file.write(spectrograms.half().cpu().numpy().tobytes())

    def clean(self, indices: Indices) -> tuple[Tensor, Tensor]:
        """Spectrograms `[n, bands, frames]` and labels `[n]`."""
        rows = torch.tensor(indices)
        # Not waiting for the GPU lets the next batch be gathered while it works on this one.
        x, y = (
            part[rows].to(self.device, non_blocking=True) for part in (self._clean, self.labels)
        )
        return x.float(), y
