"""DeepShip (Irfan et al., 2021): class folders, with a metafile in each that names the ships.

The full set is `<Class>/<YYYYMMDD>[letter]-<n>/<n or HHMMSS>.wav`, the public part
`<Class>/<n>.wav`. A metafile's ids restart and drift from `n`, so an id alone proves nothing.
"""

import re
from pathlib import Path
from typing import NamedTuple

from uatrlib.audiofile import probe
from uatrlib.datasets.layout import Entry, Layout, listing, read_tables
from uatrlib.errors import InputError

LABELS = {
    "cargo": "cargo",
    "passengership": "passenger ship",
    "passenger": "passenger ship",
    "tanker": "tanker",
    "tank": "tanker",
    "tug": "tug",
}
DATED_FOLDER = re.compile(r"(\d{8})[a-z]?-(\d+)")
PUBLIC_DATES = {
    (LABELS[path.parent.name.lower()], path.stem): row["date"]
    for row in listing("deepship_sample.csv")
    if (path := Path(row["path"])).suffix
}


class Passage(NamedTuple):
    """A row of a metafile."""

    id: str
    ship: str
    date: str
    time: str
    seconds: float


def _class_folder(file: Path) -> Path:
    return file.parents[1] if DATED_FOLDER.fullmatch(file.parent.name) else file.parent


def _metafiles(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if re.match(r"[^.]*metafile", path.name.lower())]


def recognises(files: list[Path]) -> bool:
    """DeepShip's class names, with its dated folders or its metafiles."""
    folders = {_class_folder(file) for file in files}
    dated = any(file.parent not in folders for file in files)
    named = all(folder.name.lower() in LABELS for folder in folders)
    return named and (dated or any(_metafiles(folder) for folder in folders))


def read_metafile(path: Path) -> list[Passage]:
    """The rows that hold id, AIS type, name, date, time and seconds."""
    return [
        Passage(row[0], row[2].upper(), row[3], row[4].zfill(6), float(row[5]))
        for table in read_tables(path)
        for row in table
        if len(row) >= 6 and re.fullmatch(r"\d{8} \d+ \d+", " ".join(row[3:6]))
    ]


def find_ship(file: Path, label: str, passages: list[Passage]) -> str:
    """The ship that the day's passages point to by time, duration or id; else empty."""
    dated = DATED_FOLDER.fullmatch(file.parent.name)
    date, number = dated.groups() if dated else (PUBLIC_DATES.get((label, file.stem)), file.stem)
    day = [row for row in passages if row.date == date]
    matches = [row for row in day if row.time == file.stem]
    if day and not matches:
        seconds = probe(file).duration
        matches = [row for row in day if abs(row.seconds - seconds) <= 1]
    if not matches and dated and file.stem == number:
        # A file named by a time that no row has is no row's; nor is a row that another file took.
        taken = {other.stem for other in file.parents[1].glob(f"{date}*/*")}
        free = [row for row in day if row.time not in taken]
        matches = free if len(free) == 1 else [row for row in free if row.id == number]
    ships = {row.ship for row in matches}
    return ships.pop() if len(ships) == 1 else ""


def read(files: list[Path]) -> Layout:
    """Labels from the folders, and ships wherever a metafile leaves no doubt."""
    layout = Layout("DeepShip")
    passages = {
        folder: [row for path in _metafiles(folder) for row in read_metafile(path)]
        for folder in {_class_folder(file) for file in files}
    }
    for file in files:
        folder = _class_folder(file)
        label = LABELS[folder.name.lower()]
        try:
            layout.entries.append(Entry(file, label, find_ship(file, label, passages[folder])))
        except InputError as problem:
            layout.problems.append(str(problem))
    unknown = [entry.path for entry in layout.entries if not entry.ship]
    if unknown:
        names = ", ".join(str(path.relative_to(_class_folder(path).parent)) for path in unknown)
        layout.notes.append(f"No metafile row settles the ship of {len(unknown)} files: {names}.")
    return layout
