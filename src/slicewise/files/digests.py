"""Short digests of settings and of files."""

import hashlib
import json
from pathlib import Path
from typing import Any

from slicewise.files.folders import files_in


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
