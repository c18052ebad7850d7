"""The compiled loop that takes rows down `Trees`."""

import numpy as np

from slicewise.core.arrays import Array
from slicewise.core.compiling import compiled

# These rows stay in the cache while every tree sees them.
_BLOCK_ROWS = 128


@compiled
def add_leaf_values(
    X: Array,
    column: Array,
    threshold: Array,
    blank_passes: Array,
    first_child: Array,
    leaf: Array,
    values: Array,
    root: Array,
    depth: Array,
    first_output: Array,
    sums: Array,
) -> None:
    """A block of rows takes each step together, without a branch that could be mispredicted."""
    nodes = np.empty(_BLOCK_ROWS, np.uint32)
    for start in range(0, len(X), _BLOCK_ROWS):
        rows, totals = X[start : start + _BLOCK_ROWS], sums[start : start + _BLOCK_ROWS]
        has_blanks = False
        for value in rows.flat:
            has_blanks |= value != value
        for tree in range(len(root)):
            for row in range(len(rows)):
                nodes[row] = root[tree]
            for _ in range(depth[tree]):
                for row in range(len(rows)):
                    node = nodes[row]
                    value = rows[row, column[node]]
                    passes = value > threshold[node]
                    if has_blanks:
                        passes |= (value != value) & blank_passes[node]
                    nodes[row] = first_child[node] + np.uint32(passes)
            for output in range(values.shape[1]):
                for row in range(len(rows)):
                    totals[row, first_output[tree] + output] += values[leaf[nodes[row]], output]
