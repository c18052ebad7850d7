"""Large tables as CSV, written by Arrow, which is many times quicker than the `csv` module."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from slicewise.files.writing import as_field, atomic


def write_frames(path: str | Path, frames: Iterable[pd.DataFrame]) -> None:
    """The chunks of one table. Cells are written as by `write_csv`."""
    with atomic(path) as partial, partial.open("wb") as file:
        for number, frame in enumerate(frames):
            if not number:
                file.write(f"{','.join(map(as_field, frame.columns))}\r\n".encode())
            if not len(frame):
                continue
            fields = [_fields(column) for _, column in frame.items()]
            lines = pc.binary_join_element_wise(*fields, ",", null_handling="replace")
            text = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\r\n")[0]
            file.writelines([text.as_buffer(), b"\r\n"])


def _text_fields(texts: Any) -> Any:
    """Only those that may need quotes or a guard go through Python."""
    special = pc.match_substring_regex(texts, r'^[^\pL\pN]|[,"\r\n]').fill_null(False)
    distinct = texts.filter(special).dictionary_encode()
    fields = pa.array(map(as_field, distinct.dictionary.to_pylist()), pa.string())
    return pc.replace_with_mask(texts, special, fields.take(distinct.indices))


def _fields(column: pd.Series) -> Any:
    if column.dtype.kind in "iuf":
        texts = pa.array(column.to_numpy(), from_pandas=True).cast(pa.string())
        if column.dtype.kind != "f" or not (column % 1 == 0).any():
            return texts
        return pc.replace_substring_regex(texts, r"^(-?\d+)$", r"\1.0")
    if column.dtype == "str":
        return _text_fields(
            pa.table(column.to_frame()).column(0).combine_chunks().cast(pa.string())
        )
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    return pa.array(map(as_field, distinct.tolist()), pa.string()).take(codes)
