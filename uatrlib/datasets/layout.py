"""What every reader of a folder layout returns, and the helpers they share."""

import csv
import io
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from uatrlib.audiofile import SUFFIXES
from uatrlib.errors import InputError


class Entry(NamedTuple):
    """One labelled file. `ship` is empty where it is unknown."""

    path: Path
    label: str
    ship: str = ""


@dataclass
class Layout:
    """Problems stop a run; notes only inform."""

    name: str
    entries: list[Entry] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def audio_files(folder: Path) -> list[Path]:
    """Every sound file below a folder, less hidden files and the litter of macOS archives."""
    found = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        paths = [Path(parent, name) for name in names if not name.startswith(".")]
        found += [path for path in paths if path.suffix.lower() in SUFFIXES]
    return sorted(found)


def listing(name: str) -> list[dict[str, str]]:
    """The rows of a table of facts about a public data set."""
    with (Path(__file__).parent / "listings" / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def read_tables(path: Path) -> list[list[list[str]]]:
    """A typed table's rows of trimmed cells, once for each delimiter that spreadsheets use."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        readers = [
            csv.reader(io.StringIO(text), delimiter=d, skipinitialspace=True) for d in ",;\t"
        ]
        return [[[cell.strip() for cell in row] for row in reader] for reader in readers]
    except (UnicodeDecodeError, csv.Error) as error:
        raise InputError(f"{path}: is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
