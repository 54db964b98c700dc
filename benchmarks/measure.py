"""Timing a whole process, and sound files to give it."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
import soundfile

Row = tuple[str, str, str, str]  # the work, its two measurements, the outcome


class Cost(NamedTuple):
    seconds: float
    gigabytes: float  # the peak of the process's own memory, mapped files aside
    output: str


def python(*words: object) -> Cost:
    """Run `python WORDS` to its end."""
    started, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen([sys.executable, *map(str, words)], stdout=output, stderr=output)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                memory = process.memory_info()
                peak = max(peak, memory.rss - getattr(memory, "shared", 0))
            time.sleep(0.02)
        output.seek(0)
        if process.returncode:
            raise subprocess.SubprocessError(output.read())
        return Cost(time.perf_counter() - started, peak / 1e9, output.read().strip())


def uatr(*words: object) -> Cost:
    return python("-m", "uatrlib", *words)


@contextmanager
def cold() -> Iterator[Path]:
    """An empty folder, with an empty cache and store."""
    before = dict(os.environ)
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(UATR_CACHE=f"{folder}/cache", UATR_STORE=f"{folder}/store")
        yield Path(folder)
    os.environ.clear()
    os.environ.update(before)


def side_by_side(work: str, plain: float, ours: float) -> Row:
    return work, f"{plain:.3g} s", f"{ours:.3g} s", f"{plain / ours:.1f}×"


def write_corpus(folder: Path, files: int, seconds: int, rate: int = 16_000) -> list[Path]:
    """Four classes of a tone in noise, as 16-bit WAV files in class folders."""
    paths = [folder / f"class-{n % 4}" / f"{n}.wav" for n in range(files)]
    for n, path in enumerate(paths):
        rng = np.random.default_rng(n)
        tone = 2000 * np.sin(2 * np.pi * (100 + 50 * (n % 4)) * np.arange(rate) / rate)
        x = rng.integers(-4000, 4000, (seconds, rate), np.int16) + tone.astype(np.int16)
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, x.ravel(), rate)
    return paths
