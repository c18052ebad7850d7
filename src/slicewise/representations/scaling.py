"""Standardising that leaves flags and one-hot columns alone."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin

from slicewise.core.arrays import Array, rescaled
from slicewise.core.conditioning import varies
from slicewise.core.outliers import tamed_rows, usual_ranges
from slicewise.core.parameters import checked_input


def column_scales(X: Array) -> Array:
    """One over the deviation; over the range for two-valued columns, or rare flags would dominate."""
    low, high = X.min(axis=0), X.max(axis=0)
    two_valued = ((low == X) | (high == X)).all(axis=0)
    spread = np.where(two_valued, high - low, X.std(axis=0, dtype=float))
    return np.asarray(1 / np.where(varies(low, high), spread, 1))


def range_scales(X: Array) -> Array:
    """One over the range, which keeps the proportions of columns that share a unit and limits."""
    low, high = X.min(axis=0), X.max(axis=0)
    return np.asarray(1 / np.where(varies(low, high), high - low, 1))


class MixedScaler(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Centre every column. Scale it to unit deviation or, if it has two values, to unit range.

    An outlier, such as a stray -9999, is first moved to the end of its column's usual range.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        X = checked_input(self, X, reset=True)
        self.usual_ = usual_ranges(X)
        X = tamed_rows(X, self.usual_)
        self.mean_, self.scale_ = X.mean(axis=0, dtype=float), column_scales(X)
        return self

    def transform(self, X: Any) -> Array:
        X = tamed_rows(checked_input(self, X), self.usual_)
        return np.asarray(rescaled(X, self.mean_, self.scale_))
