"""A table's target column: labels as typed, or numbers."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from slicewise.columns.categories import category_key, respelled
from slicewise.columns.inference import infer_column
from slicewise.columns.parsing import parse_column
from slicewise.columns.text import UNCALCULATED, listed, texts
from slicewise.core.arrays import Array
from slicewise.core.errors import InputError
from slicewise.data.dataset import Dataset
from slicewise.data.specs import DataSpec
from slicewise.data.table import Table

MAX_CLASSES = 1000
_LEAST_LABELLED = 20
_RARE = 5
_FEW_VALUES = 10
_CONTINUOUS_VALUES = 20
_INTEGER = re.compile(r"0|-?[1-9]\d{0,17}")


def read_target(tables: list[Table], spec: DataSpec) -> tuple[Array | None, Array, Array]:
    """The classes or None, each row's position among them or its number, and the labelled rows."""
    for table in tables:
        _check_readable(table)
    if spec.task == "regression":
        y = _read_numbers(tables)
        return None, np.nan_to_num(y), ~np.isnan(y)
    training, *others = (table.frame[table.target] for table in tables)
    if spec.task is None:
        _check_not_continuous(training)
    labels = texts(training)
    known = labels.unique()
    labels = pd.concat([labels, *(respelled(texts(cells), known) for cells in others)])
    return _read_classes(labels.rename(training.name), pd.api.types.is_bool_dtype(training))


def _check_readable(table: Table) -> None:
    cells = table.frame[table.target]
    if cells.dtype == "str" and (cells == UNCALCULATED).any():
        raise InputError(
            f"The target {table.target!r} has formulas without stored values. Open the workbook in "
            "a spreadsheet program, and save it again."
        )
    if cells.isna().all() and (reason := table.source.left_out.get(table.target)):
        raise InputError(f"The target {table.target!r} is {reason}. Choose another column.")


def _read_numbers(tables: list[Table]) -> Array:
    training = tables[0]
    column = training.infer(training.target)
    if column.kind != "number" and (texts(training.cells(column.name)) != "").any():
        raise InputError(
            f"The target {column.name!r} does not hold numbers. Leave out --task regression."
        )
    column = training.settled(replace(column, kind="number"))
    return np.concatenate([table.values(column) for table in tables])


def _check_not_continuous(cells: pd.Series) -> None:
    column = infer_column(str(cells.name), cells)
    if column.kind != "number":
        return
    # The decimal mark may be open, but only whether there are fractions matters here.
    mark = "," if cells.dtype == "str" and cells.str.contains(",").any() else "."
    numbers = parse_column(replace(column, notation=mark), cells)[0]
    distinct, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    if _is_quantity(distinct, counts):
        raise InputError(
            f"The target {cells.name!r} looks continuous: it has {len(distinct):,} different "
            "numbers. Give --task regression or, if they are classes, --task classification."
        )


def _is_quantity(distinct: Array, counts: Array) -> bool:
    """Amounts and counts thin out toward their ends. Codes run from 0 or 1, and each has many rows."""
    if len(distinct) <= _FEW_VALUES:
        return False
    if len(distinct) <= _CONTINUOUS_VALUES:
        return bool(counts[-1] < min(_RARE, counts.max() / 4))
    numbered = distinct[0] in (0, 1) and (np.diff(distinct) == 1).all()
    thins_out = counts[-3:].mean() < counts.max() / 5
    return not numbered or thins_out or len(distinct) > min(counts.sum() / _RARE, MAX_CLASSES)


def _read_classes(labels: pd.Series, booleans: bool) -> tuple[Array, Array, Array]:
    labelled = np.asarray(labels != "")
    codes, distinct = pd.factorize(labels[labelled])
    if len(distinct) > MAX_CLASSES:
        raise InputError(
            f"The target {labels.name!r} has {len(distinct):,} classes, and the limit is "
            f"{MAX_CLASSES:,}. Check that it is the right column, or merge classes."
        )
    names = np.array(distinct.tolist(), dtype=str)
    if booleans and set(names) <= {"True", "False"}:
        names = names == "True"
    elif all(map(_INTEGER.fullmatch, names)):
        names = names.astype(int)
    classes, position = np.unique(names, return_inverse=True)
    y = np.zeros(len(labels), int)
    y[labelled] = position[codes]
    return classes, y, labelled


def notes_on_target(dataset: Dataset, spec: DataSpec) -> list[str]:
    """Refuses a target that cannot be learned."""
    target = dataset.target
    y = dataset.y[dataset.labelled & ~dataset.given_test]
    if len(y) < _LEAST_LABELLED:
        raise InputError(
            f"Only {len(y)} rows have a {target!r}; a study needs {_LEAST_LABELLED}. Label more."
        )
    notes = []
    if dataset.classes is not None:
        notes += _check_classes(target, dataset.classes, y) + _notes_on_labels(
            dataset.classes, spec
        )
    elif not np.ptp(y):
        raise InputError(f"The target {target!r} is the same in every row. Choose another column.")
    if not dataset.labelled.all():
        notes.append(
            f"{(~dataset.labelled).sum():,} rows have no label. They inform the representation and "
            "the clusters, and are never scored."
        )
    return notes


def _check_classes(name: str, classes: Array, y: Array) -> list[str]:
    """Refuse a target that cannot be learned from these training rows, and note what is odd."""
    counts = np.bincount(y, minlength=len(classes))
    if (counts > 0).sum() < 2:
        raise InputError(
            f"The target {name!r} has only one class, {classes[counts > 0].tolist()}, so there is "
            "nothing to predict. Choose another column, or add rows of other classes."
        )
    if (counts >= _RARE).sum() < 2:
        raise InputError(
            f"The target {name!r} has fewer than two classes with {_RARE} rows each, too few to "
            "split into training and test rows. Merge classes, or label more rows."
        )
    notes = []
    if rare := classes[counts < _RARE].tolist():
        notes.append(
            f"Classes with fewer than {_RARE} training rows can be neither learned nor scored "
            f"reliably: {', '.join(map(str, rare[:20]))}."
        )
    spellings = Counter(category_key(str(label)) for label in classes)
    if alike := [str(label) for label in classes if spellings[category_key(str(label))] > 1]:
        notes.append(
            f"These labels differ only in spelling, yet are separate classes: {alike[:20]}."
        )
    return notes


def _notes_on_labels(classes: Array, spec: DataSpec) -> list[str]:
    """Where the labels may have been meant otherwise."""
    notes = []
    if spec.task is None and classes.dtype.kind == "i" and len(classes) > _FEW_VALUES:
        notes.append(
            f"The target's {len(classes):,} different numbers are taken as classes. If they are "
            "amounts or counts, give --task regression."
        )
    if alike := [str(label) for label in classes if str(label) in spec.blanks]:
        notes.append(
            f"--blanks does not apply to labels, so {listed(alike)} is a class. Empty its cells if "
            "those rows are unlabelled."
        )
    return notes
