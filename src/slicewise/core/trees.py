"""Decision trees as plain arrays, applied to many rows and trees at once.

A tree is the sequence of its splits. All rows start in leaf 0, and split `s` moves the rows of one
leaf that pass a test to the new leaf `s + 1`. So every row meets every split, but in vectorised
operations on bytes, which for small trees beats following each row down its path.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from slicewise.core.arrays import Array, Matrix, blocks, dense
from slicewise.core.threads import parallel_map

# Sizes that keep the intermediate arrays in the cache.
_BLOCK_CELLS = 2**18
_BLOCK_ROWS = (256, 8192)
_TEST_CELLS = 2**15

# For each node: left, right, feature_idx, num_threshold, missing_go_to_left and value. A parent
# comes before its children, and a leaf's `left` is not positive.
Nodes = Mapping[str, Array]


@dataclass(frozen=True)
class Trees:
    """A row passes a test if its value is above the threshold, or is blank and `blank_passes`."""

    columns: Array
    # By test. `column` is a position in `columns`.
    column: Array
    threshold: Array
    blank_passes: Array
    # Splits by trees. Smaller trees end in splits of a leaf that no row is in.
    test: Array
    leaf: Array
    # Trees by leaves.
    values: Array

    @classmethod
    def from_nodes(cls, trees: Sequence[Nodes]) -> Self:
        n_leaves = max(len(nodes["left"]) for nodes in trees) // 2 + 1
        test = np.zeros((n_leaves - 1, len(trees)), np.int32)
        leaf = np.full(test.shape, n_leaves, np.min_scalar_type(n_leaves))
        values = np.zeros((len(trees), n_leaves))
        tests: dict[tuple[int, float, bool], int] = {}
        for tree, nodes in enumerate(trees):
            leaf_of = np.zeros(len(nodes["left"]), int)
            inner = nodes["left"] > 0
            fields = ("left", "right", "feature_idx", "num_threshold", "missing_go_to_left")
            by_field = [nodes[name][inner].tolist() for name in fields]
            splits = zip(np.flatnonzero(inner), *by_field, strict=True)
            for split, (node, left, right, column, threshold, blank_left) in enumerate(splits):
                condition = column, threshold, not blank_left
                test[split, tree] = tests.setdefault(condition, len(tests))
                leaf[split, tree] = leaf_of[left] = leaf_of[node]
                leaf_of[right] = split + 1
            values[tree, leaf_of[~inner]] = nodes["value"][~inner]
        column, threshold, blank_passes = np.reshape(list(tests), (-1, 3)).T
        columns, column = np.unique(column.astype(int), return_inverse=True)
        column = column.astype(np.int32)
        return cls(columns, column, threshold.copy(), blank_passes > 0, test, leaf, values)

    def sums(self, X: Matrix, n_outputs: int = 1) -> Array:
        """Rows by outputs: the sum of the leaves' values, where the trees take the outputs in turn."""
        n_trees, n_leaves = self.values.shape
        offsets = n_leaves * np.arange(n_trees)[:, None]

        def sum_block(block: slice) -> Array:
            leaves = self._leaves(self._passed(X[block]))
            values = self.values.take(leaves + offsets)
            return values.reshape(n_trees // n_outputs, n_outputs, -1).sum(axis=0).T

        size = int(np.clip(_BLOCK_CELLS // n_trees, *_BLOCK_ROWS))
        if X.shape[0] <= size:
            return sum_block(slice(None))
        return np.concatenate(parallel_map(sum_block, blocks(X.shape[0], size)))

    def _passed(self, X: Matrix) -> Array:
        """Tests by rows."""
        by_column = np.ascontiguousarray(dense(X[:, self.columns]).T, dtype=float)
        passed = np.empty((len(self.column), X.shape[0]), bool)
        for tests in blocks(len(passed), _TEST_CELLS // X.shape[0]):
            values = by_column[self.column[tests]]
            np.greater(values, self.threshold[tests, None], out=passed[tests])
        if (blank := np.isnan(by_column)).any():
            passed[self.blank_passes] |= blank[self.column[self.blank_passes]]
        return passed

    def _leaves(self, passed: Array) -> Array:
        """Trees by rows."""
        leaves = np.zeros((len(self.values), passed.shape[1]), self.leaf.dtype)
        for new_leaf, (test, leaf) in enumerate(zip(self.test, self.leaf, strict=True), 1):
            moving = passed.take(test, axis=0)
            moving &= leaves == leaf[:, None]
            np.maximum(leaves, moving.view(np.uint8) * leaves.dtype.type(new_leaf), out=leaves)
        return leaves
