import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import blobs
from sklearn.linear_model import LogisticRegression

from slicewise import LogisticClassifier
from slicewise.core.threads import one_native_thread


@given(
    st.integers(2, 5),
    st.sampled_from([0.01, 1.0, 100.0]),
    st.sampled_from([0.3, 6.0]),
    st.sampled_from([1, 1000]),
    st.integers(0, 99),
)
def test_it_solves_scikit_learns_problem(n_classes, C, spread, unit, seed):
    X, y = blobs(150, n_classes, spread=spread, seed=seed)
    X[:, 0] *= unit
    weights = np.random.default_rng(seed).uniform(0.5, 2, 150)
    peer = LogisticRegression(alpha=1 / C, solver="newton-cg", tol=1e-9, max_iter=5000)
    with warnings.catch_warnings(action="ignore"):
        expected = peer.fit(X, y, weights).predict_proba(X)
    np.testing.assert_allclose(
        LogisticClassifier(C).fit(X, y, weights).predict_proba(X), expected, atol=2e-3
    )


def test_the_penalty_is_chosen_on_held_out_rows():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(300, 30))
    assert LogisticClassifier(None).fit(X, generator.integers(2, size=300)).C_ == 0.03
    assert LogisticClassifier(None).fit(X[:, :2], X[:, 0] > 0).C_ == 30


@pytest.mark.parametrize(
    ("C", "spread", "unit"), [(0.01, 6, 1), (1, 0.3, 300), (1, 30, 1), (100, 0.3, 1), (100, 6, 300)]
)
def test_many_coefficients_reach_scikit_learns_optimum(C, spread, unit):
    generator = np.random.default_rng(0)
    y, weights = generator.integers(12, size=900), generator.integers(4, size=900)
    numbers = generator.normal(size=(12, 50))[y] + spread * generator.normal(size=(900, 50))
    levels = np.eye(10)[generator.integers(10, size=900)]
    X = np.column_stack([unit * numbers[:, :2] / spread, numbers, levels, np.ones(900)])

    def objective(model):
        right = model.predict_proba(X)[np.arange(900), y].clip(1e-300)
        return -weights @ np.log(right) + (model.coef_**2).sum() / (2 * C)

    peer = LogisticRegression(alpha=1 / C, solver="newton-cholesky", tol=1e-8)
    with warnings.catch_warnings(action="ignore"), one_native_thread():
        lowest = objective(peer.fit(X, y, weights))
    assert objective(LogisticClassifier(C).fit(X, y, weights)) <= 1.001 * lowest


def test_many_constant_columns_give_the_classes_shares():
    X, y = np.ones((1600, 200)), np.arange(1600) % 4
    np.testing.assert_allclose(LogisticClassifier().fit(X, y).predict_proba(X[:1]), 0.25, 1e-4)
