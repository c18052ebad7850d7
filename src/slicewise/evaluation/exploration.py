"""Spil's exploration: how well k-means alone, flat or along the class tree, recovers the classes.

Clusters are found without labels and named by their training rows' labels. All figures are on
test rows. A class's precision is the share of the rows given its name that belong to it.
"""

import numpy as np
from scipy.optimize import linear_sum_assignment

from slicewise.core.arrays import Array
from slicewise.core.rows import Rows
from slicewise.decompositions.kmeans_splits import class_counts, fit_kmeans, kmeans_split

MAX_CLUSTERS = 32


def precisions(y: Array, guesses: Array, n_classes: int) -> Array:
    """Zero for a class that is never given."""
    return np.bincount(y[y == guesses], minlength=n_classes) / np.maximum(
        np.bincount(guesses, minlength=n_classes), 1
    )


def by_cluster_count(rows: Rows, X: Array, y: Array, seed: int) -> Array:
    """For k = 2, 3, ...: each class's precision and recall in the cluster that holds most of it."""
    figures, classes = [], np.arange(rows.n_outputs)
    for k in range(2, min(rows.n_outputs, MAX_CLUSTERS) + 1):
        kmeans = fit_kmeans(rows.X, k, seed)
        home = class_counts(kmeans.labels_, rows.y, k, len(classes)).argmax(axis=0)
        counts = class_counts(kmeans.predict(X), y, k, len(classes))
        sizes = np.array([counts.sum(axis=1)[home], counts.sum(axis=0)])
        figures.append(counts[home, classes] / np.maximum(sizes, 1))
    return np.array(figures)


def flat_guesses(rows: Rows, X: Array, seed: int) -> Array:
    """One cluster for each class, matched one to one; the best of ten k-means runs."""
    runs = [fit_kmeans(rows.X, rows.n_outputs, seed + run) for run in range(10)]
    kmeans = min(runs, key=lambda run: run.inertia_)
    counts = class_counts(kmeans.labels_, rows.y, rows.n_outputs, rows.n_outputs)
    return np.asarray(linear_sum_assignment(-counts)[1][kmeans.predict(X)])


def graph_guesses(rows: Rows, X: Array, codes: list[int], seed: int) -> Array:
    """Send rows down the k-means tree. At each split, a cluster goes to the side of most of its rows."""
    if len(codes) == 1 or not len(X):
        return np.full(len(X), codes[0])
    left, kmeans = kmeans_split(rows, codes, seed, None)
    goes_left = np.zeros(len(X), bool)
    if kmeans is not None:
        at_node = np.isin(rows.y, codes)
        counts = class_counts(
            kmeans.predict(rows.X[at_node]),
            np.isin(rows.y[at_node], left).astype(int),
            kmeans.n_clusters,
            2,
        )
        goes_left = counts.argmax(axis=1)[kmeans.predict(X)] == 1
    guesses = np.empty(len(X), int)
    for side, mask in ((sorted(left), goes_left), (sorted(set(codes) - set(left)), ~goes_left)):
        guesses[mask] = graph_guesses(rows, X[mask], side, seed)
    return guesses
