"""Further levels that tell of the target: combinations of categories, and a number's exact values."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from slicewise.core.arrays import Array, row_hashes
from slicewise.representations.target_encoding import CrossFitting

# In standard errors. A number is a good feature already, and its levels add noise.
_LEAST_EVIDENCE = 3
_LEAST_NUMBER_EVIDENCE = 6
_MAX_PAIRED_COLUMNS = 9
_MAX_COLUMNS = 16
_EXTENDED = 2
_COARSE_BINS = 64
_LEAST_VALUES = 32


@dataclass(frozen=True)
class Cross:
    """`table` has the log count and the mean targets of each of the `keys`, and then of a new one."""

    columns: tuple[int, ...]
    keys: Array
    table: Array

    def __call__(self, X: Array) -> Array:
        keys = _keys(X, self.columns)
        places = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return self.table[np.where(self.keys[places] == keys, places, -1)]


def _keys(X: Array, columns: tuple[int, ...]) -> Array:
    return row_hashes(np.nan_to_num(X[:, columns], nan=np.inf))


@dataclass(frozen=True)
class Candidate:
    """`cross_fitted` has the labelled rows' columns, each without its own target or count."""

    cross: Cross
    cross_fitted: Array

    @classmethod
    def of(cls, X: Array, columns: tuple[int, ...], fitting: CrossFitting) -> Candidate:
        keys, levels, counts = np.unique(_keys(X, columns), return_inverse=True, return_counts=True)
        means, cross_fitted = fitting.level_means(levels, len(keys) + 1)
        cross = Cross(columns, keys, np.column_stack([np.log1p(np.r_[counts, 0]), means]))
        return cls(cross, np.column_stack([np.log(counts[levels[fitting.rows]]), cross_fitted]))

    @property
    def means(self) -> Array:
        return self.cross_fitted[:, 1:]


def useful_crosses(
    X: Array, category_means: dict[int, Array], numbers: list[int], fitting: CrossFitting
) -> list[Candidate]:
    """Those that tell more than their parts."""
    limit = max(_MAX_COLUMNS // fitting.targets.shape[1], 2)
    most_levels = sorted(category_means, key=lambda column: -np.nanmax(X[:, column]))
    paired = sorted(most_levels[:_MAX_PAIRED_COLUMNS])

    def best(
        options: Iterable[tuple[tuple[int, ...], list[Array]]], least: float
    ) -> list[Candidate]:
        ranked = []
        for columns, parts in options:
            candidate = Candidate.of(X, columns, fitting)
            evidence = fitting.evidence(candidate.means, parts)
            # A number's coarse steps have seen each row's target, which alone makes it negative.
            if (evidence := evidence if len(columns) == 1 else abs(evidence)) > least:
                ranked.append((evidence, candidate))
        return [candidate for _, candidate in sorted(ranked, key=lambda pair: -pair[0])[:limit]]

    parts = [
        (pair, [category_means[column] for column in pair]) for pair in combinations(paired, 2)
    ]
    pairs = best(parts, _LEAST_EVIDENCE)
    extended = {
        tuple(sorted({*pair.cross.columns, column})): [pair.means, category_means[column]]
        for pair in pairs[:_EXTENDED]
        for column in paired
        if column not in pair.cross.columns
    }
    if len(paired) > 3:
        extended[tuple(paired)] = [pair.means for pair in pairs]
    triples = best(extended.items(), _LEAST_EVIDENCE)[: limit // 3]
    if fitting.targets.shape[1] > 1:
        # A column for each class would outweigh the number itself in every distance.
        return pairs + triples
    curves = (((column,), _curves(X[:, column], fitting)) for column in numbers)
    return pairs + triples + best((pair for pair in curves if pair[1]), _LEAST_NUMBER_EVIDENCE)


def _curves(values: Array, fitting: CrossFitting) -> list[Array]:
    """What coarse steps through a column tell. Nothing, unless it has many values that repeat."""
    _, ranks, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(counts) <= _LEAST_VALUES or (counts[ranks] > 2).mean() < 0.5:
        return []
    by_value, by_row = ranks / len(counts), np.cumsum(counts)[ranks] / (len(values) + 1)
    steps = [(_COARSE_BINS * shares).astype(int) for shares in (by_value, by_row)]
    # Not cross-fitted: any second estimate would add to a noisy one.
    return [fitting.level_means(bins, _COARSE_BINS)[0][bins[fitting.rows]] for bins in steps]
