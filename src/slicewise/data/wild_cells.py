"""Naming a table's wild cells, and keeping their rows from deciding a score."""

from dataclasses import dataclass

import numpy as np

from slicewise.columns.column import Column
from slicewise.columns.text import and_more
from slicewise.core.arrays import Array
from slicewise.core.outliers import is_wild, usual_range
from slicewise.data.dataset import Dataset

_NAMED_CELLS = 3
_NAMED_COLUMNS = 5
# More wild rows than this are a part of the data, and are scored.
_MAX_UNSCORED_ROWS = 5
_MAX_UNSCORED_SHARE = 0.001


@dataclass(frozen=True)
class WildCells:
    scored: Array
    notes: list[str]


def find_wild_cells(dataset: Dataset) -> WildCells:
    """One squared error can outweigh all others, so a regression leaves such rows unscored."""
    wild_rows = np.zeros(len(dataset.y), bool)
    findings = []
    for column, values in zip(dataset.columns or [], dataset.X.T, strict=False):
        has_scale = column.kind not in ("category", "text", "embedding")
        if has_scale and (wild := is_wild(values, usual_range(values))).any():
            wild_rows |= wild
            findings.append(_finding(column, values, wild, dataset.row_numbers))
    limit = max(_MAX_UNSCORED_ROWS, _MAX_UNSCORED_SHARE * len(wild_rows))
    unscored = dataset.classes is None and wild_rows.sum() <= limit
    notes = findings[:_NAMED_COLUMNS]
    if findings:
        if n_more := len(findings) - len(notes):
            notes[-1] += f" So have {n_more} more columns."
        notes[-1] += " Models read a wild value as the nearest ordinary one"
        notes[-1] += ", and its row is not scored." if unscored else "."
        notes[-1] += " If it means a missing value, name it with --blanks."
    return WildCells(~(wild_rows & unscored), notes + _in_the_target(dataset))


def _in_the_target(dataset: Dataset) -> list[str]:
    values = np.where(dataset.labelled, dataset.y, np.nan)
    if dataset.classes is not None or not (wild := is_wild(values, usual_range(values))).any():
        return []
    finding = _finding(Column(dataset.target, "number"), values, wild, dataset.row_numbers)
    return [f"{finding} It can decide the RMSE: mend it, or judge by --metric mae."]


def _finding(column: Column, values: Array, wild: Array, row_numbers: Array) -> str:
    rows = np.flatnonzero(wild)
    cells = [f"{column.show(values[row])} in row {row_numbers[row]}" for row in rows[:_NAMED_CELLS]]
    more = and_more(len(rows), len(cells))
    low, high = (column.show(end(values[~wild])) for end in (np.nanmin, np.nanmax))
    return (
        f"Column {column.name!r} runs from {low} to {high}, but has "
        f"{'a wild value' if len(rows) == 1 else 'wild values'}: {', '.join(cells)}{more}."
    )
