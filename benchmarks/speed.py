"""Ours beside a plain version. Each function measures one kind of work, and yields rows."""

import os
import re
import tempfile
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import mean, median, stdev
from typing import Any

import torch

from benchmarks.measure import Cost, Row, cold, python, side_by_side, uatr, write_corpus
from uatrbook.site.sources import book_folder
from uatrlib.datasets.simulated import fleet_manifest
from uatrlib.recognition.compiling import FEWEST_EPOCHS
from uatrlib.storage import read_json


def plain_training(data: Path, scale: str, epochs: int, seed: int) -> Cost:
    return python("-m", "benchmarks.plain_recognition", data, scale, epochs, seed)


def our_training(data: Path, scale: str, epochs: int, seed: int, program: str = "uatrlib") -> Cost:
    """The same work as the plain version's."""
    changes = [f"--set={change}" for change in (f"epochs={epochs}", "patience=0", "refit=false")]
    recipe = ["--scale", scale, "--method", "smooth", "--seed", seed, *changes]
    with tempfile.TemporaryDirectory() as folder:
        return python("-m", program, "train", "--data", data, *recipe, "--out", f"{folder}/run")


def training(scale: str, epochs: int) -> Iterator[Row]:
    data = fleet_manifest()

    def seconds(train: Callable[..., Cost], seed: int) -> float:
        with cold():
            return train(data, scale, epochs, seed).seconds

    pairs = [(seconds(plain_training, seed), seconds(our_training, seed)) for seed in range(3)]
    plain, ours = map(median, zip(*pairs, strict=True))
    yield side_by_side(f"Smooth training, {epochs} epochs, median of three", plain, ours)


def accuracy(scale: str, epochs: int) -> Iterator[Row]:
    data = fleet_manifest("simulated-large")

    def over_seeds(train: Callable[..., Cost], *more: str) -> str:
        with cold():
            costs = [train(data, scale, epochs, seed, *more) for seed in range(5)]
        scores = [float(re.findall(r"Accuracy (\S+)%", cost.output)[0]) for cost in costs]
        return f"{mean(scores):.1f} ± {stdev(scores):.1f}%"

    plain = over_seeds(plain_training)
    yield "Its accuracy on `simulated-large`, five seeds", plain, over_seeds(our_training), ""
    if torch.cuda.is_available():
        yield "The same, compiled", plain, over_seeds(our_training, "benchmarks.compiled"), ""


def throughput(scale: str, epochs: int) -> Iterator[Row]:
    """Epochs at the paper's size once they are under way. Needs a card of 40 GB."""
    if not torch.cuda.is_available():
        return
    with cold() as folder:
        data = folder / "corpus"
        write_corpus(data, 32, 170, rate=52_734)
        printed = python("-m", "benchmarks.plain_recognition", data, "paper", 2, 0, 1).output
        plain = float(re.findall(r"(\S+) segments a second", printed)[-1])
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(folder / "kernels")
        for kind, count in (("short", 3), ("long", FEWEST_EPOCHS)):
            changes = [f"--set={c}" for c in (f"epochs={count}", "validate=false")]
            recipe = ["--method", "smooth", "--set=segment_hop_seconds=1", *changes]
            uatr("train", "--data", data, "--scale", "paper", *recipe, "--out", folder / kind)
            first, *rest = read_json(folder / kind / "result.json")["history"]
            seconds = median(epoch["seconds"] for epoch in rest)
            ours, warm_up = first["segments"] / seconds, first["seconds"] - seconds
            outcome = f"{ours / plain:.1f}×, after {warm_up:.0f} s of warming up"
            yield f"Smooth segments a second, a {kind} run", f"{plain:.0f}", f"{ours:.0f}", outcome


def timbre(scale: str, epochs: int) -> Iterator[Row]:
    def seconds(version: str) -> float:
        cache = fleet_manifest().parents[2]
        with cold():
            os.environ["UATR_CACHE"] = str(cache)
            run = python("-m", "benchmarks.timbre_training", version, scale, min(epochs, 20))
        return float(run.output.split()[-1])

    pairs = [(seconds("plain"), seconds("ours")) for _ in range(3)]
    plain, ours = map(median, zip(*pairs, strict=True))
    yield side_by_side("Timbre training, both stages, median of three", plain, ours)


def cqt(scale: str, epochs: int) -> Iterator[Row]:
    import librosa
    from nnAudio.features import CQT2010v2

    from uatrlib.features import Cqt
    from uatrlib.runtime import pick_device

    def seconds(transform: Callable[[], Any]) -> float:
        return min(timeit.repeat(lambda: float(transform().sum()), number=1, repeat=4))

    def measure(count: int, length: int, rate: int, hop: int) -> Row:
        x = torch.randn(count, length * rate, device=pick_device())
        ours = Cqt(rate, hop, lowest_hz=20, bins_per_octave=30)
        bins: dict[str, Any] = {
            "hop_length": hop,
            "fmin": 20,
            "n_bins": len(ours.hertz),
            "bins_per_octave": 30,
        }
        nn_audio = CQT2010v2(rate, **bins, verbose=False).to(x.device)
        rivals = {
            "nnAudio": seconds(lambda: nn_audio(x)),
            "librosa": seconds(lambda: abs(librosa.cqt(x.cpu().numpy(), sr=rate, **bins))),
        }
        faster = min(rivals, key=rivals.__getitem__)
        work = f"CQT of {count} × {length} s at {rate / 1000:g} kHz, against {faster}"
        return side_by_side(work, rivals[faster], seconds(lambda: ours(x)))

    yield measure(4, 10, 16_000, 512)
    yield measure(32, 30, 32_000, 1024)


def sweep(scale: str, epochs: int) -> Iterator[Row]:
    notebook, data = book_folder() / "notebooks/sweep.ipynb", fleet_manifest()
    fixed = ["-p", "data", data, "-p", "scale", scale]
    with cold() as folder:
        one = ["-m", "papermill", notebook, folder / "one.ipynb", *fixed]
        grid = [["-p", "epsilon", e, "-p", "seed", s] for e in (1e-4, 1e-5, 1e-6) for s in (0, 1)]
        plain = sum(python(*one, *point).seconds for point in grid)
    with cold() as folder:
        axes = ["-p", "epsilon", "1e-4,1e-5,1e-6", "-p", "seed", "0,1"]
        ours = uatr("sweep", notebook, *fixed, *axes, "--out", folder / "sweep").seconds
    yield side_by_side("A sweep of six points, against a loop of papermill", plain, ours)
