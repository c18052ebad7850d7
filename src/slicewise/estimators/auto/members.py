"""From the search's settings to the members of a blend, ready to fit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV
from sklearn.pipeline import Pipeline

from slicewise.core.arrays import Estimator
from slicewise.core.rows import Rows
from slicewise.decompositions.clusters import UNSCALED
from slicewise.estimators.auto.features import KernelFeatures, RandomPlaces, SparseScaler
from slicewise.estimators.auto.trials import Candidate
from slicewise.estimators.clustered import ClusteredClassifier, ClusteredRegressor
from slicewise.estimators.flat import FlatClassifier, FlatRegressor
from slicewise.estimators.method import Settings
from slicewise.learners.boosting.estimators import BoostingClassifier, BoostingRegressor
from slicewise.learners.kernel import KernelClassifier, KernelRegressor
from slicewise.learners.logistic import LogisticClassifier

BOOSTING, LINEAR, KERNEL, KERNEL_SLICES = "boosting", "linear", "kernel", "kernel slices"
# A linear model with more coefficients is not tuned.
_MAX_TUNED_COEFFICIENTS = 100
_MAX_TUNED_COLUMNS = 700
_MAX_ROWS_IN_DOUBLE = 3000
_KERNEL_KEYS = ("kernel", "gamma", "alpha")


@dataclass(frozen=True)
class Members:
    rows: Rows
    seed: int
    n_jobs: int | None

    @property
    def _classify(self) -> bool:
        return self.rows.classes is not None

    def boosting(self, **params: Any) -> Pipeline:
        kind = BoostingClassifier if self._classify else BoostingRegressor
        return Pipeline([("model", self._flat(kind(n_jobs=self.n_jobs, **params)))])

    def linear(self) -> Pipeline:
        is_sparse = sparse.issparse(self.rows.X)
        learner = LogisticClassifier(C=None) if self._classify else RidgeCV(np.logspace(-3, 4, 8))
        if not self._classify and (is_sparse or self.rows.X.shape[1] > _MAX_TUNED_COLUMNS):
            learner = Ridge()
        elif (
            self._classify
            and self.rows.X.shape[1] * self.rows.n_outputs > _MAX_TUNED_COEFFICIENTS
            and not is_sparse
        ):
            learner = LogisticRegression(alpha=1 / 0.3, tol=2e-3, max_iter=1000)
        features = SparseScaler() if is_sparse else self._features()
        return Pipeline([("features", features), ("model", self._flat(learner))])

    def candidate(self, settings: Settings, gains: list[float] | None) -> Candidate:
        chosen = {key: value for key, value in settings.items() if key not in _KERNEL_KEYS}
        features = self._features(**chosen, gains=gains if settings["focus"] else None, single=True)
        kind = KernelClassifier if self._classify else KernelRegressor
        return features, kind(**{key: settings[key] for key in _KERNEL_KEYS})

    def kernel(self, settings: Settings, max_rows: int | None = None) -> Pipeline:
        return self._kernel(settings, self._flat(None, max_rows))

    def kernel_slices(self, settings: Settings) -> Pipeline:
        kind = ClusteredClassifier if self._classify else ClusteredRegressor
        model = kind(
            clusterer=UNSCALED,
            overlap=settings["overlap"],
            n_blended=settings.get("n_blended", settings["overlap"] + 1),
            max_slice_size=settings["slice_rows"],
            view=RandomPlaces() if settings.get("random_slices") else None,
            n_jobs=self.n_jobs,
            random_state=self.seed,
        )
        return self._kernel(settings, model)

    def _kernel(self, settings: Settings, model: Estimator) -> Pipeline:
        features, learner = self.candidate(settings["kernel"], settings["gains"])
        features.set_params(single=len(self.rows.known) > _MAX_ROWS_IN_DOUBLE)
        return Pipeline([("features", features), ("model", model.set_params(estimator=learner))])

    def _features(self, **params: Any) -> KernelFeatures:
        task = "classification" if self._classify else "regression"
        return KernelFeatures(task=task, n_jobs=self.n_jobs, random_state=self.seed, **params)

    def _flat(self, learner: Estimator, max_rows: int | None = None) -> Estimator:
        kind = FlatClassifier if self._classify else FlatRegressor
        return kind(learner, max_rows=max_rows, random_state=self.seed)
