"""The part of DeepShip that its authors publish on GitHub, fetched and verified."""

import hashlib
import sys
from collections.abc import Collection
from pathlib import Path

import pooch
from tqdm import tqdm

from uatrlib.datasets.layout import listing
from uatrlib.errors import InputError
from uatrlib.storage import atomic_path, cache_folder

COMMIT = "77725726a33d6aef4ce1d0fe70f67c0bbee4b5b6"
ADDRESS = f"https://raw.githubusercontent.com/irfankamboh/DeepShip/{COMMIT}"
BYTES_A_SECOND = 128_000  # float32 at 32 kHz


def git_blob_hash(path: Path) -> str:
    """The name that git gives a file's content, which is what the listing holds."""
    content = path.read_bytes()
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


def download_deepship(only: Collection[str] | None = None) -> Path:
    """Fetch the files that are missing, or `only` those named, and return their folder."""
    folder = cache_folder() / "deepship-sample"
    wanted = [row for row in listing("deepship_sample.csv") if not only or row["path"] in only]
    missing = [row for row in wanted if not (folder / row["path"]).exists()]
    if not missing:
        return folder
    megabytes = sum(int(row["seconds"]) for row in missing) * BYTES_A_SECOND / 1e6
    if not only:
        print(f"Fetching {len(missing)} DeepShip files, about {megabytes:.0f} MB.", file=sys.stderr)
    for row in tqdm(missing, "DeepShip", unit="file", leave=False, disable=bool(only)):
        with atomic_path(folder / row["path"]) as temporary:
            try:
                pooch.HTTPDownloader(timeout=10)(f"{ADDRESS}/{row['path']}", temporary, None)
            except OSError as error:
                raise InputError(
                    f"{row['path']}: could not be fetched from DeepShip's repository. "
                    "Check the network and try again; finished files are kept."
                ) from error
            if git_blob_hash(temporary) != row["git_blob_sha1"]:
                raise InputError(f"{row['path']}: arrived damaged. Try again.")
    return folder
