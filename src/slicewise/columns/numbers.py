"""Numbers as people write them: decimal commas, grouped thousands, currencies and units."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from slicewise.columns.text import captures, matches
from slicewise.core.arrays import Array

MARKS = (".", ",")
_NO_THOUSANDS = re.compile(r"-?(0\.\d+|\d+\.(\d{1,2}|\d{4,})(e[+-]\d+)?)")
_CURRENCY = r"(?:US|[ACR])?\$|[€£¥₹₩₽₺]|(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|Rs\.?|kr\.?) "
# Not \pL, which takes a hundred times as long to compile.
_LETTER = r"[^\d\s[:punct:]°]"
_UNIT = rf"[%$]|{_LETTER}{{0,12}}(?:/{_LETTER}+)?|[ck]?m[23]|°[CF]?"
_DECORATED = (
    rf"^(?P<sign>[+-]?)\s*(?P<before>{_CURRENCY})?\s*(?P<number>.*?\d[.,]?)\s*(?P<after>{_UNIT})$"
)
# Accountants write (1,200.00), $(1,200.00) or 1,200.00- for a negative amount.
_NEGATIVES = {r"^([^\d(]*)\((.*\d.*)\)$": r"-\1\2", r"^(.*\d)-$": r"-\1", "^\u2013": "-"}


def _pattern(decimal: str) -> str:
    group = "," if decimal == "." else r"\."
    whole = rf"(\d+|[1-9]\d{{0,2}}([{group} '’]\d{{2,3}})*[{group} '’]\d{{3}})"
    return rf"[+-]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][+-]?\d+)?"


def split_units(values: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Each value's bare number, and the currency or unit that stood beside it."""
    if not values.str.isascii().all():
        values = values.str.normalize("NFKC").str.replace("\u2212", "-")
    for pattern, replacement in _NEGATIVES.items():
        values = values.str.replace(pattern, replacement, regex=True)
    parts = captures(values, _DECORATED).fillna("")
    return parts["sign"] + parts["number"], parts["before"].str.strip() + parts["after"]


def fits(bare: pd.Series, marks: Iterable[str] = MARKS) -> Array:
    """Which values are numbers with any of these decimal marks."""
    return np.any([matches(bare, _pattern(mark)) for mark in marks], axis=0)


def plain_numbers(values: pd.Series) -> Array | None:
    """The fast path: every value is empty or a number as programs write it."""
    strings = pa.array(values, pa.large_string(), from_pandas=True)
    try:
        numbers = pc.if_else(pc.equal(strings, ""), None, strings).cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    return np.asarray(numbers.to_numpy(zero_copy_only=False))


def parse_numbers(values: pd.Series, decimal: str, unit: str) -> Array:
    """NaN where a value is no number, or has another unit. A percentage becomes a fraction."""
    bare, units = split_units(values)
    valid = fits(bare, [decimal]) & np.asarray(units.isin(["", unit]))
    digits = bare.str.replace(rf"[^\deE+\-{decimal}]", "", regex=True).str.replace(",", ".")
    numbers = np.asarray(digits.where(valid).astype(float))
    return np.where(np.asarray(units == "%"), numbers / 100, numbers)


def possible_marks(values: pd.Series) -> tuple[str, ...]:
    """The decimal marks that read the most values: both where ambiguous, none where it is moot."""
    has_clear_point = any(map(_NO_THOUSANDS.fullmatch, values.head(20).tolist()))
    if has_clear_point and plain_numbers(values) is not None:
        return (".",)
    marked = values[values.str.contains("[.,]")]
    if marked.empty:
        return ()
    bare = split_units(marked)[0]
    counts = {mark: int(fits(bare, [mark]).sum()) for mark in MARKS}
    return tuple(mark for mark in MARKS if counts[mark] == max(counts.values()) > 0)


def regrouped(numbers: Array, sizes: tuple[float, ...]) -> Array:
    """Undo pandas' reading of 3.406 as a fraction, in a column of whole numbers of these sizes."""
    least, greatest = sizes
    size = np.abs(numbers)
    thousands = np.round(numbers * 1000)
    could_be = (size >= 1) & (size < 1000) & np.isclose(numbers * 1000, thousands, rtol=1e-12)
    # 2.000 has become a whole number too. It is known by lying far below the others.
    too_small = size < min(least, np.sqrt(least * greatest / 1000))
    fraction = (size != np.floor(size)) & (np.abs(thousands) < 10 * greatest)
    return np.where(could_be & (too_small | fraction), thousands, numbers)
