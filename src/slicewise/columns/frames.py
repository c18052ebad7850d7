"""Reading a data frame that an estimator is given, as a study reads a file."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from slicewise.columns.categories import without_levels
from slicewise.columns.column import Column, given_columns
from slicewise.columns.embeddings import embedding_columns, holds_lists, read_lists
from slicewise.columns.inference import infer_column
from slicewise.columns.learning import hardly_repeats, learned
from slicewise.columns.notation import Notations
from slicewise.columns.origin import Origin
from slicewise.columns.reader import RowReader, texts_of
from slicewise.columns.text import listed
from slicewise.core.errors import InputError
from slicewise.core.parsed import Parsed


def is_mixed_frame(X: object) -> bool:
    """A frame with a column that is no number, such as categories, text or dates."""
    return isinstance(X, pd.DataFrame) and any(dtype.kind not in "biuf" for dtype in X.dtypes)


def learn_frame(frame: pd.DataFrame) -> tuple[list[Column], Parsed]:
    """Each column as inferred from its type and values. An identifier is read as all blanks."""
    if frame.empty:
        raise InputError(f"The data frame has the shape {frame.shape}. Give it rows and columns.")
    cells = _by_name(frame)
    inferred = {
        name: infer_column(name, own) for name, own in cells.items() if not holds_lists(own)
    }
    notations = Notations(Origin())
    notations.observe(cells, list(inferred.values()))
    columns, parts = [], []
    for name, own in cells.items():
        if name not in inferred:
            parts.append(read_lists(name, own))
            columns += embedding_columns(name, parts[-1])
            continue
        column, values, _ = learned(notations.settled(inferred[name]), own)
        if column.kind == "category" and hardly_repeats(column, values):
            column, values = (
                replace(without_levels(column), has_text=False),
                np.full(len(own), np.nan),
            )
        columns.append(column)
        parts.append(values)
    X = np.column_stack(parts).astype(float, copy=False)
    return columns, Parsed(X, texts_of(columns, cells))


def read_frame(X: Any, columns: list[Column]) -> Parsed:
    """New rows. A frame's columns are found by name; other input has them in order."""
    if not isinstance(X, pd.DataFrame):
        X = pd.DataFrame(X, columns=list(given_columns(columns)))
    if not len(X):
        raise InputError("There are no rows to predict.")
    return RowReader(columns).read(X)


def _by_name(frame: pd.DataFrame) -> dict[str, pd.Series]:
    names = pd.Index(map(str, frame.columns))
    if names.has_duplicates:
        repeated = listed(names[names.duplicated()].unique().tolist())
        raise InputError(f"Several columns are named {repeated}. Rename them.")
    return {str(name): column for name, column in frame.items()}
