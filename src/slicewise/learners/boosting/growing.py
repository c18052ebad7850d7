"""The compiled steps of growing one tree, a level at a time.

A row's gradient and curvature are whole numbers in the two halves of one 64-bit integer. So a
histogram takes one addition a row, and a child's is exactly its parent's less its sibling's.
Indices are unsigned, which spares numba's test for negative ones.
"""

from typing import NamedTuple

import numpy as np

from slicewise.core.arrays import Array
from slicewise.core.compiling import compiled

_LOW_HALF = 2**32 - 1
# The columns of a tree's nodes. A leaf's first child is 0. Only the lighter of two siblings
# is counted from its rows.
FEATURE, BIN, FIRST_CHILD, PARENT, IS_COUNTED = range(5)
NODE_FIELDS = 5


class Offer(NamedTuple):
    """The features that one tree may split on. A bin is merged as `(bin + offset) >> shift`."""

    features: Array
    offsets: Array
    shifts: Array
    sizes: Array
    # All nodes of a level share one split.
    symmetric: bool


@compiled
def grow_tree(
    bins: Array,
    is_bundle: Array,
    offer: Offer,
    sample: Array,
    packed: Array,
    depth: int,
    penalty: float,
    least: float,
    histograms: Array,
    node_of: Array,
) -> Array:
    """The nodes, parents first. `node_of` gets every row's leaf."""
    nodes = np.zeros((2 << depth, NODE_FIELDS), np.int64)
    nodes[0, IS_COUNTED] = 1
    node_of.fill(0)
    earlier, first, end = 0, 0, 1
    for level in range(depth):
        now, before = histograms[level % 2], histograms[1 - level % 2]
        _count(now, bins, offer, nodes, first, end, node_of, sample, packed)
        if level:
            _subtract(now, before, offer.sizes, nodes[first:end], earlier)
        splits = _best_splits(now, is_bundle, offer, end - first, penalty, least)
        earlier, first, end = first, end, _split(nodes, first, end, splits, now, is_bundle, offer)
        if first == end:
            break
        _descend(node_of, nodes, earlier, first, bins, is_bundle)
    return nodes[:end]


@compiled
def _count(
    histograms: Array,
    bins: Array,
    offer: Offer,
    nodes: Array,
    first: int,
    end: int,
    node_of: Array,
    sample: Array,
    packed: Array,
) -> None:
    """For each feature, the histograms of the level's nodes in a row."""
    rows, slots = np.empty(len(sample), np.uint32), np.empty(len(sample), np.uint32)
    amounts, n_rows = np.empty(len(sample), np.int64), np.uint64(0)
    for k in range(len(sample)):
        node = node_of[sample[k]]
        rows[n_rows], slots[n_rows], amounts[n_rows] = sample[k], node - first, packed[k]
        n_rows += np.uint64(nodes[node, IS_COUNTED])
    for j in range(len(offer.features)):
        histogram, column = histograms[j], bins[offer.features[j]]
        offset, shift, size = offer.offsets[j], offer.shifts[j], offer.sizes[j]
        for cell in range((end - first) * size):
            histogram[cell] = 0
        for k in range(n_rows):
            merged = (column[rows[k]] + offset) >> shift
            histogram[np.uint64(slots[k] * size + merged)] += amounts[k]


@compiled
def _subtract(now: Array, before: Array, sizes: Array, level: Array, first_parent: int) -> None:
    for j in range(len(sizes)):
        for slot in range(len(level)):
            if not level[slot, IS_COUNTED]:
                parent = before[j, (level[slot, PARENT] - first_parent) * sizes[j] :]
                sibling, rest = now[j, (slot ^ 1) * sizes[j] :], now[j, slot * sizes[j] :]
                for cell in range(sizes[j]):
                    rest[cell] = parent[cell] - sibling[cell]


@compiled
def _best_splits(
    histograms: Array, is_bundle: Array, offer: Offer, n_nodes: int, penalty: float, least: float
) -> Array:
    """For each node, a position in the offer and a merged bin; or -1."""
    splits, best = np.full((n_nodes, 2), -1), np.zeros(n_nodes, np.float32)
    for j in range(len(offer.features)):
        size, bundle = offer.sizes[j], is_bundle[offer.features[j]]
        gains, sides = np.zeros(size, np.float32), np.empty((2, size), np.int32)
        for slot in range(n_nodes):
            histogram = histograms[j, slot * size : (slot + 1) * size]
            _add_gains(gains, histogram, bundle, penalty, least, sides)
            if offer.symmetric and slot < n_nodes - 1:
                continue
            for merged in range(1 if bundle else 0, size):
                if gains[merged] > best[slot]:
                    best[slot], splits[slot, 0], splits[slot, 1] = gains[merged], j, merged
            gains.fill(0)
    for slot in range(n_nodes if offer.symmetric else 0):
        splits[slot, 0], splits[slot, 1] = splits[-1, 0], splits[-1, 1]
    return splits


@compiled
def _add_gains(
    gains: Array, histogram: Array, is_bundle: bool, penalty: float, least: float, sides: Array
) -> None:
    """By how much the split at each bin would lower the loss. Two loops, so that one vectorises."""
    total = 0
    for merged in range(len(histogram)):
        total += histogram[merged]
        side = histogram[merged] if is_bundle else total
        sides[0, merged], sides[1, merged] = side >> 32, side & _LOW_HALF
    gradient, curvature = np.float32(total >> 32), np.float32(total & _LOW_HALF)
    ridge = np.float32(penalty)
    unsplit = gradient * gradient / (curvature + ridge)
    for merged in range(len(histogram)):
        g, h = np.float32(sides[0, merged]), np.float32(sides[1, merged])
        other_g, other_h = gradient - g, curvature - h
        gain = g * g / (h + ridge) + other_g * other_g / (other_h + ridge) - unsplit
        gains[merged] += gain if min(h, other_h) >= np.float32(least) else np.float32(0)


@compiled
def _split(
    nodes: Array,
    first: int,
    end: int,
    splits: Array,
    histograms: Array,
    is_bundle: Array,
    offer: Offer,
) -> int:
    """Append the children of the level's nodes, and give the new number of nodes."""
    for slot in range(end - first):
        node, j, chosen = first + slot, splits[slot, 0], splits[slot, 1]
        nodes[node, IS_COUNTED] = 0
        if j < 0:
            continue
        total, passing = 0, 0
        for merged in range(offer.sizes[j]):
            curvature = histograms[j, slot * offer.sizes[j] + merged] & _LOW_HALF
            total += curvature
            passes = merged == chosen if is_bundle[offer.features[j]] else merged > chosen
            passing += curvature if passes else 0
        if 0 < passing < total:
            nodes[node, FEATURE], nodes[node, FIRST_CHILD] = offer.features[j], end
            nodes[node, BIN] = ((chosen + 1) << offer.shifts[j]) - offer.offsets[j] - 1
            nodes[end, PARENT], nodes[end + 1, PARENT] = node, node
            nodes[end + (2 * passing < total), IS_COUNTED] = 1
            end += 2
    return end


@compiled
def _descend(
    node_of: Array, nodes: Array, first: int, end: int, bins: Array, is_bundle: Array
) -> None:
    """Move the rows of the level's nodes to the children. A row passes if its bin is in a range."""
    steps = np.zeros((end, 4), np.uint32)
    for node in range(end):
        steps[node, 0] = node
        if node >= first and nodes[node, FIRST_CHILD]:
            bundle = is_bundle[nodes[node, FEATURE]]
            steps[node, 0], steps[node, 1] = nodes[node, FIRST_CHILD], nodes[node, FEATURE]
            steps[node, 2] = nodes[node, BIN] + (0 if bundle else 1)
            steps[node, 3] = 1 if bundle else 2**16
    for row in range(len(node_of)):
        at = node_of[row]
        above_lowest = np.uint32(bins[steps[at, 1], row] - steps[at, 2])
        node_of[row] = steps[at, 0] + (above_lowest < steps[at, 3])
