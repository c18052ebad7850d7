"""A clustering as a tree of cells, which finds a row's nearest cells without trying them all.

A cell's cost for a row is its regret: how much farther, in squared distance, each centre on
the way down is than the nearest of its siblings. The row's own cell has none. A cell's best
child costs what the cell does, so a beam of width k finds the k cheapest leaves exactly.
"""

from dataclasses import dataclass
from math import ceil

import numpy as np
from sklearn.utils.extmath import row_norms

from slicewise.core.arrays import (
    Array,
    Estimator,
    Matrix,
    blocks,
    mean_by_label,
    normalise_rows,
    positions_by_value,
)
from slicewise.core.centres import quick_centres
from slicewise.core.distances import nearest_centre, smallest, squared_distances
from slicewise.core.seeds import derive_seed, sample_of
from slicewise.core.threads import parallel_map

_MAX_BRANCHES = 256
# Cells come out unequal, so aiming below the limit saves splitting most of them again.
_FILL = 0.7
_BLOCK_ROWS = 4096
# Membership falls by a factor e for this share of the squared spread within cells.
_SOFTNESS = 0.5


@dataclass(frozen=True)
class Cells:
    """Node 0 is the root. A node's children are consecutive; leaves are numbered in order."""

    centres: Array
    first_child: Array
    n_children: Array
    temperature: float
    clusterer: Estimator
    cluster_labels: Array | None

    @property
    def leaves(self) -> Array:
        return np.flatnonzero(self.n_children == 0)

    def memberships(self, X: Matrix, k: int, n_jobs: int | None = None) -> tuple[Array, Array]:
        """Each row's `k` nearest leaves, nearest first, and weights that sum to one."""
        X = X.astype(self.centres.dtype, copy=False)
        leaves = self.leaves
        k = min(k, len(leaves))
        width = 1 if k == 1 else min(k + 1, len(leaves))
        row_blocks = blocks(X.shape[0], _BLOCK_ROWS)
        parts = parallel_map(lambda block: self._search(X[block], width), row_blocks, n_jobs)
        nodes, costs = (np.concatenate(part) for part in zip(*parts, strict=True))
        weights = np.exp(-costs.astype(float) / self.temperature)
        if width > k:
            # A leaf fades out just as the next takes its place, so predictions do not jump.
            weights = weights[:, :k] - weights[:, k:]
        return np.searchsorted(leaves, nodes[:, :k]), normalise_rows(weights)

    def _search(self, X: Matrix, width: int) -> tuple[Array, Array]:
        nodes, costs = np.full((X.shape[0], width), -1), np.full((X.shape[0], width), np.inf)
        nodes[:, 0], costs[:, 0] = 0, 0
        while (inner := (nodes >= 0) & (self.n_children[nodes] > 0)).any():
            active = np.flatnonzero(inner.any(axis=1))
            next_nodes = np.full((len(active), width, width), -1)
            next_costs: Array = np.full(next_nodes.shape, np.inf)
            next_nodes[..., 0], next_costs[..., 0] = nodes[active], costs[active]
            for node, positions in positions_by_value(np.where(inner, nodes, -1)[active]):
                row, slot = np.divmod(positions, width)
                regrets = self._regrets(X if node == 0 else X[active[row]], node)
                best = smallest(regrets, width)
                child_costs = np.take_along_axis(regrets, best, 1) + costs[active[row], slot, None]
                next_nodes[row, slot, : best.shape[1]] = self.first_child[node] + best
                next_costs[row, slot, : best.shape[1]] = child_costs
            next_costs = next_costs.reshape(len(active), -1)
            kept = smallest(next_costs, width)
            nodes[active] = np.take_along_axis(next_nodes.reshape(len(active), -1), kept, 1)
            costs[active] = np.take_along_axis(next_costs, kept, 1)
        return nodes, costs

    def _regrets(self, X: Matrix, node: int) -> Array:
        uses_clusterer = node == 0 and self.clusterer is not None
        if uses_clusterer and hasattr(self.clusterer, "predict_proba"):
            posterior = self.clusterer.predict_proba(X)[:, self.cluster_labels]
            costs = -self.temperature * np.log(np.maximum(posterior, 1e-300))
            return np.asarray(costs - costs.min(axis=1, keepdims=True))
        first = self.first_child[node]
        costs = squared_distances(X, self.centres[first : first + self.n_children[node]])
        if uses_clusterer:
            chosen = self.clusterer.predict(X)[:, None] == self.cluster_labels
            nearest = costs.min(axis=1, keepdims=True)
            costs = np.where(chosen, nearest, costs + 1e-4 * self.temperature)
        return np.asarray(costs - costs.min(axis=1, keepdims=True))


def grow_cells(
    X: Matrix, clusterer: Estimator, max_rows: int | None, seed: int
) -> tuple[Cells, Array]:
    """The cells, none empty and none above `max_rows`, and each row's own leaf.

    A fitted `clusterer` makes the first cut. All others are made by a quick k-means.
    """
    members = [np.arange(X.shape[0])]
    centres = [mean_by_label(X, np.zeros(X.shape[0], int), 1)[0]]
    first_child, n_children = [], []
    cluster_labels = None
    for node, rows in enumerate(members):  # The list grows as cells are split.
        first_child.append(len(members))
        if node == 0 and clusterer is not None:
            branch, branch_centres, cluster_labels = _cut_by(clusterer, X)
        elif max_rows is not None and len(rows) > max_rows:
            n_branches = min(ceil(len(rows) / max(_FILL * max_rows, 1)), _MAX_BRANCHES)
            part = X if node == 0 else X[rows]
            branch, branch_centres = _cut(part, n_branches, derive_seed(seed, node))
        else:
            n_children.append(0)
            continue
        n_children.append(len(branch_centres))
        centres.extend(branch_centres)
        members.extend(rows[positions] for _, positions in positions_by_value(branch))

    leaves = np.flatnonzero(np.array(n_children) == 0)
    leaf_of = np.empty(X.shape[0], int)
    for leaf, node in enumerate(leaves.tolist()):
        leaf_of[members[node]] = leaf
    node_centres = np.array(centres, dtype=X.dtype)
    sample = sample_of(members[0], 2000, seed)
    spread = row_norms(
        np.asarray(X[sample] - node_centres[leaves[leaf_of[sample]]]), squared=True
    ).mean()
    router = None if cluster_labels is None else clusterer
    temperature = _SOFTNESS * float(spread) or 1.0
    shape = np.array(first_child), np.array(n_children)
    return Cells(node_centres, *shape, temperature, router, cluster_labels), leaf_of


def _attracted(X: Matrix, centres: Array) -> tuple[Array, Array]:
    """Each row's centre, among the centres that attract any row."""
    used, branch = np.unique(nearest_centre(X, centres), return_inverse=True)
    return branch, centres[used]


def _cut_by(clusterer: Estimator, X: Matrix) -> tuple[Array, Array, Array | None]:
    routes_itself = hasattr(clusterer, "predict")
    labels = clusterer.predict(X) if routes_itself else np.asarray(clusterer.labels_)
    # Noise, labelled -1, forms no cluster: those rows join the nearest one.
    kept = np.flatnonzero(labels >= 0) if (labels >= 0).any() else np.arange(len(labels))
    used, branch = np.unique(labels[kept], return_inverse=True)
    centres = mean_by_label(X if len(kept) == len(labels) else X[kept], branch, len(used))
    if not routes_itself:
        return *_attracted(X, centres), None
    if len(kept) < len(labels):
        clustered, branch = branch, nearest_centre(X, centres)
        branch[kept] = clustered
    return branch, centres, used


def _cut(X: Matrix, n_branches: int, seed: int) -> tuple[Array, Array]:
    branch, centres = _attracted(X, quick_centres(X, n_branches, seed))
    if len(centres) > 1:
        return branch, centres
    # No distance tells these rows apart, so they are split at random into equal parts.
    branch = np.random.default_rng(seed).permutation(X.shape[0]) % n_branches
    return branch, mean_by_label(X, branch, n_branches)
