"""A supervised clusterer: the leaves of a shallow decision tree."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from slicewise.core.arrays import FLOATS, Array
from slicewise.core.conditioning import Conditioner, conditioned
from slicewise.core.outliers import tamed_target
from slicewise.core.parameters import check_count, check_positive, checked_input
from slicewise.core.trees import Trees


def numbered_leaves(left: Array, right: Array, feature: Array, threshold: Array) -> Trees:
    """A tree whose value is the leaf's number, from the arrays of one of scikit-learn's."""
    nodes = {
        "left": left,
        "right": right,
        "feature_idx": feature,
        "num_threshold": threshold,
        "missing_go_to_left": np.ones(len(left), bool),
        "value": np.cumsum(left < 0) - 1,
    }
    return Trees.from_nodes([nodes])


class TreeLeaves(BaseEstimator):
    """Cluster rows by the leaf that they reach in a small tree fitted to the target.

    Parameters
    ----------
    n_clusters : the most leaves.
    min_share : the least share of the rows in a leaf, so that each can train a model.

    A float target grows a regression tree, any other a classification tree.
    """

    def __init__(self, n_clusters: int = 8, *, min_share: float = 0.05, random_state: Any = None):
        self.n_clusters = n_clusters
        self.min_share = min_share
        self.random_state = random_state

    def _validate_params(self) -> None:
        check_count(self.n_clusters, "n_clusters")
        check_positive(self.min_share, "min_share", 0.5)

    def fit(self, X: Any, y: Any) -> Self:
        self._validate_params()
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=FLOATS)
        # The tree works in single precision, and takes values within 1e-7 for equal.
        self.conditioner_ = Conditioner.for_stray_units(X)
        tree_type = DecisionTreeRegressor if y.dtype.kind == "f" else DecisionTreeClassifier
        if tree_type is DecisionTreeRegressor:  # The tree takes a tiny variance for none.
            y = tamed_target(y)
            y = (y - y.mean()) / (y.std() or 1)
        fitted = tree_type(
            max_leaf_nodes=max(self.n_clusters, 2),
            min_impurity_decrease=0.0 if self.n_clusters > 1 else 1e300,
            min_samples_leaf=self.min_share,
            random_state=self.random_state,
        ).fit(self.conditioner_.transform(X), y)
        tree = fitted.tree_
        self.tree_ = numbered_leaves(
            tree.children_left, tree.children_right, tree.feature, tree.threshold
        )
        return self

    def predict(self, X: Any) -> Array:
        X = checked_input(self, X)
        rounded = conditioned(X, self.conditioner_).astype(np.float32, copy=False)
        return self.tree_.sums(rounded)[:, 0].astype(int)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.sparse = True
        return tags
