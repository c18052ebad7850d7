"""Logistic regression that picks its solver, and on request its penalty."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression
from sklearn.utils import Tags

from slicewise.core.arrays import Array, Matrix, extremes, rescaled
from slicewise.core.conditioning import Conditioner, far_origins
from slicewise.core.newton import fit_logistic
from slicewise.core.parameters import check_positive
from slicewise.core.rows import Rows
from slicewise.core.temperature import softmax_rows
from slicewise.learners.base import ProbabilisticLearner
from slicewise.learners.softmax import fit_softmax

# Newton's method costs the square of the coefficients for each row.
_MAX_NEWTON_COEFFICIENTS = 700
# With fewer, preparing `fit_softmax`'s steps costs more than it saves.
_LEAST_ROWS_PER_COLUMN = 5
_C_CANDIDATES = (0.03, 1.0, 30.0)
_MAX_TUNING_ROWS = 6000
# A wider column is as good as unpenalised, and only upsets the solver.
_MAX_RANGE = 10_000


class LogisticClassifier(ProbabilisticLearner):
    """scikit-learn's L2 logistic regression (softmax, for more than two classes), solved sooner.

    The penalty is in the columns' own units, except that a column with a deviation below 0.001
    is standardised first.

    Parameters
    ----------
    C : the inverse strength of the penalty. None tries 0.03, 1 and 30, and keeps the one with
        the lowest log-loss on a held-out third of the training rows.
    """

    def __init__(self, C: float | None = 1.0):
        self.C = C

    def _validate_params(self) -> None:
        if self.C is not None:
            check_positive(self.C, "C")

    def _fit_alone(self, rows: Rows) -> None:
        conditioner = Conditioner.for_tiny_units(rows.X)
        self.fit_rows(replace(rows, X=conditioner.transform(rows.X)))
        self.usual_ = conditioner.usual
        self.coef_ *= conditioner.scale

    def _learn(self, rows: Rows) -> None:
        self.C_ = self.C or _best_penalty(rows)
        self.coef_, self.intercept_ = _solve(rows, self.C_)

    def outputs(self, X: Matrix) -> Array:
        return softmax_rows(X @ self.coef_.T + self.intercept_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


@dataclass(frozen=True)
class LogisticStack:
    """Many two-class models as one matrix, so that a single product asks them all."""

    coef: Array
    intercept: Array

    @classmethod
    def of(cls, models: list[Any]) -> LogisticStack | None:
        if not models or not all(type(model) is LogisticClassifier for model in models):
            return None
        coef = np.array([model.coef_[1] for model in models])
        return cls(coef, np.array([model.intercept_[1:] for model in models]))

    def positive(self, X: Matrix) -> Array:
        """Models by rows: the probability of the second class."""
        odds = np.ascontiguousarray(self.coef @ X.T)
        # In place, and several times sooner than SciPy's expit.
        np.subtract(-self.intercept, odds, out=odds)
        np.exp(np.minimum(odds, 80, out=odds), out=odds)
        odds += 1
        return np.reciprocal(odds, out=odds)


def _solve(rows: Rows, C: float) -> tuple[Array, Array]:
    """One row of coefficients and one intercept for each class, present or not."""
    present = np.unique(rows.y)
    n_features = rows.X.shape[1]
    coef, intercept = np.zeros((rows.n_outputs, n_features)), np.full(rows.n_outputs, -700.0)
    intercept[present] = 0
    solved = present[1:] if len(present) <= 2 else present
    narrow = len(solved) * n_features <= _MAX_NEWTON_COEFFICIENTS
    if len(present) == 2 and narrow and not sparse.issparse(rows.X):
        solution, _ = fit_logistic(rows.X, rows.y == present[1], rows.weights, C)
        coef[solved], intercept[solved] = solution[:-1], solution[-1]
    elif len(present) > 1:
        X, origin, scale = _well_conditioned(rows.X)
        is_tall = len(rows) >= _LEAST_ROWS_PER_COLUMN * n_features and not sparse.issparse(X)
        if len(present) > 2 and is_tall and not narrow:
            solution = fit_softmax(X, np.searchsorted(present, rows.y), rows.weights_or_ones(), C)
        else:
            solver = "newton-cholesky" if narrow else "newton-cg"
            model = LogisticRegression(alpha=1 / C, solver=solver)
            model.fit(X.astype(float, copy=False), rows.y, sample_weight=rows.weights)
            solution = np.column_stack([model.coef_, model.intercept_])
        coef[solved] = solution[:, :-1] * scale
        intercept[solved] = solution[:, -1] - coef[solved] @ origin
    return coef, intercept


def _well_conditioned(X: Matrix) -> tuple[Matrix, Array, Array]:
    """Rows for the solvers, with the origin and scale that lead to them."""
    low, high = extremes(X)
    scale = _MAX_RANGE / np.maximum(high - low, _MAX_RANGE)
    origin = far_origins(low, high)
    if origin.any() or (scale < 1).any():
        X = rescaled(X.astype(float, copy=False), origin, scale)
    return X, origin, scale


def _best_penalty(rows: Rows) -> float:
    sample = rows.take(rows.labelled_sample(_MAX_TUNING_ROWS, seed=0))
    held_out = sample.inner_folds == 0
    if held_out.all() or not held_out.any():
        return 1.0
    train, test = sample.take(np.flatnonzero(~held_out)), sample.take(np.flatnonzero(held_out))

    def loss(C: float) -> float:
        coef, intercept = _solve(train, C)
        log_proba = log_softmax(test.X @ coef.T + intercept, axis=1)
        return -float(np.average(log_proba[np.arange(len(test)), test.y], weights=test.weights))

    return min(_C_CANDIDATES, key=loss)
