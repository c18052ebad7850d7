"""Outliers: single cells far outside the rest of their column, such as a stray -9999."""

import numpy as np
from scipy import sparse

from slicewise.core.arrays import Array, Matrix, extremes, filled_columns

# An outlier lies this many times the usual range outside it. A long tail leaves no such gap.
_GAP = 3
_MAX_OUTLIER_SHARE = 0.005
_LEAST_SUSPECTS = 2
_LEAST_VALUES = 10
_SCREENING_ROWS = 1000
# For a nearly constant column, in ranges of the widest other column.
_LONE_GAP = 100
# Large targets are often real, and moving one biases the mean, so it takes a wider gap.
_TARGET_GAP = 30


def usual_range(values: Array) -> Array:
    """The lowest and the highest value of a column, its few outliers aside. NaN is ignored."""
    ordered = np.sort(values[~np.isnan(values)]).astype(float)
    if len(ordered) < _LEAST_VALUES:
        return np.array([-np.inf, np.inf])
    n_suspects = max(int(_MAX_OUTLIER_SHARE * len(ordered)), _LEAST_SUSPECTS)
    lowest = -_highest_before_gap(-ordered[::-1], n_suspects)
    return np.array([lowest, _highest_before_gap(ordered, n_suspects)])


def _highest_before_gap(ordered: Array, n_suspects: int) -> float:
    tail = ordered[-n_suspects - 1 :]
    spans = tail[:-1] - ordered[n_suspects]
    gaps = np.flatnonzero(np.diff(tail) > _GAP * spans)
    # In a column that is nearly constant, the few other values are its information.
    return float(tail[gaps[0]] if len(gaps) and spans[0] > 0 else tail[-1])


def is_outlier(values: Array, usual: Array, gap: float = _GAP) -> Array:
    """`usual` is a column's `usual_range`, or a row of lowest and a row of highest values."""
    low, high = usual
    margin = np.where(high > low, gap * (high - low), np.inf)
    return np.asarray((values < low - margin) | (values > high + margin))


def tamed(values: Array, usual: Array, gap: float = _GAP) -> Array:
    """With each outlier moved to the nearest end of the usual range."""
    return np.where(is_outlier(values, usual, gap), np.clip(values, *usual), values)


def usual_ranges(X: Matrix) -> Array:
    """A row of each column's lowest usual value, and one of its highest."""
    if sparse.issparse(X):
        return _sparse_ranges(X.tocsr())
    usual = extremes(X)
    suspects = _suspect_columns(X, usual)
    widest = np.ptp(np.delete(usual, suspects, axis=1), axis=0).max(initial=0)
    for column in suspects:
        values = np.ascontiguousarray(X[:, column])
        if np.isfinite(usual[:, column]).all():
            usual[:, column] = _without_lone_cells(values, usual_range(values), widest)
        else:
            usual[:, column] = -np.inf, np.inf
    return usual


def _suspect_columns(X: Array, ends: Array) -> Array:
    """The columns that reach far beyond the bulk of a sample. Only those need sorting."""
    if len(X) < _LEAST_VALUES:
        return np.arange(X.shape[1])
    ordered = np.sort(X[:: len(X) // _SCREENING_ROWS + 1], axis=0)
    n_outer = max(len(ordered) // 50, _LEAST_SUSPECTS)
    low, high = ordered[n_outer], ordered[-n_outer - 1]
    with np.errstate(invalid="ignore"):  # Infinities and blanks make a column a suspect.
        reach = np.maximum(low - ends[0], ends[1] - high)
        return np.flatnonzero(~(reach <= _GAP * (high - low)))


def _without_lone_cells(values: Array, usual: Array, width: float) -> Array:
    """A nearly constant column has no range to judge by, so it borrows another's `width`."""
    if not (np.isfinite(usual).all() and 0 < _LONE_GAP * width < usual[1] - usual[0]):
        return usual
    centre = float(np.nanmedian(values))
    gaps = np.abs(values - centre)
    if (gaps > width).sum() > _LEAST_SUSPECTS:
        return usual
    return np.clip(usual, centre - width, centre + width)


def _sparse_ranges(X: Matrix) -> Array:
    """Columns that are nearly all zeros, such as counts of words, share one range."""
    columns, values = filled_columns(X)
    low, high = usual_range(X.data[~np.isin(X.indices, columns)])
    usual = np.repeat([[min(low, 0.0)], [max(high, 0.0)]], X.shape[1], axis=1)
    usual[:, columns] = usual_ranges(values)
    return usual


def tamed_rows(X: Matrix, usual: Array | None) -> Matrix:
    """`X` itself if no cell is an outlier. Infinities stay, for the input checks to find."""
    if usual is None or not X.shape[0]:
        return X
    if sparse.issparse(X):
        return _tamed_sparse(X.tocsr(), usual)
    columns = np.flatnonzero(is_outlier(extremes(X), usual).any(axis=0))
    if len(columns):
        X = X.copy()
        X[:, columns] = _tamed_if_finite(X[:, columns], usual[:, columns])
    return X


def _tamed_sparse(X: Matrix, usual: Array) -> Matrix:
    ranges = usual[:, X.indices]
    if is_outlier(X.data, ranges).any():
        X = X.copy()
        X.data = _tamed_if_finite(X.data, ranges)
    return X


def _tamed_if_finite(values: Array, usual: Array) -> Array:
    return np.where(np.isinf(values), values, tamed(values, usual)).astype(values.dtype)


def tamed_target(y: Array) -> Array:
    """A numeric target, with values that can only be mistakes moved into its usual range."""
    if not np.ptp(np.quantile(y, [0.05, 0.95])):  # As with claims: the rare amounts are the point.
        return y
    return tamed(y, usual_range(y), _TARGET_GAP)
