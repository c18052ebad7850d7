"""A linear trend under the other members, which alone cannot follow it beyond the training rows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from sklearn.linear_model import RidgeCV

from slicewise.core.arrays import Array
from slicewise.core.rows import Rows
from slicewise.core.threads import one_native_thread
from slicewise.estimators.auto.features import KernelFeatures

_MAX_ROWS = 20_000
# With fewer rows a column, the trend would fit the very noise that held-out rows must show.
LEAST_ROWS_PER_COLUMN = 10


@dataclass(frozen=True)
class Trend:
    features: KernelFeatures
    slopes: Array

    @classmethod
    def fit(cls, rows: Rows) -> Self:
        sample = rows.take(rows.labelled_sample(_MAX_ROWS, seed=0))
        features = KernelFeatures(random_state=0).fit(sample.X)
        with one_native_thread():
            model = RidgeCV(np.logspace(-2, 4, 7))
            model.fit(features.transform(sample.X), sample.y, sample.weights)
        return cls(features, model.coef_)

    def __call__(self, X: Array) -> Array:
        return np.einsum("rc,c->r", self.features.transform(X), self.slopes)

    def residuals(self, rows: Rows) -> Rows:
        return replace(rows, y=rows.y - self(rows.X))
