"""From a table's parsed columns to numbers, learned on training rows alone."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from slicewise.foundation.arrays import Array

MAX_CATEGORIES = 50
# Above this, half the memory and time matter more than the eighth digit.
_MAX_CELLS_IN_DOUBLE = 10_000_000
_DAYS_IN_YEAR = 365.2425
_DATE_PARTS = {
    "season, sine": lambda days: np.sin(2 * np.pi * days / _DAYS_IN_YEAR),
    "season, cosine": lambda days: np.cos(2 * np.pi * days / _DAYS_IN_YEAR),
    "weekday": lambda days: (np.floor(days) + 3) % 7,
    "hour": lambda days: np.round(days % 1 * 24, 4),
}


@dataclass(frozen=True)
class Feature:
    """One output column. `part` is "value", "blank", "is" (a category), "frequency" or a part of a date."""

    column: int
    part: str
    category: int = -1
    fill: float = 0.0


class TableEncoder(TransformerMixin, BaseEstimator):
    """Fill blanks with the mean and mark them; one-hot the commonest categories; unfold dates.

    `kinds` has each input column's kind, or is None for a matrix of numbers. `use` picks columns.
    """

    def __init__(self, kinds: list[str] | None = None, use: list[int] | None = None):
        self.kinds = kinds
        self.use = use

    def fit(self, X: Array, y: Any = None) -> Self:
        self.features_: list[Feature] = []
        self.frequencies_: dict[int, Array] = {}
        for column in self.use or range(len(self.kinds or [])):
            values = X[:, column]
            known = values[~np.isnan(values)]
            if (self.kinds or [])[column] == "category":
                self._add_category(column, known)
            else:
                self._add_number(column, known, len(known) < len(values))
        self.single_ = X.size > _MAX_CELLS_IN_DOUBLE
        return self

    def _add_number(self, column: int, known: Array, has_blanks: bool) -> None:
        self.features_.append(
            Feature(column, "value", fill=float(known.mean()) if len(known) else 0)
        )
        if (self.kinds or [])[column] == "date" and len(known):
            for part, of_days in _DATE_PARTS.items():
                if np.ptp(derived := of_days(known)):
                    self.features_.append(Feature(column, part, fill=float(derived.mean())))
        if has_blanks:
            self.features_.append(Feature(column, "blank"))

    def _add_category(self, column: int, known: Array) -> None:
        counts = np.bincount(known.astype(int), minlength=1)
        commonest = np.sort(np.argsort(-counts, kind="stable")[:MAX_CATEGORIES])
        seen = commonest[counts[commonest] > 0] if counts.any() else commonest
        self.features_ += [Feature(column, "is", int(category)) for category in seen]
        if np.count_nonzero(counts) > MAX_CATEGORIES:
            self.frequencies_[column] = np.append(np.log1p(counts), 0)
            self.features_.append(Feature(column, "frequency"))

    def transform(self, X: Array) -> Array:
        dtype = np.float32 if self.single_ else np.float64
        if self.kinds is None:
            return X.astype(dtype, copy=False)
        encoded = np.empty((len(X), len(self.features_)), dtype)
        for start in range(0, len(X), 4096):  # Blocks that fit the cache, as access is by column.
            block = X[start : start + 4096]
            for position, feature in enumerate(self.features_):
                encoded[start : start + 4096, position] = self._values(
                    feature, block[:, feature.column]
                )
        return encoded

    def _values(self, feature: Feature, values: Array) -> Array:
        if feature.part == "is":
            return np.asarray(values == feature.category)
        if feature.part == "blank":
            return np.asarray(np.isnan(values))
        if feature.part == "frequency":
            table = self.frequencies_[feature.column]
            return table[np.fmin(values, len(table) - 1).astype(int)]
        derived = values if feature.part == "value" else _DATE_PARTS[feature.part](values)
        return np.where(np.isnan(values), feature.fill, derived)


class RawColumn(TransformerMixin, BaseEstimator):
    """One parsed column as it is, for slicing by its values."""

    def __init__(self, column: int = 0):
        self.column = column

    def fit(self, X: Array, y: Any = None) -> Self:
        return self

    def transform(self, X: Array) -> Array:
        return np.asarray(X[:, [self.column]])
