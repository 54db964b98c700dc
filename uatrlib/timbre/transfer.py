"""Timbre transfer from file to file, a window at a time, so that length costs no memory."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

import soundfile
import torch
from torch import Tensor

from uatrlib.audio import remove_dc, rms
from uatrlib.audiofile import blocks, probe
from uatrlib.errors import InputError
from uatrlib.runtime import reuse_freed_memory
from uatrlib.storage import atomic_path
from uatrlib.timbre.model import TimbreModel
from uatrlib.timbre.settings import RATE, SECONDS

WINDOW, OVERLAP = SECONDS * RATE, RATE // 2
HOP = WINDOW - OVERLAP
LEVEL, PEAK = 0.05, 0.99  # the output's RMS, and the most that a window may reach
SUFFIXES = (".wav", ".flac", ".rf64", ".w64", ".aiff", ".ogg", ".mp3")


def transfer_file(
    model: TimbreModel,
    content: Path | str,
    style: Path | str,
    out: Path | str,
    balance: float | None = None,
    seed: int = 0,
) -> float:
    """Write `content` in the timbre of `style` to `out`, at 16 kHz. Returns its seconds.

    The style runs alongside the content, and starts again if it is shorter.
    """
    content, style, out = Path(content), Path(style), Path(out)
    share, seconds = model.check_balance(balance), probe(content).duration
    probe(style)
    reuse_freed_memory()
    if out.suffix.lower() not in SUFFIXES or out.is_dir():
        raise InputError(f"{out}: cannot be written. Name a file ending in {', '.join(SUFFIXES)}.")
    if out.exists() and (out.samefile(content) or out.samefile(style)):
        raise InputError(f"{out}: is also an input. Name another file for the output.")
    levels = torch.tensor([[_level(content, seconds)], [_level(style, seconds)]])
    pieces = (_restyle(model, w, levels, share) for w in windows(_tracks(content, style, seed)))
    try:
        with atomic_path(out) as temporary, soundfile.SoundFile(temporary, "w", RATE, 1) as file:
            for piece in crossfade(pieces):
                file.write(piece.numpy())
    except (OSError, soundfile.LibsndfileError) as error:
        raise InputError(f"{out}: cannot be written. Check the folder and the disk.") from error
    return seconds


def windows(pieces: Iterable[Tensor]) -> Iterator[Tensor]:
    """Recut a stream of [tracks, samples] into overlapping windows; the last takes the rest."""
    held = torch.zeros(0)
    for piece in pieces:
        held = torch.cat([held, piece], -1)
        while held.shape[-1] >= WINDOW + HOP:
            yield held[:, :WINDOW]
            held = held[:, HOP:]
    yield held


def crossfade(pieces: Iterable[Tensor]) -> Iterator[Tensor]:
    """Join windows [samples] again, each fading in as the one before fades out."""
    fade_in = torch.linspace(0, torch.pi / 2, OVERLAP).sin().square()
    tail = None
    for piece in pieces:
        if tail is not None:
            piece = torch.cat([tail.lerp(piece[:OVERLAP], fade_in), piece[OVERLAP:]])
        yield piece[:-OVERLAP]
        tail = piece[-OVERLAP:]
    if tail is not None:
        yield tail


def _tracks(content: Path, style: Path, seed: int) -> Iterator[Tensor]:
    """Content, style and white noise side by side: [3, samples].

    Overlapping windows share their noise. Two separate noises would dip by 3 dB in a crossfade.
    """
    generator = torch.Generator().manual_seed(seed)
    looped = (block for _ in itertools.count() for block in blocks(style, RATE))
    held = torch.zeros(0)
    for block in map(torch.from_numpy, blocks(content, RATE)):
        while len(held) < len(block):
            held = torch.cat([held, torch.from_numpy(next(looped))])
        yield torch.stack([block, held[: len(block)], torch.randn(len(block), generator=generator)])
        held = held[len(block) :]


def _level(path: Path, seconds: float) -> float:
    """The RMS of a file's first `seconds`."""
    energy, count = 0.0, 0
    for block in blocks(path, RATE, seconds=seconds):
        energy, count = energy + float((block.astype(float) ** 2).sum()), count + len(block)
    if not energy:
        raise InputError(f"{path}: is silent for the {seconds:g} s that are used. Trim its start.")
    return (energy / count) ** 0.5


def _restyle(model: TimbreModel, window: Tensor, levels: Tensor, balance: float) -> Tensor:
    """One window. Across windows, lines follow the content's level and noise the style's."""
    content, style, noise = window[:, None]
    lines, hiss = (rms(remove_dc(window[:2])) / levels).square()[:, 0].tolist()
    if model.mixer is None:
        y = model(content, style)[0] * lines**0.5
    else:
        power = balance * lines + (1 - balance) * hiss + 1e-20
        y = model(content, style, balance * lines / power, noise)[0] * power**0.5
    return y * min(LEVEL, PEAK / max(float(y.abs().max()), 1e-9))
