"""A column's values as floats. Training and prediction share this."""

from collections.abc import Collection
from contextlib import suppress

import numpy as np
import pandas as pd

from slicewise.columns.categories import category_positions, has_levels, text_hashes
from slicewise.columns.column import CLOCK, Column
from slicewise.columns.dates import days, parse_dates
from slicewise.columns.durations import hours, parse_durations
from slicewise.columns.numbers import parse_numbers, plain_numbers, regrouped
from slicewise.columns.text import (
    BLANKS,
    LOST_IN_PANDAS,
    distinct_strings,
    distinct_texts,
    plain_texts,
)
from slicewise.columns.zones import on_training_clock, split_typed
from slicewise.core.arrays import Array

FLAGS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
_OTHER_FLAGS = {"1": 1.0, "0": 0.0, "1.0": 1.0, "0.0": 0.0, "t": 1.0, "f": 0.0, "y": 1.0, "n": 0.0}
_BLANK_NUMBERS = (
    BLANKS
    | {text.lower() for text in LOST_IN_PANDAS}
    | {"nat", "-", "--", ".", "#div/0!", "#value!", "#num!", "#ref!"}
)


def _blank_spellings(blanks: Collection[str]) -> frozenset[str]:
    return _BLANK_NUMBERS | {text.strip().lower() for text in blanks}


def is_blank(distinct: pd.Series, blanks: Collection[str]) -> Array:
    """For a number, a flag or a date."""
    return np.asarray(distinct.str.lower().isin(_blank_spellings(blanks)), dtype=bool)


def parse_column(column: Column, values: pd.Series) -> tuple[Array, Array]:
    """Floats, and a mask of the values that were not understood, which become NaN.

    A category becomes its position in `column.categories`, and a date its days since 1970.
    Text becomes a hash.
    """
    if not has_levels(column):
        return np.full(len(values), np.nan), np.zeros(len(values), bool)
    if column.kind == "text":
        return text_hashes(plain_texts(values)), np.zeros(len(values), bool)
    numbers = _typed_or_plain(column, values)
    if numbers is None:
        numbers, unparsed = _from_text(column, values)
    else:
        unparsed = np.zeros(len(values), bool)
    if column.kind in ("number", "date"):
        missing = np.isin(numbers, _sentinels(column)) if column.blanks else np.False_
        unparsed = unparsed | (np.isinf(numbers) & ~missing)
        numbers = np.where(missing | unparsed, np.nan, numbers)
    return numbers, unparsed


def _sentinels(column: Column) -> list[float]:
    """The user's blanks as values, so that -999 also covers -999.0, and inf covers -inf."""
    spelled = pd.Series(column.blanks, dtype="str")
    if column.kind == "date":
        return list(parse_dates(spelled, column.notation, column.first_year))
    values = []
    for text in column.blanks:
        with suppress(ValueError):
            values.append(float(text))
    if np.isinf(values).any():
        values += [np.inf, -np.inf]
    # A column in single precision has rounded its sentinel.
    with np.errstate(over="ignore"):
        rounded = np.array(values, np.float32)
    written = parse_numbers(spelled, column.notation or ".", column.unit)
    return [*values, *rounded[np.isfinite(rounded)].tolist(), *written]


def _typed_or_plain(column: Column, values: pd.Series) -> Array | None:
    """The fast paths, or None where each value must be read as text."""
    stored = values.dtype.kind
    if column.kind == "date" and stored == "M":
        return days(on_training_clock(*split_typed(values), column.offsets, column.zone))
    if column.kind != "number":
        return None
    if column.unit == CLOCK:
        return hours(values) if stored == "m" else None
    if stored in "biuf":
        numbers = values.to_numpy(float, na_value=np.nan)
        lost_points = stored == "f" and column.grouped_sizes
        return regrouped(numbers, column.grouped_sizes) if lost_points else numbers
    return plain_numbers(values) if column.notation != "," and values.dtype == "str" else None


def _from_text(column: Column, values: pd.Series) -> tuple[Array, Array]:
    if column.kind in ("category", "flag"):
        codes, strings = distinct_strings(values)
        spellings = _blank_spellings(column.blanks)
        blank = np.array([text.lower() in spellings for text in strings], bool)
        numbers = _parse_words(column, strings, blank)
    else:
        codes, distinct = distinct_texts(values)
        blank = is_blank(distinct, column.blanks)
        numbers = np.where(blank, np.nan, _parse_distinct(column, distinct))
    return numbers[codes], (np.isnan(numbers) & ~blank)[codes]


def _parse_words(column: Column, distinct: list[str], blank: Array) -> Array:
    if column.kind == "category":
        return category_positions(column, distinct)
    flags = FLAGS | _OTHER_FLAGS
    return np.where(
        blank, np.nan, [flags.get(text.lower().rstrip("."), np.nan) for text in distinct]
    )


def _parse_distinct(column: Column, distinct: pd.Series) -> Array:
    if column.kind == "date":
        return parse_dates(
            distinct, column.notation, column.first_year, column.offsets, column.zone
        )
    if column.unit == CLOCK:
        return parse_durations(distinct)
    numbers = parse_numbers(distinct, column.notation or ".", column.unit)
    return np.where(distinct.str.fullmatch(r"(?i)[+-]?inf(inity)?"), np.inf, numbers)
