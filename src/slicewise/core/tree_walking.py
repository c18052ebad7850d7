"""The compiled loops that take rows down `Trees`, all rows together and without branches."""

import numpy as np

from slicewise.core.arrays import Array
from slicewise.core.compiling import compiled

_TEST, _FIRST_CHILD, _LEAF = range(3)
# A tree with so few different tests, as a symmetric one has, is a small table of their outcomes.
_MAX_TABLE_TESTS = 7
_LEAST_ROWS_TO_SCAN = 128
# A scan handles this many rows in the time that one row takes to step down a level.
_ROWS_PER_STEP = 40


@compiled
def rank_values(
    columns: Array, column: Array, blank_passes: Array, first: Array, edges: Array, ranks: Array
) -> None:
    """Fills `ranks`, features by rows, with the number of a feature's edges below each value."""
    for feature in range(len(column)):
        values, found = columns[column[feature]], ranks[feature]
        own = edges[first[feature] : first[feature + 1]]
        # A binary search, whose first step is the same for all rows.
        span = len(own) // 2
        middle, jump = own[span], len(own) - span
        for row in range(len(values)):
            found[row] = jump if values[row] > middle else 0
        while span:
            half = span // 2
            for row in range(len(values)):
                found[row] += (span - half) * (values[row] > own[np.uint32(found[row] + half)])
            span = half
        if blank_passes[feature]:
            for row in range(len(values)):
                found[row] = len(own) if values[row] != values[row] else found[row]


@compiled
def add_leaf_values(
    ranks: Array,
    feature: Array,
    rank: Array,
    nodes: Array,
    values: Array,
    root: Array,
    first_leaf: Array,
    depth: Array,
    first_output: Array,
    sums: Array,
) -> None:
    """A row passes a test if it is above its `rank` in its `feature`. `sums` is outputs by rows."""
    place = np.empty(ranks.shape[1], nodes.dtype)
    bit_of = np.empty(len(feature), np.uint8)
    ends = np.append(root[1:], len(nodes))
    for tree in range(len(root)):
        own, leaves = nodes[root[tree] : ends[tree]], values[first_leaf[tree] :]
        place[:] = 0
        if len(place) >= _LEAST_ROWS_TO_SCAN and len(own) // 2 <= _ROWS_PER_STEP * depth[tree]:
            leaf_of = _scan(ranks, feature, rank, own, depth[tree], bit_of, place)
            for output in range(values.shape[1]):
                _add_leaves(leaves[:, output], leaf_of, place, sums[first_output[tree] + output])
            continue
        for _ in range(depth[tree]):
            for row in range(len(place)):
                test = own[place[row], _TEST]
                passes = ranks[feature[test], row] > rank[test]
                place[row] = own[place[row], _FIRST_CHILD] + np.uint32(passes)
        for output in range(values.shape[1]):
            for row in range(len(place)):
                sums[first_output[tree] + output, row] += leaves[own[place[row], _LEAF], output]


@compiled
def _scan(
    ranks: Array, feature: Array, rank: Array, nodes: Array, depth: int, bit_of: Array, place: Array
) -> Array:
    """Fills each row's `place` in a small tree with vectorised loops. Gives each place's leaf."""
    tests = np.empty(_MAX_TABLE_TESTS + 1, np.int64)
    n_tests = _distinct_tests(nodes, tests, bit_of)
    if n_tests > _MAX_TABLE_TESTS:
        _scan_nodes(ranks, feature, rank, nodes, place)
        return nodes[:, _LEAF]
    for bit in range(n_tests):
        _set_bit(ranks[feature[tests[bit]]], rank[tests[bit]], bit, place)
    return _leaves_by_outcome(nodes, depth, n_tests, bit_of)


@compiled
def _add_leaves(values: Array, leaf_of: Array, place: Array, totals: Array) -> None:
    amounts = np.empty(len(leaf_of))
    for number, leaf in enumerate(leaf_of):
        amounts[number] = values[leaf]
    for row in range(len(place)):
        totals[row] += amounts[place[row]]


@compiled
def _scan_nodes(ranks: Array, feature: Array, rank: Array, nodes: Array, place: Array) -> None:
    """Each node, parents first, moves the rows that are at it to its children."""
    numbers = np.arange(len(nodes)).astype(place.dtype)  # Wider ones would slow it.
    for node in range(len(nodes)):
        test, child = nodes[node, _TEST], nodes[node, _FIRST_CHILD]
        if child != node:
            values, limit = ranks[feature[test]], rank[test]
            _move(values, limit, numbers[node], child, numbers[child + np.uint32(1)], place)


@compiled
def _move(values: Array, limit: int, node: int, first: int, second: int, place: Array) -> None:
    for row in range(len(place)):
        current, child = place[row], second if values[row] > limit else first
        place[row] = child if current == node else current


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
def _set_bit(values: Array, limit: int, bit: int, outcomes: Array) -> None:
    mask, nothing = np.uint16(1 << bit), np.uint16(0)
    for row in range(len(values)):
        outcomes[row] |= mask if values[row] > limit else nothing


@compiled
def _leaves_by_outcome(nodes: Array, depth: int, n_tests: int, bit_of: Array) -> Array:
    table = np.zeros(1 << n_tests, nodes.dtype)
    for _ in range(depth):
        for outcome, node in enumerate(table):
            child = nodes[node, _FIRST_CHILD]
            table[outcome] = child + (
                (outcome >> (bit_of[nodes[node, _TEST]] & 7)) & (child != node)
            )
    for outcome, node in enumerate(table):
        table[outcome] = nodes[node, _LEAF]
    return table
