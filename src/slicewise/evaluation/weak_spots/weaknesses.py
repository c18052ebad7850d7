"""The three ways in which a model can be weak on a group.

Each gives `amounts` by row, whose sums over a group are all that a search needs for its `evidence`.
Its `judge` then looks at one group exactly.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from slicewise.core.arrays import Array
from slicewise.evaluation.intervals import LEVEL, Estimate, ScoredRows, estimate
from slicewise.evaluation.metrics import METRICS, Predictions

# What is large enough to matter.
_NEGLIGIBLE_ERROR = 0.01
_LEAST_ERROR_RATIO = 1.4
_LEAST_BIAS_IN_ERRORS = 0.5
_LEAST_BIAS_IN_PROBABILITY = 0.1
_LEAST_BIAS_RATIO = 2.0
_LEAST_AUC_GAP = 0.1
_MOST_RANKING_KEPT = 0.7
# The reference has noise of its own, and strata are never quite as narrow as a group.
_AUC_ALLOWANCE = 0.03
_LEAST_OF_CLASS = 8
_SCORE_BINS = 24


@dataclass(frozen=True)
class HeldOut:
    """Rows' truths and predictions: numbers, or whether a row is of the class `label` and how likely."""

    truth: Array
    predicted: Array
    units: Array
    label: Any = None

    def take(self, rows: Array) -> HeldOut:
        return HeldOut(self.truth[rows], self.predicted[rows], self.units[rows], self.label)

    def mean(self, values: Array, level: float = LEVEL) -> Estimate:
        return estimate(values, ScoredRows.of_one_fold(self.units), level=level)

    def is_nearly_exact(self, inside: Array) -> bool:
        errors = np.abs(self.truth - self.predicted)[inside]
        return bool(errors.mean() < _NEGLIGIBLE_ERROR * self.truth.std())

    def losses(self) -> Array:
        """Their mean is the RMSE, or one minus the AUC."""
        if self.label is None:
            return METRICS["rmse"].losses(Predictions(self.truth, self.predicted, self.predicted))
        outputs = np.column_stack([-self.predicted, self.predicted])
        return METRICS["roc_auc"].losses(Predictions(self.truth.astype(int), outputs, self.truth))

    def scores(self, inside: Array) -> dict[str, Any]:
        group, metric = self.take(inside), METRICS["rmse" if self.label is None else "roc_auc"]
        loss = group.mean(group.losses())
        low, high = sorted(metric.value(metric.bounded(end)) for end in (loss.low, loss.high))
        return {
            "metric": metric.name,
            "score": metric.value(loss.mean),
            "low": low,
            "high": high,
            "elsewhere": metric.value(self.take(~inside).losses().mean()),
            "class": self.label,
            "predicted": group.predicted.mean(),
            "actual": group.truth.mean(),
            "confirmed_on": len(group.truth),
        }


class LargeErrors:
    """Errors that are larger than the size of the prediction explains."""

    name = "large errors"

    def __init__(self, rows: HeldOut):
        self.rows, self.errors = rows, np.abs(rows.truth - rows.predicted)
        expected = np.full(len(self.errors), self.errors.mean())
        if rows.truth.min() >= 0:  # Amounts are often off by a share, and that is no weakness.
            design = np.column_stack([np.ones(len(expected)), rows.predicted.clip(0)])
            expected = np.maximum(design @ nnls(design, self.errors)[0], 0.1 * expected)
        self.relative = self.errors / np.maximum(expected, 1e-300)
        self.amounts = np.column_stack(
            [np.ones(len(expected)), self.relative - self.relative.mean()]
        )

    def evidence(self, sums: Array, references: Array) -> Array:
        sizes = sums[:, 0] * (1 - sums[:, 0] / len(self.errors))
        return np.asarray(sums[:, 1] / (self.relative.std() * np.sqrt(sizes.clip(1)) + 1e-12))

    def reference(self, strata: Array) -> float:
        return 0.0

    def judge(self, inside: Array, strata: Array, level: float) -> bool:
        own, elsewhere = (
            self.rows.take(inside).mean(self.relative[inside], level),
            self.relative[~inside].mean(),
        )
        is_larger = self.errors[inside].mean() > _LEAST_ERROR_RATIO * self.errors[~inside].mean()
        return bool(is_larger and own.mean > _LEAST_ERROR_RATIO * elsewhere and own.low > elsewhere)


class Bias:
    """Predictions that are too high on average, or too low."""

    name = "bias"

    def __init__(self, rows: HeldOut):
        self.rows, self.errors = rows, rows.truth - rows.predicted
        # A bias that all rows share is no group's.
        self.errors = self.errors - self.errors.mean()
        variances = self.errors**2 + (
            0 if rows.label is None else rows.predicted * (1 - rows.predicted)
        )
        self.amounts = np.column_stack([self.errors, variances / (1 if rows.label is None else 2)])

    def evidence(self, sums: Array, references: Array) -> Array:
        return np.asarray(np.abs(sums[:, 0]) / np.sqrt(sums[:, 1] + 1e-300))

    def reference(self, strata: Array) -> float:
        return 0.0

    def judge(self, inside: Array, strata: Array, level: float) -> bool:
        group = self.rows.take(inside)
        bias = group.mean(self.errors[inside], level)
        size = min(abs(bias.mean), abs(np.mean(group.truth - group.predicted)))
        if group.label is None:
            return bias.low * bias.high > 0 and bool(
                size > _LEAST_BIAS_IN_ERRORS * self.errors.std()
            )
        rates = sorted([group.truth.mean(), group.predicted.mean()])
        is_large = (
            size > _LEAST_BIAS_IN_PROBABILITY or rates[1] > _LEAST_BIAS_RATIO * rates[0] + 0.02
        )
        # Without a single case, the rows' own spread would be far too small.
        margin = (bias.high - bias.mean) / (self.errors[inside].std() or 1)
        least = margin * np.mean(group.predicted * (1 - group.predicted)) ** 0.5
        return bias.low * bias.high > 0 and bool(is_large and size > least)


class PoorRanking:
    """A low AUC, which an even outcome alone does not cause.

    Any rule on a telling column lowers the AUC, as it holds that column still. So the reference is
    the AUC of the other rows, within strata that hold the same columns still.
    """

    name = "poor ranking"

    def __init__(self, rows: HeldOut):
        self.rows = rows
        ranks = np.searchsorted(np.sort(rows.predicted), rows.predicted)
        slots = ranks * _SCORE_BINS // len(ranks) + _SCORE_BINS * rows.truth.astype(int)
        self.amounts = np.eye(2 * _SCORE_BINS)[slots]

    def evidence(self, sums: Array, references: Array) -> Array:
        negatives, positives = np.split(sums, 2, axis=1)
        counts = np.array([negatives.sum(axis=1), positives.sum(axis=1)]).clip(1)
        right = (positives * (np.cumsum(negatives, axis=1) - negatives / 2)).sum(axis=1)
        errors = np.sqrt((1 / counts).sum(axis=0) / 12)
        return np.where(
            counts.min(axis=0) >= _LEAST_OF_CLASS,
            (references - right / counts.prod(axis=0)) / errors,
            0,
        )

    def reference(self, strata: Array, used: Array | slice = slice(None)) -> float:
        truth, strata = self.rows.truth[used], np.unique(strata[used], return_inverse=True)[1]
        ranks = pd.Series(self.rows.predicted[used]).groupby(strata).rank().to_numpy()
        n_positive, n_rows = np.bincount(strata, truth), np.bincount(strata)
        right = np.bincount(strata, ranks * truth) - n_positive * (n_positive + 1) / 2
        # Each stratum counts by its rows, and not by its far more pairs.
        pairs = (n_positive * (n_rows - n_positive) / n_rows).sum()
        return float((right / n_rows).sum() / pairs) if pairs >= _LEAST_OF_CLASS else 0.5

    def judge(self, inside: Array, strata: Array, level: float) -> bool:
        group = self.rows.take(inside)
        if min(group.truth.sum(), (1 - group.truth).sum()) < _LEAST_OF_CLASS:
            return False
        loss, reference = group.mean(group.losses(), level), self.reference(strata, ~inside)
        auc, highest = 1 - loss.mean, 1 - loss.low
        is_large = reference - auc > _LEAST_AUC_GAP and auc - 0.5 < _MOST_RANKING_KEPT * (
            reference - 0.5
        )
        return is_large and highest < reference - _AUC_ALLOWANCE


Weakness = LargeErrors | Bias | PoorRanking
