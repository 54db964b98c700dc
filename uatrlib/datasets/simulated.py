"""Simulated fleets as files, so that they take the same path as real recordings."""

import csv
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from uatrlib.fingerprint import code_digest
from uatrlib.storage import cached_file, shrunk

Passages = Iterable[tuple[str, str, str, Any]]  # label, ship, what the passage is, its sound
CODE = ("simulation/machinery.py", "simulation/broadband.py", "simulation/fleet.py")


def fleet_manifest() -> Path:
    """The manifest of the cached fleet, which is generated on first use."""
    ships_per_class = 3 if shrunk() else 8

    def passages() -> Passages:
        from uatrlib.simulation.fleet import simulate_fleet  # torch is slow to import

        return ((label, ship, "passage", x) for label, ship, x in simulate_fleet(ships_per_class))

    return cached_fleet(f"{code_digest(*CODE)}-{ships_per_class}", passages)


def cached_fleet(key: str, passages: Callable[[], Passages]) -> Path:
    """The manifest of a fleet in the cache. `passages` is called only if it is missing."""

    def write(manifest: Path) -> None:
        from uatrlib import audio
        from uatrlib.simulation.fleet import RATE

        rows = [("file", "label", "ship")]
        for label, ship, kind, x in passages():
            name = f"{ship}_{kind}-{1 + sum(row[2] == ship for row in rows)}.wav"
            audio.write(manifest.parent / name, 0.9 * x / x.abs().max(), RATE)
            rows.append((name, label, ship))
        with manifest.open("w", newline="") as file:
            csv.writer(file).writerows(rows)

    return cached_file(f"fleet/{key}/manifest.csv", write)
