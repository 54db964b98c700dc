"""ShipsEar (Santos-Domínguez et al., 2016), known by its file names: `<id>__<rest>.wav`."""

import re
from pathlib import Path

from uatrlib.datasets.layout import Entry, Layout, listing

NAME = re.compile(r"(?:\D+_)?(\d+)__(.*)")
LISTING = {int(row["id"]): row for row in listing("shipsear.csv")}
OUTSIDE_THE_NINE = {"tugboat", "trawler", "pilot ship"}


def listed(file: Path | str) -> dict[str, str] | None:
    """The listing's row for a file name, if it has one."""
    match = NAME.match(Path(file).name)
    return LISTING.get(int(match[1])) if match else None


def recognises(files: list[Path]) -> bool:
    """Most names carry a listed id: with its date too, if folders could be giving other labels."""
    flat = len({file.parent for file in files}) == 1
    rows = [(file, listed(file)) for file in files]
    matches = sum(bool(row and (flat or f"__{row['prefix']}" in file.name)) for file, row in rows)
    return matches > len(files) / 2


def read(files: list[Path], classes: int) -> Layout:
    """The paper's nine types, or with `classes=5` the listing's classes A to E."""
    layout = Layout("ShipsEar")
    seen: dict[str, Path] = {}
    for file in files:
        row = listed(file)
        if row is None:
            layout.problems.append(f"{file}: has no ShipsEar id. Move it out of this folder.")
        elif seen.setdefault(row["id"], file) != file:
            layout.problems.append(f"{file}: has the id of {seen[row['id']].name}. Keep only one.")
        elif classes == 9 and row["type"] in OUTSIDE_THE_NINE:
            layout.notes.append(
                f"{file.name}: left out, as the nine classes have no {row['type']}."
            )
        else:
            label = row["type" if classes == 9 else "class5"]
            layout.entries.append(Entry(file, label, row["ship"]))
    return layout


def in_authors_test(file: str) -> bool:
    """Whether the pruning paper's authors test on this recording."""
    row = listed(file)
    return row is not None and row["authors_test"] == "True"
