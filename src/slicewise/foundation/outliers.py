"""Wild values: single cells far outside the rest of their column, such as a stray -9999."""

import numpy as np

from slicewise.foundation.arrays import Array

# A wild value lies this many times the usual range outside it. A long tail leaves no such gap.
_GAP = 3
_MAX_WILD_SHARE = 0.005
_LEAST_VALUES = 10


def usual_range(values: Array) -> Array:
    """The lowest and the highest value of a column, its few wild values aside. NaN is ignored."""
    ordered = np.sort(values[~np.isnan(values)]).astype(float)
    if len(ordered) < _LEAST_VALUES:
        return np.array([-np.inf, np.inf])
    n_suspects = max(int(_MAX_WILD_SHARE * len(ordered)), 2)
    lowest = -_highest_before_gap(-ordered[::-1], n_suspects)
    return np.array([lowest, _highest_before_gap(ordered, n_suspects)])


def _highest_before_gap(ordered: Array, n_suspects: int) -> float:
    tail = ordered[-n_suspects - 1 :]
    spans = tail[:-1] - ordered[n_suspects]
    gaps = np.flatnonzero(np.diff(tail) > _GAP * spans)
    # In a column that is nearly constant, the few other values are its information.
    return float(tail[gaps[0]] if len(gaps) and spans[0] > 0 else tail[-1])


def is_wild(values: Array, usual: Array) -> Array:
    """`usual` is a column's `usual_range`, or a row of lowest and a row of highest values."""
    low, high = usual
    margin = np.where(high > low, _GAP * (high - low), np.inf)
    return np.asarray((values < low - margin) | (values > high + margin))


def tamed(values: Array, usual: Array) -> Array:
    """With each wild value moved to the nearest end of the usual range."""
    return np.where(is_wild(values, usual), np.clip(values, *usual), values)
