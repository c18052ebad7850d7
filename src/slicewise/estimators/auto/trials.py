"""Judging candidates on a miniature of the final model.

The miniature has a sample of the rows and smaller slices. Its slices' leave-one-out answers
are blended as in prediction, so one fit scores most of its rows.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import FitFailedWarning

from slicewise.core.arrays import Array, Estimator
from slicewise.core.rows import INNER_FOLDS, Rows
from slicewise.core.threads import parallel_map
from slicewise.decompositions.plan import Plan
from slicewise.estimators.auto.features import KernelFeatures
from slicewise.estimators.engine import SlicedEstimator
from slicewise.estimators.slice_fitting import cross_predict

_MAX_FLAT_ROWS = 30_000
# A change is taken when it lowers the error by this many standard errors of the difference.
MARGIN = 0.7
_FAR_BEHIND = 1.5


def clearly_lower(errors: Array, than: Array, margin: float = MARGIN) -> bool:
    gains = than - errors
    return bool(gains.mean() > margin * gains.std() / len(gains) ** 0.5 + 1e-3 * than.mean())


@dataclass(frozen=True)
class _Trial:
    """The rows in one representation, their slices, and the rows on which it may be judged."""

    rows: Rows
    plan: Plan
    scored: Array


class Trials:
    """Every method gives squared errors on the same rows, so that candidates compare row by row."""

    def __init__(
        self, rows: Rows, model: SlicedEstimator, n_rows: int, seed: int, scored_folds: int = 2
    ):
        sample = rows.labelled_sample(n_rows, seed)
        self.model, self.seed = model, seed
        self.rows = self._for_flat = rows.take(sample)
        if rows.X.shape[1] > len(sample):  # With more columns than rows, a flat model needs more.
            spare = np.setdiff1d(rows.labelled_sample(_MAX_FLAT_ROWS, seed), sample)
            self._for_flat = rows.take(np.concatenate([sample, spare]))
        folds = [self.rows.inner_folds == fold for fold in range(INNER_FOLDS)]
        # A representation that learns from the target is judged on rows that it did not see.
        # Few rows take turns; many can spare a fold.
        self.unseen = [fold for fold in folds if fold.any()]
        if scored_folds < INNER_FOLDS:
            self.unseen = [np.any(sorted(folds, key=np.sum)[-scored_folds:], axis=0)]
        self.scored = np.any(self.unseen, axis=0)
        self._trials: dict[str, list[_Trial]] = {}

    def kernel_errors(self, features: KernelFeatures, learner: Estimator) -> Array:
        key = repr(features.get_params())
        if key not in self._trials:
            parts = self.unseen if features.relevance else [self.scored]
            self._trials[key] = self._map(lambda scored: self._trial(features, scored), parts)
        outputs = np.empty((len(self.rows), self.rows.n_outputs))

        def judge(trial: _Trial) -> None:
            rows = trial.rows
            model = clone(self.model).set_params(estimator=learner)
            fitted = model.fit_slices(rows, trial.plan.slices, self.seed, trial.scored)
            model.assemble(rows, trial.plan, fitted, self.seed, rows.X)
            scored = np.flatnonzero(trial.scored)
            outputs[scored] = model.held_out_outputs(rows, fitted, scored, rows.X)

        self._map(judge, self._trials[key])
        return self._errors(outputs[self.scored], self.scored)

    def flat_errors(self, learner: Estimator, to_beat: Array) -> Array | None:
        """None for a learner that fails, or is so far behind that the other folds are spared."""
        errors = np.empty(len(to_beat))
        folds = self.rows.inner_folds
        for fold in np.unique(folds[self.scored]):
            asked = self.scored & (folds == fold)
            wanted = np.pad(asked, (0, len(self._for_flat) - len(asked)))
            outputs, refusal = cross_predict(
                learner, self._for_flat, wanted, self.rows.prior, self.seed
            )
            if refusal:
                message = f"The search goes on without a flat model that failed. {refusal}"
                warnings.warn(message, FitFailedWarning, stacklevel=2)
                return None
            in_fold = asked[self.scored]
            errors[in_fold] = self._errors(outputs, asked)
            if clearly_lower(to_beat[in_fold], errors[in_fold], _FAR_BEHIND):
                return None
        return errors

    def _trial(self, features: KernelFeatures, scored: Array) -> _Trial:
        hide_scored = features.relevance and not scored.all()
        labels = (replace(self.rows, labelled=~scored) if hide_scored else self.rows).labels
        rows = replace(self.rows, X=clone(features).fit(self.rows.X, labels).transform(self.rows.X))
        plan = self.model.decomposition().plan(rows, self.seed, self.model.n_jobs)
        return _Trial(rows, plan, scored)

    def _map(self, function: Callable[[Any], Any], items: list[Any]) -> list[Any]:
        """A lone item keeps the threads for its slices."""
        if len(items) == 1:
            return [function(items[0])]
        return parallel_map(function, items, self.model.n_jobs)

    def _errors(self, outputs: Array, rows: Array) -> Array:
        errors = ((outputs - self.rows.targets[rows]) ** 2).sum(axis=1)
        return errors if self.rows.weights is None else errors * self.rows.weights[rows]
