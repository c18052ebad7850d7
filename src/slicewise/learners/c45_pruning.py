"""C4.5's error-based pruning, with subtree raising."""

import numpy as np

from slicewise.core.arrays import Array
from slicewise.core.compiling import compiled

# C4.5 prefers the simpler tree unless it is expected to make this many more errors.
_ALLOWANCE = 0.1


@compiled
def _upper_bound(total: float, errors: float, z: float) -> float:
    """The errors at the upper end of the Wilson interval, with a continuity correction."""
    if errors + 0.5 >= total:
        return max(total, errors)
    rate = (errors + 0.5) / total
    root = np.sqrt(rate * (1 - rate) / total + z * z / (4 * total * total))
    return float(total * (rate + z * z / (2 * total) + z * root) / (1 + z * z / total))


@compiled
def _leaf_errors(counts: Array, confidence: float, z: float) -> float:
    """The pessimistic estimate. With a confidence of zero, the plain training errors."""
    total = counts.sum()
    errors = total - counts.max()
    if total == 0 or confidence == 0:
        return float(errors)
    if errors >= 1:
        return _upper_bound(total, errors, z)
    # The normal approximation fails here; the bound for no errors is exact.
    if_none = total * (1 - confidence ** (1 / total))
    return float(if_none + errors * (_upper_bound(total, 1.0, z) - if_none))


@compiled
def prune(
    columns: Array,
    y: Array,
    weights: Array,
    feature: Array,
    threshold: Array,
    children: Array,
    n_classes: int,
    confidence: float,
    z: float,
) -> Array:
    """Prune in place, and give each node's class weights."""
    rows = np.arange(len(y))
    counts, spans = np.zeros((len(feature), n_classes)), np.zeros((len(feature), 2), np.int64)
    trial_counts, trial_spans = counts.copy(), spans.copy()
    estimate = np.zeros(len(feature))

    def send_down(
        top: int, start: int, end: int, counts: Array, spans: Array, level: float
    ) -> float:
        """Pass rows[start:end] through a subtree, and estimate its errors on them."""
        errors, pending = 0.0, [(top, start, end)]
        while len(pending):
            node, first, last = pending.pop()
            spans[node, 0], spans[node, 1] = first, last
            counts[node] = 0
            middle = first
            for position in range(first, last):
                row = rows[position]
                counts[node, y[row]] += weights[row]
                if feature[node] >= 0 and columns[feature[node], row] <= threshold[node]:
                    rows[position], rows[middle] = rows[middle], row
                    middle += 1
            if feature[node] < 0:
                errors += _leaf_errors(counts[node], level, z)
            else:
                pending.append((children[node, 0], first, middle))
                pending.append((children[node, 1], middle, last))
        return errors

    # First drop the splits that mend no training error, then those that the estimate rejects.
    for stage in range(2 if confidence > 0 else 1):
        level = confidence if stage else 0.0
        allowance = _ALLOWANCE if stage else 1e-3
        send_down(0, 0, len(y), counts, spans, level)
        pending = [(0, 0)]
        while len(pending):
            node, visits = pending.pop()
            low, high = children[node, 0], children[node, 1]
            if feature[node] >= 0 and visits == 0:
                pending.append((node, 1))
                pending.append((low, 0))
                pending.append((high, 0))
                continue
            estimate[node] = _leaf_errors(counts[node], level, z)
            if feature[node] < 0:
                continue
            start, end = spans[node, 0], spans[node, 1]
            larger = low if counts[low].sum() >= counts[high].sum() else high
            as_tree, as_branch = estimate[low] + estimate[high], np.inf
            if stage:
                as_branch = send_down(larger, start, end, trial_counts, trial_spans, level)
            if estimate[node] <= min(as_tree, as_branch) + allowance:
                feature[node] = -1
            elif as_branch <= as_tree + allowance:
                feature[node], threshold[node] = feature[larger], threshold[larger]
                children[node, 0], children[node, 1] = children[larger, 0], children[larger, 1]
                send_down(node, start, end, counts, spans, level)
                pending.append((node, 0))
            else:
                estimate[node] = as_tree
    return counts
