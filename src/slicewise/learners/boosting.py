"""Gradient boosting as a fair baseline: scikit-learn's, with its number of rounds tuned."""

from typing import Any

import numpy as np
from scipy.special import expit, softmax
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.utils import Tags

from slicewise.core.arrays import Array, Estimator
from slicewise.core.parameters import check_count, check_positive
from slicewise.core.rows import Rows
from slicewise.core.trees import Trees
from slicewise.learners.base import Learner, NumericLearner, ProbabilisticLearner

# Below this, the rows held out for stopping are worth a second fit.
_MAX_ROWS_TO_REFIT = 10_000


class _Boosting(Learner):
    def __init__(
        self, *, max_iter: int = 300, learning_rate: float = 0.15, random_state: Any = None
    ):
        self.max_iter = max_iter
        self.learning_rate = learning_rate
        self.random_state = random_state

    def _validate_params(self) -> None:
        check_count(self.max_iter, "max_iter")
        check_positive(self.learning_rate, "learning_rate")

    def _learn(self, rows: Rows) -> None:
        booster = self._fit_booster(rows)
        # scikit-learn has no public view of its trees. Copied out, they outlive its versions.
        self.baseline_ = booster._baseline_prediction.ravel()
        nodes = [tree.nodes for trees in booster._predictors for tree in trees]
        self.trees_ = Trees.from_nodes(nodes)

    def _scores(self, X: Array) -> Array:
        return self.baseline_ + self.trees_.sums(X, len(self.baseline_))

    def _fit_booster(self, rows: Rows) -> Estimator:
        rows = rows.without_surplus_copies()  # Or one row and its copies could fill a leaf.
        small = len(rows) < _MAX_ROWS_TO_REFIT
        held_out = rows.units % (5 if small else 10) == 0
        if rows.classes is not None:
            held_out &= np.isin(rows.y, rows.y[~held_out])
        rounds = min(self.max_iter, 50)
        if 10 <= held_out.sum() < len(rows) / 2:
            train, test = rows.take(np.flatnonzero(~held_out)), rows.take(np.flatnonzero(held_out))
            validation = {"X_val": test.X, "y_val": test.y, "sample_weight_val": test.weights}
            booster = self._booster(train, self.max_iter, early_stopping=True)
            booster.fit(train.X, train.y, train.weights, **validation)
            if not small:
                return booster
            rounds = max(int(booster.validation_score_.argmax()), 1)
        return self._booster(rows, rounds, early_stopping=False).fit(rows.X, rows.y, rows.weights)

    @property
    def n_iter_(self) -> int:
        return len(self.trees_.values) // len(self.baseline_)

    def _booster(self, rows: Rows, rounds: int, early_stopping: bool) -> Estimator:
        classify = rows.classes is not None
        booster_type = HistGradientBoostingClassifier if classify else HistGradientBoostingRegressor
        return booster_type(
            max_iter=rounds,
            learning_rate=self.learning_rate,
            min_samples_leaf=int(np.clip(len(rows) // 30, 2, 20)),
            l2_regularization=1.0,  # Without it, a rare class makes the fit diverge.
            early_stopping=early_stopping,
            tol=1e-4 if classify else 0,
            random_state=self.random_state,
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class BoostingClassifier(ProbabilisticLearner, _Boosting):
    """Histogram gradient boosting that stops when held-out training rows no longer improve."""

    def outputs(self, X: Array) -> Array:
        scores = self._scores(X)
        if scores.shape[1] > 1:
            return softmax(scores, axis=1)
        positive = expit(scores)
        return np.hstack([1 - positive, positive])[:, : len(self.classes_)]


class BoostingRegressor(NumericLearner, _Boosting):
    """As `BoostingClassifier`, for a numeric target."""

    def outputs(self, X: Array) -> Array:
        return self._scores(X)
