"""Columns as small whole numbers, on which a tree's splits are quick to try."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from slicewise.core.arrays import Array

_MAX_BINS = 1024
_EDGE_ROWS = 50_000
_MAX_FLAGS = 63


@dataclass(frozen=True)
class Binned:
    """A feature is a column in order, or a bundle of flags that no row has two of.

    A split on a feature names one of its bins. In order, the rows above that bin pass; in a bundle,
    those in it. A column with blanks gives two features: blanks are lowest in one, highest in the other.
    """

    # Features by rows.
    bins: Array
    # By feature. Its bins' tests start at `first_test`.
    n_bins: Array
    is_bundle: Array
    first_test: Array
    # By test, in terms of the columns as given.
    column: Array
    threshold: Array
    blank_passes: Array

    @classmethod
    def of(cls, X: Array) -> Self:
        builder = _Builder()
        for column in range(X.shape[1]):
            builder.add(column, np.ascontiguousarray(X[:, column], float))
        if not builder.bins:  # Nothing varies, so every tree is one leaf.
            builder.append(np.zeros(len(X)), [(0, np.inf, False)], False)
        n_bins = np.array([len(tests) for tests in builder.tests])
        column, threshold, blank_passes = np.concatenate(builder.tests).T
        first_test = np.cumsum(n_bins) - n_bins
        by_feature = n_bins, np.array(builder.is_bundle), first_test
        return cls(
            np.array(builder.bins), *by_feature, column.astype(int), threshold, blank_passes > 0
        )


class _Builder:
    def __init__(self) -> None:
        self.bins: list[Array] = []
        self.is_bundle: list[bool] = []
        self.tests: list[Array] = []

    def append(self, bins: Array, tests: object, is_bundle: bool) -> None:
        self.bins.append(bins.astype(np.uint16))
        self.tests.append(np.array(tests, float))
        self.is_bundle.append(is_bundle)

    def add(self, column: int, values: Array) -> None:
        blank = np.isnan(values)
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        if blank.all() or (low == high and not blank.any()):
            return
        if ((is_high := values == high) | (values == low)).all():
            self._add_flag((column, (low + high) / 2, False), is_high)
            return
        edges = _edges(values[~blank])
        bins = np.searchsorted(edges, values)

        def tests(thresholds: Array, blank_passes: bool) -> Array:
            return np.column_stack(np.broadcast_arrays(column, thresholds, blank_passes))

        if not blank.any():
            self.append(bins, tests(np.r_[edges, np.inf], False), False)
            return
        self.append(
            np.where(blank, 0, bins + 1), tests(np.r_[-np.inf, edges, np.inf], False), False
        )
        highest = np.where(blank, len(edges) + 1, bins)
        self.append(highest, tests(np.r_[edges, np.inf, np.inf], True), False)

    def _add_flag(self, test: tuple[int, float, bool], raised: Array) -> None:
        """One-hot columns stand side by side, so only the latest bundle is tried. Bin 0 has no flag."""
        is_open = self.bins and self.is_bundle[-1] and len(self.tests[-1]) <= _MAX_FLAGS
        if is_open and not self.bins[-1][raised].any():
            self.bins[-1][raised] = len(self.tests[-1])
            self.tests[-1] = np.vstack([self.tests[-1], test])
        else:
            self.append(raised, [test, test], True)


def _edges(values: Array) -> Array:
    """Midway between distinct values: all of them, or as many as leave bins of equal counts."""
    distinct, counts = np.unique(values[:: len(values) // _EDGE_ROWS + 1], return_counts=True)
    edges = distinct[:-1] / 2 + distinct[1:] / 2
    if len(distinct) <= _MAX_BINS - 2:
        return np.asarray(edges)
    # Capped, or a value that most rows have would use up the bins.
    shares = np.cumsum(np.minimum(counts, max(int(counts.sum()) // 64, 1)))
    bins = shares * (_MAX_BINS - 3) // shares[-1]
    return np.asarray(edges[np.diff(bins) > 0])
