"""What kind a column is, and its values in that kind. Training and prediction share this."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from pandas.api import types

from slicewise.files.errors import InputError
from slicewise.foundation.arrays import Array
from slicewise.tables.dates import days, look_like_dates, parse_dates, possible_orders
from slicewise.tables.numbers import (
    MARKS,
    fits,
    parse_numbers,
    plain_numbers,
    possible_marks,
    split_units,
)
from slicewise.tables.options import ReadOptions, option_hint
from slicewise.tables.text import BLANKS, distinct_texts, match_key

_BLANK_NUMBERS = BLANKS | {"none", "nat", "-", "--", ".", "#div/0!", "#value!", "#num!", "#ref!"}
_FLAGS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
_OTHER_FLAGS = {"1": 1.0, "0": 0.0, "1.0": 1.0, "0.0": 0.0, "t": 1.0, "f": 0.0, "y": 1.0, "n": 0.0}
_SAMPLE_ROWS = 2000
# With this share of numbers or dates, a column is one, and the other values are mistakes.
_MOSTLY = 0.8


@dataclass(frozen=True)
class Column:
    """`kind` is "number", "flag", "date" or "category". `categories` are in their usual spelling."""

    name: str
    kind: str
    unit: str = ""
    categories: list[str] = field(default_factory=list)
    has_blanks: bool = False

    def show(self, value: float) -> str:
        """A parsed value in the user's terms."""
        if self.kind == "category":
            return self.categories[int(value)] or "(blank)"
        if self.kind == "date":
            return str(np.datetime64(int(value), "D"))
        return str(bool(value)).lower() if self.kind == "flag" else f"{float(f'{value:.6g}'):.15g}"


def _is_text(values: pd.Series) -> bool:
    return not (types.is_numeric_dtype(values) or types.is_datetime64_any_dtype(values))


def _sample(values: pd.Series) -> pd.Series:
    return distinct_texts(values.iloc[:: len(values) // _SAMPLE_ROWS + 1])[1]


def _is_blank(values: pd.Series, options: ReadOptions) -> Array:
    blanks = _BLANK_NUMBERS | {each.lower() for each in options.blanks}
    return np.asarray(values.str.lower().isin(blanks), dtype=bool)


def category_key(text: str) -> str:
    key = match_key(text)
    return key.removesuffix(".0") if key[:1].isdigit() else key.rstrip(".") or key


def respelled(labels: pd.Series, known: Collection[str]) -> pd.Series:
    """Labels in the training table's spelling, where another file writes TRUE or 1.0."""
    keys = Counter(map(category_key, known))
    usual = {category_key(each): each for each in known if keys[category_key(each)] == 1}
    return labels.map({each: usual.get(category_key(each), each) for each in labels.unique()})


def infer_column(
    name: str, values: pd.Series, options: ReadOptions, as_category: bool = False
) -> Column:
    if not as_category and not isinstance(values.dtype, pd.CategoricalDtype):
        if not _is_text(values):
            kinds = {"b": "flag", "M": "date"}
            return Column(name, kinds.get(values.dtype.kind, "number"))
        if kind := _kind_of_text(values, options):
            return Column(name, *kind)
    codes, distinct = distinct_texts(values)
    usual: dict[str, str] = {}
    for text in distinct.take(np.argsort(-np.bincount(codes), kind="stable")):
        usual.setdefault(category_key(text), text)
    return Column(name, "category", categories=sorted(usual.values()))


def _kind_of_text(values: pd.Series, options: ReadOptions) -> tuple[str, str] | None:
    sample = values[values != ""]
    sample = sample.iloc[:: len(sample) // _SAMPLE_ROWS + 1]
    codes, distinct = distinct_texts(sample)
    counts = np.bincount(codes, minlength=len(distinct)) * ~_is_blank(distinct, options)
    present = distinct[counts > 0]
    if present.empty:
        return None
    if present.str.lower().isin(_FLAGS).all():
        return (
            ("flag", "")
            if len(present) == len(distinct) or "none" not in set(distinct.str.lower())
            else None
        )
    if present.str.fullmatch(r"0\d+").any() and present.str.fullmatch(r"\d+").all():
        return None  # Leading zeros mark codes.
    if plain_numbers(present) is not None:
        return "number", ""
    if counts @ look_like_dates(distinct) >= _MOSTLY * counts.sum():
        return "date", ""
    bare, units = split_units(distinct)
    numeric = fits(bare, ".") | fits(bare, ",")
    unit = next(iter(Counter(units[numeric & (units != "")]).most_common(1)), ("", 0))[0]
    same_unit = numeric & np.asarray(units == unit if unit.isalpha() else units.isin(["", unit]))
    if counts @ same_unit < _MOSTLY * counts.sum():
        unit, same_unit = "", numeric & np.asarray(units == "")
    # A few values, such as 1, 2, 3 and "4+", are better kept as categories than refused.
    tolerable = same_unit[counts > 0].all() or len(present) > 12
    return ("number", unit) if tolerable and counts @ same_unit >= _MOSTLY * counts.sum() else None


@dataclass(frozen=True)
class Style:
    """How one file writes each of its numbers and dates: a decimal mark or an order, by column."""

    options: ReadOptions
    of_column: Mapping[str, str]

    @classmethod
    def of(cls, frame: pd.DataFrame, columns: Collection[Column], options: ReadOptions) -> "Style":
        """A column's own values decide; then the option; then the file's other columns."""
        chosen = {}
        for kind, possible, given in (
            ("number", possible_marks, options.decimal),
            ("date", possible_orders, options.dates),
        ):
            names = [
                each.name for each in columns if each.kind == kind and _is_text(frame[each.name])
            ]
            found = {name: possible(_sample(frame[name])) for name in names}
            settled = {each[0] for each in found.values() if len(each) == 1}
            shared = given or (settled.pop() if len(settled) == 1 else None)
            for name, own in found.items():
                if len(own) > 1 and shared is None:
                    own = (_last_resort(name, kind, frame),)
                chosen[name] = own[0] if len(own) == 1 else shared or ""
        return cls(options, chosen)


def _last_resort(name: str, kind: str, frame: pd.DataFrame) -> str:
    sample = _sample(frame[name])
    if kind == "number":
        # Where semicolons separate the fields, 1.234 is as likely to be over a thousand.
        if frame.attrs.get("separator") != ";" and not sample.str.contains(",").any():
            return MARKS[0]
        example, hint = (
            sample[sample.str.contains("[.,]")],
            option_hint("decimal", ". or --decimal ,"),
        )
    else:
        example, hint = (
            sample[look_like_dates(sample)],
            option_hint("dates", "day-first or --dates month-first"),
        )
    raise InputError(
        f"Column {name!r} has values such as {example.iloc[0]!r}, which read two ways. Give {hint}."
    )


def parse_column(column: Column, values: pd.Series, style: Style) -> tuple[Array, Array]:
    """Floats, and a mask of the values that were not understood, which become NaN.

    A category becomes its position in `column.categories`, and a date its days since 1970.
    """
    own = style.of_column.get(column.name, "")
    numbers = None
    if column.kind == "date" and types.is_datetime64_any_dtype(values):
        numbers = days(values)
    elif column.kind == "number" and types.is_numeric_dtype(values):
        numbers = values.to_numpy(float, na_value=np.nan)
    elif (
        column.kind == "number"
        and own != ","
        and values.dtype == "str"
        and not style.options.blanks
    ):
        numbers = plain_numbers(values)
    if numbers is not None:
        return np.where(np.isinf(numbers), np.nan, numbers), np.isinf(numbers)

    codes, distinct = distinct_texts(values)
    blank = _is_blank(distinct, style.options)
    if column.kind == "category":
        numbers = _category_positions(column, distinct)
    elif column.kind == "flag":
        numbers = (
            distinct.str.lower()
            .str.rstrip(".")
            .map(_FLAGS | _OTHER_FLAGS)
            .to_numpy(float, na_value=np.nan)
        )
    elif column.kind == "date":
        numbers = parse_dates(distinct, own)
    else:
        numbers = parse_numbers(distinct, own or ".", column.unit)
    if column.kind != "category":
        numbers = np.where(blank | np.isinf(numbers), np.nan, numbers)
    return numbers[codes], (np.isnan(numbers) & ~blank)[codes]


def _category_positions(column: Column, distinct: pd.Series) -> Array:
    position = {category_key(text): float(place) for place, text in enumerate(column.categories)}
    # A blank in a spelling that training never saw is the blank that it did see.
    blank = next((position[key] for key in sorted(BLANKS) if key in position), np.nan)
    # A spreadsheet or pandas may have dropped a code's leading zeros.
    unpadded = {key.lstrip("0") or "0": place for key, place in position.items() if key.isdigit()}
    position = dict.fromkeys(BLANKS, blank) | unpadded | position
    return np.array([position.get(category_key(text), np.nan) for text in distinct], dtype=float)
