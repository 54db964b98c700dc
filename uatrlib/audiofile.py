"""Sound files as checked mono samples. Free of torch, so that `uatr inspect` starts at once."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr

from uatrlib.errors import InputError

SUFFIXES = {".wav", ".rf64", ".w64", ".flac", ".mp3", ".ogg", ".aif", ".aiff"}
MIN_SECONDS, MAX_SECONDS = 1.0, 48 * 3600
MIN_RATE, MAX_RATE = 1_000, 768_000
MAX_CHANNELS = 64
BLOCK = 2**18


@dataclass(frozen=True)
class Header:
    """What a file says of itself."""

    frames: int
    rate: int
    channels: int

    @property
    def duration(self) -> float:
        return self.frames / self.rate


@contextmanager
def _open(path: Path | str) -> Iterator[soundfile.SoundFile]:
    if not Path(path).is_file():
        raise InputError(f"{path}: no such file. Check the name.")
    try:
        with soundfile.SoundFile(path) as file:
            _check_header(path, file)
            yield file
    except soundfile.LibsndfileError as error:
        raise InputError(
            f"{path}: is empty, cut off or not audio. Copy it again or remove it."
        ) from error


def _check_header(path: Path | str, file: soundfile.SoundFile) -> None:
    # libsndfile opens a cut-off WAV without complaint, and says so only in its log.
    promised = re.search(r"^data : (\d+) \(should be (\d+)\)", file.extra_info, re.MULTILINE)
    if promised and int(promised[2]) < int(promised[1]) < 2**31 - 2**12:  # larger means "unknown"
        raise InputError(f"{path}: is cut off before its stated end. Copy it again or remove it.")
    seconds = file.frames / file.samplerate
    if seconds < MIN_SECONDS:
        raise InputError(f"{path}: lasts {seconds:.2f} s, under {MIN_SECONDS:g} s. Remove it.")
    if seconds > MAX_SECONDS:
        raise InputError(f"{path}: lasts over {MAX_SECONDS // 3600} hours. Cut it into parts.")
    if not MIN_RATE <= file.samplerate <= MAX_RATE:
        raise InputError(
            f"{path}: has a rate of {file.samplerate} Hz. Resample it to {MIN_RATE}-{MAX_RATE} Hz."
        )
    if file.channels > MAX_CHANNELS:
        raise InputError(f"{path}: has over {MAX_CHANNELS} channels. Export the ones you need.")


def _mono(path: Path | str, block: np.ndarray) -> np.ndarray:
    if not np.isfinite(block).all():
        raise InputError(f"{path}: holds NaN or infinite samples. Export it again or remove it.")
    return block if block.ndim == 1 else block.mean(axis=1)


def probe(path: Path | str) -> Header:
    """The header of a file whose two ends can be decoded and which is not silent."""
    with _open(path) as file:
        header = Header(file.frames, file.samplerate, file.channels)
        first = _mono(path, file.read(4096, "float32"))
        file.seek(max(0, file.frames - 4096))
        _mono(path, file.read(dtype="float32"))
    if np.ptp(first) == 0 and not any(block.any() for block in blocks(path)):
        raise InputError(f"{path}: is silent (its channels are averaged). Remove it.")
    return header


def blocks(
    path: Path | str, rate: int | None = None, start: float = 0, seconds: float | None = None
) -> Iterator[np.ndarray]:
    """A file of any length in float32 blocks: channels averaged, DC removed, resampled."""
    with _open(path) as file:
        resampler = soxr.ResampleStream(file.samplerate, rate or file.samplerate, 1)
        file.seek(min(round(start * file.samplerate), file.frames))
        frames = -1 if seconds is None else round(seconds * file.samplerate)
        offset = None
        for block in file.blocks(BLOCK, frames=frames, dtype="float32"):
            block = _mono(path, block)
            if offset is None:  # before resampling, where an offset would ring at both ends
                offset = np.float32(block.mean(dtype=np.float64))
            yield resampler.resample_chunk(block - offset)
        yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)
