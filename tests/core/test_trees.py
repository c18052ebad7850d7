import numpy as np
import pytest
from samples import blobs
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.tree import DecisionTreeRegressor

from slicewise.core.trees import Trees
from slicewise.decompositions.tree_leaves import numbered_leaves


@pytest.mark.parametrize("n_classes", [2, 4])
def test_trees_predict_as_the_booster_that_they_were_copied_from(n_classes):
    generator = np.random.default_rng(0)
    X, y = blobs(900, n_classes, spread=5.0)
    X[(y == 1) & (generator.random(len(X)) < 0.5), 0] = np.nan  # Being blank tells something.
    booster = HistGradientBoostingClassifier(max_iter=12).fit(X.round(1), y)
    nodes = [tree.nodes for trees in booster._predictors for tree in trees]
    baseline = booster._baseline_prediction.ravel()
    trees = Trees.from_nodes(nodes, len(baseline))

    new = X[generator.integers(len(X), size=5000)]
    new[generator.random(new.shape) < 0.1] = np.nan
    new[: len(trees.threshold)] = trees.threshold.clip(max=99)[:, None]
    scores = baseline + trees.sums(new, len(baseline))
    np.testing.assert_allclose(scores.squeeze(), booster.decision_function(new), atol=1e-12)


@pytest.mark.parametrize("n_leaves", [1, 2, 255, 256, 400])
def test_rows_reach_the_leaves_that_scikit_learn_finds(n_leaves):
    X = np.random.default_rng(0).normal(size=(n_leaves, 3)).astype(np.float32)
    fitted = DecisionTreeRegressor(random_state=0).fit(X, X.sum(axis=1))
    tree = fitted.tree_
    trees = numbered_leaves(tree.children_left, tree.children_right, tree.feature, tree.threshold)
    expected = np.unique(fitted.apply(X), return_inverse=True)[1]
    for rows in (X, sparse.csr_array(X)):
        np.testing.assert_array_equal(trees.sums(rows)[:, 0], expected)
