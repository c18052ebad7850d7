"""Support vector regression whose settings do not depend on the target's unit."""

from typing import Any, Self

import numpy as np
from sklearn.svm import SVR

from slicewise.core.arrays import Array


class StandardisedSVR(SVR):
    """scikit-learn's `SVR`, with `C` and `epsilon` in standard deviations of the target."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        target = np.asarray(y, dtype=float)
        self.target_mean_ = float(target.mean())
        self.target_scale_ = float(target.std()) or 1.0
        super().fit(X, (target - self.target_mean_) / self.target_scale_, sample_weight)
        return self

    def predict(self, X: Any) -> Array:
        return super().predict(X) * self.target_scale_ + self.target_mean_
