"""The book's sources in a reader's folder, and the one place that holds their address."""

import re
import shutil
from pathlib import Path

import yaml

from uatrlib.errors import InputError
from uatrlib.storage import atomic_path, book_folder

SOURCES = ("notebooks", "book", "_config.yml", "_toc.yml")


def copy_sources(origin: Path, target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    for name in SOURCES:
        if (origin / name).is_dir():
            hidden = shutil.ignore_patterns(".*", "__pycache__")
            shutil.copytree(origin / name, target / name, ignore=hidden, dirs_exist_ok=True)
        else:
            shutil.copyfile(origin / name, target / name)


def ensure_sources(folder: Path) -> None:
    """Write the sources into a folder that has none of them. Nothing is ever overwritten."""
    missing = [name for name in SOURCES if not (folder / name).exists()]
    if len(missing) == len(SOURCES):
        copy_sources(book_folder(), folder)
    elif missing:
        raise InputError(
            f"This folder has only some of the book's sources: no {', '.join(missing)}. "
            "Run the command in the book's folder or in an empty one."
        )


def repository_of(folder: Path) -> str:
    """The address in `_config.yml`, or nothing if none is set."""
    return yaml.safe_load((folder / "_config.yml").read_bytes())["repository"]["url"] or ""


def point_at_repository(folder: Path, address: str) -> None:
    """Set the address in `_config.yml`, and copy it into every set-up cell."""
    address = address.removesuffix("/").removesuffix(".git")
    if not re.fullmatch(r"https://github\.com/[\w.-]+/[\w.-]+", address):
        raise InputError(f"Cannot use '{address}'. Colab needs https://github.com/OWNER/NAME.")
    ensure_sources(folder)
    _replace(folder / "_config.yml", r"(?m)(?<=^  url: ).*", f'"{address}"')
    for notebook in (folder / "notebooks").glob("*.ipynb"):
        _replace(notebook, r'(?<=REPOSITORY = \\")[^\\]*', address)


def _replace(path: Path, pattern: str, text: str) -> None:
    content = re.sub(pattern, text, path.read_text(encoding="utf-8"), count=1)
    with atomic_path(path) as temporary:
        temporary.write_text(content, encoding="utf-8")
