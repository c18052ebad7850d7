"""Growing a C4.5 tree. Rows are sorted once a feature, and the orders are split with the node."""

import numpy as np

from slicewise.core.arrays import Array
from slicewise.core.compiling import compiled


@compiled
def _bits(weight: float) -> float:
    return weight * np.log2(weight) if weight > 1e-12 else 0.0


@compiled
def _best_cut(
    values: Array, y: Array, weights: Array, rows: Array, totals: Array, least: float
) -> tuple[float, float, int]:
    """The gain, the gain ratio and the number of rows below the best cut of one feature."""
    total, class_bits = totals.sum(), 0.0
    for weight in totals:
        class_bits += _bits(weight)
    unsplit = _bits(total) - class_bits
    below, bits_of = np.zeros(len(totals)), np.zeros(len(totals))
    for label in range(len(totals)):
        bits_of[label] = _bits(totals[label])
    low = best_gain = best_low = 0.0
    n_cuts = best_cut = 0
    for position in range(len(rows) - 1):
        row = rows[position]
        label = y[row]
        low += weights[row]
        below[label] += weights[row]
        # Only this row's class changes its term in the two sides' entropy.
        term = _bits(below[label]) + _bits(totals[label] - below[label])
        class_bits += term - bits_of[label]
        bits_of[label] = term
        if values[row] < values[rows[position + 1]] and min(low, total - low) >= least - 1e-9:
            n_cuts += 1
            gain = (unsplit - _bits(low) - _bits(total - low) + class_bits) / total
            if gain > best_gain + 1e-9:
                best_gain, best_low, best_cut = gain, low, position + 1
    if best_cut == 0:
        return 0.0, 0.0, 0
    gain = best_gain - np.log2(n_cuts) / total
    return gain, gain * total / (_bits(total) - _bits(best_low) - _bits(total - best_low)), best_cut


@compiled
def _best_split(
    columns: Array,
    y: Array,
    weights: Array,
    order: Array,
    totals: Array,
    min_leaf: float,
    ratio: bool,
) -> tuple[int, int]:
    """The feature and the number of rows below its cut; -1 where no split gains."""
    least = max(min_leaf, min(25.0, 0.1 * totals.sum() / len(totals)))
    gains, scores = np.zeros(len(columns)), np.zeros(len(columns))
    cuts = np.zeros(len(columns), np.int64)
    summed, n_useful = 0.0, 0
    for feature in range(len(columns)):
        gain, gain_ratio, cut = _best_cut(
            columns[feature], y, weights, order[feature], totals, least
        )
        if gain > 1e-9:
            gains[feature], cuts[feature] = gain, cut
            scores[feature] = gain_ratio if ratio else gain
            summed += gain
            n_useful += 1
    best, best_score = -1, 0.0
    for feature in range(len(columns)):
        if scores[feature] > best_score + 1e-9 and gains[feature] >= summed / n_useful - 1e-3:
            best, best_score = feature, scores[feature]
    return best, cuts[best]


@compiled
def _split_orders(order: Array, is_low: Array, spare: Array) -> None:
    for feature in range(len(order)):
        n_low = n_high = 0
        for position in range(order.shape[1]):
            row = order[feature, position]
            if is_low[row]:
                order[feature, n_low] = row
                n_low += 1
            else:
                spare[n_high] = row
                n_high += 1
        for position in range(n_high):
            order[feature, n_low + position] = spare[position]


@compiled
def grow(
    columns: Array,
    y: Array,
    weights: Array,
    order: Array,
    n_classes: int,
    min_leaf: float,
    ratio: bool,
) -> tuple[Array, Array, Array]:
    """Each node's feature (-1 at a leaf), threshold and two children."""
    n_rows = len(y)
    feature, threshold = np.full(2 * n_rows, -1), np.zeros(2 * n_rows)
    children = np.zeros((2 * n_rows, 2), np.int64)
    is_low, spare = np.zeros(n_rows, np.bool_), np.zeros(n_rows, np.int64)
    n_nodes, pending = 1, [(0, 0, n_rows)]
    while len(pending):
        node, start, end = pending.pop()
        node_order, totals = order[:, start:end], np.zeros(n_classes)
        for row in node_order[0]:
            totals[y[row]] += weights[row]
        if totals.max() >= totals.sum():
            continue
        best, cut = _best_split(columns, y, weights, node_order, totals, min_leaf, ratio)
        if best < 0:
            continue
        low, high = columns[best, node_order[best, cut - 1]], columns[best, node_order[best, cut]]
        middle = low / 2 + high / 2
        feature[node], threshold[node] = best, middle if middle < high else low
        for position in range(end - start):
            is_low[node_order[best, position]] = position < cut
        _split_orders(node_order, is_low, spare)
        children[node, 0], children[node, 1] = n_nodes, n_nodes + 1
        pending.append((n_nodes, start, start + cut))
        pending.append((n_nodes + 1, start + cut, end))
        n_nodes += 2
    return feature[:n_nodes], threshold[:n_nodes], children[:n_nodes]
