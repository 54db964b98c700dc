"""What the network sees: the chosen feature, computed once for clean audio and cached."""

import math
from pathlib import Path

import torch
from torch import Tensor, nn

from uatrlib.datasets.segments import Indices, Segments
from uatrlib.errors import InputError, require_tensor
from uatrlib.features import Cqt, LogBands, Mel, Stft, decibels
from uatrlib.fingerprint import code_digest, function_digest
from uatrlib.recognition.settings import Settings
from uatrlib.runtime import home_for, progress
from uatrlib.storage import cached_file, digest


class Spectrogram(nn.Module):
    """`[batch, samples]` to `[batch, bands, frames]`: decibels about their mean, divided by 20."""

    power: Stft | Mel | Cqt | LogBands

    def __init__(self, s: Settings):
        super().__init__()
        frame, hop = round(s.frame_seconds * s.rate), round(s.hop_seconds * s.rate)
        if s.feature == "stft":
            self.power = Stft(s.rate, frame, hop, s.frame_pool, s.bin_pool)
        elif s.feature == "mel":
            self.power = Mel(s.rate, frame, hop, s.bands, s.frame_pool)
        elif s.feature == "cqt":
            self.power = Cqt(s.rate, hop, s.lowest_hz, s.bins_per_octave, s.frame_pool)
        elif s.feature == "log":
            self.power = LogBands(
                s.rate, s.frame_seconds, s.lowest_hz, 0, s.bands, hop, s.frame_pool
            )
        else:
            raise InputError("These settings are for a feature of your own. Pass it as feature=.")

    def forward(self, x: Tensor) -> Tensor:
        level = decibels(self.power(x))
        return (level - level.mean((1, 2), keepdim=True)) / 20


class Inputs:
    """Labels, waveforms and clean features of every segment, served on one device.

    `spectrogram` is any module from waveforms `[n, samples]` to `[n, rows, columns]`.
    """

    def __init__(self, segments: Segments, spectrogram: nn.Module, device: torch.device):
        key = digest(segments.key, function_digest(spectrogram.eval()), code_digest(__name__))
        self.segments, self.device = segments.to(device), device
        self.spectrogram = spectrogram.requires_grad_(False).to(device)
        self.classes = sorted(set(segments.table.label))
        self.labels = torch.tensor(segments.table.label.map(self.classes.index).to_numpy())
        self.shape = tuple(self._features([0, 0]).shape[1:])
        count = len(segments) * math.prod(self.shape)
        # Half precision is ample for decibels, but another feature may be of any size.
        self._dtype = torch.float16 if isinstance(spectrogram, Spectrogram) else torch.float32
        path = cached_file(f"features/{key}", self._write)
        cached = torch.from_file(str(path), size=count, dtype=self._dtype)
        self._clean = cached.view(-1, *self.shape).to(home_for(cached.nbytes, device))

    def _features(self, indices: Indices) -> Tensor:
        features = self.spectrogram(self.segments.waveforms(indices))
        require_tensor("feature", features, [len(indices), "rows", "columns"])
        return features

    def _write(self, path: Path) -> None:
        with path.open("wb") as file:
            for batch in progress(torch.arange(len(self.segments)).split(8), "Features"):
                file.write(self._features(batch.numpy()).to("cpu", self._dtype).numpy().tobytes())

    def clean(self, indices: Indices) -> tuple[Tensor, Tensor]:
        """Features `[n, rows, columns]` and labels `[n]`."""
        rows = torch.tensor(indices)
        # Not waiting for the GPU lets the next batch be gathered while it works on this one.
        x = self._clean[rows.to(self._clean.device, non_blocking=True)]
        x, y = (part.to(self.device, non_blocking=True) for part in (x, self.labels[rows]))
        return x.float(), y
