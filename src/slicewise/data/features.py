"""A training table's feature columns: their values, those that are left out, and notes on both."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from slicewise.columns.column import Column
from slicewise.columns.embeddings import embedding_columns
from slicewise.columns.inference import are_words, infer_column
from slicewise.columns.learning import learned
from slicewise.columns.reader import require_column, texts_of
from slicewise.columns.text import distinct_texts
from slicewise.core.arrays import Array
from slicewise.core.errors import InputError
from slicewise.core.parsed import Parsed
from slicewise.data.column_notes import ColumnNotes
from slicewise.data.screening import reason_to_drop
from slicewise.data.specs import DataSpec
from slicewise.data.table import Table, unreadable


@dataclass
class Features:
    """`left_out` has the reason for each column that is neither used nor the target or the split's."""

    columns: list[Column]
    parsed: Parsed
    left_out: dict[str, str]
    notes: list[str]


def read_features(table: Table, spec: DataSpec) -> Features:
    embeddings = table.source.embeddings
    singles = table.frame.columns.drop([part for parts in embeddings.values() for part in parts])
    drop, keep, categories = (
        {
            require_column(name, [*singles, *embeddings], f"`{key}` entry")
            for name in getattr(spec, key)
        }
        for key in ("drop", "keep", "categories")
    )
    reserved = {table.target, *split_columns(table, spec)}
    notes = ColumnNotes(categories)
    inferred, dropped = [], {}
    for name in singles.drop(list(filter(None, reserved))):
        if name in drop:
            dropped[name] = "named by --drop"
        elif name in table.source.left_out and name not in keep:
            notes.leave_out(name, table.source.left_out[name])
        else:
            inferred.append(infer_column(name, table.frame[name], spec.blanks, name in categories))
    columns, X = _useful_columns(table, inferred, keep, notes)
    for name, parts in embeddings.items():
        if name in drop:
            dropped[name] = "named by --drop"
        else:
            values = table.frame[parts].to_numpy(float)
            columns, X = columns + embedding_columns(name, values), np.hstack([X, values])
    if not columns:
        reasons = "".join(f"{note} " for note in notes.sentences())
        raise InputError(
            f"No column is left to learn from. {reasons}Add columns, or give --keep NAME."
        )
    parsed = Parsed(X, texts_of(columns, table.frame))
    return Features(columns, parsed, notes.left_out | dropped, notes.sentences())


def _useful_columns(
    table: Table, inferred: list[Column], keep: set[str], notes: ColumnNotes
) -> tuple[list[Column], Array]:
    table.notations.observe(table.frame, inferred)
    columns: list[Column] = []
    X = np.empty((len(table.frame), len(inferred)), order="F")
    for column in inferred:
        cells = table.frame[column.name]
        column, values, words = _learned(table.notations.settled(column), cells)
        if column.name not in keep and (reason := reason_to_drop(column, values)):
            notes.leave_out(column.name, reason)
        else:
            X[:, len(columns)] = values
            columns.append(replace(column, code_page=table.source.code_page))
        notes.remark_on(column, cells, values, words)
    return columns, np.ascontiguousarray(X[:, : len(columns)])


def split_columns(table: Table, spec: DataSpec) -> tuple[str | None, str | None]:
    """The group column and the time column."""
    group, time = (
        require_column(name, table.frame.columns, "split column") if name else None
        for name in (spec.split.group, spec.split.time)
    )
    return group, time


def _learned(column: Column, cells: pd.Series) -> tuple[Column, Array, Array]:
    """A mistyped value is refused. The mask is of the words that stand among numbers or dates."""
    column, values, unparsed = learned(column, cells)
    if unparsed.any():
        codes, distinct = distinct_texts(cells[unparsed])
        mistyped = ~are_words(distinct, np.bincount(codes))[codes]
        if mistyped.any():
            raise unreadable(column, cells[unparsed][mistyped], "or, for codes, --categories")
    return column, values, unparsed
