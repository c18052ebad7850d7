"""The estimators that need no settings."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from slicewise.columns.frames import is_mixed_frame
from slicewise.core.arrays import Array, Matrix
from slicewise.core.parameters import check_count, check_flag, checked_input
from slicewise.core.rows import Rows
from slicewise.core.seeds import as_seed
from slicewise.estimators.auto.blend import prepared
from slicewise.estimators.auto.building import build_blend
from slicewise.estimators.auto.choosing import Choice, Chooser
from slicewise.estimators.auto.members import Members
from slicewise.estimators.auto.pictures import SEARCHED, AutoPictureFeatures
from slicewise.estimators.auto.planning import SearchedSettings
from slicewise.estimators.auto.trials import LEAST_ROWS_TO_SEARCH
from slicewise.estimators.flat import FlatClassifier, FlatRegressor
from slicewise.estimators.method import Method, Settings
from slicewise.learners.kernel import AFFORDABLE_ROWS
from slicewise.representations.frames import FrameEncoder
from slicewise.representations.pictures.features import PictureFeatures, checked_pixels


class _AutoSlice(BaseEstimator):
    learns_from_unlabelled_rows = True
    conditions_its_rows = True
    takes_rows = True
    settings_: Settings
    search_: list[dict[str, Any]]

    def __init__(
        self,
        *,
        image_shape: tuple[int, ...] | None = None,
        max_slice_size: int = 3000,
        try_flat: bool = True,
        flat_rows: int | None = None,
        settings: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ):
        self.image_shape = image_shape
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
        classify, encoder, copy_ids = is_classifier(self), None, None
        task = "classification" if classify else "regression"
        if self.image_shape is not None:
            X = checked_pixels(self, X, reset=True)
            encoder, tried = self._picture_features(task, X, y, sample_weight, groups)
            X = encoder.transform(X)
        elif is_mixed_frame(X):
            validate_data(self, X, skip_check_array=True)
            encoder = FrameEncoder(task, as_seed(self.random_state))
            X, copy_ids = encoder.fit_encode(X, y, groups)
        else:
            X = checked_input(self, X, reset=True)
        extras = {"weights": sample_weight, "groups": groups, "copy_ids": copy_ids}
        self._fit_blend(Rows.read(X, y, classify=classify, **extras), None)
        if encoder:
            self.best_estimator_.steps.insert(0, ("encoder", encoder))
        if isinstance(encoder, PictureFeatures):
            chosen = {name: getattr(encoder, name) for name in SEARCHED}
            self.settings_ = self.settings_ | {"pictures": chosen}
            self.search_ = tried + self.search_
        return self

    def _picture_features(
        self, task: str, X: Array, *target: Any
    ) -> tuple[PictureFeatures, list[Any]]:
        """Fitted, with the candidates that were tried."""
        common: dict[str, Any] = {"n_jobs": self.n_jobs, "random_state": as_seed(self.random_state)}
        if settings := (self.settings or {}).get("pictures"):
            return PictureFeatures(self.image_shape, **settings, **common).fit(X), []
        search = AutoPictureFeatures(self.image_shape, task=task, **common).fit(X, *target)
        return search.best_, search.search_

    def fit_rows(self, rows: Rows, choice: Choice | None = None) -> None:
        """As the engine's learner. A study passes the `choice` that it made on these rows."""
        self._validate_params()
        if self.image_shape is not None:
            self.fit(rows.X, rows.labels, rows.weights, rows.groups)
            return
        self.n_features_in_ = rows.X.shape[1]
        self._fit_blend(rows.with_own_classes(), choice)

    def _fit_blend(self, rows: Rows, choice: Choice | None) -> None:
        rows, seed = prepared(rows), as_seed(self.random_state)
        if rows.classes is not None:
            self.classes_ = rows.classes
        if choice is None and self.settings:
            choice = Choice(self.settings, {}, [])
        elif choice is None:
            choice = Chooser(rows, self.max_slice_size, seed, self.n_jobs).choose(self.try_flat)
        blend = build_blend(Members(rows, seed, self.n_jobs), choice.settings, self.flat_rows)
        self.members_ = blend.fit_rows(rows, choice.fitted).contributions()
        self.best_estimator_ = Pipeline([("model", blend)])
        self.settings_, self.search_ = choice.settings, choice.tried

    def _checked(self, X: Any) -> Matrix:
        check_is_fitted(self)
        if "encoder" in self.best_estimator_.named_steps:
            return X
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
    """A blend of gradient boosting, kernel slices and a linear model, chosen from the training rows.

    It takes a matrix, or a data frame with categories, text, dates and blanks. The members are
    weighted by their answers for held-out training rows, and one that adds nothing is dropped.

    Parameters
    ----------
    image_shape : each row is a picture of (rows, columns) or (rows, columns, 3) pixels. The
        members then see `PictureFeatures`, whose settings are searched first.
    max_slice_size : the most rows in a slice. Time grows with its square. Rows that fit one
        slice get one flat kernel.
    try_flat : also try boosting and the linear model. Without, the kernel is the only member.
    flat_rows : fit the flat twin, in which one kernel on at most this many rows replaces the
        slices. It gets the same search, and then a kernel width and penalty of its own.
    settings : the `settings_` of an earlier fit, to use in place of a search.
    n_jobs : threads. Default: as many as BLAS may use. The result does not depend on it.

    Attributes
    ----------
    members_ : for each member, its weight and the held-out loss with it alone, without it, and
        of the whole blend. The loss is the log-loss, or the root mean squared error.
    best_estimator_ : the fitted pipeline. Clone and fit it to train again without the search.
    settings_ : what the search chose.
    search_ : each candidate's settings and its held-out squared error, and the dropped members.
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
