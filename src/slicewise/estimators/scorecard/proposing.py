"""The splits that promise most, by how much the other columns' effects differ between their sides.

A score test on the scorecard's held-out residuals ranks them, so that only a few need be fitted.
"""

from dataclasses import dataclass, replace

import numpy as np

from slicewise.core.arrays import Array
from slicewise.estimators.scorecard.binned_sums import binned_sums
from slicewise.estimators.scorecard.rules import Split, round_between

_COARSE_BINS = 12
_FINE_BINS = 64
_EFFECT_BINS = (3, 14)
_MAX_LEVELS = 30
# More would not be read.
_MAX_NAMED_LEVELS = 8
_FEW_VALUES = 12
# In nats. Chance alone gives the second for each effect.
_LEAST_PROMISE = 4.0
_CHANCE_PROMISE = 0.3
_PRICE = 5.0
_PRICE_OF_LEVEL = 1.5
_PRICE_AT_VALLEY = 2.5
# The share of a column's variance that lies between two clusters. An even spread has 0.75.
_LEAST_SEPARATION = 0.8


@dataclass(frozen=True)
class Ranked:
    """A column's distinct values, and each row's position among them. A blank's is one past them."""

    column: int
    is_category: bool
    values: Array
    ranks: Array
    has_blanks: bool

    @classmethod
    def of(cls, column: int, is_category: bool, cells: Array) -> Ranked:
        values = np.unique(cells[~np.isnan(cells)])
        return cls(
            column, is_category, values, np.searchsorted(values, cells), bool(np.isnan(cells).any())
        )

    def take(self, positions: Array) -> Ranked:
        return replace(self, ranks=self.ranks[positions])

    @property
    def counts(self) -> Array:
        return np.bincount(self.ranks, minlength=len(self.values) + 1)

    def bins(self, n_bins: int, order: Array | None = None) -> Array:
        """For each value, along `order`, a bin with a like share of the rows. Blanks get the last."""
        counts = self.counts[:-1]
        order = np.arange(len(counts)) if order is None else order
        sizes = counts[order]
        if np.count_nonzero(sizes) <= n_bins:
            sizes = sizes > 0
        # A very common value gets a bin of its own, and leaves the other bins to the rest.
        sizes = np.minimum(sizes, max(1.5 * sizes.sum() / n_bins, 1))
        bins = np.full(len(counts) + 1, n_bins)
        bins[order] = (n_bins * (np.cumsum(sizes) - sizes / 2) / max(sizes.sum(), 1)).clip(
            max=n_bins - 1
        )
        return bins


class Proposer:
    """For one segment. `slopes` and `curves` are the log-likelihood's derivatives, rows by outputs.

    `effects` has the columns whose effect may differ, each with its rows' present points.
    """

    def __init__(
        self, effects: list[tuple[Ranked, Array]], slopes: Array, curves: Array, least_rows: float
    ):
        self.n_bins = int(np.clip(len(slopes) ** 0.5 / 5, *_EFFECT_BINS))
        self.effect_bins = np.column_stack([self._effect_bins(*effect) for effect in effects])
        self.amounts, self.least_rows = np.hstack([slopes, curves]), least_rows

    def _effect_bins(self, column: Ranked, points: Array) -> Array:
        order = (
            np.argsort(_means(column, points)[:-1], kind="stable") if column.is_category else None
        )
        return column.bins(self.n_bins, order)[column.ranks].astype(np.uint8)

    def best(self, columns: list[Ranked], scores: Array, count: int) -> dict[Split, float]:
        """The splits, each with the nats that it must gain to make up for having been picked.

        `scores` are the rows' present ones, for ordering levels.
        """
        found = [(*self._best_of(column, scores, _COARSE_BINS), column) for column in columns]
        chance = _CHANCE_PROMISE * self.effect_bins.shape[1] * self.amounts.shape[1] / 2
        prices = {}
        for promise, split, column in sorted(found, key=lambda entry: -entry[0])[:count]:
            if split and promise > chance + _LEAST_PROMISE:
                if not column.is_category:
                    split = self._best_of(column, scores, _FINE_BINS)[1] or split
                prices[split] = _PRICE + _PRICE_OF_LEVEL * len(split.levels[1:])
            if split and promise > chance and (valley := self._at_valley(column)):
                prices[valley] = _PRICE_AT_VALLEY
        return prices

    def _at_valley(self, column: Ranked) -> Split | None:
        """Between a column's two clusters, if it has two. Found without the target, it is steadier."""
        counts = column.counts
        if column.is_category or np.count_nonzero(counts) <= _FEW_VALUES:
            return None
        n_rows, n_below = counts[:-1].sum(), np.cumsum(counts[:-2])
        centred = column.values - counts[:-1] @ column.values / n_rows
        between = np.cumsum(counts[:-1] * centred)[:-1] ** 2 / np.maximum(
            n_below * (n_rows - n_below), 1
        )
        edge = between.argmax()
        is_clear = between[edge] * n_rows > _LEAST_SEPARATION * (counts[:-1] @ centred**2)
        if not is_clear or min(n_below[edge], n_rows - n_below[edge]) < self.least_rows:
            return None
        passes = np.arange(len(counts)) <= edge
        passes[-1] = 2 * n_below[edge] > n_rows
        return _split(column, passes, counts > 0)

    def _best_of(self, column: Ranked, scores: Array, n_bins: int) -> tuple[float, Split | None]:
        counts = column.counts
        if np.count_nonzero(counts) < 2:
            return 0.0, None
        if column.is_category:
            commonest = np.argsort(-counts[:-1], kind="stable")[:_MAX_LEVELS]
            commonest = commonest[counts[commonest] > 0]
            bin_of, n_bins = np.full(len(counts), len(commonest)), len(commonest)
            bin_of[commonest] = np.arange(n_bins)
        else:
            bin_of = column.bins(n_bins)
        bins, sizes = bin_of[column.ranks], np.bincount(bin_of, counts, n_bins + 1)
        sums = binned_sums(bins, n_bins + 1, self.effect_bins, self.n_bins + 1, self.amounts)
        if column.is_category:
            sides = _level_sets(sums, sizes, _means(column, scores)[commonest])
        else:
            sides = _ranges(sizes)
        n_passing = sides @ sizes
        sides = sides[np.minimum(n_passing, len(bins) - n_passing) >= self.least_rows]
        if not len(sides):
            return 0.0, None
        promise = _promise(np.tensordot(sides * 1.0, sums, 1), sums.sum(axis=0))
        return promise.max(), _split(column, sides[promise.argmax()][bin_of], counts > 0)


def _means(column: Ranked, amounts: Array) -> Array:
    counts = column.counts
    return np.bincount(column.ranks, amounts, len(counts)) / np.maximum(counts, 1)


def _ranges(sizes: Array) -> Array:
    """Candidates by bins: all below an edge, with blanks on the larger side; or all but blanks."""
    edges = np.flatnonzero(sizes[:-1])
    sides = np.arange(len(sizes)) <= edges[:, None]
    sides[:-1, -1] = 2 * (sides[:-1] @ sizes) > sizes[:-1].sum()
    return np.asarray(sides)


def _level_sets(sums: Array, sizes: Array, mean_scores: Array) -> Array:
    """Candidates by bins: each level, and runs of alike levels. The last bin has all rarer ones."""
    differences, variances = _contrasts(sums[:-1], sums.sum(axis=0))
    standard = (differences / np.sqrt(variances + 1)).reshape(len(sums) - 1, -1)
    alikeness = np.linalg.eigh(standard @ standard.T)[1][:, -1] / np.sqrt(sizes[:-1])
    runs = [np.eye(len(sizes) - 1, dtype=bool)]
    for key in (alikeness, -alikeness, mean_scores, -mean_scores):
        places = np.argsort(np.argsort(key, kind="stable"))
        runs.append(places <= np.arange(1, min(len(places), _MAX_NAMED_LEVELS))[:, None])
    sides = np.unique(np.vstack(runs), axis=0)
    if not sizes[-1]:  # A set and the rest are one split, named by the shorter list.
        sides = sides[2 * sides.sum(axis=1) <= sides.shape[1]]
    return np.pad(sides, [(0, 0), (0, 1)])


def _contrasts(side: Array, whole: Array) -> tuple[Array, Array]:
    """The side's slopes beyond its share of the whole's, and their variances."""
    (slopes, curves), (all_slopes, all_curves) = (np.split(sums, 2, -1) for sums in (side, whole))
    shares = curves / (all_curves + 1e-12)
    return slopes - shares * all_slopes, (curves * (1 - shares)).clip(0)


def _promise(sides: Array, whole: Array) -> Array:
    """For each side, the evidence that columns have another slope there, or another shape."""
    differences, variances = _contrasts(sides, whole)
    total = variances.sum(axis=2, keepdims=True) + 1e-9
    differences = differences - variances * differences.sum(axis=2, keepdims=True) / total
    places = np.linspace(-1, 1, sides.shape[2])[:, None]
    places = places - (variances * places).sum(axis=2, keepdims=True) / total
    slope = (places * differences).sum(axis=2) ** 2 / ((places**2 * variances).sum(axis=2) + 0.5)
    shape = (differences**2 / (variances + 1)).sum(axis=2)
    freedom = ((variances / (variances + 1)).sum(axis=2) - 1).clip(1)
    return np.asarray(np.maximum(_evidence(slope, 1), _evidence(shape, freedom)).sum(axis=(1, 2)))


def _evidence(chi_square: Array, freedom: Array | int) -> Array:
    """The log Bayes factor, under the Gaussian prior that suits the effects best."""
    ratio = np.maximum(chi_square / freedom, 1)
    return np.asarray(freedom * (ratio - 1 - np.log(ratio)) / 2)


def _split(column: Ranked, passes: Array, present: Array) -> Split:
    """`passes` and `present` are by value, and then for blanks."""
    inside, outside = (column.values[(side & present)[:-1]] for side in (passes, ~passes))
    is_few = len(column.values) <= _FEW_VALUES and not column.has_blanks
    values = tuple(column.values.tolist()) if is_few else ()
    if column.is_category:
        return Split(column.column, tuple(inside.tolist()), values=values)
    threshold = round_between(inside[-1], outside[0]) if len(outside) else np.inf
    return Split(column.column, (), threshold, bool(passes[-1]), values)
