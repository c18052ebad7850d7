"""Naming a table's outliers, and keeping their rows from deciding a score."""

from dataclasses import dataclass

import numpy as np

from slicewise.columns.column import Column
from slicewise.columns.text import and_more
from slicewise.core.arrays import Array
from slicewise.core.outliers import is_outlier, usual_range
from slicewise.data.dataset import Dataset

_NAMED_CELLS = 3
_NAMED_COLUMNS = 5
# More such rows than this are a part of the data, and are scored.
_MAX_UNSCORED_ROWS = 5
_MAX_UNSCORED_SHARE = 0.001


@dataclass(frozen=True)
class Outliers:
    scored: Array
    notes: list[str]


def find_outliers(dataset: Dataset) -> Outliers:
    """One squared error can outweigh all others, so a regression leaves such rows unscored."""
    outlier_rows = np.zeros(len(dataset.y), bool)
    findings = []
    for column, values in zip(dataset.columns or [], dataset.X.T, strict=False):
        has_scale = column.kind not in ("category", "text", "embedding")
        if has_scale and (outlying := is_outlier(values, usual_range(values))).any():
            outlier_rows |= outlying
            findings.append(_finding(column, values, outlying, dataset.row_numbers))
    limit = max(_MAX_UNSCORED_ROWS, _MAX_UNSCORED_SHARE * len(outlier_rows))
    unscored = dataset.classes is None and outlier_rows.sum() <= limit
    notes = findings[:_NAMED_COLUMNS]
    if findings:
        if n_more := len(findings) - len(notes):
            notes[-1] += f" So have {n_more} more columns."
        notes[-1] += " Models read an outlier as the nearest ordinary value"
        notes[-1] += ", and its row is not scored." if unscored else "."
        notes[-1] += " If it means a missing value, name it with --blanks."
    return Outliers(~(outlier_rows & unscored), notes + _in_the_target(dataset))


def _in_the_target(dataset: Dataset) -> list[str]:
    if dataset.classes is not None:
        return []
    values = np.where(dataset.labelled, dataset.y, np.nan)
    if not (outlying := is_outlier(values, usual_range(values))).any():
        return []
    finding = _finding(Column(dataset.target, "number"), values, outlying, dataset.row_numbers)
    return [f"{finding} It can decide the RMSE: mend it, or judge by --metric mae."]


def _finding(column: Column, values: Array, outlying: Array, row_numbers: Array) -> str:
    rows = np.flatnonzero(outlying)
    cells = [f"{column.show(values[row])} in row {row_numbers[row]}" for row in rows[:_NAMED_CELLS]]
    more = and_more(len(rows), len(cells))
    low, high = (column.show(end(values[~outlying])) for end in (np.nanmin, np.nanmax))
    return (
        f"Column {column.name!r} runs from {low} to {high}, but has "
        f"{'an outlier' if len(rows) == 1 else 'outliers'}: {', '.join(cells)}{more}."
    )
