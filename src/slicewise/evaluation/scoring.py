"""What a study judges by, and the one decision rule that all of its classifiers follow."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from slicewise.core.arrays import Array, Estimator
from slicewise.core.errors import InputError
from slicewise.core.rows import class_coder
from slicewise.data.dataset import Dataset
from slicewise.data.folds import Fold
from slicewise.estimators.combinations.decisions import balanced_costs, cost_matrix
from slicewise.evaluation.metrics import METRICS, Metric, Predictions
from slicewise.evaluation.results import FoldResult

_UNEQUAL = 1 / 3
_LEAST_COUNTED_CLASS = 5
_AFFIRMATIVE = ("yes", "y", "true", "t", "1")


@dataclass(frozen=True)
class Scoring:
    """`metric` is judged. Decisions aim at `decision_metric`, which is shown beside it.

    Two classes have a `positive` one, and may have the user's `threshold` for its probability.
    """

    metric: Metric
    decision_metric: Metric
    classes: Array | None = None
    costs: Array | None = None
    least_probabilities: Array | None = None
    named: bool = False
    positive: int | None = None
    threshold: float | None = None

    @classmethod
    def choose(
        cls,
        dataset: Dataset,
        folds: list[Fold],
        named: str | None,
        costs: Any,
        threshold: float | None = None,
        positive: str | None = None,
    ) -> Self:
        classes, train = dataset.classes, folds[0].train
        y_train = dataset.y[train[dataset.labelled[train]]]
        if classes is None:
            return cls(METRICS[named or "rmse"], METRICS[named or "rmse"])
        counts = np.bincount(y_train, minlength=len(classes))
        if (threshold or positive) and len(classes) != 2:
            raise InputError(
                f"`threshold` and `positive` need two classes, not {len(classes)}. Use costs."
            )
        if named in (None, "log_loss", "roc_auc"):
            unequal = (counts[counts >= _LEAST_COUNTED_CLASS] < _UNEQUAL * counts.max()).any()
            plain = "balanced_accuracy" if unequal else "accuracy"
            decision_metric = METRICS["cost" if costs else plain]
        else:
            decision_metric = METRICS[named]
        return cls(
            METRICS[named or ("cost" if costs else "log_loss")],
            decision_metric,
            classes,
            cost_matrix(costs, classes) if costs else None,
            # What one more row would lend a class. A slice's model is never surer than that.
            np.maximum(counts, 1) / len(y_train) / (len(y_train) + 1),
            named is not None,
            _positive_class(classes, counts, positive) if len(classes) == 2 else None,
            threshold,
        )

    def predictions(self, y: Array, outputs: Array, decisions: Array) -> Predictions:
        return Predictions(y, outputs, decisions, self.costs, self.least_probabilities)

    def pooled(self, y: Array, results: list[tuple[Fold, FoldResult]]) -> Predictions:
        """Over some folds. `y` is the whole data set's."""
        return self.predictions(
            np.concatenate([y[fold.test] for fold, _ in results]),
            np.concatenate([result.outputs for _, result in results]),
            np.concatenate([result.decisions for _, result in results]),
        )

    def step(self, metric: Metric) -> float:
        """How far one row's decision can move its loss; 0 for a smooth metric."""
        if metric.name == "cost" and self.costs is not None:
            return float(np.ptp(self.costs, axis=1).max())
        return float(metric.counted)

    def positions(self, estimator: Estimator) -> Array:
        """Of a classifier's own classes among all."""
        return np.asarray(np.searchsorted(np.asarray(self.classes), estimator.classes_))

    def decision_costs(self, estimator: Estimator) -> Array | None:
        """Over the estimator's own classes. None decides for the likeliest class."""
        if self.threshold and len(estimator.classes_) == 2:
            costs = np.array([[0, self.threshold], [1 - self.threshold, 0]])
            return costs if self.positive else costs[::-1, ::-1]
        if self.costs is not None:
            positions = self.positions(estimator)
            # In a fixed unit, or rounding would settle ties differently in each.
            costs = (self.costs / (np.abs(self.costs).max() or 1)).round(12)
            costs = costs[np.ix_(positions, positions)]
        elif self.decision_metric.name == "balanced_accuracy":
            costs = balanced_costs(estimator.prior_)
        else:
            return None
        return costs / _class_weights(estimator)[:, None]

    def threshold_of(self, estimator: Estimator) -> float | None:
        """The positive class's probability above which it is decided for."""
        if self.positive is None or len(estimator.classes_) != 2:
            return None
        costs = self.decision_costs(estimator)
        if costs is None:
            return 0.5
        regrets = np.array([costs[0, 1] - costs[0, 0], costs[1, 0] - costs[1, 1]])
        return float(regrets[1 - self.positive] / regrets.sum()) if (regrets > 0).all() else None


def _positive_class(classes: Array, counts: Array, named: str | None) -> int:
    if named is None:
        affirmative = [str(label).lower() in _AFFIRMATIVE for label in classes]
        # Among the classes 1 and 2, 1 says no more than 2 does.
        is_flag = any(affirmative) and str(classes[1]) != "2"
        return int(affirmative[1] if is_flag else counts[1] <= counts[0])
    code = class_coder(classes)(named)
    if code is None:
        raise InputError(
            f"The positive class {named!r} is neither of {classes.tolist()}. Name one of those."
        )
    return code


def _class_weights(estimator: Estimator) -> Array:
    """A learner's `class_weight` is in its probabilities already, and must not count twice."""
    learner = (estimator.parts_ or [estimator])[0].learner()
    weights = np.ones(len(estimator.classes_))
    for name, given in learner.get_params().items():
        if name.rpartition("__")[2] != "class_weight" or given is None:
            continue
        if isinstance(given, str):
            weights = 1 / estimator.prior_
        else:
            weights = np.array([given.get(label, 1) for label in estimator.classes_.tolist()])
    return np.where(weights > 0, weights, 1)
