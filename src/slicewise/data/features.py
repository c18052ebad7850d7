"""A training table's feature columns: their values, those that are left out, and notes on both."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from slicewise.data.screening import reason_to_drop
from slicewise.data.specs import DataSpec
from slicewise.data.table import Table, unreadable
from slicewise.files.errors import InputError
from slicewise.foundation.arrays import Array
from slicewise.tables.columns import Column
from slicewise.tables.dates import short_years
from slicewise.tables.inference import are_words, infer_column, obstacle
from slicewise.tables.notation import with_calendar, with_grouping
from slicewise.tables.parsing import parse_column
from slicewise.tables.schema import require_column
from slicewise.tables.text import LOST_IN_PANDAS, distinct_texts, listed, rows_named

_NOTES_OF_A_KIND = 8
_AS_CATEGORIES = "are read as categories"
# How a spreadsheet numbers the days of 2000 to 2034.
_SERIAL_DATES = (36_526, 49_309)


@dataclass
class Features:
    """`left_out` has each column's reason, worded to follow "as it is"."""

    columns: list[Column] = field(default_factory=list)
    X: Array = field(default_factory=lambda: np.zeros((0, 0)))
    left_out: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def read_features(table: Table, spec: DataSpec) -> Features:
    frame = table.frame
    drop, keep, categories = (
        {require_column(name, frame.columns, f"`{option}` entry") for name in getattr(spec, option)}
        for option in ("drop", "keep", "categories")
    )
    reserved = {table.target, *split_columns(table, spec)}
    candidates = [name for name in frame.columns if name not in drop and name not in reserved]
    left_out = {
        name: reason
        for name, reason in table.source.left_out.items()
        if name in candidates and name not in keep
    }
    inferred = [
        infer_column(name, frame[name], spec.blanks, name in categories)
        for name in candidates
        if name not in left_out
    ]
    table.notations.observe(frame, inferred)

    columns: list[Column] = []
    remarks: dict[str, dict[str, str]] = defaultdict(dict)
    X = np.empty((len(frame), len(inferred)), order="F")
    for column in inferred:
        cells = frame[column.name]
        column, values, strange = _learned(table.notations.settled(column), cells)
        if column.name not in keep and (reason := reason_to_drop(column, values)):
            left_out[column.name] = reason
        else:
            X[:, len(columns)] = values
            columns.append(replace(column, code_page=table.source.code_page))
        if column.kind == "category":
            by_kind = _category_remarks(column, cells, column.name in categories)
        else:
            by_kind = _remarks(column, cells, values, strange)
        for kind, remark in by_kind.items():
            # Stray values among numbers may be the very cause of a column's being left out.
            if column.name not in left_out or kind == _AS_CATEGORIES:
                remarks[kind][column.name] = remark
    notes = _notes_on_left_out(left_out) + _bounded(remarks)
    if not columns:
        raise InputError(
            f"No column is left to learn from. {' '.join(notes)} Add columns, or give --keep NAME."
        )
    left_out |= {name: "named by --drop" for name in frame.columns if name in drop - reserved}
    return Features(columns, np.ascontiguousarray(X[:, : len(columns)]), left_out, notes)


def split_columns(table: Table, spec: DataSpec) -> tuple[str | None, str | None]:
    """The group column and the time column."""
    group, time = (
        require_column(name, table.frame.columns, "split column") if name else None
        for name in (spec.split.group, spec.split.time)
    )
    return group, time


def _learned(column: Column, cells: pd.Series) -> tuple[Column, Array, Array]:
    """The column with all that prediction must know, its values, and the mask of its words."""
    if column.kind == "date":
        column = with_calendar(column, cells)
    values, strange = parse_column(column, cells)
    if strange.any():
        codes, distinct = distinct_texts(cells[strange])
        mistyped = ~are_words(distinct, np.bincount(codes))[codes]
        if mistyped.any():
            raise unreadable(column, cells[strange][mistyped], "or, for codes, --categories")
    if column.kind == "number":
        column = with_grouping(column, cells, values)
    has_blanks = bool(np.isnan(values).any())
    return replace(column, has_blanks=has_blanks, has_words=bool(strange.any())), values, strange


def _remarks(column: Column, cells: pd.Series, values: Array, words: Array) -> dict[str, str]:
    """What the user should know of how this column was read, by kind of remark."""
    name = column.name
    remarks = {}
    if column.has_words:
        commonest = cells[words].astype(str).value_counts().index.tolist()
        remarks["have words among their values"] = (
            f"Column {name!r} holds {column.kind}s, but has {listed(commonest, 3)} in "
            f"{rows_named(cells.index[words].tolist())}. These cells count as blank, and are marked."
        )
    if column.kind == "date" and len(short := short_years(distinct_texts(cells)[1])):
        years = column.first_year + (short - column.first_year) % 100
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
            f"In column {name!r}, {listed(lost)} are one category, as pandas reads them all as blank."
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


def _bounded(remarks: dict[str, dict[str, str]]) -> list[str]:
    notes = []
    for kind, by_column in remarks.items():
        notes += list(by_column.values())[:_NOTES_OF_A_KIND]
        if others := list(by_column)[_NOTES_OF_A_KIND:]:
            notes.append(f"Further columns {kind}: {listed(others)}.")
    return notes


def _notes_on_left_out(left_out: dict[str, str]) -> list[str]:
    remarks: dict[str, dict[str, str]] = defaultdict(dict)
    for name, reason in left_out.items():
        remarks[f"were left out, as each is {reason}"][name] = (
            f"Column {name!r} was left out, as it is {reason}."
        )
    return _bounded(remarks)
