"""From a user's table, and perhaps a test table, to a data set."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from slicewise.columns.column import Column
from slicewise.columns.notation import with_calendar
from slicewise.columns.reader import RowReader
from slicewise.columns.text import texts
from slicewise.core.arrays import Array
from slicewise.core.errors import InputError
from slicewise.core.parsed import Parsed
from slicewise.data.dataset import Dataset
from slicewise.data.features import read_features, split_columns
from slicewise.data.specs import DataSpec
from slicewise.data.table import Table, read_table
from slicewise.data.target import notes_on_target, read_target

_PERIODS = 90


def load_table(spec: DataSpec, table: str | Path, test: str | Path | None) -> Dataset:
    training = read_table(table, spec)
    group, time = split_columns(training, spec)
    if spec.task == "regression":
        training.infer(training.target)
    features = read_features(training, spec)
    tables = [training]
    parsed = features.parsed
    notes = training.source.notes + features.notes
    if test is not None:
        tables.append(testing := read_table(test, spec))
        reader = RowReader(features.columns, testing.source)
        parsed = Parsed.stacked([parsed, reader.read(testing.frame)])
        testing.notations = reader.notations
        notes += [f"Test table: {note}" for note in testing.source.notes]
        notes += [f"In the test table there are {warning}." for warning in reader.warnings()]

    classes, y, labelled = read_target(tables, spec)
    given_test = np.arange(len(parsed)) >= len(training.frame)
    row_numbers = np.concatenate([part.frame.index for part in tables])
    dataset = Dataset(
        parsed.values,
        y,
        classes,
        labelled,
        given_test,
        row_numbers,
        features.columns,
        training.target,
    )
    dataset.texts = parsed.texts
    dataset.left_out = features.left_out
    dataset.notes = notes + notes_on_target(dataset, spec)
    if group:
        dataset.groups = _groups(tables, group)
        dataset.left_out[group] = "the split's group column"
        dataset.notes.append(f"Column {group!r} groups the rows of the split, and is no feature.")
    if time:
        dataset.time_column, dataset.times = _times(tables, time)
        edges = np.quantile(dataset.times, np.linspace(0, 1, _PERIODS + 1)[1:-1])
        dataset.groups = np.searchsorted(edges, dataset.times)
        dataset.left_out[time] = "the split's time column"
        dataset.notes.append(f"Column {time!r} orders the split, and is no feature.")
    return dataset


def _groups(tables: list[Table], name: str) -> Array:
    labels = pd.concat([texts(table.cells(name)) for table in tables])
    if (labels == "").all():
        raise InputError(f"The group column {name!r} has no single values. Choose another column.")
    codes = pd.factorize(labels)[0]
    # Rows without a group have nothing in common.
    return np.where(labels == "", len(codes) + np.arange(len(codes)), codes)


def _times(tables: list[Table], name: str) -> tuple[Column, Array]:
    column = tables[0].settled(tables[0].infer(name))
    if column.kind == "date":
        # Rows are ordered by their instants, whatever the local clocks showed.
        column = replace(with_calendar(column, tables[0].cells(name)), offsets=(0,), zone="")
    times = np.concatenate([table.values(column) for table in tables])
    if column.kind not in ("number", "date") or np.isnan(times).any():
        raise InputError(
            f"The time column {name!r} must have a date or a number in every row. Fill it in."
        )
    return column, times
