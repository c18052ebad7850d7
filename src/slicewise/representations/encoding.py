"""From a table's parsed columns to numbers, learned on training rows alone."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from slicewise.core.arrays import Array, blocks, extremes, fill_blanks
from slicewise.core.conditioning import far_origins
from slicewise.core.outliers import is_outlier, tamed, usual_range
from slicewise.core.parsed import Parsed
from slicewise.core.rows import Rows
from slicewise.core.seeds import as_seed
from slicewise.core.threads import one_native_thread, parallel_map
from slicewise.representations.crosses import Cross, useful_crosses
from slicewise.representations.target_encoding import CrossFitting
from slicewise.representations.text import TextProjection, fit_text

MAX_CATEGORIES = 50
# A category with more levels also gives each level's frequency and mean target.
_FEW_LEVELS = 12
# In standard errors, what a category's spelling must tell beyond its levels.
_LEAST_TEXT_EVIDENCE = 2
# A column that some model is segmented by is one-hot encoded further, within these bounds.
_MAX_SEGMENT_LEVELS = 1000
_MAX_SEGMENT_CELLS = 100_000_000
_LEAST_SEGMENT_ROWS = 5
# Above this, half the memory and time matter more than the eighth digit.
_MAX_CELLS_IN_DOUBLE = 10_000_000
_DAYS_IN_YEAR = 365.2425
DATE_PARTS = {
    "season, sine": lambda days: np.sin(2 * np.pi * days / _DAYS_IN_YEAR),
    "season, cosine": lambda days: np.cos(2 * np.pi * days / _DAYS_IN_YEAR),
    "weekday": lambda days: (np.floor(days) + 3) % 7,
    "hour": lambda days: np.round(days % 1 * 24, 4),
}


@dataclass(frozen=True)
class Feature:
    """One output column, made from one input `column`.

    `part` is "value", "blank", "outlier", a part of a date, "is" (the level `category`), "frequency",
    "target" (the target's mean in the level, for the output `category`), "cross" or "text".
    """

    column: int
    part: str
    category: Any = -1
    fill: float = 0.0


class TableEncoder(TransformerMixin, BaseEstimator):
    """Fill and mark blanks, tame and mark outliers, unfold dates, and encode every category.

    The commonest levels are one-hot encoded. A column with many also gives each level's frequency
    and mean target, as do the pairs of such columns that tell more than their parts. Text gives
    its main axes and a prediction. `fit_transform` cross-fits all that draws on the target.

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

    def fit(self, X: Array | Parsed, y: Rows | None = None) -> Self:
        """`y` gives the target, the labelled rows, and the groups to hold out together."""
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Array | Parsed, y: Rows | None = None) -> Array:
        parsed, kinds = Parsed.of(X), self.kinds or []
        values = parsed.values
        self.features_: list[Feature] = []
        self.frequencies_: dict[int, Array] = {}
        self.usual_ranges_: dict[int, Array] = {}
        self.target_means_: dict[int, Array] = {}
        self.crosses_: list[Cross] = []
        self.texts_: dict[int, TextProjection] = {}
        self.single_ = values.size > _MAX_CELLS_IN_DOUBLE and not self._has_far_columns(values)
        if self.kinds is None:
            return self.transform(X)
        for column in self.use or range(len(kinds)):
            if kinds[column] == "category":
                self._add_category(column, values[:, column])
            elif kinds[column] == "embedding":
                self._add_part_of_embedding(column, values)
            elif kinds[column] != "text":
                self._add_number(column, values[:, column])
        fitting = None if y is None else CrossFitting.of(y, self.random_state)
        with one_native_thread():
            means, crosses = self._add_levels(values, fitting) if fitting else ({}, [])
        texts = self._add_texts(parsed, fitting, means)
        # With nothing to learn from text alone, a constant column stands in.
        self.features_ = self.features_ or [Feature((self.use or [0])[0], "blank")]
        encoded = self._encoded(values, [*(cross(values) for cross in self.crosses_), *texts])
        if fitting:
            self._cross_fit(encoded, fitting.rows, means, crosses)
        return encoded

    def _add_levels(self, X: Array, fitting: CrossFitting) -> tuple[dict[int, Array], list[Array]]:
        """Gives the labelled rows' cross-fitted columns: by category, and by cross."""
        means = {}
        for column, frequencies in self.frequencies_.items():
            levels = _levels(X[:, column], len(frequencies))
            self.target_means_[column], means[column] = fitting.level_means(
                levels, len(frequencies)
            )
            self.features_ += [Feature(column, "target", n) for n in range(means[column].shape[1])]
        crosses = useful_crosses(X, means, list(self.usual_ranges_), fitting)
        for cross in (candidate.cross for candidate in crosses):
            self.crosses_.append(cross)
            self.features_ += [Feature(cross.columns[0], "cross")] * cross.table.shape[1]
        return means, [candidate.cross_fitted for candidate in crosses]

    def _add_texts(
        self, parsed: Parsed, fitting: CrossFitting | None, means: dict[int, Array]
    ) -> list[Array]:
        """Gives the rows' columns for each text that is kept."""
        seed, kept = as_seed(self.random_state), []
        columns = [column for column in parsed.texts if column in (self.use or [column])]
        fits = parallel_map(lambda column: fit_text(parsed.texts[column], fitting, seed), columns)
        for column, fitted in zip(columns, fits, strict=True):
            if fitted is None:
                continue
            projection, encoded = fitted
            if fitting and column in means:
                scores = encoded[fitting.rows, -means[column].shape[1] :]
                if fitting.evidence(scores, [means[column]]) < _LEAST_TEXT_EVIDENCE:
                    continue
            self.texts_[column] = projection
            self.features_ += [Feature(column, "text")] * encoded.shape[1]
            kept.append(encoded)
        return kept

    def _cross_fit(
        self, encoded: Array, rows: Array, means: dict[int, Array], crosses: list[Array]
    ) -> None:
        """Make the training rows look as new rows will: without their own target, or their count."""
        parts = np.array([feature.part for feature in self.features_])
        for part, columns in (("target", list(means.values())), ("cross", crosses)):
            if columns:
                encoded[np.ix_(rows, parts == part)] = np.hstack(columns)
        counts = np.expm1(encoded[:, parts == "frequency"]).round()
        encoded[:, parts == "frequency"] = np.log1p(np.maximum(counts - 1, 0))

    def _has_far_columns(self, X: Array) -> bool:
        """Such as time stamps, whose differences single precision would lose."""
        return bool(self.kinds and far_origins(*np.nan_to_num(extremes(X))).any())

    def _add_number(self, column: int, values: Array) -> None:
        usual = self.usual_ranges_[column] = usual_range(values)
        known = tamed(values[~np.isnan(values)], usual)
        self.features_.append(Feature(column, "value", fill=_mean(known)))
        if (self.kinds or [])[column] == "date" and len(known):
            for part, of_days in DATE_PARTS.items():
                if np.ptp(derived := of_days(known)):
                    self.features_.append(Feature(column, part, fill=_mean(derived)))
        if len(known) < len(values):
            self.features_.append(Feature(column, "blank"))
        if is_outlier(values, usual).any():
            self.features_.append(Feature(column, "outlier"))
        if column in (self.segment_columns or ()):
            levels, counts = np.unique(known, return_counts=True)
            commonest = _commonest(counts, _segment_levels(counts) if len(levels) > 2 else 0)
            self.features_ += [Feature(column, "is", float(level)) for level in levels[commonest]]

    def _add_part_of_embedding(self, column: int, X: Array) -> None:
        """Its parts are blank together, so one mark serves them all."""
        blank = np.isnan(X[:, column])
        self.features_.append(Feature(column, "value", fill=_mean(X[~blank, column])))
        if blank.any() and not (column and np.array_equal(blank, np.isnan(X[:, column - 1]))):
            self.features_.append(Feature(column, "blank"))

    def _add_category(self, column: int, values: Array) -> None:
        counts = np.bincount(values[~np.isnan(values)].astype(int), minlength=1)
        limit = _segment_levels(counts) if column in (self.segment_columns or ()) else 0
        commonest = _commonest(counts, max(limit, MAX_CATEGORIES))
        seen = commonest[counts[commonest] > 0] if counts.any() else commonest
        self.features_ += [Feature(column, "is", int(category)) for category in seen]
        if np.count_nonzero(counts) > _FEW_LEVELS:
            self.frequencies_[column] = np.append(np.log1p(counts), 0)
            self.features_.append(Feature(column, "frequency"))

    @property
    def learned_columns(self) -> Array:
        """A mask of the output columns that differ for a row that was trained on."""
        parts = [feature.part for feature in self.features_]
        return (
            np.isin(parts, ["frequency", "target", "cross", "text"]) if parts else np.array(False)
        )

    def has_outliers(self, X: Parsed) -> Array:
        """For each row."""
        outlying = np.zeros(len(X), bool)
        for column, usual in self.usual_ranges_.items():
            outlying |= is_outlier(X.values[:, column], usual)
        return outlying

    def transform(self, X: Array | Parsed) -> Array:
        parsed = Parsed.of(X)
        if self.kinds is None:
            return parsed.values.astype(np.float32 if self.single_ else np.float64, copy=False)
        crosses = [cross(parsed.values) for cross in self.crosses_]
        texts = [projection(parsed.texts[column]) for column, projection in self.texts_.items()]
        return self._encoded(parsed.values, crosses + texts)

    def _encoded(self, X: Array, last_columns: list[Array]) -> Array:
        encoded = np.empty((len(X), len(self.features_)), np.float32 if self.single_ else float)
        n_first = len(self.features_) - sum(columns.shape[1] for columns in last_columns)

        def encode(block: slice) -> None:
            by_column = np.ascontiguousarray(X[block].T)
            by_feature = np.empty((len(self.features_), by_column.shape[1]), encoded.dtype)
            for number, feature in enumerate(self.features_[:n_first]):
                by_feature[number] = self._values(feature, by_column[feature.column])
            if last_columns:
                by_feature[n_first:] = np.hstack([columns[block] for columns in last_columns]).T
            encoded[block] = by_feature.T

        # Blocks that fit the cache, as access is by column.
        parallel_map(encode, blocks(len(X), 4000))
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
            if feature.part == "outlier":
                return is_outlier(values, usual)
            values = tamed(values, usual)
        derived = values if feature.part == "value" else DATE_PARTS[feature.part](values)
        return fill_blanks(derived, feature.fill)


def _mean(values: Array) -> float:
    """Clipped, or rounding would give the blanks of a constant column a second value."""
    return float(np.clip(values.mean(), values.min(), values.max())) if len(values) else 0.0


def _commonest(counts: Array, limit: int) -> Array:
    return np.sort(np.argsort(-counts, kind="stable")[:limit])


def _segment_levels(counts: Array) -> int:
    n_large = int((counts >= _LEAST_SEGMENT_ROWS).sum())
    return min(n_large, _MAX_SEGMENT_LEVELS, _MAX_SEGMENT_CELLS // max(int(counts.sum()), 1))


def _levels(values: Array, n_levels: int) -> Array:
    """The last level is for those that training did not see."""
    return np.asarray(np.fmin(values, n_levels - 1).astype(int))


def _look_up(by_level: Array, values: Array) -> Array:
    return by_level[_levels(values, len(by_level))]


class RawColumn(TransformerMixin, BaseEstimator):
    """One parsed column as it is, for slicing by its values."""

    def __init__(self, column: int = 0):
        self.column = column

    def fit(self, X: Parsed, y: Any = None) -> Self:
        return self

    def transform(self, X: Parsed) -> Array:
        return np.asarray(X.values[:, [self.column]])
