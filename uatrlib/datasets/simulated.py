"""The simulated fleet as files, so that it takes the same path as real recordings."""

import csv
import functools
from pathlib import Path

from uatrlib.fingerprint import code_digest
from uatrlib.storage import cached_file, shrunk


def fleet_manifest() -> Path:
    """The manifest of the cached fleet, which is generated on first use."""
    ships_per_class = 2 if shrunk() else 8
    key = code_digest("simulation/machinery.py", "simulation/broadband.py", "simulation/fleet.py")
    write = functools.partial(_write_fleet, ships_per_class)
    return cached_file(f"fleet/{key}-{ships_per_class}/manifest.csv", write)


def _write_fleet(ships_per_class: int, manifest: Path) -> None:
    from uatrlib import audio  # torch is slow to import, and is needed only this once
    from uatrlib.simulation.fleet import RATE, simulate_fleet

    rows = [("file", "label", "ship")]
    for label, ship, recording in simulate_fleet(ships_per_class):
        name = f"{ship}_passage-{1 + sum(row[2] == ship for row in rows)}.wav"
        audio.write(manifest.parent / name, 0.9 * recording / recording.abs().max(), RATE)
        rows.append((name, label, ship))
    with manifest.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
