import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_info, threadpool_limits

from slicewise.core.arrays import row_hashes
from slicewise.core.distances import nearest_rows
from slicewise.core.rows import Rows
from slicewise.core.threads import parallel_map, read_ahead, thread_count


@given(st.integers(1, 2500), st.integers(1, 16), st.sampled_from([0, 1e4]), st.integers(0, 99))
def test_nearest_rows_are_exact_even_in_tight_far_clusters(n_points, k, gap, seed):
    generator = np.random.default_rng(seed)
    points, queries = (
        generator.normal(size=(n, 3)) + gap * generator.integers(2, size=(n, 1))
        for n in (n_points, 20)
    )
    np.testing.assert_allclose(
        nearest_rows(queries, points, k)[1], np.sort(cdist(queries, points))[:, :k], rtol=1e-3
    )


@given(st.sampled_from([np.float32, np.float64]), st.integers(1, 12), st.integers(0, 99))
def test_rows_hash_alike_exactly_when_equal(dtype, n_columns, seed):
    X = (
        np.random.default_rng(seed).integers(-1, 2, (3000, n_columns))
        * np.where(np.arange(3000) % 2, 1.0, -1.0)[:, None]
    ).astype(dtype)
    assert len(np.unique(row_hashes(X))) == len(np.unique(X + 0.0, axis=0))
    np.testing.assert_array_equal(row_hashes(sparse.csr_array(X)), row_hashes(X))


@pytest.mark.parametrize(
    "y",
    [
        ["a", None, "b"],
        ["a", np.nan, "b"],
        [-1, np.nan, 1],
        [-1, None, 1],
        pd.Series(["a", None, "b"]),
        pd.array([3, None, 5], "Int64"),
        pd.Series(["a", None, "b"], dtype="category"),
    ],
)
def test_every_kind_of_blank_is_unlabelled(y):
    rows = Rows.read(np.zeros((3, 1)), y, classify=True)
    assert rows.labelled.tolist() == [True, False, True]
    assert rows.classes.tolist() == [y[0], y[2]]


def blas_threads(_=None):
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_tasks_get_one_native_thread_and_the_limit_is_lifted_after():
    with threadpool_limits(2):
        assert thread_count(None) == 2
        assert parallel_map(blas_threads, range(3)) == [{1}] * 3
        assert parallel_map(thread_count, [4, 4]) == [1, 1]
        assert blas_threads() == {2}


def test_reading_ahead_keeps_the_order_and_raises_an_error_in_its_place():
    def items():
        yield from (None, 0, 1)
        raise ValueError("damaged")

    seen = []
    with pytest.raises(ValueError, match="damaged"):
        seen.extend(read_ahead(items()))
    assert seen == [None, 0, 1]
