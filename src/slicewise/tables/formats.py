"""One reader for each file format. All give chunks of rows, indexed by row number."""

import csv
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager
from itertools import islice
from lzma import LZMAError
from pathlib import Path
from typing import IO, Any

import fsspec
import numpy as np
import pandas as pd
from charset_normalizer import from_bytes

from slicewise.files.errors import InputError, did_you_mean
from slicewise.tables.grid import frames_from_grid
from slicewise.tables.options import ReadOptions, option_hint
from slicewise.tables.text import as_text

Frames = Iterator[pd.DataFrame]

_SAMPLE_BYTES = 2**20
_SEPARATORS = ",;\t|"
_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "xz", ".zip": "zip"}


def _open(path: Path, encoding: str | None = None) -> AbstractContextManager[IO[Any]]:
    """As bytes or, with an encoding, as text."""
    compression, mode = _COMPRESSIONS.get(path.suffix.lower()), "rt" if encoding else "rb"
    return fsspec.core.OpenFile(
        fsspec.filesystem("file"), str(path), mode, compression, encoding, newline=""
    )


def _encoding(path: Path) -> str:
    """Judged on the first stretch of the file that is not plain ASCII."""
    with _open(path) as file:
        while (sample := b"".join(file.readlines(_SAMPLE_BYTES))) and sample.isascii():
            pass
    if sample.startswith((b"\xff\xfe", b"\xfe\xff")):  # Lines were cut between a character's bytes.
        return "utf_16"
    found = from_bytes(
        sample, cp_isolation=["utf_8", "cp1252"], threshold=1.0, preemptive_behaviour=False
    )
    encodings = {name for match in found for name in match.could_be_from_charset}
    if not encodings:
        raise InputError(
            f"It is not text in a usual encoding. Give {option_hint('encoding', 'NAME')}."
        )
    return "utf_8_sig" if "utf_8" in encodings else "cp1252"


def _separator(lines: list[str]) -> str:
    """The one that gives the most lines the same number of fields."""

    def agreement(separator: str) -> tuple[int, bool]:
        widths = Counter(map(len, csv.reader(lines, delimiter=separator, skipinitialspace=True)))
        most = max((count for width, count in widths.items() if width > 1), default=0)
        return most, separator != "," and most > 0  # At a tie, the commas are inside the values.

    return max(_SEPARATORS, key=agreement)


def _delimited(path: Path, options: ReadOptions, expected: Collection[str]) -> Frames:
    encoding = options.encoding or _encoding(path)
    with _open(path, encoding) as lines:
        separator = options.separator or _separator(list(islice(lines, 200)))
    with _open(path) as file:  # Counting lines is quick, and lets a huge table be refused early.
        n_lines = sum(block.count(b"\n") for block in iter(lambda: file.read(_SAMPLE_BYTES), b""))
    with _open(path, encoding) as lines:
        grid = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
        for frame in frames_from_grid(grid, options.header_row, expected):
            frame.attrs |= {"separator": separator, "rows": n_lines - 1}
            yield frame


def _workbook(path: Path, options: ReadOptions, expected: Collection[str]) -> Frames:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_path(path)
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
        }
    except CalamineError as error:
        raise ValueError(str(error)) from error
    if options.sheet is not None and options.sheet not in sheets:
        raise InputError(
            f"It has no sheet {options.sheet!r}. {did_you_mean(options.sheet, sheets)}"
        )
    names = [options.sheet] if options.sheet else [name for name in sheets if sheets[name].height]
    grids = {name: sheets[name].to_python(skip_empty_area=False) for name in names}
    wanted = [
        name for name in names if any(cell in expected for row in grids[name][:60] for cell in row)
    ]
    if len(wanted or names) > 1:
        raise InputError(
            f"It has the sheets {names}. Choose one with {option_hint('sheet', 'NAME')}."
        )
    grid = grids[(wanted or names)[0]] if names else []
    yield from frames_from_grid(
        ([*map(as_text, row)] for row in grid), options.header_row, expected
    )


def _numbered(frame: pd.DataFrame, first: int = 1) -> pd.DataFrame:
    named = frame.set_axis([as_text(name) for name in frame.columns], axis=1)
    return named.set_axis(pd.RangeIndex(first, first + len(frame)))


def _parquet(path: Path, options: ReadOptions, expected: Collection[str]) -> Frames:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as file:
        first = 1
        for batch in file.iter_batches(50_000):
            frame = _numbered(batch.to_pandas(ignore_metadata=True), first)
            frame.attrs["rows"] = file.metadata.num_rows
            yield frame
            first += len(batch)


def _arff(path: Path, options: ReadOptions, expected: Collection[str]) -> Frames:
    import arff

    with _open(path, options.encoding or _encoding(path)) as lines:
        try:
            content = arff.load(lines)
        except arff.ArffException as error:
            raise ValueError(str(error)) from error
    frame = pd.DataFrame(content["data"], columns=[name for name, _ in content["attributes"]])
    nominal = {name: "category" for name, kind in content["attributes"] if isinstance(kind, list)}
    yield _numbered(frame.astype(nominal))


def _numpy(path: Path, options: ReadOptions, expected: Collection[str]) -> Frames:
    def columns(name: str, array: Any) -> pd.DataFrame:
        if array.dtype.names:
            return pd.DataFrame(array)
        if array.ndim == 1:
            return pd.DataFrame({name: array})
        return pd.DataFrame(array.reshape(len(array), -1)).add_prefix(name)

    with path.open("rb") as file:
        loaded = np.load(file, allow_pickle=False)
        arrays = {"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    if len({array.shape[:1] for array in arrays.values()}) != 1:
        shapes = {name: array.shape for name, array in arrays.items()}
        raise InputError(
            f"Its arrays differ in length: {shapes}. Save one row for each case in each."
        )
    yield _numbered(pd.concat([columns(*named) for named in arrays.items()], axis=1))


READERS: dict[str, Callable[[Path, ReadOptions, Collection[str]], Frames]] = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), _workbook),
    **dict.fromkeys((".parquet", ".pq"), _parquet),
    **dict.fromkeys((".npy", ".npz"), _numpy),
    ".arff": _arff,
}


def read_chunks(path: str | Path, options: ReadOptions, expected: Collection[str]) -> Frames:
    """Read a table by its file name's ending. `expected` names help to find the header."""
    path = Path(path)
    plain = path.with_suffix("") if path.suffix.lower() in _COMPRESSIONS else path
    try:
        for frame in READERS.get(plain.suffix.lower(), _delimited)(path, options, expected):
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
    except (
        OSError,
        EOFError,
        ValueError,
        LookupError,
        csv.Error,
        zipfile.BadZipFile,
        zlib.error,
        LZMAError,
    ) as error:
        raise InputError(
            f"{path.name} cannot be read: {error}. Check that it is a whole table file."
        ) from None
