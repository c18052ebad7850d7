"""Siebers's clustering ensemble: one model for each cluster of rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.cluster import KMeans

from slicewise.core.arrays import Array, Estimator, Matrix, positions_by_value
from slicewise.core.parameters import check_choice, check_count
from slicewise.core.rows import Rows
from slicewise.core.threads import parallel_map
from slicewise.decompositions.clusters import Clusters, is_default
from slicewise.decompositions.segments import Segments
from slicewise.estimators.combinations.blending import (
    SCHEMES,
    majority_vote,
    reliabilities,
    weighted_mean,
    without_certainty,
)
from slicewise.estimators.engine import Query, SlicedClassifier, SlicedEstimator, SlicedRegressor
from slicewise.estimators.method import Method
from slicewise.estimators.slice_fitting import FittedSlice

_LEAST_BLENDED = 3


class RoutedEstimator(SlicedEstimator):
    """A method whose router sends each row to some of the slices."""

    def apply(self, X: Any) -> Array:
        """The number of each row's nearest slice."""
        return self.nearest_slice(self._viewed(self._checked(X)))

    def nearest_slice(self, routed_on: Matrix) -> Array:
        return np.asarray(self.router_.route(routed_on, 1, self.n_jobs)[0][:, 0])

    def _scheme(self) -> tuple[str, int]:
        """How to combine, and how many slices of a clustering."""
        return "nearest", 1

    def _needs_held_out(self) -> bool:
        return self.calibrate or self._scheme()[0] == "reliability"

    def _slices_lean(self) -> bool:
        return hasattr(self.learner(), "corrected_on") and not self._needs_held_out()

    def _learn_combination(self, rows: Rows, fitted: Sequence[FittedSlice]) -> None:
        def squared_errors(result: FittedSlice) -> Array:
            targets = rows.take(result.held_out_rows).targets
            return np.asarray(((result.held_out - targets) ** 2).sum(axis=1))

        self.reliability_ = np.ones(len(fitted))
        if self._scheme()[0] == "reliability":
            self.reliability_ = reliabilities([squared_errors(result) for result in fitted])

    def _combine(self, query: Query) -> Array:
        scheme, n_blended = self._scheme()
        slices, weights = self.router_.route(query.routed_on, n_blended, query.n_jobs)
        outputs = np.empty((slices.size, len(self.prior_)))
        may_be_certain = hasattr(self, "classes_") and not self._slices_lean()

        def answer(task: tuple[int, Array]) -> None:
            number, positions = task
            answers = query.ask(number, positions // slices.shape[1])
            if may_be_certain:
                answers = without_certainty(answers, self.prior_, self.models_[number].n_rows)
            outputs[positions] = answers

        parallel_map(answer, positions_by_value(slices), query.n_jobs)
        blend = majority_vote if scheme == "vote" else weighted_mean
        return blend(outputs.reshape(*slices.shape, -1), weights * self.reliability_[slices])


class _Clustered(RoutedEstimator):
    decomposition_type = Clusters

    def __init__(
        self,
        estimator: Estimator = None,
        clusterer: Any = None,
        *,
        overlap: int | None = None,
        fuzzy: bool = False,
        max_slice_size: int | None = None,
        n_clusterings: int = 1,
        combine: str | None = None,
        n_blended: int | None = None,
        view: Estimator = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ):
        self.estimator = estimator
        self.clusterer = clusterer
        self.overlap = overlap
        self.fuzzy = fuzzy
        self.max_slice_size = max_slice_size
        self.n_clusterings = n_clusterings
        self.combine = combine
        self.n_blended = n_blended
        self.view = view
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _scheme(self) -> tuple[str, int]:
        overlap = Clusters(overlap=self.overlap, fuzzy=self.fuzzy).slices_per_row
        scheme = self.combine or ("nearest" if overlap == 1 else "membership")
        return scheme, 1 if scheme == "nearest" else self.n_blended or max(overlap, _LEAST_BLENDED)

    def _validate_params(self) -> None:
        super()._validate_params()
        check_count(self.n_blended, "n_blended", optional=True)
        usable = [name for name in SCHEMES if name != "vote" or isinstance(self, SlicedClassifier)]
        check_choice(self._scheme()[0], "combine", usable)

    def _readers(self) -> list[Estimator]:
        if self.view is not None:
            return super()._readers()
        given = self.clusterer if isinstance(self.clusterer, list) else [self.clusterer]
        clusterers = [KMeans() if is_default(clusterer) else clusterer for clusterer in given]
        return [self.learner(), *clusterers]


class ClusteredClassifier(_Clustered, SlicedClassifier):
    """Cluster the rows without their labels, and fit one classifier for each cluster.

    Parameters
    ----------
    estimator : the learner. Default: logistic regression.
    clusterer : any clusterer, a pipeline that ends in one, or a list of them to combine. One
        without `predict` routes by nearest centre. Default: k-means with up to 8 clusters, or
        as many as `max_slice_size` needs, on columns brought to one scale. "unscaled" is the
        same on the columns as they are.
    overlap : the number of nearest clusters that a row trains. Default: 1, or 4 if fuzzy.
    fuzzy : weight a row by its membership in each cluster that it trains.
    max_slice_size : split clusters again until no slice has more rows.
    n_clusterings : repeat the clustering with other seeds, and average.
    combine : "nearest", "membership", "vote" or "reliability" (membership times the inverse
        of a slice's held-out error). Default: "nearest", or "membership" with overlap.
    n_blended : the number of nearest clusters that answer. Default: the overlap, at least 3.
    calibrate : sharpen or soften the probabilities to fit held-out training rows.
    view : a transformer. Clusters are found in its output; learners see the input.
    n_jobs : threads. Default: as many as BLAS may use. The result does not depend on it.
    """

    def __init__(
        self,
        estimator: Estimator = None,
        clusterer: Any = None,
        *,
        overlap: int | None = None,
        fuzzy: bool = False,
        max_slice_size: int | None = None,
        n_clusterings: int = 1,
        combine: str | None = None,
        n_blended: int | None = None,
        calibrate: bool = False,
        view: Estimator = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ):
        super().__init__(
            estimator,
            clusterer,
            overlap=overlap,
            fuzzy=fuzzy,
            max_slice_size=max_slice_size,
            n_clusterings=n_clusterings,
            combine=combine,
            n_blended=n_blended,
            view=view,
            n_jobs=n_jobs,
            random_state=random_state,
        )
        self.calibrate = calibrate


class ClusteredRegressor(_Clustered, SlicedRegressor):
    """One regressor for each cluster of rows. Default learner: ridge.

    The parameters are those of `ClusteredClassifier`, without `calibrate` and the vote.
    """


class _Segmented(RoutedEstimator):
    decomposition_type = Segments

    def __init__(
        self,
        estimator: Estimator = None,
        column: int = 0,
        *,
        min_rows: int = 10,
        n_jobs: int | None = None,
        random_state: Any = None,
    ):
        self.estimator = estimator
        self.column = column
        self.min_rows = min_rows
        self.n_jobs = n_jobs
        self.random_state = random_state


class SegmentedClassifier(_Segmented, SlicedClassifier):
    """One classifier for each value of a column.

    A flat model answers for values that are unseen, or had fewer than `min_rows` rows.
    """

    def __init__(
        self,
        estimator: Estimator = None,
        column: int = 0,
        *,
        min_rows: int = 10,
        calibrate: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
    ):
        super().__init__(
            estimator, column, min_rows=min_rows, n_jobs=n_jobs, random_state=random_state
        )
        self.calibrate = calibrate


class SegmentedRegressor(_Segmented, SlicedRegressor):
    """As `SegmentedClassifier`, for a numeric target."""


METHODS = [
    Method(
        "clustered",
        ClusteredClassifier,
        ClusteredRegressor,
        ("learner", "view"),
        routes_on_view=True,
    ),
    Method(
        "segmented", SegmentedClassifier, SegmentedRegressor, ("learner", "by"), routes_on_view=True
    ),
]
