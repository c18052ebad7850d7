"""What slicewise's own learners share."""

from typing import Any, Self

from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier

from slicewise.core.arrays import Array, Matrix
from slicewise.core.outliers import tamed_rows
from slicewise.core.parameters import checked_input, takes_sparse
from slicewise.core.rows import Rows


class Learner(BaseEstimator):
    """`fit_rows` and `outputs` neither check nor tame rows: the engine does, once for all slices."""

    takes_rows = True
    # Set by a learner that outliers upset. Trees read only the order of a column's values.
    usual_: Array | None = None

    def outputs(self, X: Matrix) -> Array:
        """Rows by outputs: class probabilities, or the one predicted number."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Rows of one group are held out together wherever the learner judges itself."""
        self._validate_params()
        X = checked_input(self, X, reset=True)
        rows = Rows.read(X, y, classify=is_classifier(self), weights=sample_weight, groups=groups)
        self._fit_alone(rows.take(rows.known).with_tamed_target())
        return self

    def _fit_alone(self, rows: Rows) -> None:
        """Fit outside the engine."""
        self.fit_rows(rows)

    def _checked(self, X: Any) -> Matrix:
        return tamed_rows(checked_input(self, X), self.usual_)

    def fit_rows(self, rows: Rows) -> None:
        """Fit on checked, labelled rows."""
        self._learn(self._adopt(rows))

    def _adopt(self, rows: Rows) -> Rows:
        if sparse.issparse(rows.X) and not takes_sparse(self):
            raise TypeError(
                f"{type(self).__name__} needs dense rows. Reduce sparse ones first, as with pca."
            )
        rows = rows.with_own_classes()
        self.n_features_in_ = rows.X.shape[1]
        if rows.classes is not None:
            self.classes_ = rows.classes
        return rows

    def _learn(self, rows: Rows) -> None:
        raise NotImplementedError


class ProbabilisticLearner(ClassifierMixin, Learner):
    def predict_proba(self, X: Any) -> Array:
        return self.outputs(self._checked(X))

    def predict(self, X: Any) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


class NumericLearner(RegressorMixin, Learner):
    def predict(self, X: Any) -> Array:
        return self.outputs(self._checked(X))[:, 0]
