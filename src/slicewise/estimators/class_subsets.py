"""The two classic reductions to two-class problems, as baselines."""

from typing import Any

from slicewise.core.arrays import Array, Estimator
from slicewise.decompositions.class_subsets import AllPairs, EachClass
from slicewise.estimators.combinations.class_splits import normalised_scores, pairwise_votes
from slicewise.estimators.engine import Query, SlicedClassifier
from slicewise.estimators.method import Method


class _Reduction(SlicedClassifier):
    def __init__(
        self,
        estimator: Estimator = None,
        *,
        calibrate: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
    ):
        self.estimator = estimator
        self.calibrate = calibrate
        self.n_jobs = n_jobs
        self.random_state = random_state


class OneVsRestClassifier(_Reduction):
    """One model for each class against the rest; their probabilities are normalised."""

    decomposition_type = EachClass

    def _combine(self, query: Query) -> Array:
        return normalised_scores(query.ask_all(len(self.models_)), len(self.classes_))


class OneVsOneClassifier(_Reduction):
    """One model for each pair of classes; the class with the most votes wins."""

    decomposition_type = AllPairs

    def _combine(self, query: Query) -> Array:
        return pairwise_votes(query.ask_all(len(self.models_)), len(self.classes_))


METHODS = [
    Method("one_vs_rest", OneVsRestClassifier, baseline=True),
    Method("one_vs_one", OneVsOneClassifier, baseline=True),
]
