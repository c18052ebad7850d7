"""Conformal prediction intervals, wider where the held-out errors of like rows were larger."""

from dataclasses import dataclass

import numpy as np

from slicewise.core.arrays import Array, Estimator
from slicewise.core.rows import Rows
from slicewise.learners.boosting.estimators import BoostingRegressor

COVERAGE = 0.9
# Fewer could not give that coverage.
_LEAST_ROWS = 9
_LEAST_ROWS_TO_ADAPT = 100
_LEAST_ROWS_TO_SKEW = 1000
# The expected error is raised to one of these. Below 1, an interval follows it only in part.
_POWERS = (0.5, 0.75, 1.0)
# Of the misses, the shares that may fall below the interval.
_SHARES_BELOW = (0.2, 0.35, 0.5, 0.65, 0.8)
# The narrowest of several intervals is partly luck, and then covers less than it should.
_CLEARLY_NARROWER = 0.96
# Of the mean error. A row whose expected error is zero could never be covered.
_FLOOR = 0.02


@dataclass(frozen=True)
class Intervals:
    """An interval is the prediction plus `ends` times the row's expected error to the `power`."""

    error_model: Estimator
    power: float
    ends: Array
    lowest: float

    @classmethod
    def fit(
        cls, X: Array, predictions: Array, errors: Array, lowest: float, seed: int
    ) -> Intervals | None:
        """`errors` are the truths less the `predictions`, for rows that the model did not see."""
        if len(errors) < _LEAST_ROWS:
            return None
        sizes = np.abs(errors)
        if len(errors) < _LEAST_ROWS_TO_ADAPT or not sizes.any():
            return cls(None, 0.0, _ends(errors), lowest)
        model = BoostingRegressor(
            loss="gamma", n_bags=5, learning_rate=0.1, max_iter=150, random_state=seed
        )
        features = np.column_stack([X, predictions])
        rows = Rows.read(features, sizes + _FLOOR * sizes.mean(), classify=False)
        expected = model.fit_holding_out(rows, rows.labelled)[:, 0]
        ends = {power: _ends(errors / expected**power) for power in _POWERS}
        power = min(ends, key=lambda power: np.ptp(ends[power]) * np.mean(expected**power))
        return cls(model, power, ends[power], lowest)

    def __call__(self, X: Array, predictions: Array) -> Array:
        """Rows by their lower and upper end."""
        scales = np.ones((len(X), 1))
        if self.error_model is not None:
            scales = self.error_model.outputs(np.column_stack([X, predictions])) ** self.power
        ends = predictions[:, None] + scales * self.ends
        return np.maximum(ends, np.minimum(self.lowest, predictions)[:, None])


def _ends(errors: Array) -> Array:
    """Around zero, and holding a new error with the stated probability."""
    n_inside = min(int(np.ceil(COVERAGE * (len(errors) + 1))), len(errors))
    even = np.sort(np.abs(errors))[n_inside - 1] * np.array([-1, 1])
    if len(errors) < _LEAST_ROWS_TO_SKEW:
        return even
    starts = (np.array(_SHARES_BELOW) * (len(errors) - 1 - n_inside)).astype(int)
    candidates = np.sort(errors)[np.column_stack([starts, starts + n_inside])]
    low, high = candidates[np.ptp(candidates, axis=1).argmin()]
    is_narrower = high - low < _CLEARLY_NARROWER * np.ptp(even)
    return np.array([min(low, 0), max(high, 0)]) if is_narrower else even
