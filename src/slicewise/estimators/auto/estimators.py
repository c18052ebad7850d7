"""The estimators that need no settings."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.utils import Tags

from slicewise.core.arrays import Array, Matrix
from slicewise.core.parameters import check_count, check_flag, checked_input
from slicewise.core.rows import Rows
from slicewise.core.seeds import as_seed
from slicewise.estimators.auto.choosing import LEAST_ROWS_TO_SEARCH, Chooser
from slicewise.estimators.auto.planning import SearchedSettings
from slicewise.estimators.flat import FlatClassifier, FlatRegressor
from slicewise.estimators.method import Method, Settings
from slicewise.learners.kernel import AFFORDABLE_ROWS


class _AutoSlice(BaseEstimator):
    learns_from_unlabelled_rows = True
    conditions_its_rows = True

    def __init__(
        self,
        *,
        max_slice_size: int = 3000,
        try_flat: bool = True,
        flat_rows: int | None = None,
        settings: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ):
        self.max_slice_size = max_slice_size
        self.try_flat = try_flat
        self.flat_rows = flat_rows
        self.settings = settings
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _validate_params(self) -> None:
        check_count(self.max_slice_size, "max_slice_size", LEAST_ROWS_TO_SEARCH)
        check_count(self.flat_rows, "flat_rows", optional=True)
        check_flag(self.try_flat, "try_flat")

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Rows whose `y` is None or NaN are unlabelled. Rows of one group are held out together."""
        self._validate_params()
        X = checked_input(self, X, reset=True)
        rows = Rows.read(X, y, classify=is_classifier(self), weights=sample_weight, groups=groups)
        if rows.classes is not None:
            self.classes_ = rows.classes
        chooser = Chooser(rows, self.max_slice_size, as_seed(self.random_state), self.n_jobs)
        self.settings_ = self.settings or chooser.choose(self.try_flat)
        self.best_estimator_ = chooser.pipeline(self.settings_, self.flat_rows)
        self.search_ = chooser.tried
        if len(chooser.rows) < len(rows):  # Surplus copies would crowd other rows out of a slice.
            X, y, groups = chooser.rows.X, chooser.rows.labels, chooser.rows.groups
        self.best_estimator_.fit(X, y, model__sample_weight=sample_weight, model__groups=groups)
        return self

    def _checked(self, X: Any) -> Matrix:
        # The chosen model checks the values; a second scan would slow wide rows.
        return checked_input(self, X, scan=False)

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
    flat_rows : fit the flat twin of the sliced model, on at most this many rows. It gets the
        same search, and then a kernel width and penalty of its own.
    settings : the `settings_` of an earlier fit, to use in place of a search.
    n_jobs : threads. Default: as many as BLAS may use. The result does not depend on it.

    Attributes
    ----------
    best_estimator_ : the fitted pipeline. Clone and fit it to train again without the search.
    settings_ : what the search chose.
    search_ : each candidate's settings and its held-out squared error.
    """

    def predict_proba(self, X: Any) -> Array:
        X = self._checked(X)
        return np.asarray(self.best_estimator_.predict_proba(X))


class AutoSliceRegressor(RegressorMixin, _AutoSlice):
    """As `AutoSliceClassifier`, for a numeric target."""


class _SearchMethod(Method):
    """The search is one opaque slice. Whether the model has slices depends on what it chooses."""

    def may_slice(self, settings: Settings) -> bool:
        return not settings.get("flat_rows")

    def twin(self, settings: Settings, max_rows: int | None) -> tuple[str, Settings]:
        return self.name, settings | {"flat_rows": max_rows or AFFORDABLE_ROWS}


METHODS = [
    _SearchMethod(
        "auto",
        FlatClassifier,
        FlatRegressor,
        takes=(),
        representation="none",
        decomposition=SearchedSettings,
        learner="auto",
        learner_settings={
            name: getattr(AutoSliceClassifier(), name)
            for name in ("max_slice_size", "try_flat", "flat_rows")
        },
    )
]
