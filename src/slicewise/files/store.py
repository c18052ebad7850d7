"""A stage's fitted objects: one zip file of named pickles, each read only when it is needed.

Only the workflow itself writes and reads these. What users get is in open or safe formats.
"""

import io
import pickle
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from slicewise.core.arrays import Array
from slicewise.core.errors import DamagedFileError
from slicewise.files.writing import atomic

_LEAST_SHARED_BYTES = 1024


@contextmanager
def new_store(path: str | Path) -> Iterator[Callable[..., None]]:
    """`put` stores only the position of an array that is among `shared`. `fetch` needs those again."""
    with atomic(path) as partial, zipfile.ZipFile(partial, "w") as archive:

        def put(name: str, content: Any, shared: Sequence[Array] = ()) -> None:
            positions = {id(array): position for position, array in enumerate(shared)}
            with archive.open(name, "w", force_zip64=True) as entry:
                _dump(content, entry, lambda part: positions.get(id(part)))

        yield put


def fetch(path: str | Path, name: str, shared: Sequence[Array] = ()) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, position: int) -> Array:
            return shared[position]

    with checking(path), zipfile.ZipFile(path) as archive:
        content = archive.read(name)  # Read whole, so that its checksum is tested first.
    return Unpickler(io.BytesIO(content)).load()


def arrays_in(content: Any) -> list[Array]:
    """The large ones, in an order that is the same each time that the content is fetched."""
    arrays: list[Array] = []

    def collect(part: Any) -> int | None:
        if type(part) is not np.ndarray or part.nbytes < _LEAST_SHARED_BYTES:
            return None
        arrays.append(part)
        return len(arrays)

    _dump(content, io.BytesIO(), collect)
    return arrays


def _dump(content: Any, file: IO[bytes], reference: Callable[[Any], int | None]) -> None:
    class Pickler(pickle.Pickler):
        persistent_id = staticmethod(reference)

    Pickler(file, protocol=5).dump(content)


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
