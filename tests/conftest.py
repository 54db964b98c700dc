import subprocess
import sys

import numpy as np
import pytest
import soundfile


def tone_in_noise(seconds=4, rate=2000, hertz=200, seed=0):
    t = np.arange(round(seconds * rate)) / rate
    return 0.2 * np.sin(2 * np.pi * hertz * t) + np.random.default_rng(seed).normal(0, 0.05, len(t))


@pytest.fixture
def write_sound():
    """Write a tone in noise. Each call draws other noise, unless it is given a seed."""
    seeds = iter(range(1, 10**6))

    def write(path, seconds=4, rate=2000, hertz=200, seed=None, **options):
        path.parent.mkdir(parents=True, exist_ok=True)
        x = tone_in_noise(seconds, rate, hertz, seed or next(seeds))
        soundfile.write(path, x, rate, **options)
        return path

    return write


@pytest.fixture
def hums(tmp_path, write_sound):
    """Two classes that anyone can tell apart: eight recordings of each, in class folders."""
    for label, hertz in {"low": 100, "high": 600}.items():
        for number in range(8):
            write_sound(tmp_path / "hums" / label / f"{number}.wav", 12, hertz=hertz + number)
    return tmp_path / "hums"


@pytest.fixture
def short():
    """Settings under which `hums` is learnt in a second."""
    segments = {"segment_seconds": 3, "segment_hop_seconds": 1.5, "frame_pool": 4}
    training = {"epochs": 6, "batch_size": 16, "learning_rate": 5e-3, "refit": False}
    return {"scale": "tiny", **segments, **training}


@pytest.fixture
def uatr():
    def run(*words, **options):
        command = [sys.executable, "-m", "uatrlib", *map(str, words)]
        return subprocess.run(command, capture_output=True, text=True, **options)

    return run
