"""A CSV with the columns `file`, `label` and, if ships are known, `ship`."""

import unicodedata
from pathlib import Path

from uatrlib.datasets.layout import Entry, Layout, audio_files, read_tables
from uatrlib.errors import InputError


def read(path: Path) -> Layout:
    """File names are relative to the manifest. Rows above the header are passed over."""
    layout = Layout("manifest")
    header, rows = _find_header(path)
    spellings: dict[tuple[str, str], str] = {}

    def first_spelling(column: str, text: str) -> str:
        # "Anna" and "ANNA" as two ships would leak one ship into both sides of a split.
        words = unicodedata.normalize("NFKC", text).casefold().rstrip(".").split()
        return spellings.setdefault((column, " ".join(words)), text)

    for line, cells in rows:
        if not any(cells) or [cell.lower() for cell in cells] == header:
            continue
        row = dict(zip(header, cells, strict=False))
        if any(cells[len(header) :]):
            layout.problems.append(f"{path}, row {line}: has too many cells. Quote its commas.")
        elif not row.get("file") or not row.get("label"):
            layout.problems.append(f"{path}, row {line}: lacks a file or a label. Fill it in.")
        else:
            file = path.parent / row["file"].replace("\\", "/")
            label = first_spelling("label", row["label"])
            layout.entries.append(Entry(file, label, first_spelling("ship", row.get("ship", ""))))
    if "ship" not in header:
        layout.notes.append(f"{path.name} has no 'ship' column, so ships are unknown.")
    if path.name.lower() == "manifest.csv":
        unlisted = set(audio_files(path.parent)) - {entry.path for entry in layout.entries}
        layout.notes += [f"{file.name}: left out, as no row names it." for file in sorted(unlisted)]
    return layout


def _find_header(path: Path) -> tuple[list[str], list[tuple[int, list[str]]]]:
    for table in read_tables(path):
        for number, cells in enumerate(table, 1):
            header = [cell.lower() for cell in cells]
            if "file" in header and "label" in header:
                if any(header.count(name) > 1 for name in ("file", "label", "ship")):
                    raise InputError(f"{path}, row {number}: names a column twice. Keep one.")
                return header, list(enumerate(table, 1))[number:]
    raise InputError(f"{path}: has no row with the column names 'file' and 'label'. Add one.")
