"""Recordings cut into segments of one length, over audio that is decoded once and mapped."""

import copy
import functools
import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.utils.data import Dataset

from uatrlib.audio import standardize
from uatrlib.audiofile import blocks
from uatrlib.datasets.recordings import Recordings
from uatrlib.fingerprint import code_digest
from uatrlib.runtime import home_for, progress
from uatrlib.storage import cached_file, digest

Indices = Sequence[int] | np.ndarray
SHARD_SECONDS = 600  # short files share a file of the cache, so that 20,000 clips open at once


def segment_starts(duration: float, seconds: float, hop_seconds: float) -> np.ndarray:
    """When each whole segment starts. A recording shorter than a segment gives one. Chapter 3."""
    count = 1 + max(0, math.floor((duration - seconds) / hop_seconds + 1e-9))
    return np.arange(count) * hop_seconds


def loop_to(x: Tensor, samples: int) -> Tensor:
    """`[samples]` of a signal, which is repeated if it is too short."""
    return x[:samples] if len(x) >= samples else x.repeat(samples // len(x) + 1)[:samples]


def segment_table(recordings: Recordings, seconds: float, hop_seconds: float) -> pd.DataFrame:
    """A row a segment: its row number in `recordings.table`, what that row says, start and end.

    Segments lie between digital silences. A scrap of sound beside a longer stretch gives none.
    """
    rows = []
    for number, stretches in enumerate(recordings.table.sound):
        shortest = min(seconds / 2, max(end - begin for begin, end in stretches))
        for begin, end in stretches:
            if end - begin >= shortest:
                starts = begin + segment_starts(end - begin, seconds, hop_seconds)
                rows += [(number, start, min(start + seconds, end)) for start in starts]
    cuts = pd.DataFrame(rows, columns=["recording", "start", "end"])
    facts = ["file", "label", "ship", "source", "group", "given"]
    return cuts.join(recordings.table[facts], on="recording")[["recording", *facts, "start", "end"]]


class Segments(Dataset[tuple[Tensor, int]]):
    """The segments of a data set: waveforms of zero mean and unit variance, and class numbers."""

    def __init__(self, recordings: Recordings, rate: int, seconds: float, hop_seconds: float):
        self.rate, self.samples = rate, round(seconds * rate)
        self.classes = recordings.classes
        self.key = digest(recordings.digest(), rate, seconds, hop_seconds, code_digest(__name__))
        self._audio = _decode_all(recordings.table, rate)
        self._paths = recordings.table.path.tolist()
        self._device = torch.device("cpu")
        self._use(segment_table(recordings, seconds, hop_seconds))

    def _use(self, table: pd.DataFrame) -> None:
        self.table = table.reset_index(drop=True)
        first, last = ((table[edge] * self.rate).round() for edge in ("start", "end"))
        last = last.mask(last - first >= self.samples - 1, first + self.samples)  # mere rounding
        self._cuts = np.stack([table.recording, first, last], 1).astype(int)

    def with_table(self, table: pd.DataFrame) -> Self:
        """Other cuts of the same audio: some rows of `table`, or rows with other times."""
        other = copy.copy(self)
        other._use(table)
        other.key = digest(self.key, other._cuts.tolist(), table.label.tolist())
        return other

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, index: int) -> tuple[Tensor, int]:
        return self.waveforms([index])[0], self.classes.index(self.table.label.iloc[index])

    def to(self, device: torch.device) -> Self:
        """Serve waveforms on a device, from its own memory if they fit."""
        home = home_for(sum(audio.nbytes for audio in self._audio.values()), device)
        self._audio = {path: audio.to(home) for path, audio in self._audio.items()}
        self._device = device
        return self

    def waveforms(self, indices: Indices) -> Tensor:
        """`[len(indices), samples]`."""
        cuts = [self._audio[self._paths[row]][a:b] for row, a, b in self._cuts[np.asarray(indices)]]
        x = torch.stack([loop_to(cut, self.samples) for cut in cuts]).to(self._device)
        return standardize(x)


def _decode_all(table: pd.DataFrame, rate: int) -> dict[Path, Tensor]:
    """Each file's samples at `rate`, as far as its last labelled stretch."""
    files = table.assign(end=table.start + table.duration).sort_values("end", kind="stable")
    files = files.drop_duplicates("file", keep="last").sort_index()
    shards = [shard for _, shard in files.groupby(files.end.cumsum() // SHARD_SECONDS)]
    code = code_digest("uatrlib.audiofile")

    def decode(shard: pd.DataFrame) -> dict[Path, Tensor]:
        sizes = dict(zip(shard.path, (shard.end * rate).round().astype(int).tolist(), strict=True))
        name = f"audio/{digest(shard.checksum.tolist(), list(sizes.values()), rate, code)}.f32"
        path = cached_file(name, functools.partial(_write_shard, sizes, rate))
        samples = torch.from_file(str(path), size=sum(sizes.values()), dtype=torch.float32)
        return dict(zip(sizes, samples.split(list(sizes.values())), strict=True))

    audio: dict[Path, Tensor] = {}
    with ThreadPoolExecutor(min(4, torch.get_num_threads())) as pool:
        decoded = pool.map(decode, shards)
        for _, part in zip(progress(shards, "Decoding"), decoded, strict=True):
            audio |= part
    return audio


def _write_shard(sizes: dict[Path, int], rate: int, target: Path) -> None:
    with target.open("wb") as file:
        for path, size in sizes.items():
            end = file.tell() + 4 * size
            for block in blocks(path, rate):
                file.write(block.tobytes())
                if file.tell() >= end:
                    break
            file.seek(file.truncate(end))  # the resampler may round the other way
