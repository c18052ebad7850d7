import numpy as np
import pytest
from samples import blobs
from scipy import sparse
from sklearn.tree import DecisionTreeRegressor

import slicewise as sw
from slicewise.core.rows import Rows
from slicewise.decompositions.tree_leaves import numbered_leaves


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("n_classes", [None, 2, 4])
def test_boosting_predicts_as_the_booster_that_it_was_copied_from(n_classes, dtype):
    generator = np.random.default_rng(0)
    X, y = blobs(900, n_classes or 4, spread=5.0)
    X = X.round(1).astype(dtype)
    X[(y == 1) & (generator.random(len(X)) < 0.5), 0] = np.nan  # Being blank tells something.
    kind = sw.BoostingClassifier if n_classes else sw.BoostingRegressor
    model = kind(max_iter=12, random_state=0)
    rows = Rows.read(X, y, classify=bool(n_classes))
    model.fit_rows(rows)
    booster = model._fit_booster(rows)

    new = X[generator.integers(len(X), size=20_000)]
    new[generator.random(new.shape) < 0.1] = np.nan
    new[: len(model.trees_.threshold)] = model.trees_.threshold.clip(max=99)[:, None]
    expected = booster.predict_proba(new) if n_classes else booster.predict(new)[:, None]
    np.testing.assert_allclose(model.outputs(new), expected, atol=1e-12)
    np.testing.assert_allclose(model.outputs(new[:1]), expected[:1], atol=1e-12)
    assert model.n_iter_ == booster.n_iter_


@pytest.mark.parametrize("n_leaves", [1, 2, 255, 256, 400])
def test_rows_reach_the_leaves_that_scikit_learn_finds(n_leaves):
    X = np.random.default_rng(0).normal(size=(n_leaves, 3)).astype(np.float32)
    fitted = DecisionTreeRegressor(random_state=0).fit(X, X.sum(axis=1))
    tree = fitted.tree_
    trees = numbered_leaves(tree.children_left, tree.children_right, tree.feature, tree.threshold)
    expected = np.unique(fitted.apply(X), return_inverse=True)[1]
    for rows in (X, sparse.csr_array(X)):
        np.testing.assert_array_equal(trees.sums(rows)[:, 0], expected)
