"""Runs kept under a key of their settings, their data's content and the method's code."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock

from uatrlib.errors import InputError
from uatrlib.storage import digest, read_json, store_folder, write_json

RESULT, IDENTITY, CHECKPOINT = "result.json", "identity.json", "checkpoint.pt"


def stored_run(
    kind: str,
    identity: dict[str, Any],
    compute: Callable[[Path], dict[str, Any]],
    force: bool = False,
    out: Path | str | None = None,
) -> tuple[Path, dict[str, Any]]:
    """The folder and result of a run: loaded if it is finished, else computed.

    `identity` holds all that the result depends on. `compute(folder)` may write weights and
    `CHECKPOINT` there, and returns the result. `out` names a folder outside the store.
    """
    key = digest(kind, identity)
    folder = store_folder() / kind / key if out is None else Path(out)
    if folder.is_file():
        raise InputError(f"{folder}: is a file. Name a folder for the run.")
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        _claim(folder, key, identity)
        if force or not (folder / RESULT).exists():
            write_json(folder / RESULT, compute(folder))
        (folder / CHECKPOINT).unlink(missing_ok=True)
    return folder, read_json(folder / RESULT)


def _claim(folder: Path, key: str, identity: dict[str, Any]) -> None:
    """Take a folder for this run, unless that could overwrite anything else."""
    contents = {path.name for path in folder.iterdir() if not path.name.startswith(".")}
    if IDENTITY in contents and read_json(folder / IDENTITY)["key"] == key:
        return
    if IDENTITY in contents and contents != {IDENTITY}:
        raise InputError(f"{folder}: holds a run of other settings, data or code. Name a new one.")
    if contents - {IDENTITY}:
        raise InputError(f"{folder}: holds other files. Name a new or empty folder.")
    write_json(folder / IDENTITY, {"key": key, **identity})
