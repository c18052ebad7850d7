"""A tree of exact rules that sends each row to one segment."""

from dataclasses import dataclass

import numpy as np

from slicewise.core.arrays import Array, Matrix
from slicewise.learners.additive.terms import column_of


@dataclass(frozen=True)
class Split:
    """A row passes if its value is one of the `levels` or, without any, at most the `threshold`.

    `values` has all training values of a column with few and without blanks, for wording a rule.
    """

    column: int
    levels: tuple[float, ...] = ()
    threshold: float = np.inf
    blank_passes: bool = False
    values: tuple[float, ...] = ()

    def passes(self, cells: Array) -> Array:
        if self.levels:
            return np.isin(cells, self.levels)
        return np.where(np.isnan(cells), self.blank_passes, cells <= self.threshold)


# The splits on the way to a segment, each with whether its rows pass it.
Path = tuple[tuple[Split, bool], ...]


@dataclass(frozen=True)
class RuleRouter:
    """The `paths` of the segments, which cover every row once."""

    paths: list[Path]

    def route(self, X: Matrix, k: int, n_jobs: int | None = None) -> tuple[Array, Array]:
        splits = {split for path in self.paths for split, _ in path}
        passes = {split: split.passes(column_of(X, split.column)) for split in splits}
        segments = np.zeros(X.shape[0], int)
        for number, path in enumerate(self.paths[1:], start=1):
            segments[np.all([passes[split] == side for split, side in path], axis=0)] = number
        return segments[:, None], np.ones((len(segments), 1))


def round_between(low: float, high: float) -> float:
    """The number with the fewest digits from `low` up to, but not including, `high`."""
    for digits in range(1, 16):
        for value in (low, (low + high) / 2):
            if low <= (rounded := float(f"{value:.{digits}g}")) < high:
                return rounded
    return float(low)
