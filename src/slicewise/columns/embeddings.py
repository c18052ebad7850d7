"""Columns whose cells are lists of numbers, all of one length."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from slicewise.columns.column import Column
from slicewise.core.arrays import Array
from slicewise.core.errors import InputError


def part_names(name: str, length: int) -> list[str]:
    return [f"{name}[{position}]" for position in range(length)]


def embedding_columns(name: str, values: Array) -> list[Column]:
    has_blanks = bool(np.isnan(values).any())
    return [
        Column(part, "embedding", has_blanks=has_blanks)
        for part in part_names(name, values.shape[1])
    ]


def is_list_of_numbers(kind: Any) -> bool:
    kind = getattr(kind, "storage_type", kind)
    is_list = types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind)
    return bool(
        is_list and (types.is_floating(kind.value_type) or types.is_integer(kind.value_type))
    )


def lengths_of(lists: Any) -> set[int]:
    """Of an Arrow array. An empty list is a blank."""
    lengths = pc.list_value_length(getattr(lists, "storage", lists))
    return set(lengths.unique().to_pylist()) - {None, 0}


def as_matrix(name: str, lists: Any, length: int) -> Array:
    """From an Arrow array. A missing list gives a row of NaN."""
    lists = getattr(lists, "storage", lists)
    if others := lengths_of(lists) - {length}:
        raise InputError(
            f"Column {name!r} must hold lists of {length:,} numbers, but has one of {min(others):,}. "
            "Make them all with the same embedding model."
        )
    numbers = lists.flatten().to_numpy(zero_copy_only=False)
    if np.isinf(numbers).any():
        raise InputError(f"The embedding {name!r} has infinite values. Replace them.")
    filled = pc.list_value_length(lists).fill_null(0).to_numpy() > 0
    matrix = np.full((len(lists), length), np.nan, np.result_type(numbers, np.float32))
    matrix[filled] = numbers.reshape(-1, length)
    return matrix


def holds_lists(cells: pd.Series) -> bool:
    if cells.dtype.kind != "O" or cells.dtype in ("str", "category"):
        return False
    known = cells.dropna()
    return bool(len(known)) and isinstance(known.iloc[0], list | tuple | np.ndarray)


def read_lists(name: str, cells: pd.Series, length: int | None = None) -> Array:
    """From a data frame's column. Without a `length`, the longest list gives it."""
    try:
        cell_values = [
            None if blank else np.asarray(cell, float)
            for cell, blank in zip(cells, cells.isna(), strict=True)
        ]
        lists = pa.array(cell_values, pa.list_(pa.float64()))
    except ValueError, TypeError:
        raise InputError(
            f"Column {name!r} must hold a list of numbers in each row. Mend it, or leave it out."
        ) from None
    return as_matrix(name, lists, length or max(lengths_of(lists), default=1))
