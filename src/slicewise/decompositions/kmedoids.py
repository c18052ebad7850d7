"""k-medoids with restarts, at any number of rows."""

from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClusterMixin

from slicewise.core.arrays import Array, positions_by_value
from slicewise.core.distances import nearest_centre, squared_distances
from slicewise.core.outliers import tamed_rows, usual_ranges
from slicewise.core.parameters import check_count, checked_input
from slicewise.core.seeds import as_seed, sample_of
from slicewise.core.threads import one_native_thread

_CANDIDATES = 64


class KMedoids(ClusterMixin, BaseEstimator):
    """Choose the rows that minimise the summed Euclidean distance to the nearest of them.

    Each restart swaps medoids for other rows until no swap helps. Above `max_samples` rows the
    restarts run on a sample, and the best result is refined on all rows, so memory stays linear.

    Parameters
    ----------
    n_clusters : the number of medoids.
    n_init : the number of random restarts.
    max_iter : the most swaps in a restart, and the most refining steps.
    max_samples : the most rows in the distance matrix (but ten for each medoid).

    Attributes
    ----------
    medoid_indices_, cluster_centers_, labels_, inertia_ (the summed distance), n_iter_
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        n_init: int = 50,
        max_iter: int = 1000,
        max_samples: int = 2000,
        random_state: Any = None,
    ):
        self.n_clusters = n_clusters
        self.n_init = n_init
        self.max_iter = max_iter
        self.max_samples = max_samples
        self.random_state = random_state

    def _validate_params(self) -> None:
        for name in ("n_clusters", "n_init", "max_iter", "max_samples"):
            check_count(getattr(self, name), name)

    def fit(self, X: Any, y: Any = None) -> Self:
        from slicewise.decompositions.medoid_swaps import swap_until_stable  # Loads numba.

        self._validate_params()
        X = checked_input(self, X, reset=True)
        if len(X) < self.n_clusters:
            raise ValueError(f"n_samples={len(X)} is below n_clusters={self.n_clusters}.")
        self.usual_ = usual_ranges(X)
        X = tamed_rows(X, self.usual_)
        seed = as_seed(self.random_state)
        generator = np.random.default_rng(seed)
        sample = sample_of(np.arange(len(X)), max(self.max_samples, 10 * self.n_clusters), seed)
        distances = cdist(X[sample], X[sample])
        starts = [generator.permutation(len(sample))[: self.n_clusters] for _ in range(self.n_init)]
        results = [swap_until_stable(distances, start, self.max_iter) for start in starts]
        _, best, swaps = min(results, key=lambda result: result[0])
        medoids = np.sort(sample[best])
        with one_native_thread():
            if len(sample) < len(X):
                medoids = _refined(X, medoids, self.max_iter)
            self.labels_ = nearest_centre(X, X[medoids])
        self.medoid_indices_, self.cluster_centers_ = medoids, X[medoids]
        self.n_iter_ = swaps + 1
        self.inertia_ = float(np.linalg.norm(X - self.cluster_centers_[self.labels_], axis=1).sum())
        return self

    def predict(self, X: Any) -> Array:
        X = tamed_rows(checked_input(self, X), self.usual_)
        return nearest_centre(X, self.cluster_centers_)


def _refined(X: Array, medoids: Array, max_iter: int) -> Array:
    """Move each medoid to the best of the members near its cluster's mean, and reassign."""
    for _ in range(max_iter):
        moved = medoids.copy()
        for cluster, members in positions_by_value(nearest_centre(X, X[medoids])):
            rows = X[members]
            central = np.argsort(np.linalg.norm(rows - rows.mean(axis=0), axis=1))[:_CANDIDATES]
            candidates = np.append(medoids[cluster], members[central])
            costs = np.sqrt(squared_distances(rows, X[candidates])).sum(axis=0, dtype=float)
            if costs.min() < costs[0] * (1 - 1e-6):
                moved[cluster] = candidates[costs.argmin()]
        if np.array_equal(moved, medoids):
            break
        medoids = moved
    return medoids
