"""Search for the class tree on which a linear probe has the lowest log-loss.

A tree's log-loss is the sum of its splits' losses. The tree is grown greedily from the root,
and then improved by rotations, each of which changes only two splits.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import entr, log_ndtr, logsumexp

from slicewise.core.arrays import Array, mean_by_label
from slicewise.core.centres import quick_centres
from slicewise.core.distances import nearest_centre, squared_distances
from slicewise.core.newton import fit_logistic
from slicewise.core.rows import Rows
from slicewise.core.threads import one_native_thread
from slicewise.decompositions.kmeans_splits import best_fit, class_counts
from slicewise.decompositions.mapping import Tree, complete, leaves
from slicewise.decompositions.probe import probe_features

_ROWS_PER_CLASS = 500
_ROWS_PER_SPLIT = 6000
_SEED_PAIRS = 48
_FITTED_CANDIDATES = 6
_ROTATION_PASSES = 4


class _Search:
    def __init__(self, rows: Rows, seed: int) -> None:
        sample = rows.take(rows.labelled_sample(_ROWS_PER_CLASS * rows.n_outputs, seed))
        self.seed = seed
        self.generator = np.random.default_rng(seed)
        shuffled = self.generator.permutation(len(sample))
        self.X = probe_features(sample.X, seed)[shuffled]
        y = sample.y[shuffled]
        self.members = [np.flatnonzero(y == code) for code in range(rows.n_outputs)]
        self.losses: dict[frozenset[frozenset[int]], float] = {}

    def rows_of(self, codes: Sequence[int]) -> tuple[Array, Array, float]:
        """A bounded sample of these classes, its positions in `codes`, and the share drawn."""
        available = sum(len(self.members[code]) for code in codes)
        share = min(1.0, _ROWS_PER_SPLIT / max(available, 1))
        drawn = [self.members[code][: int(len(self.members[code]) * share) + 1] for code in codes]
        labels = np.repeat(np.arange(len(codes)), [len(rows) for rows in drawn])
        return self.X[np.concatenate(drawn)], labels, share

    def loss(self, left: Sequence[int], right: Sequence[int]) -> float:
        key = frozenset([frozenset(left), frozenset(right)])
        if key not in self.losses:
            X, labels, share = self.rows_of([*left, *right])
            # With its penalty, the loss still tells wide margins from narrow ones at no errors.
            self.losses[key] = fit_logistic(X, labels >= len(left), tolerance=0.01)[1] / share
        return self.losses[key]

    def split(self, codes: list[int]) -> list[int]:
        """The candidate whose loss is lowest, relative to the entropy that it resolves."""
        X, labels, _ = self.rows_of(codes)
        sizes = np.bincount(labels, minlength=len(codes))
        if not sizes.all():
            return [codes[sizes.argmin()]]
        names = np.array(codes)

        def relative_loss(side: Array) -> float:
            loss = self.loss(names[side].tolist(), names[~side].tolist())
            return loss / float(_entropy(side @ sizes / sizes.sum()))

        return names[min(self.candidates(X, labels), key=relative_loss)].tolist()

    def candidates(self, X: Array, labels: Array) -> Array:
        """Masks over the classes: those that look best to a discriminant, and k-means's."""
        sizes = np.bincount(labels)
        centres = _whitened_class_means(X, labels)
        first, second = self.generator.integers(len(sizes), size=(2, _SEED_PAIRS))
        along = (centres[first] - centres[second]) @ centres.T
        ranked = np.sort(along, axis=1)
        widest_gap = np.take_along_axis(ranked, np.diff(ranked).argmax(axis=1)[:, None], 1)
        between = squared_distances(centres, centres)
        single_classes = np.eye(len(sizes), dtype=bool)
        nearer_first = between[first] < between[second]
        masks = _distinct_splits(np.concatenate([single_classes, along > widest_gap, nearer_first]))
        promising = masks[np.argsort(_expected_error(masks, centres, sizes))[:_FITTED_CANDIDATES]]
        proposals = [self.kmeans_proposal(X, labels, k) for k in (2, 3)]
        return _distinct_splits(np.vstack([promising, *proposals]))

    def kmeans_proposal(self, X: Array, labels: Array, k: int) -> Array:
        clusters = nearest_centre(X, quick_centres(X, k, self.seed))
        counts = class_counts(clusters, labels, k)
        return np.isin(np.arange(counts.shape[1]), best_fit(counts)[1])

    def rotated(self, tree: Tree) -> Tree:
        """One pass from the leaves up, turning ((a, b), c) into (a, (b, c)) where that is better."""
        if not isinstance(tree, tuple):
            return tree
        left, right = self.rotated(tree[0]), self.rotated(tree[1])
        best, best_gain = (left, right), 1e-9
        for pair, other in ((left, right), (right, left)):
            if not isinstance(pair, tuple):
                continue
            for raised, kept in (pair, pair[::-1]):
                a, b, c = leaves(raised), leaves(kept), leaves(other)
                gain = self.loss(a + b, c) + self.loss(a, b) - self.loss(a, b + c) - self.loss(b, c)
                if gain > best_gain:
                    best, best_gain = (raised, (kept, other)), gain
        return best


def _entropy(share: Array) -> Array:
    return np.asarray(entr(share) + entr(1 - share))


def _distinct_splits(masks: Array) -> Array:
    masks = np.unique(masks ^ masks[:, :1], axis=0)
    return np.asarray(masks[masks.any(axis=1)])


def _whitened_class_means(X: Array, labels: Array) -> Array:
    """Class means, in coordinates where the pooled spread within classes is one."""
    means = mean_by_label(X, labels, labels.max() + 1)
    residuals = X - means[labels]
    factor = np.linalg.cholesky(residuals.T @ residuals / len(X) + 0.01 * np.eye(X.shape[1]))
    return np.linalg.solve(factor, (means - X.mean(axis=0)).T).T


def _expected_error(masks: Array, centres: Array, sizes: Array) -> Array:
    """Each split's log error over its entropy, were the classes unit Gaussians."""
    shares = sizes / sizes.sum()
    covariance = np.eye(centres.shape[1]) + (centres.T * shares) @ centres
    directions = np.linalg.solve(covariance, centres.T @ (masks * shares).T).T
    directions /= np.linalg.norm(directions, axis=1, keepdims=True) + 1e-12
    along = directions @ centres.T
    lowest_inside = np.where(masks, along, np.inf).min(axis=1, keepdims=True)
    highest_outside = np.where(masks, -np.inf, along).max(axis=1, keepdims=True)
    margins = np.where(masks, 1, -1) * (along - (lowest_inside + highest_outside) / 2)
    log_errors = logsumexp(log_ndtr(-margins), b=shares, axis=1)
    return np.asarray(log_errors - np.log(_entropy(masks @ shares)))


def searched_tree(rows: Rows, start: Tree, seed: int, n_jobs: int | None) -> Tree:
    def improved(group: Tree) -> Tree:
        tree = complete(group, search.split)
        for _ in range(_ROTATION_PASSES):
            tree = search.rotated(tree)
        return tree

    def fill(node: Tree) -> Tree:
        """Search only inside groups, so that the splits a user gave stay as they are."""
        if not isinstance(node, tuple):
            return node
        return improved(node) if len(node) > 2 else (fill(node[0]), fill(node[1]))

    with one_native_thread():
        search = _Search(rows, seed)
        return fill(start)
