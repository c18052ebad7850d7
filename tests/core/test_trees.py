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


def walked(trees, row):
    total = 0.0
    for root, first_leaf in zip(trees.root, trees.first_leaf, strict=True):
        node, (test, child, leaf) = 0, trees.nodes[root]
        while child != node:
            value = row[trees.columns[trees.column[test]]]
            passes = trees.blank_passes[test] if np.isnan(value) else value > trees.threshold[test]
            node = child + passes
            test, child, leaf = trees.nodes[root + node]
        total += trees.values[first_leaf + leaf, 0]
    return total


@pytest.mark.parametrize("seed", range(12))
def test_few_rows_and_many_reach_the_leaves_of_a_plain_walk(seed):
    """Small trees are tables, others are scanned, and the largest are stepped down."""
    generator = np.random.default_rng(seed)
    levels = np.r_[-np.inf, np.inf, generator.normal(size=2**seed)]
    sizes = 2 ** generator.integers(1, 11, size=8) - 1
    first_child = np.concatenate([2 * np.arange(n) + 1 for n in sizes])
    first_child[first_child >= np.repeat(sizes, sizes)] = 0
    n_nodes = sizes.sum()
    tests = generator.integers(3, size=n_nodes), generator.choice(levels, n_nodes)
    values = generator.normal(size=((first_child == 0).sum(), 1))
    trees = Trees.of(sizes, *tests, generator.random(n_nodes) < 0.5, first_child, values)

    X = generator.choice(np.r_[levels, levels + 1e-9], (200, 3))
    X[generator.random(X.shape) < 0.2] = np.nan
    expected = [walked(trees, row) for row in X]
    np.testing.assert_array_equal(trees.sums(X)[:, 0], expected)
    np.testing.assert_array_equal(trees.sums(X[:5])[:, 0], expected[:5])
