"""Intervals and paired tests on rows' losses, honest about overlapping folds."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from slicewise.core.arrays import Array

LEVEL = 0.05


@dataclass(frozen=True)
class ScoredRows:
    """For each scored row: its position in the data, its test fold, and its group or itself."""

    rows: Array
    folds: Array
    units: Array
    test_to_train: float

    @classmethod
    def of_one_fold(cls, units: Array) -> ScoredRows:
        """For an interval over the units alone."""
        return cls(units, np.zeros(len(units)), units, 0)

    def take(self, rows: Array) -> ScoredRows:
        return ScoredRows(self.rows[rows], self.folds[rows], self.units[rows], self.test_to_train)


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float
    high: float
    p_value: float


def estimate(
    values: Array, scored: ScoredRows, step: float = 0, level: float = LEVEL, resolution: float = 0
) -> Estimate:
    """The mean of `values`, its interval, and the two-sided p-value against zero.

    Two standard errors are computed and the more cautious one is used: over units, and over
    folds with Nadeau and Bengio's correction for their shared training rows. Values that are counts
    move by `step` a row. No standard error is taken for less than `resolution`.
    """
    mean = float(values.mean())
    unit = np.unique(scored.units, return_inverse=True)[1]
    n_units = int(unit.max()) + 1
    variance = (np.bincount(unit, values - mean) ** 2).sum() / len(values) ** 2
    variance *= n_units / max(n_units - 1, 1)
    if step:  # One imagined disagreement each way: no errors seen is not certainty.
        variance += 2 * (step / len(np.unique(scored.rows))) ** 2
    spreads = [(variance, n_units - 1)]
    fold = np.unique(scored.folds, return_inverse=True)[1]
    if n_others := int(fold.max()):
        by_fold = np.bincount(fold, values) / np.bincount(fold)
        spreads.append((by_fold.var(ddof=1) * (1 / len(by_fold) + scored.test_to_train), n_others))
    errors = [
        (max(float(variance) ** 0.5, resolution, 1e-300), max(freedom, 1))
        for variance, freedom in spreads
    ]
    margin = max(float(stats.t.isf(level / 2, freedom)) * error for error, freedom in errors)
    p_value = max(2 * float(stats.t.sf(abs(mean) / error, freedom)) for error, freedom in errors)
    return Estimate(mean, mean - margin, mean + margin, p_value)


def verdict_of(gain: Estimate) -> str:
    """From the interval alone, so that the two never disagree."""
    return "better" if gain.low > 0 else "worse" if gain.high < 0 else "no evidence"
