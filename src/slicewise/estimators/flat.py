"""One model on all rows, as a case of the engine, so that baselines take the same path."""

from typing import Any

from slicewise.core.arrays import Array, Estimator
from slicewise.decompositions.plan import Whole
from slicewise.estimators.engine import Query, SlicedClassifier, SlicedEstimator, SlicedRegressor
from slicewise.estimators.method import Method


class _Flat(SlicedEstimator):
    decomposition_type = Whole

    def _combine(self, query: Query) -> Array:
        return query.ask(0, None)


class FlatClassifier(_Flat, SlicedClassifier):
    """The learner on all labelled rows. `max_rows` subsamples them, for a learner that cannot scale."""

    def __init__(
        self,
        estimator: Estimator = None,
        *,
        max_rows: int | None = None,
        calibrate: bool = False,
        random_state: Any = None,
    ):
        self.estimator = estimator
        self.max_rows = max_rows
        self.calibrate = calibrate
        self.random_state = random_state


class FlatRegressor(_Flat, SlicedRegressor):
    """As `FlatClassifier`, for a numeric target."""

    def __init__(
        self, estimator: Estimator = None, *, max_rows: int | None = None, random_state: Any = None
    ):
        self.estimator = estimator
        self.max_rows = max_rows
        self.random_state = random_state


METHODS = [Method("flat", FlatClassifier, FlatRegressor, baseline=True)]
