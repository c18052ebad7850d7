"""Quinlan's C4.5 for numeric features."""

import numpy as np
from scipy.special import ndtri

from slicewise.core.arrays import Array, normalise_rows
from slicewise.core.parameters import check_choice, check_count, check_positive
from slicewise.core.rows import Rows
from slicewise.learners.base import ProbabilisticLearner


class C45Classifier(ProbabilisticLearner):
    """A decision tree grown and pruned as in C4.5 release 8.

    A split's gain is charged for the number of thresholds tried. Pruning replaces a subtree by
    a leaf, or by its larger branch, wherever a pessimistic estimate of the errors allows.

    Parameters
    ----------
    criterion : "gain_ratio", among the splits of at least average gain, or "information_gain".
    confidence : of the pessimistic estimate, up to 0.5. Lower prunes more; None does not prune.
    min_samples_leaf : the least weight on either side of a split.

    Attributes
    ----------
    feature_, threshold_, children_ : for each node; a leaf's feature is -1.
    proba_ : class frequencies for each node.
    n_leaves_
    """

    def __init__(
        self,
        criterion: str = "gain_ratio",
        confidence: float | None = 0.25,
        *,
        min_samples_leaf: int = 2,
    ):
        self.criterion = criterion
        self.confidence = confidence
        self.min_samples_leaf = min_samples_leaf

    def _validate_params(self) -> None:
        check_choice(self.criterion, "criterion", ("gain_ratio", "information_gain"))
        check_count(self.min_samples_leaf, "min_samples_leaf")
        if self.confidence is not None:
            check_positive(self.confidence, "confidence", 0.5)

    def _learn(self, rows: Rows) -> None:
        from slicewise.learners import c45_growing, c45_pruning  # Loads numba.

        columns = np.array(rows.X.T, dtype=float, order="C")
        # Only proportions count, or weights below one would forbid every split.
        weights = rows.weights_or_ones()
        weights /= min(weights.mean(), 1)
        data = columns, np.array(rows.y, np.int64), weights
        order = np.argsort(columns, axis=1, kind="stable")
        min_leaf = float(self.min_samples_leaf)
        by_ratio = self.criterion == "gain_ratio"
        tree = c45_growing.grow(*data, order, rows.n_outputs, min_leaf, by_ratio)
        confidence = float(self.confidence or 0)
        z = float(-ndtri(confidence))
        counts = c45_pruning.prune(*data, *tree, rows.n_outputs, confidence, z)
        self._keep_reachable(tree, counts)

    def _keep_reachable(self, tree: tuple[Array, Array, Array], counts: Array) -> None:
        feature, threshold, children = tree
        kept = [0]
        for node in kept:  # The list grows as the tree is walked.
            if feature[node] >= 0:
                kept.extend(children[node].tolist())
        number = np.zeros(len(feature), int)
        number[kept] = np.arange(len(kept))
        self.feature_, self.threshold_ = feature[kept], threshold[kept]
        self.children_, self.proba_ = number[children[kept]], normalise_rows(counts[kept])
        self.n_leaves_ = int((self.feature_ < 0).sum())

    def outputs(self, X: Array) -> Array:
        node, moving = np.zeros(len(X), int), np.arange(len(X))
        while len(moving := moving[self.feature_[node[moving]] >= 0]):
            at = node[moving]
            above = X[moving, self.feature_[at]] > self.threshold_[at]
            node[moving] = self.children_[at, above.astype(int)]
        return self.proba_[node]
