"""Settling what reads two ways, such as 1,250 and 01/02/2024, and learning how a column is written."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from slicewise.columns import dates
from slicewise.columns.column import CLOCK, Column
from slicewise.columns.numbers import possible_marks
from slicewise.columns.origin import Origin
from slicewise.columns.text import distinct_texts, is_text, thinned
from slicewise.columns.zones import (
    split_offsets,
    split_typed,
    usual_offsets,
    zone_with_summer_time,
)
from slicewise.core.arrays import Array
from slicewise.core.errors import InputError

_TWO_WAY = ("number", "date")


class Notations:
    """The decimal mark or date order of each column of one file, over all its chunks.

    A column's own values decide; then the option; then the file's other columns, where they are
    written otherwise than in training; then training.
    """

    def __init__(self, source: Origin):
        self.source = source
        self._options = {"number": source.options.decimal, "date": source.options.dates}
        self._shown: dict[str, str] = {}
        self._ambiguous: dict[str, pd.Series] = {}
        self._assumed: dict[str, str] = {}
        self._new_in_file: dict[str, set[str]] = defaultdict(set)

    def observe(
        self, frame: pd.DataFrame | dict[str, pd.Series], columns: Iterable[Column]
    ) -> None:
        for column in columns:
            if column.kind in _TWO_WAY and column.unit != CLOCK and column.name not in self._shown:
                self._observe(column, frame[column.name])

    def _observe(self, column: Column, values: pd.Series) -> None:
        if not is_text(values):
            return
        for rows in (thinned(values), values):  # A sample usually tells.
            distinct = distinct_texts(rows)[1]
            possible = self._possible(column, distinct)
            if len(possible) == 1:
                self._record(column, possible[0])
                return
            if len(rows) == len(values):
                break
        if possible:
            self._ambiguous[column.name] = distinct

    def _possible(self, column: Column, distinct: pd.Series) -> tuple[str, ...]:
        if column.kind == "number":
            return (".",) if column.name in self.source.stored_numbers else possible_marks(distinct)
        orders = dates.possible_orders(distinct)
        by_custom = len(orders) > 1 and not (self._options["date"] or column.dotted)
        return ("day-first",) if by_custom and dates.are_dotted(distinct) else orders

    def _record(self, column: Column, notation: str) -> None:
        if self._assumed.get(column.name, notation) != notation:
            raise InputError(
                f"The first rows of column {column.name!r} read two ways, and later ones contradict "
                f"the way that was taken. {self.source.how_to_settle(column.kind)}"
            )
        self._shown[column.name] = notation
        if notation != column.notation:
            self._new_in_file[column.kind].add(notation)

    def settled(self, column: Column) -> Column:
        """The column as this file writes it, by the rows observed so far."""
        if column.kind not in _TWO_WAY:
            return column
        others = self._new_in_file[column.kind]
        notation = (
            self._shown.get(column.name)
            or self._assumed.get(column.name)
            or self._options[column.kind]
            or (next(iter(others)) if len(others) == 1 else column.notation)
        )
        if column.name in self._ambiguous:
            notation = self._assumed[column.name] = notation or self._last_resort(column)
        return replace(column, notation=notation)

    def _last_resort(self, column: Column) -> str:
        distinct = self._ambiguous[column.name]
        if column.kind == "date":
            examples = distinct[dates.look_like_dates(distinct)]
        elif self.source.separator == ";" or distinct.str.contains(",").any():
            # Where semicolons separate the fields, 1.234 is as likely to be over a thousand.
            examples = distinct[distinct.str.contains(r"\d[.,]\d")]
        else:
            return "."
        raise InputError(
            f"Column {column.name!r} has values such as {examples.iloc[0]!r}, which read two ways. "
            f"{self.source.how_to_settle(column.kind)}"
        )


def with_calendar(column: Column, values: pd.Series) -> Column:
    """A date column with the century and the clock that its training values show."""
    if values.dtype.kind == "M":
        moments, sampled_offsets = split_typed(thinned(values))
        offsets = split_typed(values)[1]
        short = np.zeros(0, int)
    else:
        distinct = distinct_texts(values)[1]
        in_full = thinned(distinct[distinct.str.contains(r"\d{4}")])
        moments, sampled_offsets = dates.parse_moments(in_full, column.notation, column.first_year)
        offsets = split_offsets(distinct)[1]
        short = dates.short_years(distinct)
        column = replace(column, dotted=dates.are_dotted(distinct))
    named = getattr(getattr(values.dtype, "tz", None), "key", "")
    column = replace(column, zone=named or zone_with_summer_time(moments, sampled_offsets))
    years = moments[~np.isnat(moments)].astype("datetime64[Y]").astype(int) + 1970
    if len(short) > len(years):
        years = dates.likely_years(short)
    first_year = dates.first_year_around(years) if len(years) else column.first_year
    return replace(column, first_year=first_year, offsets=usual_offsets(offsets))


def with_grouping(column: Column, values: pd.Series, numbers: Array) -> Column:
    """A number column that knows if pandas would take its thousands points for decimal points."""
    if column.notation != "," or column.unit or values.dtype != "str":
        return column
    if values.str.contains(",").any() or not values.str.contains(r"\d\.\d").any():
        return column
    sizes = np.abs(numbers[np.abs(numbers) > 0])
    if not len(sizes):
        return column
    # Rounded, as the exact extremes are single rows' values.
    least, greatest = 2 ** np.floor(np.log2(sizes.min())), 2 ** np.ceil(np.log2(sizes.max()))
    return replace(column, grouped_sizes=(float(least), float(greatest)))
