"""The plainest layout: `<class>/<any name>.wav`."""

import os
from pathlib import Path

from uatrlib.datasets.layout import Entry, Layout


def read(files: list[Path]) -> Layout:
    """A file's label is the first folder below the one that holds them all."""
    layout = Layout("class folders")
    root = Path(os.path.commonpath([file.parent for file in files]))
    labels = {file: file.relative_to(root).parts[:-1] for file in files}
    if not any(labels.values()):
        layout.entries = [Entry(file, root.name) for file in files]
        return layout
    for file, folders in labels.items():
        if not folders:
            layout.problems.append(f"{file}: is in no class folder. Move it into one.")
        else:
            layout.entries.append(Entry(file, folders[0]))
    if {"train", "test"} <= {entry.label.lower() for entry in layout.entries}:
        layout.problems.append(
            f"{root}: holds train and test folders, which would be read as classes. "
            "Merge them into one folder a class, or write a manifest.csv."
        )
    return layout
