"""What a calibrator from before scikit-learn 1.10 was fitted on."""

from sklearn.base import BaseEstimator, ClassifierMixin

from slicewise.core.arrays import Array, Estimator, Matrix


class RawScores(ClassifierMixin, BaseEstimator):
    """Hides a fitted classifier's `predict_proba`, whose logits 1.10 would calibrate instead."""

    def __init__(self, estimator: Estimator, method: str):
        self.estimator = estimator
        self.method = method

    @property
    def classes_(self) -> Array:
        return self.estimator.classes_

    def decision_function(self, X: Matrix) -> Array:
        if hasattr(self.estimator, "decision_function"):
            return self.estimator.decision_function(X)
        proba = self.estimator.predict_proba(X)
        return proba[:, 1] if proba.shape[1] == 2 and self.method != "temperature" else proba
