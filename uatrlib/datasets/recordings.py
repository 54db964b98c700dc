"""The table of recordings: one row a file, whatever the layout on disk."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from uatrlib.audiofile import probe
from uatrlib.datasets import deepship, folders, manifest, shipsear
from uatrlib.datasets.layout import Layout, audio_files
from uatrlib.datasets.simulated import fleet_manifest
from uatrlib.errors import InputError, require_known
from uatrlib.storage import digest, file_digest

COLUMNS = ["file", "label", "ship", "duration", "rate", "path"]


@dataclass(frozen=True)
class Recordings:
    """A data set. `table` has `COLUMNS`: duration in seconds, ship empty where unknown."""

    layout: str
    table: pd.DataFrame
    problems: list[str]
    notes: list[str]

    @property
    def simulated(self) -> bool:
        return self.layout == "simulated fleet"

    @property
    def description(self) -> str:
        """What to print beside a result."""
        if self.simulated:
            return "simulated fleet"
        rate = self.table.rate.min()
        if self.layout == "ShipsEar" and rate < 52_734:
            return f"real: a {rate / 1000:g} kHz copy of ShipsEar"
        public = self.layout in ("ShipsEar", "DeepShip")
        return f"real: {self.layout}" if public else "your own recordings"

    @property
    def placeholder(self) -> str:
        """What stands for the data in a published command, which must not hold a local path."""
        return "simulated" if self.simulated else self.layout.upper().replace(" ", "_")

    @property
    def classes(self) -> list[str]:
        return sorted(set(self.table.label))

    @property
    def groups(self) -> pd.Series:
        """Each recording's ship, or the recording itself where the ship is unknown."""
        return self.table.ship.where(self.table.ship != "", self.table.file)

    def digest(self) -> str:
        """A key for the audio and its labels, wherever the folder lies."""
        contents = [file_digest(Path(path)) for path in self.table.path]
        return digest(self.layout, self.table[["file", "label", "ship"]].values.tolist(), contents)

    def summary(self) -> dict[str, Any]:
        """What `uatr inspect --json` prints."""
        return {
            "layout": self.layout,
            "recordings": len(self.table),
            "classes": {name: int((self.table.label == name).sum()) for name in self.classes},
            "ships": len(set(self.table.ship) - {""}),
            "seconds": float(self.table.duration.sum()),
            "rates": sorted(set(self.table.rate)),
            "problems": self.problems,
            "notes": self.notes,
        }

    def report(self) -> str:
        """The summary in words."""
        found = self.summary()
        lines = [
            f"{self.layout}: {found['recordings']} recordings, {found['ships']} named ships, "
            f"{found['seconds'] / 60:.1f} minutes, at {', '.join(map(str, found['rates']))} Hz",
            *(f"{count:6}  {name}" for name, count in found["classes"].items()),
            *(f"Note: {note}" for note in self.notes),
            *(f"Problem: {problem}" for problem in self.problems),
        ]
        return "\n".join(lines)


def scan_recordings(data: str | Path = "simulated", shipsear_classes: int = 9) -> Recordings:
    """Find and check the recordings, listing the bad files instead of stopping at one."""
    require_known("number of ShipsEar classes", shipsear_classes, (9, 5))
    layout = _read_layout(data, shipsear_classes)
    root = os.path.commonpath([entry.path.parent for entry in layout.entries] or [Path()])
    rows, seen = [], set()
    for path, label, ship in layout.entries:
        try:
            header = probe(path)
            if path in seen:
                raise InputError(f"{path}: is listed twice. Keep one row.")
        except InputError as problem:
            layout.problems.append(str(problem))
        else:
            seen.add(path)
            name = path.relative_to(root).as_posix()
            rows.append((name, label, ship, header.duration, header.rate, str(path)))
    if not rows and not layout.problems:
        layout.problems.append(f"{data}: names no usable recording. Add some.")
    table = pd.DataFrame(sorted(rows), columns=COLUMNS)
    return Recordings(layout.name, table, layout.problems, layout.notes)


def load_recordings(data: str | Path = "simulated", shipsear_classes: int = 9) -> Recordings:
    """The recordings of `simulated`, `deepship-sample`, a folder or a CSV manifest. Chapter 2."""
    recordings = scan_recordings(data, shipsear_classes)
    if recordings.problems:
        raise InputError("\n".join(recordings.problems))
    return recordings


def data_digest(data: str | Path) -> str:
    """A key for all that a data set holds, whichever classes a task then uses."""
    return load_recordings(data, shipsear_classes=5).digest()


def _read_layout(data: str | Path, shipsear_classes: int) -> Layout:
    if data == "simulated":
        layout = manifest.read(fleet_manifest())
        layout.name = "simulated fleet"
        return layout
    if data == "deepship-sample":
        from uatrlib.datasets.download import download_deepship

        data = download_deepship()
    path = Path(os.path.abspath(Path(data).expanduser()))
    if path.is_file() and path.suffix.lower() in (".csv", ".tsv", ".txt"):
        return manifest.read(path)
    if not path.is_dir():
        raise InputError(
            f"{data}: is no folder or CSV manifest. Name one, or 'simulated' or 'deepship-sample'."
        )
    files = audio_files(path)
    common = Path(os.path.commonpath([file.parent for file in files] or [path]))
    # Unzipping often adds a level, so look on the way down to the audio.
    for folder in reversed([common, *common.parents][: len(common.parts) - len(path.parts) + 1]):
        for candidate in folder.iterdir():
            if candidate.name.lower() == "manifest.csv":
                return manifest.read(candidate)
    if not files:
        raise InputError(f"{data}: holds no sound files. Name the folder with the recordings.")
    if shipsear.recognises(files):
        return shipsear.read(files, shipsear_classes)
    return deepship.read(files) if deepship.recognises(files) else folders.read(files)
