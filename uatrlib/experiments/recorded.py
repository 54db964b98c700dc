"""Recorded results: small tables in `book/results`, each with a note of what made it."""

import os
import subprocess
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd

from uatrlib.runtime import environment
from uatrlib.storage import atomic_path, book_folder, read_json, write_json

RESULTS = Path("book/results")


def write_recorded(
    folder: Path,
    name: str,
    table: pd.DataFrame,
    *,
    command: str,
    data: str,
    scale: str,
    **more: Any,
) -> None:
    """Write `name.csv`, and `name.json` with its command, commit, data, scale and hardware."""
    git = ["git", "-C", str(book_folder()), "rev-parse", "--short=12", "HEAD"]
    commit = None
    if (book_folder() / ".git").exists():
        commit = subprocess.run(git, capture_output=True, text=True, check=False).stdout.strip()
    origin = {"command": command, "commit": commit, "date": date.today().isoformat()}
    with atomic_path(folder / f"{name}.csv") as temporary:
        table.to_csv(temporary, index=False, float_format="%.6g")
    write_json(
        folder / f"{name}.json", {**origin, "data": data, "scale": scale, **environment(), **more}
    )


def read_recorded(name: str) -> tuple[pd.DataFrame, dict[str, Any]]:
    """A recorded table and its note: from the reader's copy of the book, or else from ours."""
    own = Path(os.environ.get("UATR_RESULTS", Path("..") / RESULTS))  # as seen from notebooks/
    for folder in (own, book_folder() / RESULTS):
        if (folder / f"{name}.csv").exists():
            return pd.read_csv(folder / f"{name}.csv"), read_json(folder / f"{name}.json")
    raise FileNotFoundError(f"No results named {name} have been recorded.")
