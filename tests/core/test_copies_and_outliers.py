import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from slicewise.core.arrays import dense
from slicewise.core.copies import first_copies
from slicewise.core.outliers import (
    is_outlier,
    tamed,
    tamed_rows,
    tamed_target,
    usual_range,
    usual_ranges,
)

SEEDS = st.integers(0, 999)


def n_copies(X, y):
    return int((first_copies(X, y) != np.arange(len(y))).sum())


@given(SEEDS, st.integers(2, 6), st.integers(3, 12))
def test_copies_of_measured_rows_share_their_first_position(seed, times, n_columns):
    generator = np.random.default_rng(seed)
    X, y = generator.normal(size=(150, n_columns)).round(3), generator.integers(2, size=150)
    X[::7, 0] = np.nan
    original = np.tile(np.arange(150), times)
    np.testing.assert_array_equal(first_copies(X[original], y[original]), original)


@given(SEEDS)
def test_an_oversampled_class_is_found_among_categories(seed):
    generator = np.random.default_rng(seed)
    X, y = generator.integers(4, size=(500, 9)) * 1.0, np.arange(500) < 40
    original = np.r_[np.arange(500), np.repeat(np.arange(40), 5)]
    assert 190 <= n_copies(X[original], y[original]) <= 203


@given(SEEDS, st.integers(1, 10), st.sampled_from([300, 3000]), st.booleans())
def test_repeats_among_few_values_are_no_copies(seed, n_columns, n_rows, noisy):
    generator = np.random.default_rng(seed)
    X = generator.integers(2, size=(n_rows, n_columns)) * 1.0
    y = generator.integers(2, size=n_rows) if noisy else X.sum(axis=1) % 2
    assert n_copies(X, y) <= 0.03 * n_rows


@given(SEEDS)
def test_columns_that_restate_each_other_make_no_copies(seed):
    generator = np.random.default_rng(seed)
    town, plan = generator.integers(40, size=3000), generator.integers(3, size=3000)
    X = np.column_stack([town, town * 7.5, -town, town // 4, plan]) * 1.0
    assert n_copies(X, generator.random(3000) < 0.2 + 0.2 * plan) <= 30


def test_a_row_of_zeros_that_fills_the_table_is_no_copy():
    X = np.random.default_rng(0).normal(size=(1000, 20))
    X[:300] = 0
    assert n_copies(X, X[:, 0] > 0) == 0


@given(SEEDS, st.sampled_from([1e-9, 1, 1e6]), st.sampled_from([0, 1e3]))
def test_outliers_are_found_in_any_unit(seed, unit, offset):
    values = np.random.default_rng(seed).normal(size=200)
    values[:3] = -9999, 1e7, np.nan
    values = (values + offset) * unit
    usual = usual_range(values)
    assert np.flatnonzero(is_outlier(values, usual)).tolist() == [0, 1]
    np.testing.assert_array_equal(
        tamed(values, usual), [values[3:].min(), values[3:].max(), *values[2:]]
    )


@pytest.mark.parametrize(
    "values",
    [
        np.random.default_rng(0).lognormal(0, 1.5, 5000),
        (np.arange(1000) < 2) * 1.0,
        np.r_[np.zeros(997), 1, 50, 3000],
        np.r_[np.arange(900.0), np.full(100, 99999)],
        np.full(50, np.nan),
    ],
    ids=["a long tail", "a rare flag", "mostly zeros", "a common code", "blanks"],
)
def test_what_is_no_outlier(values):
    assert not is_outlier(values, usual_range(values)).any()


@given(SEEDS)
def test_repeats_by_chance_are_no_copies_in_mixed_columns_either(seed):
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(125, 12))[generator.integers(125, size=2000)]
    assert n_copies(X, generator.random(2000) < 0.3) == 0


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_copies_are_found_in_wide_rows(storage):
    generator = np.random.default_rng(0)
    X = generator.poisson(0.1, (200, 300)) * 1.0
    original = np.r_[np.arange(200), np.arange(50)]
    np.testing.assert_array_equal(first_copies(storage(X[original]), original % 2), original)


@given(SEEDS, st.sampled_from([5, 40, 3000]))
def test_screening_columns_misses_no_outlier(seed, n_rows):
    X = np.random.default_rng(seed).standard_cauchy((n_rows, 5))
    X[::3, 0] = np.nan
    expected = np.column_stack([usual_range(column) for column in X.T])
    np.testing.assert_array_equal(usual_ranges(X), expected)


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_a_lone_cell_in_a_constant_column_is_an_outlier_but_rare_amounts_are_not(storage):
    X = np.zeros((1000, 3))
    X[:, 0] = np.linspace(1, 2, 1000)
    X[:, 1:] = 5
    X[0, 1] = 999999
    X[:4, 2] = 1e4, 2e4, 3e4, 4e4
    expected = X.copy()
    expected[0, 1] = 6
    rows = storage(X)
    np.testing.assert_array_equal(dense(tamed_rows(rows, usual_ranges(rows))), expected)
    assert rows[0, 1] == 999999


def test_a_target_is_tamed_only_far_beyond_a_long_tail():
    y = np.r_[np.linspace(0, 1, 998), 20, 999999]
    np.testing.assert_array_equal(tamed_target(y)[-2:], [20, 1])
    claims = np.r_[np.zeros(994), 1, 5000, 6000, 7000, 8000, 9000]
    np.testing.assert_array_equal(tamed_target(claims), claims)
