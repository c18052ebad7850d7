"""The compiled loops that take rows down `Trees`."""

import numpy as np

from slicewise.core.arrays import Array
from slicewise.core.compiling import compiled

_TEST, _FIRST_CHILD, _LEAF = range(3)
# A tree with so few different tests, as a symmetric one has, is a small table of their outcomes.
_MAX_TABLE_TESTS = 7
_LEAST_ROWS_FOR_TABLES = 128


@compiled
def add_leaf_values(
    columns: Array,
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
    """`columns` and `sums` are by column and output, and then by row."""
    n_rows = columns.shape[1]
    leaf_of = np.empty(n_rows, np.uint32)
    tests = np.empty(_MAX_TABLE_TESTS + 1, np.int64)
    bit_of = np.empty(len(column), np.uint8)
    has_blanks = False
    for value in columns.flat:
        has_blanks |= value != value
    for tree in range(len(root)):
        own = nodes[root[tree] : root[tree + 1] if tree + 1 < len(root) else len(nodes)]
        n_tests = (
            _distinct_tests(own, tests, bit_of) if n_rows >= _LEAST_ROWS_FOR_TABLES else len(tests)
        )
        leaf_of[:] = 0
        if n_tests <= _MAX_TABLE_TESTS:
            for bit in range(n_tests):
                test = tests[bit]
                _set_bit(columns[column[test]], threshold[test], blank_passes[test], bit, leaf_of)
            table = _leaves_by_outcome(own, depth[tree], n_tests, bit_of)
            for row in range(n_rows):
                leaf_of[row] = table[leaf_of[row]]
        else:
            # All rows take each step together, without a branch that could be mispredicted.
            for _ in range(depth[tree]):
                for row in range(n_rows):
                    test = own[leaf_of[row], _TEST]
                    value = columns[column[test], row]
                    passes = value > threshold[test]
                    if has_blanks:
                        passes |= (value != value) & blank_passes[test]
                    leaf_of[row] = own[leaf_of[row], _FIRST_CHILD] + np.uint32(passes)
            for row in range(n_rows):
                leaf_of[row] = own[leaf_of[row], _LEAF]
        leaves = values[first_leaf[tree] :]
        for output in range(values.shape[1]):
            totals = sums[first_output[tree] + output]
            for row in range(n_rows):
                totals[row] += leaves[leaf_of[row], output]


@compiled
def _distinct_tests(nodes: Array, tests: Array, bit_of: Array) -> int:
    """Lists them, and numbers them in `bit_of`, until `tests` is full."""
    count = 0
    for node in range(len(nodes)):
        test = nodes[node, _TEST]
        is_listed = bit_of[test] < count and tests[bit_of[test]] == test
        if nodes[node, _FIRST_CHILD] != node and not is_listed:
            tests[count], bit_of[test] = test, count
            count += 1
            if count == len(tests):
                break
    return count


@compiled
def _set_bit(
    values: Array, threshold: float, blank_passes: bool, bit: int, outcomes: Array
) -> None:
    mask = np.uint32(1 << bit)
    for row in range(len(values)):
        if (values[row] > threshold) | ((values[row] != values[row]) & blank_passes):
            outcomes[row] |= mask


@compiled
def _leaves_by_outcome(nodes: Array, depth: int, n_tests: int, bit_of: Array) -> Array:
    table = np.zeros(1 << n_tests, np.uint32)
    for _ in range(depth):
        for outcome, node in enumerate(table):
            child = nodes[node, _FIRST_CHILD]
            table[outcome] = child + (
                (outcome >> (bit_of[nodes[node, _TEST]] & 7)) & (child != node)
            )
    for outcome, node in enumerate(table):
        table[outcome] = nodes[node, _LEAF]
    return table
