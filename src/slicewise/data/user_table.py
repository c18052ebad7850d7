"""From a user's table, and perhaps a test table, to a data set."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from slicewise.data.dataset import Dataset
from slicewise.data.screening import reason_to_drop
from slicewise.data.specs import DataSpec
from slicewise.data.target import check_classes, read_classes
from slicewise.files.errors import InputError
from slicewise.foundation.arrays import Array
from slicewise.tables.columns import Column, Style, infer_column, parse_column, respelled
from slicewise.tables.formats import read_chunks
from slicewise.tables.options import option_hint
from slicewise.tables.schema import RowReader, find_column, require_column
from slicewise.tables.text import texts

MAX_ROWS = 20_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 500_000_000
_LEAST_LABELLED = 20
_PERIODS = 90


def read_table(path: str | Path, spec: DataSpec) -> pd.DataFrame:
    """The whole table. A wrong target or a table past the limits is refused at the first sign."""
    chunks, n_rows = [], 0
    for chunk in read_chunks(path, spec, [spec.target] if spec.target else []):
        if spec.target:
            require_column(spec.target, chunk.columns, "target")
        chunks.append(chunk)
        n_rows += len(chunk)
        expected = max(n_rows, chunk.attrs.get("rows", 0))
        sizes = {
            "columns": (chunk.shape[1], MAX_COLUMNS),
            "rows": (expected, MAX_ROWS),
            "cells": (expected * chunk.shape[1], MAX_CELLS),
        }
        for what, (size, limit) in sizes.items():
            if size > limit:
                raise InputError(
                    f"The table has more than {limit:,} {what}, the limit. Use a part of it."
                )
    if not n_rows:
        raise InputError(f"{Path(path).name} has no rows below its header. Save the table again.")
    frame = pd.concat(chunks)
    # Chunks with different categories would otherwise lose the mark.
    return frame.astype(dict.fromkeys(chunks[0].select_dtypes("category").columns, "category"))


def load_table(spec: DataSpec, table: str | Path, test: str | Path | None) -> Dataset:
    frame = read_table(table, spec)
    target = require_column(str(spec.target), frame.columns, "target")
    group, time = (
        name and require_column(name, frame.columns, "split column")
        for name in (spec.split.group, spec.split.time)
    )
    columns, X, notes = read_features(frame, spec)
    frames = [frame]
    if test is not None:
        frames.append(other := read_table(test, spec))
        if spec.task != "regression":
            own = require_column(target, other.columns, "target")
            if not pd.api.types.is_bool_dtype(other[own]):
                other[own] = respelled(texts(other[own]), texts(frame[target]).unique())
        reader = RowReader(columns, spec)
        X = np.vstack([X, reader.read(frames[1])])
        notes += [f"In the test table there are {warning}." for warning in reader.warnings()]

    def joined(name: str) -> pd.Series:
        return pd.concat(
            [each[require_column(name, each.columns, "column")] for each in frames]
        ).rename(name)

    given_test = np.arange(len(X)) >= len(frame)
    classes, y, labelled = read_target(joined(target), frames, spec)
    training = labelled & ~given_test
    if training.sum() < _LEAST_LABELLED:
        raise InputError(
            f"Only {training.sum()} rows have a {target!r}; a study needs {_LEAST_LABELLED}. Label more."
        )
    if classes is not None:
        notes += check_classes(target, classes, y[training])
    elif not np.ptp(y[training]):
        raise InputError(f"The target {target!r} is the same in every row. Choose another column.")
    if not labelled.all():
        notes.append(
            f"{(~labelled).sum():,} rows have no label. They inform the representation and "
            "the clusters, and are never scored."
        )
    row_numbers = np.concatenate([each.index for each in frames])
    dataset = Dataset(
        X, y, classes, labelled, given_test, row_numbers, columns, target, notes=notes
    )
    if group:
        dataset.groups = _groups(joined(group))
    if time:
        dataset.times = np.concatenate([_times(each, time, spec) for each in frames])
        edges = np.quantile(dataset.times, np.linspace(0, 1, _PERIODS + 1)[1:-1])
        dataset.groups = np.searchsorted(edges, dataset.times)
    return dataset


def _parsed(column: Column, frame: pd.DataFrame, style: Style) -> Array:
    values, strange = parse_column(column, frame[column.name], style)
    if strange.any():
        row = strange.argmax()
        example = str(frame[column.name].iloc[row])
        raise InputError(
            f"Column {column.name!r} holds {column.kind}s, but row {frame.index[row]} has {example!r}. "
            f"Mend it or, if it means a missing value, give {option_hint('blanks', repr(example))}."
        )
    return values


def read_features(frame: pd.DataFrame, spec: DataSpec) -> tuple[list[Column], Array, list[str]]:
    drop, keep, categories = (
        {require_column(name, frame.columns, f"`{option}` entry") for name in getattr(spec, option)}
        for option in ("drop", "keep", "categories")
    )
    drop |= {
        find_column(name, frame.columns) or name
        for name in (spec.target, spec.split.group, spec.split.time)
        if name
    }
    inferred = [
        infer_column(name, frame[name], spec, name in categories)
        for name in frame.columns
        if name not in drop
    ]
    style = Style.of(frame, inferred, spec)
    columns: list[Column] = []
    notes = []
    X = np.empty((len(frame), len(inferred)), order="F")
    for column in inferred:
        values = _parsed(column, frame, style)
        if column.name not in keep and (reason := reason_to_drop(column, values)):
            notes.append(f"Column {column.name!r} was left out, as it is {reason}.")
            continue
        if column.kind == "category" and texts(frame[column.name]).nunique() > len(
            column.categories
        ):
            notes.append(
                f"In column {column.name!r}, values that differ only in spelling were merged."
            )
        X[:, len(columns)] = values
        columns.append(replace(column, has_blanks=bool(np.isnan(values).any())))
    if not columns:
        raise InputError(
            f"No column is left to learn from. {' '.join(notes)} Add columns, or give --keep NAME."
        )
    return columns, np.ascontiguousarray(X[:, : len(columns)]), notes


def read_target(
    values: pd.Series, frames: list[pd.DataFrame], spec: DataSpec
) -> tuple[Array | None, Array, Array]:
    name = str(values.name)
    column = infer_column(name, frames[0][name], spec)
    if spec.task != "regression":
        numeric = spec.task is None and column.kind == "number"
        guess = Style(spec, {name: "," if texts(values).str.contains(",").any() else "."})
        return read_classes(values, parse_column(column, values, guess)[0] if numeric else None)
    if column.kind != "number" and (texts(values) != "").any():
        raise InputError(f"The target {name!r} does not hold numbers. Leave out --task regression.")
    y = np.concatenate([_own_column(each, replace(column, kind="number"), spec) for each in frames])
    return None, np.nan_to_num(y), ~np.isnan(y)


def _own_column(frame: pd.DataFrame, column: Column, spec: DataSpec) -> Array:
    column = replace(column, name=require_column(column.name, frame.columns, "column"))
    return _parsed(column, frame, Style.of(frame, [column], spec))


def _groups(values: pd.Series) -> Array:
    labels = texts(values)
    codes = pd.factorize(labels)[0]
    # Rows without a group have nothing in common.
    return np.where(labels == "", len(codes) + np.arange(len(codes)), codes)


def _times(frame: pd.DataFrame, name: str, spec: DataSpec) -> Array:
    column = infer_column(name, frame[require_column(name, frame.columns, "time column")], spec)
    times = _own_column(frame, column, spec)
    if column.kind not in ("number", "date") or np.isnan(times).any():
        raise InputError(
            f"The time column {name!r} must have a date or a number in every row. Fill it in."
        )
    return times
