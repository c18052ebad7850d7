"""Choosing the model to save, and scoring that choice on rows that had no say in it."""

from dataclasses import dataclass

import numpy as np

from slicewise.core.arrays import Array, scramble
from slicewise.evaluation.contest import Contest
from slicewise.evaluation.metrics import Predictions

_PARTS = 5
# A simpler model is as good if its loss is at most this share above the best.
_AS_GOOD = 0.005
_SIMPLEST_LEARNERS = ("additive", "constant", "linear", "logistic", "ridge")


@dataclass(frozen=True)
class Selection:
    """`best` has the lowest held-out loss. Each of the `predictions` is from a choice without its row."""

    winner: str
    best: str
    predictions: Predictions
    unanimous: bool


def select_model(contest: Contest) -> Selection | None:
    if not contest.results:
        return None
    chooser = _Chooser(contest)
    winner, best = chooser.choose(np.ones(len(contest.units), bool))
    part_of = scramble(contest.units) % _PARTS
    predictions = contest.predictions(winner)
    unanimous = True
    for part in np.unique(part_of[contest.scored.rows]):
        if (name := chooser.choose(part_of != part)[0]) != winner:
            rows, others = part_of[contest.scored.rows] == part, chooser.tested[name]
            predictions.outputs[rows] = others.outputs[rows]
            predictions.decisions[rows] = others.decisions[rows]
            unanimous = False
    return Selection(winner, best, predictions, unanimous)


class _Chooser:
    def __init__(self, contest: Contest):
        self.contest = contest
        self.tested = {name: contest.predictions(name) for name in sorted(contest.results)}
        self.evidence = [(contest.scored.rows, self.tested)]
        if folds := contest.selection_folds:
            validated = {name: contest.predictions(name, folds) for name in self.tested}
            self.evidence.append((np.concatenate([fold.test for fold in folds]), validated))

    def choose(self, visible: Array) -> tuple[str, str]:
        """The winner and the best, going by the `visible` rows alone."""
        regrets = self._regrets(visible)
        by_regret = sorted(regrets, key=regrets.__getitem__)
        rows = np.flatnonzero(visible[self.contest.scored.rows])
        losses = {
            name: self.contest.metric.losses(predictions.take(rows))
            for name, predictions in self.tested.items()
            if len(rows)
        }

        def is_beaten(name: str) -> bool:
            return any(
                self.contest.estimate(losses[name] - other, rows=rows).low > 0
                for other in losses.values()
                if other.mean() < losses[name].mean()
            )

        best = next(name for name in by_regret if not is_beaten(name))
        close = [name for name in by_regret if regrets[name] <= (1 + _AS_GOOD) * regrets[best]]
        return next(
            name for name in sorted(close, key=self._complexity) if not is_beaten(name)
        ), best

    def _regrets(self, visible: Array) -> dict[str, float]:
        """Summed over the test rows and the selection folds, where the metric is defined."""
        totals = np.zeros(len(self.tested))
        for rows, predictions in self.evidence:
            if visible[rows].any():
                shown = [model.take(visible[rows]) for model in predictions.values()]
                totals += np.nan_to_num(
                    [self.contest.regret(model, self.contest.metric) for model in shown]
                )
        return dict(zip(self.tested, np.maximum(totals, 0).tolist(), strict=True))

    def _complexity(self, name: str) -> tuple[bool, ...]:
        learner = self.contest.recipes[name]["learner_name"]
        has_slices = self.contest.facts(name).role != "flat"
        return (
            self.contest.facts(name).saved_on is not None,
            has_slices and not self.contest.has_users_segments(name) and learner != "additive",
            learner not in _SIMPLEST_LEARNERS,
            has_slices,
            learner != "constant",
        )
