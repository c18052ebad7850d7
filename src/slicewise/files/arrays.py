"""Named arrays in an `.npz` file that `numpy.load` opens without pickle, written one at a time."""

import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from slicewise.files.store import checking
from slicewise.files.writing import atomic

_SPARSE_PARTS = ("data", "indices", "indptr", "shape")


@contextmanager
def new_arrays(path: str | Path) -> Iterator[Callable[[str, Any], None]]:
    """A sparse matrix becomes its CSR parts, under `<name>/data` and so on."""
    with atomic(path) as partial, zipfile.ZipFile(partial, "w") as archive:

        def put(name: str, array: Any) -> None:
            if sparse.issparse(array):
                for part in _SPARSE_PARTS:
                    put(f"{name}/{part}", getattr(array.tocsr(), part))
                return
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.save(entry, np.asarray(array), allow_pickle=False)

        yield put


def read_array(path: str | Path, name: str) -> Any:
    with checking(path), Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
        if name in arrays:
            return arrays[name]
        *parts, shape = (arrays[f"{name}/{part}"] for part in _SPARSE_PARTS)
        return sparse.csr_array(tuple(parts), tuple(shape))
