"""Choosing the settings of `PictureFeatures` from the training rows."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import type_of_target

from slicewise.core.arrays import Array
from slicewise.core.rows import Rows
from slicewise.core.seeds import as_seed
from slicewise.decompositions.clusters import UNSCALED, Clusters
from slicewise.estimators.auto.search import Search
from slicewise.estimators.auto.trials import LEAST_ROWS_TO_SEARCH, Candidate, Trials
from slicewise.estimators.method import Settings
from slicewise.learners.kernel import KernelClassifier, KernelRegressor
from slicewise.representations.pictures.features import (
    MIRRORS,
    STRAIGHTENINGS,
    PictureFeatures,
    checked_pixels,
    checked_shape,
)

# The parameters that are searched, and where the search starts.
SEARCHED = {"grid": 7, "straighten": None, "mirror": None, "shift": False}
_SAMPLE_ROWS = (5000, 14_000)
# Larger pictures get a smaller sample.
_USUAL_PIXELS = 32 * 32
_LEAST_SAMPLE_ROWS = 1500
_SAMPLE_SLICE_ROWS = 1000
_ALPHA = 0.05
# In standard errors. A false symmetry can help a sample a little, and then harm the whole.
_MIRROR_MARGIN = 3


class AutoPictureFeatures(TransformerMixin, BaseEstimator):
    """`PictureFeatures`, with the grid, straightening, mirroring and shifts that suit the labels.

    Each candidate is judged by a kernel's leave-one-out answers on a sample of the rows.

    Parameters
    ----------
    image_shape : (rows, columns), or (rows, columns, 3) for colour. A study fills it in.
    task : "classification" or "regression". Default: by the target's values.

    Attributes
    ----------
    best_ : the fitted `PictureFeatures`.
    settings_ : the parameters that were chosen for it.
    search_ : each candidate's settings and its held-out squared error.
    """

    def __init__(
        self,
        image_shape: tuple[int, ...] | None = None,
        *,
        task: str | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ):
        self.image_shape = image_shape
        self.task = task
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        X, seed = checked_pixels(self, X, reset=True), as_seed(self.random_state)
        n_rows, n_columns, _ = checked_shape(self.image_shape, X.shape[1])
        classify = self.task != "regression" if self.task else type_of_target(y) != "continuous"
        rows = Rows.read(X, y, classify=classify, weights=sample_weight, groups=groups)
        self.settings_, self.search_ = dict(SEARCHED), []
        if len(rows.known) >= LEAST_ROWS_TO_SEARCH:
            search = self._search(rows, n_rows * n_columns, seed)
            self.settings_, self.search_ = search.best, search.record()
        self.best_ = self._features(self.settings_, seed).fit(rows.X)
        return self

    def _search(self, rows: Rows, n_pixels: int, seed: int) -> Search:
        usual = np.clip(len(rows.known) // 4, *_SAMPLE_ROWS)
        n_rows = int(max(usual * min(_USUAL_PIXELS / n_pixels, 1), _LEAST_SAMPLE_ROWS))
        sample = rows.take(rows.labelled_sample(n_rows, seed)).with_copy_ids().with_tamed_target()
        slicing = Clusters(UNSCALED, overlap=2, max_slice_size=_SAMPLE_SLICE_ROWS)
        is_large = len(sample) > 2 * _SAMPLE_SLICE_ROWS
        trials = Trials(sample, slicing if is_large else None, seed, self.n_jobs, cut_once=True)
        kind = KernelRegressor if rows.classes is None else KernelClassifier

        def candidate(settings: Settings) -> Candidate:
            return self._features(settings, seed), kind(alpha=_ALPHA)

        search = Search(trials, candidate, dict(SEARCHED))
        search.attempt(*({"straighten": way} for way in STRAIGHTENINGS))
        search.attempt(*({"mirror": way} for way in MIRRORS), margin=_MIRROR_MARGIN)
        search.climb("grid")
        search.attempt({"shift": True})
        return search

    def _features(self, settings: Settings, seed: int) -> PictureFeatures:
        return PictureFeatures(self.image_shape, **settings, n_jobs=self.n_jobs, random_state=seed)

    def transform(self, X: Any) -> Array:
        X = checked_pixels(self, X)
        return self.best_.transform(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
