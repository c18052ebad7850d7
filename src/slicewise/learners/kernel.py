"""The fast kernel learners for slices."""

from dataclasses import replace

import numpy as np

from slicewise.core.arrays import Array, row_hashes
from slicewise.core.outliers import tamed_rows, usual_ranges
from slicewise.core.parameters import check_choice, check_positive
from slicewise.core.rows import Rows
from slicewise.core.temperature import fit_sharpness, softmax_rows
from slicewise.learners.base import Learner, NumericLearner, ProbabilisticLearner
from slicewise.learners.kernel_ridge import KERNELS, fit_kernel_ridge

MAX_ROWS = 20_000
# The rows that one flat kernel model learns from in a study, in about twenty seconds.
AFFORDABLE_ROWS = 15_000
_CALIBRATION_ROWS = 1000
# Fewer do where the blend of the slices is calibrated again.
_CALIBRATION_ROWS_IN_BLEND = 300


class _KernelLearner(Learner):
    affordable_rows = AFFORDABLE_ROWS

    def __init__(self, kernel: str = "rbf", *, gamma: float = 1.0, alpha: float = 0.03):
        self.kernel = kernel
        self.gamma = gamma
        self.alpha = alpha

    def _validate_params(self) -> None:
        check_choice(self.kernel, "kernel", KERNELS)
        check_positive(self.gamma, "gamma")
        check_positive(self.alpha, "alpha")

    def _fit_alone(self, rows: Rows) -> None:
        self.usual_ = usual_ranges(rows.X)
        self.fit_rows(replace(rows, X=tamed_rows(rows.X, self.usual_)))

    def _learn(self, rows: Rows) -> None:
        self._fit_rows(rows, np.zeros(len(rows), bool))

    def fit_holding_out(self, rows: Rows, wanted: Array) -> Array:
        """Fit, and give the `wanted` rows' outputs as if each, with its group, were left out."""
        return self._fit_rows(self._adopt(rows), wanted)

    def held_out_scores(self, rows: Rows, wanted: Array) -> Array:
        """The same before calibration, with a column for every class, for judging settings."""
        held_out, scores = self._solve(rows, wanted, 0)
        return np.asarray(scores[wanted[held_out]])

    def _fit_rows(self, rows: Rows, wanted: Array) -> Array:
        raise NotImplementedError

    def _solve(self, rows: Rows, wanted: Array, at_least: int) -> tuple[Array, Array]:
        """Fit. Gives the positions of the held-out rows, the `wanted` among them, and their scores."""
        first, point_of = _points(rows)
        if len(first) > MAX_ROWS:
            raise ValueError(
                f"A kernel model takes at most {MAX_ROWS:,} distinct rows, not {len(first):,}. "
                "Use it in a clustered model with max_slice_size, or use AutoSlice."
            )
        rows = rows.with_relative_weights()
        point_wanted = np.bincount(point_of, wanted) > 0
        order = np.lexsort((rows.units[first], point_wanted))
        first, point_of = first[order], np.argsort(order)[point_of]
        totals, sums = _weighted_sums(rows, point_of)
        n_last = min(max(int(point_wanted.sum()), at_least), len(first))
        n_before = len(first) - n_last
        last_units = np.unique(rows.units[first[n_before:]], return_inverse=True)[1]
        targets = sums / totals[:, None]
        self.function_, scores, variances = fit_kernel_ridge(
            rows.X[first], targets, totals, last_units, self.kernel, self.gamma, self.alpha
        )
        held_out = np.flatnonzero(point_of >= n_before)
        points = point_of[held_out]
        scores = scores[points - n_before]
        if rows.groups is None and len(first) < len(rows):
            # The rows that equal a held-out row by chance still count, as they will for new rows.
            unit_of = np.unique(rows.units, return_inverse=True)[1]
            unit_totals, unit_sums = _weighted_sums(rows, unit_of)
            other_totals = totals[points] - unit_totals[unit_of[held_out]]
            other_sums = sums[points] - unit_sums[unit_of[held_out]]
            variance = variances[points - n_before]
            gain = variance / (self.alpha + variance * other_totals)
            scores += gain[:, None] * (other_sums - other_totals[:, None] * scores)
        return held_out, scores


def _points(rows: Rows) -> tuple[Array, Array]:
    """Equal rows of a group become one heavier point. Gives a row of each, and each row's point."""
    keys = row_hashes(rows.X)
    if rows.groups is None:
        # Rounding in a representation must not part a row from its copies.
        _, first, unit_of = np.unique(rows.units, return_index=True, return_inverse=True)
        keys = keys[first[unit_of]]
    else:
        keys ^= rows.units
    _, first, point_of = np.unique(keys, return_index=True, return_inverse=True)
    return first, point_of


def _weighted_sums(rows: Rows, labels: Array) -> tuple[Array, Array]:
    """For each label, the weight of its rows and the weighted sum of their targets."""
    weights = rows.weights_or_ones()
    sums = [np.bincount(labels, weights * column) for column in rows.targets.T]
    return np.bincount(labels, weights), np.column_stack(sums)


class KernelClassifier(ProbabilisticLearner, _KernelLearner):
    """Kernel ridge on the class indicators, calibrated on its own leave-one-out predictions.

    Fitting is one Cholesky factorisation, which costs the cube of the rows: it is meant for
    slices of a few thousand. It computes in the precision of its input.

    Parameters
    ----------
    kernel : "rbf", "matern" (once differentiable) or "laplace" (the roughest).
    gamma : the narrowness, relative to the mean squared distance between the training rows.
    alpha : the ridge penalty.
    """

    def _fit_rows(self, rows: Rows, wanted: Array) -> Array:
        at_least = _CALIBRATION_ROWS_IN_BLEND if wanted.any() else _CALIBRATION_ROWS
        held_out, scores = self._solve(rows, wanted, at_least)
        weights = None if rows.weights is None else rows.weights[held_out]
        self.sharpness_ = fit_sharpness(scores, rows.y[held_out], weights)
        return softmax_rows(self.sharpness_ * scores[wanted[held_out]])

    def outputs(self, X: Array) -> Array:
        return softmax_rows(self.sharpness_ * self.function_(X))


class KernelRegressor(NumericLearner, _KernelLearner):
    """Kernel ridge regression, with the parameters of `KernelClassifier`.

    Predictions stay within the training targets' range, widened by a tenth on each side.
    """

    def _fit_rows(self, rows: Rows, wanted: Array) -> Array:
        margin = 0.1 * np.ptp(rows.y)
        self.range_ = np.array([rows.y.min() - margin, rows.y.max() + margin])
        held_out, scores = self._solve(rows, wanted, 0)
        return np.asarray(np.clip(scores[wanted[held_out]], *self.range_))

    def outputs(self, X: Array) -> Array:
        return np.asarray(np.clip(self.function_(X), *self.range_))
