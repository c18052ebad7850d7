"""Judging kernels on a miniature of the final model.

The miniature has a sample of the rows and smaller slices. A row is scored by the leave-one-out
answer of its own slice, so one fit scores them all.
"""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.base import clone

from slicewise.core.arrays import Array, Estimator
from slicewise.core.losses import squared_errors
from slicewise.core.rows import INNER_FOLDS, Rows
from slicewise.core.temperature import fit_sharpness, softmax_rows
from slicewise.core.threads import parallel_map
from slicewise.decompositions.clusters import Clusters
from slicewise.decompositions.plan import Slice

LEAST_ROWS_TO_SEARCH = 20
_SHARPNESS_ROWS = 1000
_SHARPNESS_SHARE = 4
Candidate = tuple[Estimator, Estimator]


@dataclass(frozen=True)
class _Part:
    """One slice's rows in one representation. Those that it answers for are `wanted`, at `places`."""

    rows: Rows
    wanted: Array
    places: Array


class Trials:
    """Every candidate gives squared errors on the same rows, so that they compare row by row.

    With `cut_once`, all get the first one's slices, so that chance in clustering parts none of them.
    """

    def __init__(
        self,
        rows: Rows,
        slicing: Clusters | None,
        seed: int,
        n_jobs: int | None,
        cut_once: bool = False,
    ):
        self.rows, self.slicing, self.seed, self.n_jobs = rows, slicing, seed, n_jobs
        self._cut_once = cut_once
        self._slices: list[Slice] = []
        self._parts: dict[str, list[_Part]] = {}

    def errors(self, candidates: list[Candidate]) -> list[Array]:
        keys = [repr(sorted(features.get_params().items())) for features, _ in candidates]
        new = {
            key: pair[0]
            for key, pair in zip(keys, candidates, strict=True)
            if key not in self._parts
        }
        jobs = [(key, scored) for key in new for scored in self._turns(new[key])]
        n_first = int(self._cut_once and not self._slices)
        cuts = [self._cut(new[key], scored) for key, scored in jobs[:n_first]]
        cuts += parallel_map(
            lambda job: self._cut(new[job[0]], job[1]), jobs[n_first:], self.n_jobs
        )
        for (key, _), parts in zip(jobs, cuts, strict=True):
            self._parts.setdefault(key, []).extend(parts)
        scores = np.empty((len(candidates), len(self.rows), self.rows.n_outputs))

        def judge(task: tuple[int, _Part]) -> None:
            number, part = task
            learner = clone(candidates[number][1])
            scores[number, part.places] = learner.held_out_scores(part.rows, part.wanted)

        tasks = [(number, part) for number, key in enumerate(keys) for part in self._parts[key]]
        parallel_map(judge, sorted(tasks, key=lambda task: -len(task[1].rows)), self.n_jobs)
        return [self._errors(each) for each in scores]

    def _turns(self, features: Estimator) -> list[Array]:
        """A representation that learns from the target is judged on rows that it did not see."""
        if not getattr(features, "relevance", 0):
            return [self.rows.labelled]
        folds = [self.rows.inner_folds == fold for fold in range(INNER_FOLDS)]
        return [fold for fold in folds if fold.any()]

    def _cut(self, features: Estimator, scored: Array) -> list[_Part]:
        labels = (self.rows if scored.all() else replace(self.rows, labelled=~scored)).labels
        rows = replace(self.rows, X=clone(features).fit(self.rows.X, labels).transform(self.rows.X))
        if self.slicing is None:
            return [_Part(rows, scored, np.flatnonzero(scored))]
        slices = self._slices or self.slicing.plan(rows, self.seed).slices
        self._slices = slices if self._cut_once else []
        parts = []
        for piece in slices:
            assert piece.own is not None
            if (wanted := piece.own & scored[piece.rows]).any():
                parts.append(_Part(rows.take(piece.rows), wanted, piece.rows[wanted]))
        return parts

    def _errors(self, scores: Array) -> Array:
        if self.rows.classes is not None:
            few = slice(None, None, min(len(scores) // _SHARPNESS_ROWS + 1, _SHARPNESS_SHARE))
            scores = softmax_rows(fit_sharpness(scores[few], self.rows.y[few]) * scores)
        return squared_errors(scores, self.rows)
