"""Each public name on a small and a large input, in a process that is already warm."""

import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch

import uatrlib
from benchmarks.measure import Row, cold, write_corpus
from uatrlib.timbre.settings import RATE, TimbreSettings

Call = Callable[[], object]


def timed(work: str, prepare: Callable[[int], Call], small: int, large: int) -> Row:
    """`prepare(size)` gives the call to time. The best of three counts, so caches are full."""
    cells = []
    for size in (small, large):
        seconds = min(timeit.repeat(prepare(size), number=1, repeat=3))
        cells.append(f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms")
    return work.format(f"{small:,} and {large:,}"), cells[0], cells[1], ""


def noise(count: int) -> Call:
    return partial(uatrlib.white_noise, torch.randn(count, 30 * RATE))


def loss(count: int) -> Call:
    return partial(uatrlib.smooth_loss, *torch.randn(2, count, 9), torch.randint(9, (count,)))


def step(width: int) -> Call:
    model, x = uatrlib.Recogniser(300, 9, width), torch.randn(8, 300, 150)
    return lambda: model(x)[0].sum().backward()


def pruning(count: int) -> Call:
    labels = torch.arange(count) % 9
    # Confident in one segment of ten, so that the rule removes some and leaves most.
    s = torch.eye(9)[labels] * torch.where(torch.arange(count) % 10 == 0, 30, 3)[:, None]

    def epoch() -> None:
        pruner = uatrlib.Pruner(count, tau=0, labels=labels)
        for batch in pruner.next_epoch():
            pruner.prune(batch, s[batch])

    return epoch


def audit(count: int) -> Call:
    rows = np.arange(count)
    table = pd.DataFrame({"file": rows // 20, "group": rows // 60, "start": rows % 20 * 15.0})
    return partial(uatrlib.audit_split, table.assign(end=table.start + 30), rows[::2], rows[1::2])


def restyling(seconds: int) -> Call:
    return partial(uatrlib.adain, *torch.randn(2, 1, 32, seconds * RATE // 4))


def quantizing(count: int) -> Call:
    return partial(uatrlib.Quantizer(512, 2), torch.randn(1, 2, count))


def rebuilding(count: int) -> Call:
    return partial(uatrlib.Autoencoder(TimbreSettings()), torch.randn(count, 3 * RATE))


def transferring(seconds: int) -> Call:
    return partial(uatrlib.load_model(), *torch.randn(2, 1, seconds * RATE))


def functions(scale: str, epochs: int) -> Iterator[Row]:
    yield timed("`white_noise`: {} segments", noise, 1, 64)
    yield timed("`smooth_loss`: {} segments", loss, 32, 4096)
    yield timed("`Recogniser`, forwards and backwards: widths {}", step, 16, 64)
    yield timed("`Pruner`: an epoch of {} segments", pruning, 500, 100_000)
    yield timed("`audit_split`: {} segments", audit, 500, 100_000)
    yield timed("`adain`: {} s", restyling, 3, 300)
    yield timed("`Quantizer`: {} vectors", quantizing, 1000, 1_000_000)
    yield timed("`Autoencoder`: {} clips of 3 s", rebuilding, 1, 16)
    yield timed("The model from `load_model`: {} s", transferring, 3, 300)
    with cold() as folder:
        for count in (24, 600):
            write_corpus(folder / str(count), count, 5)
        yield from _on_files(folder, scale)


def _on_files(folder: Path, scale: str) -> Iterator[Row]:
    def again(function: Callable[..., object], **options: object) -> Callable[[int], Call]:
        return lambda count: partial(function, folder / str(count), **options)

    train = again(uatrlib.run_recognition, scale=scale, epochs=1)
    folds = again(uatrlib.cross_validate, scale=scale, epochs=1, seeds=[0, 1])
    yield timed("`load_recordings` again: {} files", again(uatrlib.load_recordings), 24, 600)
    yield timed("`run_recognition`, from the store: {} files", train, 24, 600)
    yield timed("`cross_validate`, eight runs from the store: {} files", folds, 24, 600)
    predictor = uatrlib.run_recognition(folder / "24", scale, epochs=1).predictor()

    def predicting(seconds: int) -> Call:
        return partial(predictor.predict, torch.randn(seconds * RATE), RATE)

    yield timed("`Predictor.predict`: an array of {} s", predicting, 5, 600)
