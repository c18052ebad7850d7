import tracemalloc
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import blobs
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

from slicewise import KMedoids


@given(st.integers(4, 16), st.integers(1, 4), st.integers(0, 999), st.booleans())
def test_it_finds_the_optimum_that_brute_force_finds(n_rows, k, seed, on_grid):
    X = np.random.default_rng(seed).normal(size=(n_rows, 2))
    X = X.round() if on_grid else X
    distances = cdist(X, X)
    best = min(
        distances[list(medoids)].min(axis=0).sum() for medoids in combinations(range(n_rows), k)
    )
    model = KMedoids(k, random_state=0).fit(X)
    assert model.inertia_ == pytest.approx(best)
    np.testing.assert_array_equal(model.cluster_centers_, X[model.medoid_indices_])


def test_60_000_rows_need_no_full_distance_matrix():
    X, truth = blobs(60_000, 5, 20)
    KMedoids(2).fit(X[:10])  # Compiling allocates too.
    tracemalloc.start()
    model = KMedoids(5, random_state=0).fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
    assert adjusted_rand_score(truth, model.labels_) > 0.99
