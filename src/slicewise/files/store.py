"""A stage's cached result: one zip file of named objects, each read only when it is needed.

These are pickles that only the workflow itself writes and reads. Models for users are saved
in a safe format instead.
"""

import pickle
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from slicewise.files.errors import InputError
from slicewise.files.writing import atomic

_FAILURE = "failure"


class UpstreamFailureError(Exception):
    """An earlier stage of this model failed. The message is its cause."""


@contextmanager
def new_store(path: str | Path) -> Iterator[Callable[[str, Any], None]]:
    with atomic(path) as partial, zipfile.ZipFile(partial, "w") as archive:

        def put(name: str, content: Any) -> None:
            with archive.open(name, "w", force_zip64=True) as entry:
                pickle.dump(content, entry, protocol=5)

        yield put


def store_failure(path: str | Path, cause: str) -> None:
    with new_store(path) as put:
        put(_FAILURE, cause)


def fetch(path: str | Path, name: str) -> Any:
    try:
        with zipfile.ZipFile(path) as archive:
            if _FAILURE in archive.NameToInfo:
                raise UpstreamFailureError(pickle.loads(archive.read(_FAILURE)))
            return pickle.loads(archive.read(name))  # Read whole, so its checksum is tested first.
    except zipfile.BadZipFile as error:
        Path(path).write_bytes(b"")  # The next run sees the wrong size, and makes it again.
        raise DamagedFileError(
            f"{path} is damaged ({error}). Run the same command again."
        ) from None


class DamagedFileError(InputError):
    pass
