"""What the user should know of how the columns were read, in few notes however many they are."""

from collections import defaultdict

import numpy as np
import pandas as pd

from slicewise.columns.column import Column
from slicewise.columns.dates import full_years, short_years
from slicewise.columns.inference import obstacle
from slicewise.columns.text import LOST_IN_PANDAS, distinct_texts, listed, rows_named
from slicewise.core.arrays import Array

_NOTES_OF_A_KIND = 8
_AS_CATEGORIES = "are read as categories"
# How a spreadsheet numbers the days of 2000 to 2034.
_SERIAL_DATES = (36_526, 49_309)


class ColumnNotes:
    """`categories` are the columns that the user asked to have read as such."""

    def __init__(self, categories: set[str]):
        self.categories = categories
        self.left_out: dict[str, str] = {}
        self._by_kind: dict[str, dict[str, str]] = defaultdict(dict)

    def leave_out(self, name: str, reason: str) -> None:
        self.left_out[name] = reason
        note = f"Column {name!r} was left out, as it is {reason}."
        self._by_kind[f"were left out, as each is {reason}"][name] = note

    def remark_on(self, column: Column, cells: pd.Series, values: Array, words: Array) -> None:
        if column.kind == "category":
            remarks = _category_remarks(column, cells, column.name in self.categories)
        elif column.kind == "text":
            remarks = {}
        else:
            remarks = _value_remarks(column, cells, values, words)
        for kind, remark in remarks.items():
            # Stray values among numbers may be the very cause of a column's being left out.
            if column.name not in self.left_out or kind == _AS_CATEGORIES:
                self._by_kind[kind][column.name] = remark

    def sentences(self) -> list[str]:
        notes = []
        for kind, by_column in self._by_kind.items():
            notes += list(by_column.values())[:_NOTES_OF_A_KIND]
            if others := list(by_column)[_NOTES_OF_A_KIND:]:
                notes.append(f"Further columns {kind}: {listed(others)}.")
        return notes


def _value_remarks(column: Column, cells: pd.Series, values: Array, words: Array) -> dict[str, str]:
    name = column.name
    remarks = {}
    if column.has_words:
        commonest = cells[words].astype(str).value_counts().index.tolist()
        remarks["have words among their values"] = (
            f"Column {name!r} holds {column.kind}s, but has {listed(commonest, 3)} in "
            f"{rows_named(cells.index[words].tolist())}. These cells count as blank, and are marked."
        )
    if column.kind == "date" and len(short := short_years(distinct_texts(cells)[1])):
        years = full_years(short, column.first_year)
        remarks["have two-digit years"] = (
            f"In column {name!r}, two-digit years were read as {years.min()} to {years.max()}."
        )
    if column.kind == "number" and _could_be_serial_dates(values):
        remarks["may be dates"] = (
            f"Column {name!r} is read as numbers. If they are a spreadsheet's dates, format them as "
            "dates and save again."
        )
    return remarks


def _could_be_serial_dates(values: Array) -> bool:
    low, high = _SERIAL_DATES
    return bool(((low <= values) & (values <= high) | np.isnan(values)).all())


def _category_remarks(column: Column, cells: pd.Series, as_asked: bool) -> dict[str, str]:
    name = column.name
    remarks = {}
    spellings = set(distinct_texts(cells)[1].tolist())
    lost = sorted(spellings & LOST_IN_PANDAS)
    if len(lost) > 1:
        remarks["have several spellings of a blank"] = (
            f"In column {name!r}, {listed(lost)} are one category, as pandas and MLflow read them "
            "all as blank. Rename one that means something else."
        )
    if len(spellings) - len(lost[1:]) > len(column.categories):
        remarks["have merged spellings"] = (
            f"In column {name!r}, values that differ only in spelling were merged."
        )
    if not as_asked and cells.dtype != "category" and (example := obstacle(cells)):
        remarks[_AS_CATEGORIES] = (
            f"Column {name!r} is read as categories, since beside numbers or dates it has values "
            f"such as {example[:60]!r}."
        )
    return remarks
