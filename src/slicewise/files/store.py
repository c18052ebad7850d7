"""A stage's fitted objects: one zip file of named pickles, each read only when it is needed.

Only the workflow itself writes and reads these. What users get is in open or safe formats.
"""

import pickle
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from slicewise.core.errors import DamagedFileError
from slicewise.files.writing import atomic


@contextmanager
def new_store(path: str | Path) -> Iterator[Callable[[str, Any], None]]:
    with atomic(path) as partial, zipfile.ZipFile(partial, "w") as archive:

        def put(name: str, content: Any) -> None:
            with archive.open(name, "w", force_zip64=True) as entry:
                pickle.dump(content, entry, protocol=5)

        yield put


def fetch(path: str | Path, name: str) -> Any:
    with checking(path), zipfile.ZipFile(path) as archive:
        content = archive.read(name)  # Read whole, so that its checksum is tested first.
    return pickle.loads(content)


@contextmanager
def checking(path: str | Path) -> Iterator[None]:
    """Around reading a result. The errors of a failed checksum in Parquet have no number."""
    try:
        yield
    except (zipfile.BadZipFile, ValueError, OSError) as error:
        if getattr(error, "errno", None):
            raise
        Path(path).write_bytes(b"")  # The next run sees the wrong size, and makes it again.
        message = f"{path} is damaged ({error}). Run the same command again."
        raise DamagedFileError(message) from None
