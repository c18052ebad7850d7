"""What `evaluate` keeps of a model, and all of a data set's models side by side."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from slicewise.data.dataset import Dataset
from slicewise.data.folds import Fold
from slicewise.evaluation.intervals import LEVEL, Design, Estimate, estimate
from slicewise.evaluation.metrics import Answers, Metric
from slicewise.foundation.arrays import Array


@dataclass(frozen=True)
class FoldResult:
    """`slices` has each test row's slice, by the final model's numbers."""

    outputs: Array
    decisions: Array
    slices: Array | None
    sliced: bool
    tree: Any
    fit_seconds: float
    predict_seconds: float


@dataclass(frozen=True)
class Portrait:
    """The final model on a sample of its training rows."""

    rows: Array
    positions: Array
    slices: Array | None
    stability: Array | None
    silhouette: float | None


@dataclass(frozen=True)
class ModelResult:
    folds: dict[str, FoldResult]
    sliced: bool
    probabilities: bool
    dimensions: int
    description: dict[str, Any]
    slice_names: list[str]
    portrait: Portrait
    unlabelled: Array
    sample_rows: int | None
    notes: list[str]


@dataclass
class Field:
    """The models that were scored on one data set, and comparisons between them."""

    dataset: Dataset
    folds: list[Fold]
    metric: Metric
    costs: Array | None
    recipes: dict[str, dict[str, Any]]
    results: dict[str, ModelResult]
    _losses: dict[str, Array] = field(default_factory=dict)

    @cached_property
    def tests(self) -> list[Fold]:
        return [fold for fold in self.folds if fold.role == "test"]

    @cached_property
    def design(self) -> Design:
        rows = np.concatenate([fold.test for fold in self.tests])
        folds = np.repeat(np.arange(len(self.tests)), [len(fold.test) for fold in self.tests])
        units = rows if self.dataset.groups is None else self.dataset.groups[rows]
        n_train = sum(self.dataset.labelled[fold.train].sum() for fold in self.tests)
        return Design(rows, folds, units, len(rows) / n_train)

    def answers(self, names: str | list[str], folds: list[Fold] | None = None) -> Answers:
        """Pooled over the folds; the test folds by default. A list names one model for each."""
        folds = self.tests if folds is None else folds
        names = [names] * len(folds) if isinstance(names, str) else names
        found = [
            self.results[name].folds[fold.name] for name, fold in zip(names, folds, strict=True)
        ]
        return Answers(
            np.concatenate([self.dataset.y[fold.test] for fold in folds]),
            np.concatenate([each.outputs for each in found]),
            np.concatenate([each.decisions for each in found]),
            self.costs,
        )

    def losses(self, name: str) -> Array:
        if name not in self._losses:
            self._losses[name] = self.metric.losses(self.answers(name))
        return self._losses[name]

    def estimate(self, values: Array, level: float = LEVEL) -> Estimate:
        return estimate(values, self.design, self.metric.counted, level)

    def gain(self, name: str, over: str) -> Estimate:
        return self.estimate(self.losses(over) - self.losses(name))

    def selection_folds(self, outer: int | None = None) -> list[Fold]:
        return [
            fold for fold in self.folds if fold.role == "selection" and outer in (None, fold.outer)
        ]

    def best(self, names: list[str], outer: int | None = None) -> str | None:
        """By the selection folds of one test fold, or of all; by the test folds if there are none."""
        folds = self.selection_folds(outer) or None
        return min(
            names,
            key=lambda name: self.metric.losses(self.answers(name, folds)).mean(),
            default=None,
        )

    def top_scorer(self, names: list[str]) -> str | None:
        """By the test rows, which flatters it: for choosing a rival, never a champion."""
        return min(names, key=lambda name: self.losses(name).mean(), default=None)

    def side(self, sliced: bool, fold: Fold | None = None) -> list[str]:
        """The sliced or the flat models. The search can be either, from fold to fold."""
        return [
            name
            for name, result in self.results.items()
            if (result if fold is None else result.folds[fold.name]).sliced == sliced
        ]

    def counterpart(self, name: str) -> str | None:
        """The flat model with the same representation and learner, or else the best flat one."""
        own, flat = self.recipes[name], [each for each in self.side(False) if each != name]
        twins = [
            each
            for each in flat
            if self.recipes[each]["method"] == "flat"
            and all(self.recipes[each][key] == own[key] for key in ("representation", "learner"))
        ]
        return self.top_scorer(twins or flat)
