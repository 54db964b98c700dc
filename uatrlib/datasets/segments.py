"""Recordings cut into segments of one length, over audio that is decoded once and mapped."""

import hashlib
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from uatrlib.audio import standardize
from uatrlib.audiofile import blocks
from uatrlib.datasets.recordings import Recordings
from uatrlib.errors import InputError
from uatrlib.fingerprint import code_digest
from uatrlib.runtime import home_for, progress
from uatrlib.storage import cached_file, digest, file_digest

Indices = Sequence[int] | np.ndarray


def segment_starts(duration: float, seconds: float, hop_seconds: float) -> np.ndarray:
    """When each whole segment starts. A recording shorter than a segment gives one. Chapter 2."""
    count = 1 + max(0, math.floor((duration - seconds) / hop_seconds + 1e-9))
    return np.arange(count) * hop_seconds


def loop_to(x: Tensor, samples: int) -> Tensor:
    """`[samples]` of a signal, which is repeated if it is too short."""
    return x[:samples] if len(x) >= samples else x.repeat(samples // len(x) + 1)[:samples]


def segment_table(recordings: Recordings, seconds: float, hop_seconds: float) -> pd.DataFrame:
    """A row a segment: recording (its row number), file, label, group, start and end."""
    table = recordings.table.assign(group=recordings.groups)
    rows = [
        (number, row.file, row.label, row.group, start, min(start + seconds, row.duration))
        for number, row in enumerate(table.itertuples())
        for start in segment_starts(row.duration, seconds, hop_seconds)
    ]
    return pd.DataFrame(rows, columns=["recording", "file", "label", "group", "start", "end"])


class Segments:
    """The segments of a data set, as waveforms of zero mean and unit variance."""

    def __init__(self, recordings: Recordings, rate: int, seconds: float, hop_seconds: float):
        self.rate, self.samples = rate, round(seconds * rate)
        self.table = segment_table(recordings, seconds, hop_seconds)
        code = code_digest("audiofile.py", "audio.py", "datasets/segments.py")
        self.key = digest(recordings.digest(), rate, seconds, hop_seconds, code)
        self._audio = _decode_all(recordings, rate)
        self._device = torch.device("cpu")
        self._index()

    def _index(self) -> None:
        self._recording = self.table.recording.to_numpy()
        self._first = (self.table.start * self.rate).round().astype(int).to_numpy()

    def __len__(self) -> int:
        return len(self.table)

    def to(self, device: torch.device) -> "Segments":
        """Serve waveforms on a device, from its own memory if they fit."""
        home = home_for(sum(audio.nbytes for audio in self._audio), device)
        self._audio = [audio.to(home) for audio in self._audio]
        self._device = device
        return self

    def waveforms(self, indices: Indices) -> Tensor:
        """`[len(indices), samples]`."""
        cuts = [self._audio[self._recording[i]][self._first[i] :] for i in indices]
        x = torch.stack([loop_to(cut, self.samples) for cut in cuts]).to(self._device)
        return standardize(x)


def _decode_all(recordings: Recordings, rate: int) -> list[Tensor]:
    """Decode every file, and report all the bad ones and all the copies at once."""
    decoded, problems = [], []
    first_with: dict[bytes, str] = {}
    for row in progress(list(recordings.table.itertuples()), "Decoding"):
        try:
            decoded.append(_decode(Path(row.path), rate, round(row.duration * rate)))
        except InputError as problem:
            problems.append(str(problem))
            continue
        sample = decoded[-1][:: max(1, len(decoded[-1]) // 1024)].numpy()
        twin = first_with.setdefault(hashlib.sha256(sample.tobytes()).digest(), row.path)
        if twin != row.path:
            problems.append(f"{row.path}: is the same audio as {twin}, a leak. Remove one.")
    if problems:
        raise InputError("\n".join(problems))
    return decoded


def _decode(path: Path, rate: int, samples: int) -> Tensor:
    def write(target: Path) -> None:
        with target.open("wb") as file:
            for block in blocks(path, rate):
                file.write(block.tobytes())
            file.truncate(4 * samples)  # the resampler may round the other way

    name = f"audio/{digest(file_digest(path), rate, code_digest('audiofile.py'))}.f32"
    return torch.from_file(str(cached_file(name, write, size=4 * samples)), size=samples)
