"""Spil's Graph Model: a binary tree over the classes, with one classifier for each split."""

from typing import Any, ClassVar

import numpy as np

from slicewise.core.arrays import Array, Estimator, Matrix
from slicewise.decompositions.class_trees import ClassTrees
from slicewise.decompositions.mapping import to_mapping
from slicewise.estimators.combinations.class_splits import along_paths
from slicewise.estimators.engine import Query, SlicedClassifier
from slicewise.estimators.method import Method


class ClassTreeClassifier(SlicedClassifier):
    """A class's probability is the product of the splits' probabilities on its path.

    Parameters
    ----------
    estimator : the two-class learner. Default: logistic regression.
    split : "search" for the tree on which a linear probe does best, "kmeans" for Spil's
        unsupervised rule, or "random" as a control.
    tree : your own tree as nested pairs of labels, such as [[4, [7, 9]], [0, 1]]. A list of
        more than two labels is split further by `split`.
    n_trees : average this many trees, each found on another sample.
    calibrate : sharpen or soften the probabilities to fit held-out training rows.
    view : a transformer. The tree is found in its output; learners see the input.
    n_jobs : threads. Default: as many as BLAS may use. The result does not depend on it.

    Attributes
    ----------
    trees_ : each tree, in the form that `tree` takes. `tree_` is the first.
    """

    decomposition_type = ClassTrees
    random_slices: ClassVar[dict[str, Any]] = {"split": "random", "tree": None}

    def __init__(
        self,
        estimator: Estimator = None,
        split: str = "search",
        *,
        tree: Any = None,
        n_trees: int = 1,
        calibrate: bool = False,
        view: Estimator = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ):
        self.estimator = estimator
        self.split = split
        self.tree = tree
        self.n_trees = n_trees
        self.calibrate = calibrate
        self.view = view
        self.n_jobs = n_jobs
        self.random_state = random_state

    @property
    def trees_(self) -> list[Any]:
        return [to_mapping(tree, self.classes_) for tree in self.router_.trees]

    @property
    def tree_(self) -> Any:
        return self.trees_[0]

    def outputs(self, X: Matrix, routed_on: Matrix = None) -> Array:
        return super().outputs(X, X)  # The view served only to find the tree.

    def _combine(self, query: Query) -> Array:
        positive = query.ask_all(len(self.models_))
        splits = self.router_.splits
        proba_by_tree = [
            along_paths(positive[used], [splits[n] for n in used], len(self.classes_))
            for used in self.router_.splits_of_tree
        ]
        return np.asarray(np.mean(proba_by_tree, axis=0))


METHODS = [Method("class_tree", ClassTreeClassifier, takes=("learner", "view"))]
