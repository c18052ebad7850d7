"""All of a data set's models side by side, on the same held-out rows."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from slicewise.core.arrays import Array
from slicewise.data.dataset import Dataset
from slicewise.data.folds import Fold
from slicewise.evaluation.intervals import LEVEL, Estimate, ScoredRows, estimate
from slicewise.evaluation.metrics import Metric, Predictions
from slicewise.evaluation.results import ModelFacts, ModelResult, Role
from slicewise.evaluation.scoring import Scoring

# Predictions that differ by this share of the target's spread are the same but for rounding.
_RESOLUTION = 1e-5


@dataclass
class Contest:
    """`units` gives rows that are not independent one number. `failures` has causes by model."""

    dataset: Dataset
    folds: list[Fold]
    units: Array
    scoring: Scoring
    recipes: dict[str, dict[str, Any]]
    results: dict[str, ModelResult]
    failures: dict[str, str]
    _losses: dict[str, Array] = field(default_factory=dict, init=False)

    @property
    def metric(self) -> Metric:
        return self.scoring.metric

    @cached_property
    def tests(self) -> list[Fold]:
        return [fold for fold in self.folds if fold.role == "test"]

    @cached_property
    def selection_folds(self) -> list[Fold]:
        return [fold for fold in self.folds if fold.role == "selection"]

    @cached_property
    def scored(self) -> ScoredRows:
        rows = np.concatenate([fold.test for fold in self.tests])
        folds = np.repeat(np.arange(len(self.tests)), [len(fold.test) for fold in self.tests])
        n_train = sum(self.dataset.labelled[fold.train].sum() for fold in self.tests)
        return ScoredRows(rows, folds, self.units[rows], len(rows) / n_train)

    @cached_property
    def level(self) -> float:
        """Of each test of a gain, so that all sliced models together have 5% (Bonferroni)."""
        return LEVEL / max(len(self.with_role("sliced")), 1)

    def among(self, names: list[str]) -> Contest:
        results = {name: result for name, result in self.results.items() if name in names}
        failures = {name: cause for name, cause in self.failures.items() if name in names}
        return replace(self, results=results, failures=failures)

    def with_role(self, *roles: Role) -> list[str]:
        return [name for name in self.results if self.facts(name).role in roles]

    def facts(self, name: str) -> ModelFacts:
        return self.results[name].facts

    def has_users_segments(self, name: str) -> bool:
        return bool((self.recipes[name]["view"] or {}).get("raw"))

    def twin(self, name: str) -> str | None:
        """None for a model without slices, and where the twin failed."""
        twin = self.recipes[name]["twin"]
        return twin if self.facts(name).role == "sliced" and twin in self.results else None

    def predictions(self, name: str, folds: list[Fold] | None = None) -> Predictions:
        """Pooled over the folds; the test folds by default."""
        folds = self.tests if folds is None else folds
        results = self.results[name].folds
        return self.scoring.pooled(self.dataset.y, [(fold, results[fold.name]) for fold in folds])

    def losses(self, name: str) -> Array:
        if name not in self._losses:
            self._losses[name] = self.metric.losses(self.predictions(name))
        return self._losses[name]

    def score(self, name: str) -> float:
        return self.metric.value(self.losses(name).mean())

    def ranked(self, names: list[str]) -> list[str]:
        """Best first, on the test rows."""
        return sorted(names, key=lambda name: (np.nan_to_num(self.losses(name).mean()), name))

    def estimate(self, values: Array, level: float = LEVEL, rows: Array | None = None) -> Estimate:
        """Of the mean of `values`, which belong to all test rows or to the positions `rows`."""
        scored = self.scored if rows is None else self.scored.take(rows)
        step = self.scoring.step(self.metric)
        return estimate(values, scored, step, level, _RESOLUTION * self.blind_regret)

    def gain(self, name: str, over: str, level: float = LEVEL) -> Estimate:
        return self.estimate(self.losses(over) - self.losses(name), level)

    def regret(self, predictions: Predictions, metric: Metric) -> float:
        """The loss above that of a perfect model, which costs can put anywhere."""
        least = 0.0
        if metric.name == "cost" and predictions.costs is not None:
            least = float(predictions.costs.min(axis=1)[predictions.y].mean())
        return float(metric.losses(predictions).mean()) - least

    @cached_property
    def blind_predictions(self) -> Predictions:
        """The best that ignore the features."""
        y, costs = self.dataset.y[self.scored.rows], self.scoring.costs
        guess: np.generic
        if self.dataset.classes is None:
            outputs, guess = np.array([y.mean()]), y.mean()
        else:
            outputs = np.bincount(y, minlength=len(self.dataset.classes)) / len(y)
            guess = outputs.argmax() if costs is None else (outputs @ costs).argmin()
        return self.scoring.predictions(
            y, np.broadcast_to(outputs, (len(y), len(outputs))), np.full(len(y), guess)
        )

    @cached_property
    def blind_regret(self) -> float:
        return self.regret(self.blind_predictions, self.metric)
