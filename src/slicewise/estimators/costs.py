"""Decisions of least expected cost, around any classifier with probabilities."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted

from slicewise.core.arrays import Array, Estimator
from slicewise.core.rows import Rows
from slicewise.estimators.combinations.decisions import balanced_costs, cost_matrix, decide
from slicewise.estimators.flat import FlatClassifier


class CostSensitiveClassifier(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):
    """Predict the class of least expected cost. The probabilities stay the inner model's.

    Parameters
    ----------
    estimator : a classifier with `predict_proba`. Default: logistic regression.
    costs : `costs[true][predicted]` by class name, such as {"bad": {"good": 5}}; a mistake that
        is not named costs 1. Or "balanced", which makes every class count the same.
    """

    def __init__(self, estimator: Estimator = None, costs: Any = None):
        self.estimator = estimator
        self.costs = costs

    def _inner(self) -> Estimator:
        return FlatClassifier() if self.estimator is None else self.estimator

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if not hasattr(self._inner(), "predict_proba"):
            raise TypeError("Costs need predict_proba. Give a sliced model calibrate=True.")
        positions = np.arange(0 if y is None else len(np.asarray(y)))
        rows = Rows.read(positions, y, classify=True, weights=sample_weight)
        assert rows.classes is not None
        if isinstance(self.costs, str) and self.costs == "balanced":
            costs = balanced_costs(rows.prior)
        else:
            costs = cost_matrix({} if self.costs is None else self.costs, rows.classes)
        options = {} if sample_weight is None else {"sample_weight": sample_weight}
        self.estimator_ = clone(self._inner()).fit(X, y, **options)
        if not np.array_equal(self.estimator_.classes_, rows.classes):
            raise ValueError(
                f"The inner model has the classes {self.estimator_.classes_}, unlike y."
            )
        self.classes_, self.costs_ = rows.classes, costs
        return self

    @property
    def n_features_in_(self) -> int:
        return int(self.estimator_.n_features_in_)

    @property
    def feature_names_in_(self) -> Array:
        return np.asarray(self.estimator_.feature_names_in_)

    def predict_proba(self, X: Any) -> Array:
        check_is_fitted(self)
        return np.asarray(self.estimator_.predict_proba(X))

    def predict(self, X: Any) -> Array:
        decisions = decide(self.predict_proba(X), self.costs_)
        return np.asarray(self.classes_[decisions])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self._inner()).input_tags
        return tags
