"""What kind a training table's column is."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from slicewise.columns.categories import category_column
from slicewise.columns.column import CLOCK, Column
from slicewise.columns.dates import are_compact_dates, look_like_dates
from slicewise.columns.durations import parse_durations
from slicewise.columns.numbers import fits, plain_numbers, split_units
from slicewise.columns.parsing import FLAGS, is_blank
from slicewise.columns.text import distinct_texts, is_text, texts, thinned
from slicewise.core.arrays import Array

# With this share of numbers or dates, a column is one, whatever its other values are.
_MOSTLY = 0.8
# Up to this many values, such as 1, 2, 3 and "4+", lose nothing as categories.
_FEW_VALUES = 12
_REPEATS = 3
# With this share of numbers or dates, a column that is read as categories gets a note.
_NOTABLE = 0.4
# A quick test, which spares plain text the slow ones: a digit, at most after a month or a currency.
_COULD_BE_A_VALUE = r"^\D{0,22}[0-9０-９]"
_EXACT_INTEGERS = 2**53
_BOUND = r"(?i)([<>≤≥]|(under|over|below|above|less than|more than) ).*|[\d.,]+ ?\+"


def are_words(distinct: pd.Series, counts: Array) -> Array:
    """Which of the values that are no numbers were meant so, unlike a mistyped number."""
    without_digits = ~distinct.str.contains(r"\d|^(?i:[+-]?inf(?:inity)?)$")
    repeated = (counts >= _REPEATS) & np.asarray(distinct.str.contains(r"\d"))
    return np.asarray(without_digits | distinct.str.fullmatch(_BOUND)) | repeated


def infer_column(
    name: str, values: pd.Series, blanks: Collection[str] = (), as_category: bool = False
) -> Column:
    column = None
    if not as_category and not isinstance(values.dtype, pd.CategoricalDtype):
        column = _from_text(name, values, blanks) if is_text(values) else _from_type(name, values)
    if column is None:
        return category_column(name, values)
    return replace(column, blanks=tuple(blanks))


def _from_type(name: str, values: pd.Series) -> Column | None:
    stored = values.dtype.kind
    if stored == "m":
        return Column(name, "number", CLOCK)
    if stored in "iuf" and len(known := thinned(values).dropna()):
        if 16e6 < float(known.min()) < 22e6 and are_compact_dates(texts(known)):
            return Column(name, "date")
        if stored != "f" and known.astype(float).nunique() < known.nunique():
            return None  # Floats would merge these long codes.
    return Column(name, {"b": "flag", "M": "date"}.get(stored, "number"))


def _sample(values: pd.Series) -> tuple[pd.Series, Array]:
    """Distinct values, and how often each occurs."""
    codes, distinct = distinct_texts(thinned(values[values.notna() & (values != "")]))
    return distinct, np.bincount(codes, minlength=len(distinct))


def _from_text(name: str, values: pd.Series, blanks: Collection[str]) -> Column | None:
    if values.dtype == "str" and _has_plain_fractions(thinned(values)):
        return Column(name, "number")
    distinct, counts = _sample(values)
    filled = ~is_blank(distinct, blanks)
    present, counts = distinct[filled], counts[filled]
    if present.empty:
        return None
    if present.str.lower().isin(FLAGS).all():
        # Beside yes and no, "none" is a third answer.
        return None if distinct.str.lower().eq("none").any() else Column(name, "flag")
    if are_compact_dates(present):
        return Column(name, "date")
    if _are_codes(present):
        return None
    if plain_numbers(present) is not None:
        return Column(name, "number")
    for column, readable in _readings(name, present, counts):
        if _explains(column, readable, present, counts):
            return column
    return None


def _has_plain_fractions(values: pd.Series) -> bool:
    """The usual case in a wide table, which needs none of the slower tests."""
    numbers = plain_numbers(values)
    return numbers is not None and bool((numbers[np.isfinite(numbers)] % 1).any())


def _are_codes(present: pd.Series) -> bool:
    """Whole numbers with leading zeros, or so long that floats would merge them."""
    with_digits = present[present.str.contains(r"\d")]
    if with_digits.empty or not with_digits.str.fullmatch(r"[0-9]+").all():
        return False
    if with_digits.str.fullmatch(r"0\d+").any():
        return True
    numbers = with_digits.astype(float)
    return bool(numbers.max() > _EXACT_INTEGERS and numbers.nunique() < with_digits.nunique())


def _readings(name: str, present: pd.Series, counts: Array) -> Iterator[tuple[Column, Array]]:
    """What the column might be, each with the values that it would read."""
    possible = np.asarray(present.str.contains(_COULD_BE_A_VALUE))
    if possible.sum() <= _FEW_VALUES and counts @ possible < _NOTABLE * counts.sum():
        return
    seasons = present.str.fullmatch(r"\d{4}[/-](1[3-9]|[2-9]\d|00)").any()  # 2011-12 is no month.
    if not seasons:
        yield Column(name, "date"), look_like_dates(present)
    bare, units = split_units(present)
    numeric = fits(bare)
    spans = ~np.isnan(parse_durations(present))
    if (spans & ~numeric).any():
        yield Column(name, "number", CLOCK), spans
    for unit, _ in Counter(units[numeric & (units != "")]).most_common(1):
        # Without its letters, a value may be in another unit: 800 beside 1.2k.
        same = units == unit if unit.isalpha() else units.isin(["", unit])
        yield Column(name, "number", unit), numeric & np.asarray(same)
    yield Column(name, "number"), numeric & np.asarray(units == "")


def _explains(column: Column, readable: Array, present: pd.Series, counts: Array) -> bool:
    if readable.all():
        return True
    n_readable = counts @ readable
    if n_readable >= _MOSTLY * counts.sum():
        return column.kind == "date" or len(present) > _FEW_VALUES
    # A few words, such as "not measured" or "<0.5", may fill any share of the rows.
    words = ~readable & are_words(present, counts)
    n_mistyped = counts @ (~readable & ~words)
    few_words = words.sum() <= max(readable.sum() / 4, 3)
    return bool(readable.sum() > _FEW_VALUES and few_words and n_mistyped <= 0.05 * n_readable)


def obstacle(values: pd.Series) -> str | None:
    """For a category of mostly numbers or dates, a value that keeps it from being read as such."""
    distinct, counts = _sample(values)
    filled = ~is_blank(distinct, ())
    present, counts = distinct[filled], counts[filled]
    for _, readable in _readings("", present, counts):
        is_notable = counts @ readable >= _NOTABLE * counts.sum()
        if is_notable and 1 < readable.sum() < len(readable):
            return str(present[~readable].iloc[0])
    return None
