"""Short digests of settings and of files."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from slicewise.files.pictures import ENDINGS


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def path_digest(path: Path) -> str:
    """In a folder the names count too: they order the rows, and may give classes or values."""
    if not path.is_dir():
        return file_digest(path)
    return digest([[str(part.relative_to(path)), file_digest(part)] for part in files_in(path)])


def files_in(folder: Path) -> list[Path]:
    """Those of a data set that is a folder. Hidden ones are no data, nor is Spark's `_SUCCESS`."""
    files = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        files += [Path(parent, name) for name in names if not name.startswith(".")]

    def is_data(file: Path) -> bool:
        is_marked = any(name.startswith("_") for name in file.relative_to(folder).parts)
        # A camera's `_DSC0001.JPG` is.
        return file.is_file() and (not is_marked or file.suffix.lower() in ENDINGS)

    return sorted(filter(is_data, files))
