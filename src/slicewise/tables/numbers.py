"""Numbers as people write them: decimal commas, grouped thousands, currencies and units."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from slicewise.foundation.arrays import Array

MARKS = (".", ",")
_DECORATED = re.compile(
    r"^([+-]?)\s*([$€£¥₹]?)\s*(.*?\d[.,]?)\s*([%$€£¥₹]|[^\W\d_°]{0,12}|°[CF]?)$"
)


def _pattern(decimal: str) -> str:
    group = "," if decimal == "." else r"\."
    whole = rf"(\d+|[1-9]\d{{0,2}}([{group} '’]\d{{2,3}})*[{group} '’]\d{{3}})"
    return rf"[+-]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][+-]?\d+)?"


def split_units(values: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Each value's bare number, and the currency or unit that stood beside it."""
    parts = values.str.normalize("NFKC").str.replace("\u2212", "-").str.extract(_DECORATED)
    return (parts[0] + parts[2]).fillna(""), (parts[1] + parts[3]).fillna("")


def fits(bare: pd.Series, decimal: str) -> Array:
    return np.asarray(bare.str.fullmatch(_pattern(decimal)), dtype=bool)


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
    valid = fits(bare, decimal) & np.asarray(units.isin(["", unit]))
    digits = bare.str.replace(rf"[^\deE+\-{decimal}]", "", regex=True).str.replace(",", ".")
    numbers = np.asarray(digits.where(valid).astype(float))
    return np.where(np.asarray(units == "%"), numbers / 100, numbers)


def possible_marks(values: pd.Series) -> tuple[str, ...]:
    """The decimal marks that read the most values: both where ambiguous, none where it is moot."""
    marked = values[values.str.contains("[.,]")]
    if marked.empty:
        return ()
    if plain_numbers(marked) is not None and not fits(marked.head(20), ",").all():
        return (".",)
    bare = split_units(marked)[0]
    counts = {mark: int(fits(bare, mark).sum()) for mark in MARKS}
    return tuple(mark for mark in MARKS if counts[mark] == max(counts.values()) > 0)
