"""Decision trees as plain arrays, which outlive any library's versions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from slicewise.core.arrays import Array, Matrix, blocks, dense
from slicewise.core.threads import parallel_map

_TASK_ROWS = 4096
# So many rows fit the cache while they are turned into columns.
_RANKED_ROWS = 512

# As scikit-learn names them, for each node: left, right, feature_idx, num_threshold,
# missing_go_to_left and value. A leaf's `left` is not positive.
Nodes = Mapping[str, Array]


@dataclass(frozen=True)
class Trees:
    """A row goes to the second child if its value is above the threshold.

    A node's two children are neighbours. A leaf is its own first child, and no row passes its
    threshold, so all rows can take the same number of steps.
    """

    # The columns that are read.
    columns: Array
    # By test, which nodes share. `column` is a position in `columns`.
    column: Array
    threshold: Array
    blank_passes: Array
    # Nodes by their test, first child and leaf. The last two count within a tree, to fit 16 bits.
    nodes: Array
    # Leaves by outputs.
    values: Array
    # By tree. Its leaves' values add to the outputs from `first_output` on.
    root: Array
    first_leaf: Array
    depth: Array
    first_output: Array
    # On the sums, so that values in single precision need not hold the target's unit.
    factor: float = 1.0

    @classmethod
    def of(
        cls,
        sizes: Array,
        column: Array,
        threshold: Array,
        blank_passes: Array,
        first_child: Array,
        values: Array,
        n_turns: int = 1,
    ) -> Self:
        """From trees of these `sizes` in a row. `first_child` counts within a tree; 0 marks a leaf.

        With `n_turns`, the trees take that many outputs in turn.
        """
        root = np.cumsum(sizes) - sizes
        is_leaf = first_child == 0
        own_root = np.repeat(root, sizes)
        first_child = np.where(is_leaf, np.arange(len(is_leaf)) - own_root, first_child)
        depth_of, level = np.zeros(len(is_leaf), int), root
        while len(level := level[~is_leaf[level]]):
            children = own_root[level] + first_child[level]
            depth_of[children] = depth_of[children + 1] = depth_of[level] + 1
            level = np.concatenate([children, children + 1])
        leaves_before = np.cumsum(is_leaf) - is_leaf
        column = np.where(is_leaf, column[is_leaf.argmin()], column)
        threshold, blank_passes = np.where(is_leaf, np.inf, threshold), blank_passes & ~is_leaf
        test, tests = pd.factorize(2 * column + blank_passes + 1j * pd.factorize(threshold)[0])
        example = np.empty(len(tests), int)
        example[test] = np.arange(len(test))
        nodes = np.column_stack([test, first_child, leaves_before - leaves_before[own_root]])
        columns, column = np.unique(column[example].clip(0), return_inverse=True)
        return cls(
            columns,
            column.astype(np.uint32),
            threshold[example],
            blank_passes[example],
            nodes.astype(np.promote_types(np.min_scalar_type(nodes.max()), np.uint16)),
            np.ascontiguousarray(values, np.result_type(values, np.float32)),
            root.astype(np.uint32),
            leaves_before[root].astype(np.uint32),
            np.maximum.reduceat(depth_of, root),
            np.arange(len(sizes)) % n_turns,
        )

    @classmethod
    def from_nodes(cls, trees: Sequence[Nodes], n_turns: int = 1) -> Self:
        fields = []
        for nodes in trees:
            left, right = nodes["left"], nodes["right"]
            inner = np.flatnonzero(left > 0)
            order = np.r_[0, np.column_stack([left[inner], right[inner]]).ravel()]
            first_child = np.zeros(len(left), int)
            first_child[inner] = 1 + 2 * np.arange(len(inner))
            by_node = nodes["feature_idx"], nodes["num_threshold"], nodes["missing_go_to_left"] == 0
            values = nodes["value"][order[first_child[order] == 0], None]
            fields.append([*(array[order] for array in (*by_node, first_child)), values])
        column, threshold, blank_passes, first_child, values = map(
            np.concatenate, zip(*fields, strict=True)
        )
        sizes = np.array([len(nodes["left"]) for nodes in trees])
        return cls.of(sizes, column, threshold, blank_passes, first_child, values, n_turns)

    @cached_property
    def _ranking(self) -> _Ranking:
        return _Ranking.of(self)

    def sums(self, X: Matrix, n_outputs: int = 1, n_jobs: int | None = None) -> Array:
        """Rows by outputs: the sum of the values of the leaves that a row reaches."""
        from slicewise.core.tree_walking import add_leaf_values  # Loads numba.

        sums, ranking = np.zeros((X.shape[0], n_outputs)), self._ranking
        tests = ranking.feature, ranking.rank
        trees = self.root, self.first_leaf, self.depth, self.first_output

        def add(block: slice) -> None:
            rows = X[block]
            parts = blocks(rows.shape[0], _RANKED_ROWS)
            ranks = np.hstack([ranking.ranks(rows[part][:, self.columns]) for part in parts])
            by_output = np.zeros((n_outputs, ranks.shape[1]))
            add_leaf_values(ranks, *tests, self.nodes, self.values, *trees, by_output)
            sums[block] = by_output.T

        parallel_map(add, blocks(X.shape[0], _TASK_ROWS), n_jobs)
        return sums * self.factor


@dataclass(frozen=True)
class _Ranking:
    """Values as their ranks among the thresholds: small integers, of which many compare at once.

    A feature is a column, with its blanks either below or above all of its thresholds.
    """

    # By feature. Its thresholds, in order, are `edges[first[n] : first[n + 1]]`.
    column: Array
    blank_passes: Array
    first: Array
    edges: Array
    # By test.
    feature: Array
    rank: Array

    @classmethod
    def of(cls, trees: Trees) -> Self:
        keys, feature, counts = np.unique(
            2 * trees.column + trees.blank_passes, return_inverse=True, return_counts=True
        )
        order, first = np.lexsort((trees.threshold, feature)), np.r_[0, np.cumsum(counts)]
        rank = np.argsort(order) - first[feature]
        narrow = np.promote_types(np.min_scalar_type(counts.max()), np.uint16)
        by_test = feature.astype(np.uint32), rank.astype(narrow)
        return cls(keys // 2, keys % 2 == 1, first, trees.threshold[order], *by_test)

    def ranks(self, X: Matrix) -> Array:
        """Features by rows."""
        from slicewise.core.tree_walking import rank_values

        values = np.ascontiguousarray(dense(X).T, float)
        ranks = np.empty((len(self.column), X.shape[0]), self.rank.dtype)
        rank_values(values, self.column, self.blank_passes, self.first, self.edges, ranks)
        return ranks
