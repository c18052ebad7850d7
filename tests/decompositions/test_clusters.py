import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from samples import public
from sklearn.mixture import GaussianMixture

from slicewise.core.rows import Rows
from slicewise.decompositions.cells import grow_cells
from slicewise.decompositions.clusters import Clusters


def plan(X, **settings):
    return Clusters(**settings).plan(Rows.read(X, np.arange(len(X)) % 2, classify=True), seed=0)


def assert_bounded_and_complete(X, bound, overlap):
    slices = plan(X, max_slice_size=bound, overlap=overlap).slices
    assert all(0 < len(piece.rows) == len(np.unique(piece.rows)) <= bound for piece in slices)
    uses = np.bincount(np.concatenate([piece.rows for piece in slices]), minlength=len(X))
    assert 1 <= uses.min() <= uses.max() <= overlap


@given(
    st.integers(1, 400),
    st.integers(1, 400),
    st.integers(4, 60),
    st.integers(1, 4),
    st.integers(0, 99),
)
def test_slices_keep_the_bound_and_lose_no_row(n_rows, n_distinct, bound, overlap, seed):
    generator = np.random.default_rng(seed)
    X = generator.standard_cauchy((n_distinct, 2))[generator.integers(n_distinct, size=n_rows)]
    assert_bounded_and_complete(X, bound, overlap)


def test_50_000_identical_rows_keep_the_bound():
    assert_bounded_and_complete(
        np.vstack([np.ones((50_000, 3)), np.random.default_rng(0).normal(size=(2000, 3))]), 2000, 4
    )


def test_shuttle_keeps_the_bound():
    assert_bounded_and_complete(
        pd.read_csv(public("tables/shuttle.csv")).iloc[:, :-1].to_numpy(float), 2000, 4
    )


@given(st.integers(0, 99), st.integers(1, 6))
def test_a_narrow_beam_finds_the_same_leaves_as_a_full_search(seed, k):
    X = np.random.default_rng(seed).exponential(size=(300, 3)) ** 2
    cells, home = grow_cells(X, None, 20, seed)
    leaves, weights = cells.memberships(X, k)
    np.testing.assert_array_equal(leaves[:, 0], home)
    np.testing.assert_array_equal(leaves, cells.memberships(X, len(cells.leaves))[0][:, :k])
    np.testing.assert_allclose(weights.sum(axis=1), 1)
    assert (np.diff(weights, axis=1) <= 1e-12).all()


def test_a_mixtures_fuzzy_weights_are_its_posteriors():
    X = np.random.default_rng(0).normal(size=(200, 2))
    found = plan(X, clusterer=GaussianMixture(3, random_state=0), fuzzy=True)
    posteriors = GaussianMixture(3, random_state=0).fit(X).predict_proba(X)
    for cluster, piece in enumerate(found.slices):
        np.testing.assert_allclose(piece.weights, posteriors[piece.rows, cluster], atol=1e-6)
