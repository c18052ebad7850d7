"""The compiled loop that takes rows down `Trees`."""

import numpy as np

from slicewise.core.arrays import Array
from slicewise.core.compiling import compiled

# These rows stay in the cache while every tree sees them.
_BLOCK_ROWS = 128
_TEST, _FIRST_CHILD, _LEAF = range(3)


@compiled
def add_leaf_values(
    X: Array,
    column: Array,
    threshold: Array,
    blank_passes: Array,
    nodes: Array,
    values: Array,
    root: Array,
    first_leaf: Array,
    depth: Array,
    first_output: Array,
    sums: Array,
) -> None:
    """A block of rows takes each step together, without a branch that could be mispredicted."""
    places = np.empty(_BLOCK_ROWS, np.uint32)
    for start in range(0, len(X), _BLOCK_ROWS):
        rows, totals = X[start : start + _BLOCK_ROWS], sums[start : start + _BLOCK_ROWS]
        has_blanks = False
        for value in rows.flat:
            has_blanks |= value != value
        for tree in range(len(root)):
            own, leaves = nodes[root[tree] :], values[first_leaf[tree] :]
            for row in range(len(rows)):
                places[row] = 0
            for _ in range(depth[tree]):
                for row in range(len(rows)):
                    test = own[places[row], _TEST]
                    value = rows[row, column[test]]
                    passes = value > threshold[test]
                    if has_blanks:
                        passes |= (value != value) & blank_passes[test]
                    places[row] = own[places[row], _FIRST_CHILD] + np.uint32(passes)
            for output in range(values.shape[1]):
                for row in range(len(rows)):
                    leaf = own[places[row], _LEAF]
                    totals[row, first_output[tree] + output] += leaves[leaf, output]
