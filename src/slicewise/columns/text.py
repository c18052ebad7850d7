"""Cells as text, when two spellings mean the same, and short lists for messages."""

import unicodedata
from collections.abc import Sequence
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from slicewise.core.arrays import Array

BLANKS = frozenset({"", "na", "n/a", "nan", "null", "?", "#n/a", "<na>"})
# `pandas.read_csv` turns each of these into NaN, after which nothing can tell them apart.
LOST_IN_PANDAS = frozenset(
    {"", "NA", "N/A", "n/a", "#NA", "#N/A", "#N/A N/A", "<NA>", "None", "NULL", "null"}
    | {"NaN", "nan", "-NaN", "-nan", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"}
)
# Stands in a workbook's cell whose formula has no stored result.
UNCALCULATED = "(formula without a value)"

_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\ufeff"))
_SAMPLE_ROWS = 2000
_FEW_ROWS = 32


def match_key(text: str) -> str:
    """Ignore letter case, kinds and runs of spaces, and how accents are stored."""
    if not text.isascii() or "\0" in text:
        text = unicodedata.normalize("NFKC", text).translate(_INVISIBLE)
    return " ".join(text.casefold().split())


def as_text(value: Any) -> str:
    """A typed cell as a person would have typed it."""
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value.strip())
    if isinstance(value, bytes):
        return as_text(value.decode(errors="replace"))
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if isinstance(value, float | np.floating) and value.is_integer() and abs(float(value)) < 2**53:
        return str(int(value))
    return value.isoformat() if isinstance(value, date) else str(value)


def is_text(values: pd.Series) -> bool:
    return values.dtype.kind not in "biufMm"


def distinct_texts(values: pd.Series) -> tuple[Any, pd.Series]:
    """Each row's position among the distinct values, and those as text. Saves work on long columns."""
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    if distinct.dtype == "str" and (plain := pd.Series(distinct.fillna(""))).str.isascii().all():
        return codes, plain.str.strip()
    return codes, pd.Series([as_text(value) for value in distinct.tolist()], dtype="str")


def distinct_strings(values: pd.Series) -> tuple[Array, list[str]]:
    """As `distinct_texts`, for work in Python. On a few rows, pandas' calls would take far longer."""
    if len(values) <= _FEW_ROWS:
        return np.arange(len(values)), [as_text(value) for value in values.tolist()]
    codes, distinct = distinct_texts(values)
    return codes, distinct.tolist()


def plain_texts(values: pd.Series) -> Array:
    """Strings that are the same however the cells were typed or loaded."""
    codes, distinct = distinct_strings(values)
    keys = ["" if text in LOST_IN_PANDAS else match_key(text) for text in distinct]
    return np.array(keys, object)[codes]


def texts(values: pd.Series) -> pd.Series:
    codes, distinct = distinct_texts(values)
    return distinct.take(codes).set_axis(values.index)


def thinned(values: pd.Series) -> pd.Series:
    """Evenly spaced rows, enough to judge a column by."""
    return values.iloc[:: len(values) // _SAMPLE_ROWS + 1]


def matches(values: pd.Series, pattern: str) -> Array:
    return np.asarray(values.str.fullmatch(pattern), dtype=bool)


def captures(values: pd.Series, pattern: str) -> pd.DataFrame:
    """Like `Series.str.extract` with named groups, but without a Python call for each value."""
    groups = pc.extract_regex(pa.array(values, pa.large_string(), from_pandas=True), pattern)
    return pa.Table.from_struct_array(groups).to_pandas().set_axis(values.index)


def and_more(n_items: int, n_shown: int) -> str:
    return f" and {n_items - n_shown:,} more" if n_items > n_shown else ""


def listed(items: Sequence[Any], limit: int = 8) -> str:
    shown = ", ".join(repr(item[:60] if isinstance(item, str) else item) for item in items[:limit])
    return shown + and_more(len(items), limit)


def rows_named(numbers: Sequence[int]) -> str:
    return f"row{'s' if len(numbers) > 1 else ''} {listed(numbers, 3)}"
