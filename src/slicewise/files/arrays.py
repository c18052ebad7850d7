"""Named arrays in an `.npz` file that `numpy.load` opens without pickle, written one at a time."""

import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from slicewise.core.arrays import Array
from slicewise.files.store import checking
from slicewise.files.writing import atomic

_SAMPLE_ROWS, _SAMPLE_COLUMNS = 500, 200
_LEAST_SHRINKING = 3
_SPARSE_PARTS = ("data", "indices", "indptr", "shape")


@contextmanager
def new_arrays(path: str | Path) -> Iterator[Callable[[str, Any], None]]:
    """A sparse matrix becomes its CSR parts, under `<name>/data` and so on."""
    with atomic(path) as partial, zipfile.ZipFile(partial, "w", compresslevel=1) as archive:

        def put(name: str, array: Any) -> None:
            if sparse.issparse(array):
                for part in _SPARSE_PARTS:
                    put(f"{name}/{part}", getattr(array.tocsr(), part))
                return
            array = np.asarray(array)
            if _packs_well(array):
                array, archive.compression = np.asfortranarray(array), zipfile.ZIP_DEFLATED
            else:
                archive.compression = zipfile.ZIP_STORED
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.save(entry, array, allow_pickle=False)

        yield put


def _packs_well(array: Array) -> bool:
    """One-hot and repeated values shrink twentyfold, column by column. Measurements only cost time."""
    if array.ndim != 2 or not array.size:
        return False
    sample = array[:_SAMPLE_ROWS, :: array.shape[1] // _SAMPLE_COLUMNS + 1].tobytes("F")
    return _LEAST_SHRINKING * len(zlib.compress(sample, 1)) < len(sample)


def read_array(path: str | Path, name: str) -> Any:
    with checking(path), Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
        if name in arrays:
            return np.asarray(arrays[name], order="C")
        *parts, shape = (arrays[f"{name}/{part}"] for part in _SPARSE_PARTS)
        return sparse.csr_array(tuple(parts), tuple(shape))
