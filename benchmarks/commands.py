"""Each command on a small and a large input, from start to exit."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Row, cold, uatr, write_corpus
from uatrlib.datasets.simulated import fleet_manifest


def small_and_large(work: str, small: list[object], large: list[object], hours: int = 0) -> Row:
    first, second = uatr(*small), uatr(*large)
    pace = f"{3600 * hours / second.seconds:.0f}× real time, " if hours else ""
    cost = f"{pace}{second.gigabytes:.1f} GB"
    return work, f"{first.seconds:.3g} s", f"{second.seconds:.3g} s", cost


def commands(scale: str, epochs: int) -> Iterator[Row]:
    fleet = fleet_manifest()
    with cold() as folder:
        few, many = write_corpus(folder / "few", 24, 30), write_corpus(folder / "many", 600, 5)
        (hour,) = write_corpus(folder / "hour", 1, 3600, rate=48_000)
        yield "`uatr --help`", f"{uatr('--help').seconds:.2f} s", "", ""
        yield small_and_large(
            "`uatr inspect`: 24 and 600 files",
            ["inspect", folder / "few"],
            ["inspect", folder / "many"],
        )
        yield small_and_large(
            "`uatr transfer`: 30 s, and an hour at 48 kHz",
            ["transfer", few[0], many[0], folder / "short.wav"],
            ["transfer", hour, many[0], folder / "long.wav"],
            hours=1,
        )
        synthesize: list[object] = ["synthesize", "--styles", fleet, "--ships"]
        yield small_and_large(
            "`uatr synthesize`: 6 minutes, and an hour",
            [*synthesize, 1, "--out", folder / "boats"],
            [*synthesize, 10, "--out", folder / "fleet"],
            hours=1,
        )
        for method in ("plain", "best"):
            options = ["--method", method, "--set", "epochs=1", "--out", folder / method]
            uatr("train", "--data", folder / "few", "--scale", scale, *options)
            yield small_and_large(
                f"`uatr predict` with `{method}`: 30 s, and an hour at 48 kHz",
                ["predict", folder / method, few[0]],
                ["predict", folder / method, hour],
                hours=1,
            )
        yield small_and_large(
            "`uatr export`: `plain` and `best`",
            ["export", folder / "plain", folder / "plain.pt2"],
            ["export", folder / "best", folder / "best.pt2"],
        )
        empty, store = uatr("runs"), Path(os.environ["UATR_STORE"])
        for number in range(1000):
            copy = store / "recognition" / str(number)
            shutil.copytree(folder / "plain", copy, copy_function=os.link)
        full = uatr("runs")
        yield "`uatr runs`: none and 1,000", f"{empty.seconds:.3g} s", f"{full.seconds:.3g} s", ""


def size(scale: str, epochs: int) -> Iterator[Row]:
    """A corpus as long as DeepShip, and a tenth of it. Needs 17 GB of disk."""
    with cold() as folder:
        train: list[object] = ["train", "--scale", scale, "--method", "smooth", "--set", "epochs=1"]
        for name, files in (("tenth", 61), ("whole", 610)):
            write_corpus(folder / name, files, 278)
        yield small_and_large(
            "`uatr train`, one smooth epoch from an empty cache: 4.7 and 47 hours",
            [*train, "--data", folder / "tenth", "--out", folder / "small"],
            [*train, "--data", folder / "whole", "--out", folder / "large"],
        )
