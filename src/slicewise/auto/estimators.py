"""The estimators that need no settings."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from slicewise.auto.features import KernelFeatures
from slicewise.auto.rivals import flat_rivals
from slicewise.auto.search import Search, starting_settings
from slicewise.auto.trials import Trials, clearly_lower
from slicewise.estimators.clustered import ClusteredClassifier, ClusteredRegressor
from slicewise.estimators.flat import FlatClassifier, FlatRegressor
from slicewise.foundation.arrays import FLOATS, Array, Estimator, Matrix
from slicewise.foundation.parameters import check_count, check_flag, checked_input
from slicewise.foundation.rows import Rows
from slicewise.foundation.seeds import as_seed
from slicewise.learners.kernel import KernelClassifier, KernelRegressor

_OVERLAP = 4
_BLENDED = 5
_MAX_ROWS_IN_DOUBLE = 3000
_LEAST_ROWS_TO_SEARCH = 20
_POLISH_ROWS = 40_000
_MINIATURE_ROWS = (3000, 10_000)
_MINIATURE_SLICE_ROWS = 1000
_FLAT_MINIATURE_ROWS = 1200
_NEARLY_SOLVED = 0.1


def _miniature(rows: Rows, model: Estimator, seed: int) -> Trials:
    if not hasattr(model, "max_slice_size"):
        return Trials(rows, model, _FLAT_MINIATURE_ROWS, seed)
    small = clone(model).set_params(max_slice_size=min(model.max_slice_size, _MINIATURE_SLICE_ROWS))
    return Trials(rows, small, int(np.clip(len(rows.known) // 4, *_MINIATURE_ROWS)), seed)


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
        classify, n_rows = rows.classes is not None, len(rows.known)
        flat, task = n_rows <= self.max_slice_size, "classification" if classify else "regression"
        template = KernelFeatures(task=task, single=True, n_jobs=self.n_jobs, random_state=seed)
        search = Search(template, KernelClassifier() if classify else KernelRegressor())
        flat_model = (FlatClassifier if classify else FlatRegressor)(random_state=seed)
        model = flat_model if flat else self._clustered(classify, seed)
        settings = starting_settings(rows.X)
        self.search_: list[dict[str, Any]] = []
        if n_rows >= _LEAST_ROWS_TO_SEARCH:
            trials = _miniature(rows, model, seed)
            settings, errors = search.run(trials, settings)
            self.search_ = [each | {"error": float(found.mean())} for each, found in search.tried]
            if self.try_flat and (rival := self._better_flat_model(trials, errors, template)):
                return Pipeline(
                    [*rival.steps[:-1], ("model", flat_model.set_params(estimator=rival[-1]))]
                )
            if not flat and n_rows > _POLISH_ROWS / 2:
                settings = search.polish(Trials(rows, model, _POLISH_ROWS, seed))

        features, learner = search.build(settings)
        features.set_params(single=n_rows > _MAX_ROWS_IN_DOUBLE)
        model.set_params(
            estimator=learner, **({"calibrate": True} if classify and not flat else {})
        )
        return Pipeline([("features", features), ("model", model)])

    def _better_flat_model(
        self, trials: Trials, errors: Array, template: KernelFeatures
    ) -> Pipeline | None:
        solved = errors.mean() < _NEARLY_SOLVED * trials.rows.targets.var(axis=0).sum()
        winner = None
        for name, rival in flat_rivals(trials.rows, template, solved):
            found = trials.flat_errors(rival, errors)
            self.search_.append(
                {"flat": name, "error": None if found is None else float(found.mean())}
            )
            if found is not None and clearly_lower(found, errors):
                winner, errors = rival, found
        return winner

    def _clustered(self, classify: bool, seed: int) -> Estimator:
        return (ClusteredClassifier if classify else ClusteredRegressor)(
            overlap=_OVERLAP,
            n_blended=_BLENDED,
            max_slice_size=self.max_slice_size,
            n_jobs=self.n_jobs,
            random_state=seed,
        )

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
