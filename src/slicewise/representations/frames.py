"""The workflow's reading and encoding of a table, as one transformer of data frames."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from slicewise.columns.categories import has_levels, with_hashed_levels
from slicewise.columns.frames import learn_frame, read_frame
from slicewise.core.arrays import Array
from slicewise.core.copies import first_copies
from slicewise.core.errors import InputError
from slicewise.core.rows import Rows
from slicewise.representations.encoding import TableEncoder


class FrameEncoder(TransformerMixin, BaseEstimator):
    """`task` is "classification" or "regression", for reading the target."""

    def __init__(self, task: str = "classification", random_state: Any = None):
        self.task = task
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        self.fit_transform(X, y, groups)
        return self

    def fit_transform(self, X: Any, y: Any, groups: Any = None) -> Array:
        return self.fit_encode(X, y, groups)[0]

    def fit_encode(self, X: Any, y: Any, groups: Any = None) -> tuple[Array, Array]:
        """The rows, cross-fitted; and each one's first copy, which cross-fitting might disguise."""
        columns, parsed = learn_frame(X)
        rows = Rows.read(parsed.values, y, classify=self.task == "classification", groups=groups)
        copy_ids = first_copies(parsed.values, np.where(rows.labelled, rows.y, np.nan))
        if groups is None:
            rows = replace(rows, groups=copy_ids)
        used = [position for position, column in enumerate(columns) if has_levels(column)]
        if not used:
            raise InputError("Every column is an identifier. Add columns to learn from.")
        self.columns_ = [
            with_hashed_levels(column) if column.categories else column for column in columns
        ]
        kinds = [column.kind for column in columns]
        self.encoder_ = TableEncoder(kinds, used, random_state=self.random_state)
        return self.encoder_.fit_transform(parsed, rows), copy_ids

    def transform(self, X: Any) -> Array:
        return self.encoder_.transform(read_frame(X, self.columns_))
