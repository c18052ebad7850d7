"""Keeping a column's unit, its offset and its outliers from deciding a fit."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from slicewise.core.arrays import Array, Estimator, Matrix, extremes, filled_columns, rescaled
from slicewise.core.outliers import tamed_rows, usual_ranges

_SAMPLE_CELLS = 200_000
_LEAST_SAMPLE_ROWS = 500
# Farther from zero than this many times its range, a column costs the solvers digits.
_FAR = 100
_FAR_CONSTANT = 1e4
# A rarely inked pixel has a tiny deviation, but the range of any other pixel.
_MAX_RANGE_IN_SPREADS = 8
# A penalty of about one neither flattens columns of these spreads nor drowns in rounding.
_ORDINARY_SPREADS = (0.2, 1000)
# Such a penalty erases a column of the first spread, and hardly touches one of the second.
_TINY_SPREAD = 1e-3
_AMPLE_SPREAD = 0.5
# Relative to the median spread. The last principal axes of collinear columns are only rounding.
_ROUNDING = 1e-13
# A column is in a stray unit if it misses the median spread by these factors.
_PENALTY_TOLERANCE = 4
_DISTANCE_TOLERANCE = 20
# Above this width, columns tend to be pixels or axes, whose spreads mean something.
_WIDE = 40
# There, a small column may be a pixel that never gets more than a trace of ink.
_WIDE_TOLERANCE_BELOW = 500


@dataclass(frozen=True)
class Conditioner:
    """Tames outliers, subtracts `origin`, and multiplies by `scale`.

    Columns that need none of this pass as they are, and rows are copied only if one does.
    """

    usual: Array
    origin: Array
    scale: Array

    @classmethod
    def fit(cls, X: Matrix, shift: bool = True) -> Self:
        """Keeps every unit. With `shift`, a column that is far from zero is moved to it."""
        usual = usual_ranges(X)
        origin = far_origins(*_bounds(X, usual)) if shift else np.zeros(X.shape[1])
        # Rounded as the training rows are, so that rows of any precision move alike.
        return cls(usual, origin.astype(X.dtype).astype(float), np.ones(X.shape[1]))

    @classmethod
    def for_penalty(cls, X: Matrix) -> Self:
        """For a linear model with a fixed penalty."""
        if X.shape[1] > _WIDE:
            return cls.for_stray_units(X)
        return cls.fit(X)._levelled(X, _PENALTY_TOLERANCE, _AMPLE_SPREAD)

    @classmethod
    def for_tiny_units(cls, X: Matrix) -> Self:
        """Keeps every unit, except one so small that a penalty would erase the column."""
        conditioner = cls.fit(X, shift=False)
        spreads = conditioner._spreads(X)
        tiny = (spreads > 0) & (spreads < _TINY_SPREAD)
        return replace(conditioner, scale=1 / np.where(tiny, spreads, 1))

    @classmethod
    def for_stray_units(cls, X: Matrix) -> Self:
        """Keeps the columns' proportions, except where one is plainly in another unit."""
        return cls.fit(X)._levelled(X, _DISTANCE_TOLERANCE)

    @classmethod
    def for_distances(cls, X: Matrix) -> Self:
        """For clustering, where no column should count more than another for its unit."""
        if X.shape[1] > _WIDE:
            return cls.for_stray_units(X)
        conditioner = cls.fit(X)
        spreads = conditioner._spreads(X)
        return replace(conditioner, scale=1 / np.where(spreads > 0, spreads, 1))

    def _levelled(self, X: Matrix, tolerance: float, ample: float = np.inf) -> Self:
        """Give the median spread to each column that misses it by more than this factor.

        A column whose spread is `ample` is not enlarged.
        """
        spreads = self._spreads(X)
        varied = spreads > 0
        if not varied.any():
            return self
        median = _median(spreads)
        common = 1.0 if _ORDINARY_SPREADS[0] <= median <= _ORDINARY_SPREADS[1] else 1 / median
        least = median / (_WIDE_TOLERANCE_BELOW if X.shape[1] > _WIDE else tolerance)
        small = varied & (spreads < least) & (spreads * common < ample)
        stray = small | (spreads > median * tolerance)
        scale = np.divide(median, spreads, out=np.ones(len(spreads)), where=stray)
        scale[varied] *= common
        return replace(self, scale=scale)

    def transform(self, X: Matrix) -> Matrix:
        X = tamed_rows(X, self.usual)
        if not self.origin.any() and (self.scale == 1).all():
            return X
        return rescaled(X, self.origin, self.scale)

    def _spreads(self, X: Matrix) -> Array:
        """About each column's deviation; a flag's range; zero if it is constant or very sparse."""
        n_rows = max(_SAMPLE_CELLS // X.shape[1], _LEAST_SAMPLE_ROWS)
        columns, sample = filled_columns(X[:: X.shape[0] // n_rows + 1])
        low, high = _bounds(X, self.usual)[:, columns]
        above_low = np.clip(sample, low, high) - low
        blank = np.isnan(above_low)
        above_low[blank] = 0
        n_known = np.maximum(len(sample) - blank.sum(axis=0), 1)
        mean = above_low.sum(axis=0) / n_known
        variance = np.einsum("rc,rc->c", above_low, above_low) / n_known - mean**2
        width = high - low
        two_valued = ((above_low == 0) | (above_low == width)).all(axis=0)
        deviation = np.sqrt(np.maximum(variance, (width / _MAX_RANGE_IN_SPREADS) ** 2))
        spreads = np.zeros(X.shape[1])
        spreads[columns] = np.where(two_valued, width, deviation) * varies(low, high)
        if spreads.any():
            spreads[spreads < _ROUNDING * min(_median(spreads), _ORDINARY_SPREADS[1])] = 0
        return spreads


def _median(spreads: Array) -> float:
    """Of the columns that vary, and the spread of one of them."""
    return float(np.quantile(spreads[spreads > 0], 0.5, method="lower"))


def conditioned(X: Matrix, conditioner: Conditioner | None) -> Matrix:
    return X if conditioner is None else conditioner.transform(X)


def far_origins(low: Array, high: Array) -> Array:
    """A point in each range that is far from zero, and zero for the others."""
    limit = np.where(varies(low, high), _FAR * (high - low), _FAR_CONSTANT)
    # Integers may be codes of categories, which must stay whole and not negative.
    inside = np.where(low == np.round(low), low, (low + high) / 2)
    return np.where(np.abs(low) > limit, inside, 0)


def varies(low: Array, high: Array) -> Array:
    """Whether two ends differ by more than rounding, which a mean put in for blanks leaves."""
    return np.asarray(high - low > 64 * np.finfo(float).eps * np.abs(low))


def may_shift_for(estimator: Estimator) -> bool:
    """A pipeline's own steps may read the values, as a logarithm or a calendar does."""
    if isinstance(estimator, Pipeline):
        return False
    return not get_tags(estimator).input_tags.positive_only


def _bounds(X: Matrix, usual: Array) -> Array:
    """The usual ranges; the plain ones where too few values have one; else zeros."""
    bounds = usual if np.isfinite(usual).all() else np.clip(extremes(X), *usual)
    return np.where(np.isfinite(bounds).all(axis=0), bounds, 0)
