"""What slicewise's own learners share."""

from typing import Any

from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from slicewise.foundation.arrays import Array, Matrix
from slicewise.foundation.parameters import checked_input
from slicewise.foundation.rows import Rows


class Learner(BaseEstimator):
    """A learner whose `outputs` skips input checks, which the engine has made once for all slices."""

    def outputs(self, X: Matrix) -> Array:
        """Rows by outputs: class probabilities, or the one predicted number."""
        raise NotImplementedError

    def _read(self, X: Any, y: Any, sample_weight: Any, groups: Any = None) -> Rows:
        self._validate_params()
        classify = isinstance(self, ClassifierMixin)
        X = checked_input(self, X, reset=True)
        rows = Rows.read(X, y, classify=classify, weights=sample_weight, groups=groups)
        if classify:
            self.classes_ = rows.classes
        return rows.take(rows.known)


class ProbabilisticLearner(ClassifierMixin, Learner):
    classes_: Any

    def predict_proba(self, X: Any) -> Array:
        return self.outputs(checked_input(self, X))

    def predict(self, X: Any) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


class NumericLearner(RegressorMixin, Learner):
    def predict(self, X: Any) -> Array:
        return self.outputs(checked_input(self, X))[:, 0]
