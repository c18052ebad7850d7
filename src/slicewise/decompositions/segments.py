"""Slices that the user already has: one for each value of a column."""

from dataclasses import dataclass

import numpy as np

from slicewise.core.arrays import Array, Matrix, dense, positions_by_value
from slicewise.core.parameters import check_count
from slicewise.core.rows import Rows
from slicewise.decompositions.plan import Plan, Slice

MAX_SEGMENTS = 1000


@dataclass(frozen=True)
class SegmentRouter:
    """Slice i serves `values[i]`. The last slice, a flat model, serves every other value."""

    column: int
    values: Array

    def route(self, X: Matrix, k: int, n_jobs: int | None = None) -> tuple[Array, Array]:
        slice_of = {value: position for position, value in enumerate(self.values.tolist())}
        slices = [slice_of.get(value, len(slice_of)) for value in _column(X, self.column).tolist()]
        return np.array(slices)[:, None], np.ones((len(slices), 1))


@dataclass(frozen=True)
class Segments:
    column: int = 0
    min_rows: int = 10

    def __post_init__(self) -> None:
        check_count(self.column, "column", 0)
        check_count(self.min_rows, "min_rows")

    def plan(self, rows: Rows, seed: int, n_jobs: int | None = None) -> Plan:
        values, codes = np.unique(_column(rows.X, self.column)[rows.known], return_inverse=True)
        large = {
            code: rows.known[positions]
            for code, positions in positions_by_value(codes)
            if len(positions) >= self.min_rows and values[code] == values[code]  # NaN is no value.
        }
        if len(large) > MAX_SEGMENTS:
            raise ValueError(
                f"The column has {len(large):,} segments, and the limit is {MAX_SEGMENTS:,}. "
                "Group its values, or cluster on it instead."
            )
        slices = [Slice(f"segment-{n}", members) for n, members in enumerate(large.values())]
        router = SegmentRouter(self.column, values[list(large)])
        return Plan(router, [*slices, Slice("all", rows.known)])


def _column(X: Matrix, column: int) -> Array:
    return dense(X[:, [column]]).ravel()
