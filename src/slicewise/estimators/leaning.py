"""Fitting slices as corrections to a model of more rows, so that a small slice loses nothing."""

import time
from collections.abc import Sequence

import numpy as np
from sklearn.base import clone

from slicewise.core.arrays import Array, Estimator
from slicewise.core.rows import Rows
from slicewise.core.threads import parallel_map
from slicewise.decompositions.plan import Slice
from slicewise.estimators.slice_fitting import FittedSlice, SliceModel, slice_rows


def fit_leaning(
    learner: Estimator, rows: Rows, slices: Sequence[Slice], n_jobs: int | None
) -> list[FittedSlice]:
    whole = clone(learner)
    whole.fit_rows(rows.take(rows.known))
    # By a group's first row and size, which tell nested groups apart.
    parents: dict[tuple[int, int], Estimator] = {}

    def parent_of(groups: tuple[Array, ...]) -> Estimator:
        if not groups:
            return whole
        if (key := (groups[-1][0], len(groups[-1]))) not in parents:
            parents[key] = parent_of(groups[:-1]).corrected_on(rows.take(groups[-1]))
        return parents[key]

    def fit(task: tuple[Slice, Estimator]) -> FittedSlice:
        piece, estimator = task
        started, own = time.perf_counter(), slice_rows(rows, piece)
        if len(own) < len(rows.known) or piece.weights is not None:
            estimator = estimator.corrected_on(own)
        columns = np.zeros(1, int) if rows.classes is None else np.unique(rows.y[rows.known])
        model, held_out = (
            SliceModel(estimator, columns, own.prior, len(own)),
            np.zeros((0, rows.n_outputs)),
        )
        return FittedSlice(model, piece.rows[:0], held_out, time.perf_counter() - started)

    return parallel_map(fit, [(piece, parent_of(piece.parents)) for piece in slices], n_jobs)
