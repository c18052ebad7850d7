"""The files of a data set that is a folder."""

import os
from collections.abc import Iterator
from pathlib import Path

from slicewise.files.pictures import ENDINGS


def visible_files(folder: Path) -> Iterator[Path]:
    """At any depth. A folder that cannot be listed is an error, as its rows would be missing."""

    def refuse(error: OSError) -> None:
        raise error

    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (Path(parent, name) for name in names if not name.startswith("."))


def files_in(path: Path) -> list[Path]:
    """A data set's one file, or those in its folder. Spark's `_SUCCESS` is no data."""
    if not path.is_dir():
        return [path]

    def is_data(file: Path) -> bool:
        is_marked = any(name.startswith("_") for name in file.relative_to(path).parts)
        # A camera's `_DSC0001.JPG` is.
        return file.is_file() and (not is_marked or file.suffix.lower() in ENDINGS)

    return sorted(filter(is_data, visible_files(path)))
