import warnings

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from samples import blobs
from sklearn.linear_model import LogisticRegression

from slicewise import LogisticClassifier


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
    peer = LogisticRegression(C=C, solver="newton-cg", tol=1e-9, max_iter=5000)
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
