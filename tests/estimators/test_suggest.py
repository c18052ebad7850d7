import numpy as np
from samples import blobs

from slicewise import suggest


def test_without_labels_each_cluster_gives_one_row():
    X, cluster = blobs(400, 8, spread=0.3)
    assert sorted(cluster[suggest(X, count=8)]) == list(range(8))


def test_with_labels_the_rows_lie_near_the_border_and_are_new():
    X = np.random.default_rng(0).uniform(-1, 1, (2000, 2))
    chosen = suggest(X, np.where(np.arange(2000) < 100, X[:, 0] > 0, np.nan), 20)
    assert len(set(chosen)) == 20
    assert chosen.min() >= 100
    assert np.median(np.abs(X[chosen, 0])) < 0.2


def test_copies_are_suggested_once_and_not_if_labelled():
    X = np.repeat(np.eye(3), 10, axis=0)
    assert suggest(X, ["a"] + [None] * 29, 5).tolist() == [10, 20]


def test_units_offsets_and_an_outlier_leave_each_cluster_its_row():
    X, cluster = blobs(400, 8, spread=0.3)
    changed = X * [1e6, 1e-6, 1, 1] + [0, 0, 1.7e9, 0]
    np.testing.assert_array_equal(suggest(changed, count=8), suggest(X, count=8))
    changed[0, 3] = 999999
    assert sorted(cluster[suggest(changed, count=8)]) == list(range(8))
