"""Standardising that leaves flags and one-hot columns alone."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin

from slicewise.foundation.arrays import Array
from slicewise.foundation.parameters import checked_input


def column_scales(X: Array) -> Array:
    """One over the deviation; over the range for two-valued columns, or rare flags would dominate."""
    low, high = X.min(axis=0), X.max(axis=0)
    two_valued = ((low == X) | (high == X)).all(axis=0)
    spread = np.where(two_valued, high - low, X.std(axis=0, dtype=float))
    return np.asarray(1 / np.where(spread > 0, spread, 1))


class MixedScaler(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Centre every column. Scale it to unit deviation or, if it has two values, to unit range."""

    def fit(self, X: Any, y: Any = None) -> Self:
        X = checked_input(self, X, reset=True)
        self.mean_, self.scale_ = X.mean(axis=0, dtype=float), column_scales(X)
        return self

    def transform(self, X: Any) -> Array:
        X = checked_input(self, X)
        scaled = X - self.mean_.astype(X.dtype)
        scaled *= self.scale_.astype(X.dtype)
        return np.asarray(scaled)
