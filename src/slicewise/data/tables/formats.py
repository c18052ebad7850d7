"""From a file of any format to chunks of rows, indexed by row number."""

import csv
import zipfile
import zlib
from collections.abc import Callable, Iterator
from lzma import LZMAError
from typing import Any

import numpy as np
import pandas as pd
from pyarrow import ArrowException

from slicewise.columns.options import option_hint
from slicewise.columns.text import as_text
from slicewise.core.errors import InputError
from slicewise.data.tables import parquet
from slicewise.data.tables.delimited import read_delimited
from slicewise.data.tables.opening import format_of, open_bytes
from slicewise.data.tables.source import Source
from slicewise.data.tables.weka import read_arff
from slicewise.data.tables.workbook import read_workbook

Frames = Iterator[pd.DataFrame]

_DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    LookupError,
    csv.Error,
    zipfile.BadZipFile,
    zlib.error,
    LZMAError,
    ArrowException,
)


def _read_numpy(source: Source) -> Frames:
    def columns(name: str, array: Any) -> pd.DataFrame:
        if array.dtype.names:
            return pd.DataFrame(array)
        if array.ndim == 1:
            return pd.DataFrame({name: array})
        return pd.DataFrame(array.reshape(len(array), -1)).add_prefix(name)

    with open_bytes(source.path) as file:
        loaded = np.load(file, allow_pickle=False)
        arrays = {"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    if len({array.shape[:1] for array in arrays.values()}) != 1:
        shapes = {name: array.shape for name, array in arrays.items()}
        raise InputError(
            f"Its arrays differ in length: {shapes}. Save one row for each case in each."
        )
    yield pd.concat([columns(*named) for named in arrays.items()], axis=1)


def _refuse(source: Source) -> Frames:
    raise InputError("This format is not read. Save the table as CSV, Parquet or a workbook.")


def _numbered(reader: Callable[[Source], Frames]) -> Callable[[Source], Frames]:
    """For a format without a header row, whose first row is row 1."""

    def read(source: Source) -> Frames:
        first = 1
        for frame in reader(source):
            yield frame.set_axis(pd.RangeIndex(first, first + len(frame)))
            first += len(frame)

    return read


READERS: dict[str, Callable[[Source], Frames]] = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), read_workbook),
    **dict.fromkeys(parquet.ENDINGS, _numbered(parquet.read_parquet)),
    **dict.fromkeys((".npy", ".npz"), _numbered(_read_numpy)),
    ".arff": _numbered(read_arff),
    **dict.fromkeys((".tar", ".tgz", ".7z", ".json", ".jsonl", ".pkl", ".feather"), _refuse),
}


def read_chunks(source: Source) -> Frames:
    """Read a table by its file name's ending."""
    path = source.path
    try:
        ending = ".parquet" if path.is_dir() else format_of(path)
        for frame in READERS.get(ending, read_delimited)(source):
            frame.columns = pd.Index([as_text(name) for name in frame.columns])
            if frame.columns.has_duplicates:
                repeated = frame.columns[frame.columns.duplicated()][0]
                raise InputError(f"Two columns are named {repeated!r}. Rename one.")
            yield frame
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
    except UnicodeError as error:
        raise InputError(f"{path.name}: {error}. Give {option_hint('encoding', 'NAME')}.") from None
    except FileNotFoundError:
        raise InputError(f"There is no file {path}. Check the path.") from None
    except _DAMAGE as error:
        raise InputError(
            f"{path.name} cannot be read: {error}. Check that it is a whole table file."
        ) from None
