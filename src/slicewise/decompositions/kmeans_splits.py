"""Spil's rule: split the classes the way that k-means splits their rows."""

from dataclasses import replace

import numpy as np
from sklearn.cluster import KMeans

from slicewise.core.arrays import Array, Matrix, row_hashes
from slicewise.core.conditioning import Conditioner
from slicewise.core.rows import Rows
from slicewise.core.seeds import derive_seed, sample_keeping_classes
from slicewise.core.threads import parallel_map
from slicewise.decompositions.mapping import Tree, complete
from slicewise.decompositions.probe import without_blanks

_MAX_ROWS = 5000
# Trying every k costs the cube of the classes over a tree, so large groups try a few.
_MAX_CLASSES_FOR_EVERY_K = 32
_FEW_K = (2, 3, 4, 8)


def class_counts(clusters: Array, codes: Array, k: int, n_classes: int = 0) -> Array:
    """Clusters by classes: the number of rows."""
    counts = np.zeros((k, max(codes.max() + 1, n_classes)))
    np.add.at(counts, (clusters, codes), 1)
    return counts


def fit_kmeans(X: Matrix, k: int, seed: int) -> KMeans:
    return KMeans(min(k, len(np.unique(row_hashes(X)))), n_init=1, random_state=seed).fit(X)


def best_fit(counts: Array) -> tuple[float, Array]:
    """The set of classes that best matches one cluster, and their phi coefficient.

    For each cluster, classes are ranked by the share of their rows inside it, and every
    leading run is a candidate. So a split comes out even where one cluster takes all.
    """
    class_sizes, total = counts.sum(axis=0), counts.sum()
    ranked = np.argsort(-counts / class_sizes, axis=1, kind="stable")
    in_both = np.take_along_axis(counts, ranked, 1).cumsum(axis=1)[:, :-1]
    in_set = class_sizes[ranked].cumsum(axis=1)[:, :-1]
    in_cluster = counts.sum(axis=1, keepdims=True)
    spread = np.sqrt(in_set * (total - in_set) * in_cluster * (total - in_cluster))
    phi = (total * in_both - in_set * in_cluster) / np.maximum(spread, 1)
    cluster, last = np.unravel_index(phi.argmax(), phi.shape)
    return float(phi[cluster, last]), ranked[cluster, : last + 1]


def kmeans_split(
    rows: Rows, codes: list[int], seed: int, n_jobs: int | None
) -> tuple[list[int], KMeans | None]:
    """One side of the best fit over all k, and the k-means that gave it."""
    members = np.flatnonzero(rows.labelled & np.isin(rows.y, codes))
    present, labels = np.unique(rows.y[members], return_inverse=True)
    if len(present) < 2:
        return codes[:1], None
    node_seed = derive_seed(seed, codes)
    sample = sample_keeping_classes(labels, _MAX_ROWS, node_seed)
    X = without_blanks(rows.X[members[sample]])

    def try_k(k: int) -> tuple[float, Array, KMeans]:
        kmeans = fit_kmeans(X, k, node_seed)
        return *best_fit(class_counts(kmeans.labels_, labels[sample], k)), kmeans

    every_k = len(present) <= _MAX_CLASSES_FOR_EVERY_K
    fits = parallel_map(try_k, range(2, len(present) + 1) if every_k else _FEW_K, n_jobs)
    _, side, kmeans = max(fits, key=lambda fit: fit[0])
    return present[side].tolist(), kmeans


def kmeans_tree(rows: Rows, start: Tree, seed: int, n_jobs: int | None) -> Tree:
    rows = replace(rows, X=Conditioner.for_stray_units(rows.X).transform(rows.X))
    return complete(start, lambda codes: kmeans_split(rows, codes, seed, n_jobs)[0])
