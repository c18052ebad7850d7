"""The estimators that need no settings."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MaxAbsScaler
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from slicewise.auto.features import KernelFeatures
from slicewise.auto.search import Search, clearly_lower, starting_settings
from slicewise.auto.trials import Trials
from slicewise.estimators.clustered import ClusteredClassifier, ClusteredRegressor
from slicewise.estimators.flat import FlatClassifier, FlatRegressor
from slicewise.foundation.arrays import FLOATS, Array, Estimator, Matrix
from slicewise.foundation.parameters import check_count, check_flag, checked_input
from slicewise.foundation.rows import Rows
from slicewise.foundation.seeds import as_seed
from slicewise.learners.boosting import BoostingClassifier, BoostingRegressor
from slicewise.learners.kernel import KernelClassifier, KernelRegressor
from slicewise.learners.logistic import LogisticClassifier

_OVERLAP = 4
_BLENDED = 5
_MAX_ROWS_IN_DOUBLE = 3000
_LEAST_ROWS_TO_SEARCH = 20
# Boosting grows a tree for each class and scans each column, so it is tried only where cheap.
_MAX_BOOSTED_COLUMNS_TIMES_CLASSES = 400
# A larger linear model is tried untuned, and only where the kernel leaves much of the variance.
_MAX_CHEAP_COEFFICIENTS = 700
_NEARLY_SOLVED = 0.1


class _AutoSlice(BaseEstimator):
    learns_from_unlabelled_rows = True

    def __init__(
        self,
        *,
        max_slice_size: int = 3000,
        try_flat: bool = True,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ):
        self.max_slice_size = max_slice_size
        self.try_flat = try_flat
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _validate_params(self) -> None:
        check_count(self.max_slice_size, "max_slice_size", _LEAST_ROWS_TO_SEARCH)
        check_flag(self.try_flat, "try_flat")

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Rows whose `y` is None or NaN are unlabelled. Rows of one group are held out together."""
        self._validate_params()
        X = checked_input(self, X, reset=True)
        rows = Rows.read(X, y, classify=is_classifier(self), weights=sample_weight, groups=groups)
        if rows.classes is not None:
            self.classes_ = rows.classes
        self.best_estimator_ = self._choose(rows, as_seed(self.random_state))
        self.best_estimator_.fit(X, y, model__sample_weight=sample_weight, model__groups=groups)
        return self

    def _choose(self, rows: Rows, seed: int) -> Pipeline:
        classify = rows.classes is not None
        flat = len(rows.known) <= self.max_slice_size
        task = "classification" if classify else "regression"
        template = KernelFeatures(task=task, single=True, n_jobs=self.n_jobs, random_state=seed)
        search = Search(template, KernelClassifier() if classify else KernelRegressor())
        settings = starting_settings(rows.X)
        self.search_: list[dict[str, Any]] = []
        flat_model = FlatClassifier if classify else FlatRegressor
        model = flat_model(random_state=seed) if flat else self._clustered(classify, seed)
        if len(rows.known) >= _LEAST_ROWS_TO_SEARCH:
            trials = Trials(rows, model, seed)
            settings, errors = search.run(trials, settings)
            self.search_ = [each | {"error": float(found.mean())} for each, found in search.tried]
            winner, solved = (
                None,
                errors.mean() < _NEARLY_SOLVED * trials.rows.targets.var(axis=0).sum(),
            )
            for name, rival in self._flat_rivals(rows, template, solved) if self.try_flat else []:
                rival_errors = trials.flat_errors(rival)
                self.search_.append({"flat": name, "error": float(rival_errors.mean())})
                if clearly_lower(rival_errors, errors):
                    winner, errors = rival, rival_errors
            if winner is not None:
                *steps, (_, learner) = winner.steps
                return Pipeline([*steps, ("model", flat_model(learner, random_state=seed))])

        features, learner = search.build(settings)
        features.set_params(single=len(rows.known) > _MAX_ROWS_IN_DOUBLE)
        model.set_params(
            estimator=learner, **({"calibrate": True} if classify and not flat else {})
        )
        return Pipeline([("features", features), ("model", model)])

    def _clustered(self, classify: bool, seed: int) -> Estimator:
        return (ClusteredClassifier if classify else ClusteredRegressor)(
            overlap=_OVERLAP,
            n_blended=_BLENDED,
            max_slice_size=self.max_slice_size,
            n_jobs=self.n_jobs,
            random_state=seed,
        )

    def _flat_rivals(
        self, rows: Rows, template: KernelFeatures, nearly_solved: bool
    ) -> list[tuple[str, Pipeline]]:
        classify, size = rows.classes is not None, rows.X.shape[1] * rows.n_outputs
        rivals = []
        if size <= _MAX_CHEAP_COEFFICIENTS or not nearly_solved:
            linear = LogisticClassifier(C=None) if classify else RidgeCV(np.logspace(-3, 4, 8))
            if size > _MAX_CHEAP_COEFFICIENTS and not sparse.issparse(rows.X):
                linear = LogisticRegression(tol=2e-3, max_iter=1000) if classify else Ridge()
            scaled = KernelFeatures(**template.get_params() | {"single": False})
            if sparse.issparse(rows.X):
                scaled = make_pipeline(SimpleImputer(keep_empty_features=True), MaxAbsScaler())
                linear = linear if classify else Ridge()
            rivals.append(("linear", Pipeline([("features", scaled), ("model", linear)])))
        if size <= _MAX_BOOSTED_COLUMNS_TIMES_CLASSES and not sparse.issparse(rows.X):
            boosting = BoostingClassifier() if classify else BoostingRegressor()
            rivals.append(("boosting", Pipeline([("model", boosting)])))
        return rivals

    def _checked(self, X: Any) -> Matrix:
        check_is_fitted(self)
        # The chosen model checks the values; a second scan would slow wide rows.
        return validate_data(
            self, X, dtype=FLOATS, accept_sparse="csr", ensure_all_finite=False, reset=False
        )

    def predict(self, X: Any) -> Array:
        X = self._checked(X)
        return np.asarray(self.best_estimator_.predict(X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


class AutoSliceClassifier(ClassifierMixin, _AutoSlice):
    """Choose a representation and a kernel from the training rows, and fit it in slices.

    Rows that fit one slice get one flat kernel model. A linear model or gradient boosting
    takes over where it is clearly better on held-out training rows.

    Parameters
    ----------
    max_slice_size : the most rows in a slice. Time grows with its square.
    try_flat : also try the linear model and boosting, where they are cheap.
    n_jobs : threads. Default: as many as BLAS may use. The result does not depend on it.

    Attributes
    ----------
    best_estimator_ : the fitted pipeline. Clone and fit it to train again without the search.
    search_ : each candidate's settings and its held-out squared error.
    """

    def predict_proba(self, X: Any) -> Array:
        X = self._checked(X)
        return np.asarray(self.best_estimator_.predict_proba(X))


class AutoSliceRegressor(RegressorMixin, _AutoSlice):
    """As `AutoSliceClassifier`, for a numeric target."""
