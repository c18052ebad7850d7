"""Slices that set one class against the rest, or against one other."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from sklearn.linear_model import LogisticRegression

from slicewise.core.arrays import Array
from slicewise.core.parameters import check_count
from slicewise.core.rows import INNER_FOLDS, Rows
from slicewise.core.threads import parallel_map
from slicewise.decompositions.kmeans_splits import class_counts
from slicewise.decompositions.plan import Plan, two_sided_slice
from slicewise.decompositions.probe import probe_features


@dataclass(frozen=True)
class EachClass:
    reads_features = False

    def plan(self, rows: Rows, seed: int, n_jobs: int | None = None) -> Plan:
        codes = np.arange(rows.n_outputs)
        # With two classes, the first class's model would only mirror the second's.
        wanted = codes[1:] if rows.n_outputs == 2 else codes
        slices = [two_sided_slice(f"class-{code}", rows, codes, code) for code in wanted]
        return Plan(None, slices)


@dataclass(frozen=True)
class AllPairs:
    reads_features = False

    def plan(self, rows: Rows, seed: int, n_jobs: int | None = None) -> Plan:
        return _plan_pairs(rows, np.array(list(combinations(range(rows.n_outputs), 2)), int))


@dataclass(frozen=True)
class ConfusedPairs:
    """The pairs that a linear probe confuses most on training rows that it did not fit."""

    n_pairs: int = 5

    def __post_init__(self) -> None:
        check_count(self.n_pairs, "n_pairs")

    def plan(self, rows: Rows, seed: int, n_jobs: int | None = None) -> Plan:
        sample = rows.take(rows.labelled_sample(10_000, seed))
        X = probe_features(sample.X, seed)
        y, fold_of = sample.y, sample.inner_folds

        def confusions(fold: int) -> Array:
            held_out = fold_of == fold
            if not held_out.any() or len(set(y[~held_out])) < 2:
                return np.zeros((rows.n_outputs, rows.n_outputs))
            probe = LogisticRegression(tol=1e-3, max_iter=500).fit(X[~held_out], y[~held_out])
            y_pred = probe.predict(X[held_out])
            counts = class_counts(y_pred, y[held_out], rows.n_outputs, rows.n_outputs)
            return counts + counts.T

        counts = np.triu(np.sum(parallel_map(confusions, range(INNER_FOLDS), n_jobs), axis=0), 1)
        pairs = np.argwhere(counts)
        worst = np.argsort(-counts[counts > 0], kind="stable")[: self.n_pairs]
        return _plan_pairs(rows, pairs[worst])


def _plan_pairs(rows: Rows, pairs: Array) -> Plan:
    slices = [two_sided_slice(f"pair-{low}-{high}", rows, low, high) for low, high in pairs]
    return Plan(pairs.reshape(-1, 2), slices)
