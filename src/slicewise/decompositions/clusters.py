"""Slices that are clusters of rows: hard, overlapping, fuzzy, bounded, or several at once."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from slicewise.core.arrays import Array, Estimator, Matrix, positions_by_value, row_hashes
from slicewise.core.conditioning import Conditioner, conditioned, may_shift_for
from slicewise.core.distances import smallest, squared_distances
from slicewise.core.parameters import as_floats, check_count, check_flag
from slicewise.core.rows import Rows
from slicewise.core.seeds import derive_seed, seeded_clone
from slicewise.core.threads import one_native_thread
from slicewise.decompositions.cells import Cells, grow_cells
from slicewise.decompositions.plan import Plan, Slice

# In place of a clusterer: the default one, for columns whose scales are meant.
UNSCALED = "unscaled"
_DEFAULT_CLUSTERS = 8
_ROWS_PER_DEFAULT_CLUSTER = 30
_FUZZY_OVERLAP = 4
_LEAST_FUZZY_WEIGHT = 1e-3
_BORROWED_ROWS = 3


@dataclass(frozen=True)
class Clustering:
    """One clustering. `preparation` is the leading steps of a clusterer given as a pipeline."""

    preparation: Estimator
    cells: Cells
    first_slice: int
    conditioner: Conditioner | None


@dataclass(frozen=True)
class ClusterRouter:
    clusterings: list[Clustering]

    def route(self, X: Matrix, k: int, n_jobs: int | None = None) -> tuple[Array, Array]:
        """Each row's `k` nearest slices in each clustering, and weights that sum to one."""
        slices, weights = [], []
        for clustering in self.clusterings:
            prepared = _prepared(clustering.preparation, conditioned(X, clustering.conditioner))
            leaves, shares = clustering.cells.memberships(prepared, k, n_jobs)
            slices.append(leaves + clustering.first_slice)
            weights.append(shares / len(self.clusterings))
        return np.hstack(slices), np.hstack(weights)


@dataclass(frozen=True)
class Clusters:
    clusterer: Any = None
    overlap: int | None = None
    fuzzy: bool = False
    max_slice_size: int | None = None
    n_clusterings: int = 1

    def __post_init__(self) -> None:
        check_flag(self.fuzzy, "fuzzy")
        check_count(self.overlap, "overlap", optional=True)
        check_count(self.max_slice_size, "max_slice_size", self.slices_per_row, optional=True)
        check_count(self.n_clusterings, "n_clusterings")
        for clusterer in self.clusterers:
            if not is_default(clusterer) and not hasattr(clusterer, "fit"):
                raise TypeError(f"clusterer must be an estimator, such as KMeans(3): {clusterer!r}")

    @property
    def slices_per_row(self) -> int:
        return self.overlap or (_FUZZY_OVERLAP if self.fuzzy else 1)

    @property
    def clusterers(self) -> list[Estimator]:
        given = self.clusterer if isinstance(self.clusterer, list) else [self.clusterer]
        return given * self.n_clusterings

    def plan(self, rows: Rows, seed: int, n_jobs: int | None = None) -> Plan:
        clusterings: list[Clustering] = []
        slices: list[Slice] = []
        bound = self.max_slice_size and self.max_slice_size // self.slices_per_row
        for number, clusterer in enumerate(self.clusterers):
            clustering_seed = derive_seed(seed, "clustering", number)
            with one_native_thread():
                conditioner = _conditioner_for(clusterer, rows.X)
                prepared = replace(rows, X=conditioner.transform(rows.X)).with_tamed_target()
                preparation, X, fitted = self._fit_clusterer(clusterer, prepared, clustering_seed)
                cells, leaf_of = grow_cells(X, fitted, bound, clustering_seed)
            clusterings.append(Clustering(preparation, cells, len(slices), conditioner))
            for members, weights in self._members(cells, leaf_of, X, rows, n_jobs):
                own = leaf_of[members] == len(slices) - clusterings[-1].first_slice
                slices.append(Slice(f"cluster-{len(slices)}", members, weights, own=own))
        return Plan(ClusterRouter(clusterings), slices)

    def _fit_clusterer(
        self, clusterer: Estimator, rows: Rows, seed: int
    ) -> tuple[Estimator, Matrix, Estimator]:
        preparation = None
        if isinstance(clusterer, Pipeline):
            if len(clusterer) > 1:
                preparation = seeded_clone(clusterer[:-1], seed).fit(rows.X)
            clusterer = clusterer[-1]
        X = _prepared(preparation, rows.X)
        if is_default(clusterer):
            if self.max_slice_size is not None:
                return None, X, None
            n_rows = len(rows.without_surplus_copies())
            n_clusters = min(n_rows // _ROWS_PER_DEFAULT_CLUSTER, len(np.unique(row_hashes(X))))
            clusterer = KMeans(int(np.clip(n_clusters, 1, _DEFAULT_CLUSTERS)))
        fitted = seeded_clone(clusterer, seed)
        if not get_tags(fitted).target_tags.required:
            return preparation, X, fitted.fit(X)
        return preparation, X, fitted.fit(X[rows.known], rows.y[rows.known])

    def _members(
        self, cells: Cells, leaf_of: Array, X: Matrix, rows: Rows, n_jobs: int | None
    ) -> list[tuple[Array, Array | None]]:
        """Each leaf's training rows: those in it, then as many overlapping ones as the bound allows."""
        leaves, weights = leaf_of[:, None], np.ones((len(leaf_of), 1))
        if self.slices_per_row > 1:
            leaves, weights = cells.memberships(X, self.slices_per_row, n_jobs)
            # Identical rows that were split at random stay in the leaf that they were given.
            leaves = np.where(leaves == leaf_of[:, None], leaves[:, :1], leaves)
            leaves[:, 0] = leaf_of
        is_primary = np.arange(leaves.shape[1]) == 0
        least_weight = _LEAST_FUZZY_WEIGHT if self.fuzzy else 0
        wanted = rows.labelled[:, None] & (is_primary | (weights >= least_weight))
        places = dict(positions_by_value(np.where(wanted, leaves, -1)))
        priority = (weights + is_primary).ravel()
        centres = cells.centres[cells.leaves]

        def members(leaf: int) -> tuple[Array, Array | None]:
            if leaf not in places:
                # No row here has a label, so the cell learns from the nearest that do.
                distances = squared_distances(X[rows.known], centres[[leaf]]).T
                count = min(_BORROWED_ROWS, self.max_slice_size or _BORROWED_ROWS)
                return np.sort(rows.known[smallest(distances, count)[0]]), None
            strongest = np.argsort(-priority[places[leaf]], kind="stable")[: self.max_slice_size]
            kept = np.sort(places[leaf][strongest])
            shares = np.maximum(weights.ravel()[kept], _LEAST_FUZZY_WEIGHT)
            return kept // leaves.shape[1], shares if self.fuzzy else None

        return [members(leaf) for leaf in range(len(centres))]


def is_default(clusterer: Any) -> bool:
    return clusterer is None or clusterer == UNSCALED


def _conditioner_for(clusterer: Any, X: Matrix) -> Conditioner:
    if clusterer is None:
        return Conditioner.for_distances(X)
    return Conditioner.fit(X, shift=clusterer == UNSCALED or may_shift_for(clusterer))


def _prepared(preparation: Estimator, X: Matrix) -> Matrix:
    return X if preparation is None else as_floats(preparation.transform(X))
