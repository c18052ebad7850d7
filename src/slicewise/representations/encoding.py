"""From a table's parsed columns to numbers, learned on training rows alone."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from slicewise.core.arrays import Array, blocks, extremes, fill_blanks
from slicewise.core.conditioning import far_origins
from slicewise.core.outliers import is_wild, tamed, usual_range
from slicewise.core.rows import Rows
from slicewise.representations.target_encoding import encode_levels

MAX_CATEGORIES = 50
# A column that some model is segmented by is one-hot encoded further, within these bounds.
_MAX_SEGMENT_LEVELS = 1000
_MAX_SEGMENT_CELLS = 100_000_000
_LEAST_SEGMENT_ROWS = 5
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
    """One output column, made from one input `column`.

    `part` is "value", "blank", "wild", a part of a date, "is" (the level `category`), "frequency",
    or "target" (the target's mean in the level, for the output `category`).
    """

    column: int
    part: str
    category: Any = -1
    fill: float = 0.0


class TableEncoder(TransformerMixin, BaseEstimator):
    """Fill and mark blanks, tame and mark wild values, unfold dates, and encode every category.

    The commonest levels are one-hot encoded. A column with more also gives each level's frequency
    and mean target, which `fit_transform` cross-fits so that no row sees its own target.

    Parameters
    ----------
    kinds : each input column's kind, or None for a matrix of numbers.
    use : the columns to encode. Default: all.
    segment_columns : columns whose levels are all one-hot encoded, even if they are numbers.
    """

    def __init__(
        self,
        kinds: list[str] | None = None,
        use: list[int] | None = None,
        segment_columns: list[int] | None = None,
        random_state: Any = None,
    ):
        self.kinds = kinds
        self.use = use
        self.segment_columns = segment_columns
        self.random_state = random_state

    def fit(self, X: Array, y: Rows | None = None) -> Self:
        """`y` gives the target, the labelled rows, and the groups to hold out together."""
        self._learn(X, y)
        return self

    def fit_transform(self, X: Array, y: Rows | None = None) -> Array:
        cross_fitted = self._learn(X, y)
        encoded = self.transform(X)
        for position, feature in enumerate(self.features_):
            if feature.part == "target" and y is not None:
                encoded[y.known, position] = cross_fitted[feature.column][:, feature.category]
        return encoded

    def _learn(self, X: Array, target: Rows | None) -> dict[int, Array]:
        """Gives the labelled rows' cross-fitted target means, by column."""
        self.features_: list[Feature] = []
        self.frequencies_: dict[int, Array] = {}
        self.usual_ranges_: dict[int, Array] = {}
        self.target_means_: dict[int, Array] = {}
        self.single_ = X.size > _MAX_CELLS_IN_DOUBLE and not self._has_far_columns(X)
        for column in self.use or range(len(self.kinds or [])):
            if (self.kinds or [])[column] == "category":
                self._add_category(column, X[:, column])
            else:
                self._add_number(column, X[:, column])
        if target is None:
            return {}
        return {column: self._add_target_means(column, X, target) for column in self.frequencies_}

    def _has_far_columns(self, X: Array) -> bool:
        """Such as time stamps, whose differences single precision would lose."""
        return bool(self.kinds and far_origins(*np.nan_to_num(extremes(X))).any())

    def _add_number(self, column: int, values: Array) -> None:
        usual = self.usual_ranges_[column] = usual_range(values)
        known = tamed(values[~np.isnan(values)], usual)
        self.features_.append(Feature(column, "value", fill=_mean(known)))
        if (self.kinds or [])[column] == "date" and len(known):
            for part, of_days in _DATE_PARTS.items():
                if np.ptp(derived := of_days(known)):
                    self.features_.append(Feature(column, part, fill=_mean(derived)))
        if len(known) < len(values):
            self.features_.append(Feature(column, "blank"))
        if is_wild(values, usual).any():
            self.features_.append(Feature(column, "wild"))
        if column in (self.segment_columns or ()):
            levels, counts = np.unique(known, return_counts=True)
            commonest = _commonest(counts, _segment_levels(counts) if len(levels) > 2 else 0)
            self.features_ += [Feature(column, "is", float(level)) for level in levels[commonest]]

    def _add_category(self, column: int, values: Array) -> None:
        counts = np.bincount(values[~np.isnan(values)].astype(int), minlength=1)
        limit = _segment_levels(counts) if column in (self.segment_columns or ()) else 0
        commonest = _commonest(counts, max(limit, MAX_CATEGORIES))
        seen = commonest[counts[commonest] > 0] if counts.any() else commonest
        self.features_ += [Feature(column, "is", int(category)) for category in seen]
        if np.count_nonzero(counts) > MAX_CATEGORIES:
            self.frequencies_[column] = np.append(np.log1p(counts), 0)
            self.features_.append(Feature(column, "frequency"))

    def _add_target_means(self, column: int, X: Array, target: Rows) -> Array:
        n_levels = len(self.frequencies_[column])
        means, cross_fitted = encode_levels(X[:, column], n_levels, target, self.random_state)
        self.target_means_[column] = means
        self.features_ += [Feature(column, "target", output) for output in range(means.shape[1])]
        return cross_fitted

    def has_wild_values(self, X: Array) -> Array:
        """For each row."""
        wild = np.zeros(len(X), bool)
        for column, usual in self.usual_ranges_.items():
            wild |= is_wild(X[:, column], usual)
        return wild

    def transform(self, X: Array) -> Array:
        dtype = np.float32 if self.single_ else np.float64
        if self.kinds is None:
            return X.astype(dtype, copy=False)
        encoded = np.empty((len(X), len(self.features_)), dtype)
        for block in blocks(len(X), 4096):  # Blocks that fit the cache, as access is by column.
            for position, feature in enumerate(self.features_):
                encoded[block, position] = self._values(feature, X[block, feature.column])
        return encoded

    def _values(self, feature: Feature, values: Array) -> Array:
        if feature.part == "is":
            return np.asarray(values == feature.category)
        if feature.part == "blank":
            return np.asarray(np.isnan(values))
        if feature.part == "frequency":
            return _look_up(self.frequencies_[feature.column], values)
        if feature.part == "target":
            return _look_up(self.target_means_[feature.column][:, feature.category], values)
        if (usual := self.usual_ranges_.get(feature.column)) is not None:
            if feature.part == "wild":
                return is_wild(values, usual)
            values = tamed(values, usual)
        derived = values if feature.part == "value" else _DATE_PARTS[feature.part](values)
        return fill_blanks(derived, feature.fill)


def _mean(values: Array) -> float:
    """Clipped, or rounding would give the blanks of a constant column a second value."""
    return float(np.clip(values.mean(), values.min(), values.max())) if len(values) else 0.0


def _commonest(counts: Array, limit: int) -> Array:
    return np.sort(np.argsort(-counts, kind="stable")[:limit])


def _segment_levels(counts: Array) -> int:
    n_large = int((counts >= _LEAST_SEGMENT_ROWS).sum())
    return min(n_large, _MAX_SEGMENT_LEVELS, _MAX_SEGMENT_CELLS // max(int(counts.sum()), 1))


def _look_up(by_level: Array, levels: Array) -> Array:
    """The last entry is for levels that training did not see."""
    return by_level[np.fmin(levels, len(by_level) - 1).astype(int)]


class RawColumn(TransformerMixin, BaseEstimator):
    """One parsed column as it is, for slicing by its values."""

    def __init__(self, column: int = 0):
        self.column = column

    def fit(self, X: Array, y: Any = None) -> Self:
        return self

    def transform(self, X: Array) -> Array:
        return np.asarray(X[:, [self.column]])
