"""Spil's Hybrid and Discriminant ensembles, which are composed from whole models."""

from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator

from slicewise.core.arrays import Array, Estimator
from slicewise.core.outliers import tamed_rows
from slicewise.core.rows import Rows
from slicewise.core.seeds import seeded_clone
from slicewise.decompositions.class_subsets import ConfusedPairs
from slicewise.decompositions.plan import NoSlices
from slicewise.estimators.class_subsets import OneVsRestClassifier
from slicewise.estimators.class_tree import ClassTreeClassifier
from slicewise.estimators.combinations.second_opinions import more_confident, settle_pairs
from slicewise.estimators.engine import Query, SlicedClassifier, SlicedEstimator
from slicewise.estimators.method import Method
from slicewise.estimators.slice_fitting import fit_options, learner_outputs


class _Composed(SlicedClassifier):
    def _parts(self) -> list[Estimator]:
        raise NotImplementedError

    def _fit_parts(self, rows: Rows, seed: int) -> list[Estimator]:
        known = rows.take(rows.known)
        parts = []
        for part in self._parts():
            if not isinstance(part, FrozenEstimator):
                options = fit_options(part, known)
                part = seeded_clone(part, seed).fit(known.X, known.labels, **options)
            if not np.array_equal(part.classes_, rows.classes):  # type: ignore[arg-type]
                raise ValueError(f"{part!r} knows the classes {part.classes_}, not {rows.classes}.")
            parts.append(part)
        return parts

    def _has_probabilities(self) -> bool:
        parts = getattr(self, "parts_", None) or self._parts()
        calibrated = all(getattr(part, "calibrate", False) for part in parts)
        return calibrated or super()._has_probabilities()

    def _opinions(self, query: Query) -> list[Array]:
        return [
            part.outputs(query.X)
            if isinstance(part, SlicedEstimator)
            else learner_outputs(part, tamed_rows(query.X, getattr(part, "usual_", None)))
            for part in self.parts_
        ]

    def _readers(self) -> list[Estimator]:
        return [self.learner(), *self._parts()]


class HybridClassifier(_Composed):
    """Ask two models. Where they disagree, the more confident one wins.

    By default they are Spil's: a k-means class tree and one-vs-rest, both on `estimator`.
    Pass `first` or `second` in a `FrozenEstimator` to reuse a fitted model.
    """

    decomposition_type = NoSlices

    def __init__(
        self,
        estimator: Estimator = None,
        *,
        first: Estimator = None,
        second: Estimator = None,
        random_state: Any = None,
    ):
        self.estimator = estimator
        self.first = first
        self.second = second
        self.random_state = random_state

    def _parts(self) -> list[Estimator]:
        return [
            ClassTreeClassifier(self.estimator, "kmeans") if self.first is None else self.first,
            OneVsRestClassifier(self.estimator) if self.second is None else self.second,
        ]

    def _readers(self) -> list[Estimator]:
        return self._parts()

    def _combine(self, query: Query) -> Array:
        return more_confident(*self._opinions(query))


class DiscriminantClassifier(_Composed):
    """Where a base model's top two classes are an often confused pair, ask that pair's own model.

    Parameters
    ----------
    estimator : the learner for the pairs. Default: logistic regression.
    base : the first opinion. Default: one-vs-rest on `estimator`.
    n_pairs : the most pairs. They are found by cross-validation within the training rows.
    """

    decomposition_type = ConfusedPairs

    def __init__(
        self,
        estimator: Estimator = None,
        *,
        base: Estimator = None,
        n_pairs: int = 5,
        n_jobs: int | None = None,
        random_state: Any = None,
    ):
        self.estimator = estimator
        self.base = base
        self.n_pairs = n_pairs
        self.n_jobs = n_jobs
        self.random_state = random_state

    @property
    def pairs_(self) -> Array:
        return np.asarray(self.classes_[self.router_])

    def _parts(self) -> list[Estimator]:
        return [OneVsRestClassifier(self.estimator) if self.base is None else self.base]

    def _combine(self, query: Query) -> Array:
        return settle_pairs(self._opinions(query)[0], self.router_, query.ask)


METHODS = [
    Method("hybrid", HybridClassifier, takes=(), parts=2),
    Method("discriminant", DiscriminantClassifier, parts=1),
]
