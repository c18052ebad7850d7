"""The compiled rounds of boosting: gradients, a tree on a sample of them, and its leaves' values.

With several classes, a tree is grown on one random contrast of their gradients, and each leaf has
a value for every class. So a round is one tree, however many classes there are.
"""

from typing import NamedTuple

import numpy as np

from slicewise.core.arrays import Array
from slicewise.core.compiling import compiled
from slicewise.learners.boosting.growing import BIN, FEATURE, FIRST_CHILD, Offer, grow_tree
from slicewise.learners.boosting.losses import GAMMA, LOGISTIC, SOFTMAX, SQUARED

_ROW_SHARE = 0.8
# The sum of the packed amounts, which leaves room in 32 bits for their rounding.
_UNITS = 2.0**29
# In log-odds or logarithms, where Newton's step can be far too long.
_MAX_STEP = 8.0


class Rules(NamedTuple):
    """`penalty`, `least` and `lean` are amounts of curvature; a leaf leans on its parent's value."""

    loss: int
    rate: float
    depth: int
    penalty: float
    least: float
    lean: float


class Draws(NamedTuple):
    """All that is random, by round: the fields of its `Offer`, its contrast, and its rows' seed."""

    features: Array
    offsets: Array
    shifts: Array
    sizes: Array
    symmetric: Array
    contrasts: Array
    seeds: Array


@compiled
def run_rounds(
    bins: Array,
    is_bundle: Array,
    y: Array,
    weights: Array,
    scores: Array,
    rules: Rules,
    draws: Draws,
    grown: Array,
    gains: Array,
    steps: Array,
) -> None:
    """Add trees to `scores`. Rows without weight are only predicted.

    The last three are rounds by nodes. They get a node's feature, bin and first child; its
    split's gain; and its values.
    """
    slopes, curves = np.empty_like(scores), np.empty_like(scores)
    cells = max(draws.sizes.flat) << rules.depth - 1
    histograms = np.empty((2, draws.features.shape[1], cells), np.int64)
    node_of = np.empty(len(y), np.uint32)
    for n in range(len(draws.seeds)):
        _differentiate(rules.loss, scores, y, weights, slopes, curves)
        sample = _sample(weights, draws.seeds[n])
        packed, unit = _packed(slopes, curves, sample, draws.contrasts[n])
        offer = Offer(
            draws.features[n], draws.offsets[n], draws.shifts[n], draws.sizes[n], draws.symmetric[n]
        )
        penalty, least = rules.penalty * unit + 1, rules.least * unit + 1
        nodes = grow_tree(
            bins, is_bundle, offer, sample, packed, rules.depth, penalty, least, histograms, node_of
        )
        _step(nodes, node_of, slopes, curves, rules, gains[n], steps[n], scores)
        for node in range(len(nodes)):
            for field in (FEATURE, BIN, FIRST_CHILD):
                grown[n, node, field] = nodes[node, field]


@compiled
def _differentiate(
    loss: int, scores: Array, y: Array, weights: Array, slopes: Array, curves: Array
) -> None:
    """The loss's negative gradient and its curvature, rows by outputs."""
    for row in range(len(y)):
        weight, score = weights[row], scores[row, 0]
        if loss == SQUARED:
            slopes[row, 0], curves[row, 0] = weight * (y[row] - score), weight
        elif loss == LOGISTIC:
            p = 1 / (1 + np.exp(-score))
            slopes[row, 0], curves[row, 0] = weight * (y[row] - p), weight * p * (1 - p)
        elif loss == SOFTMAX:
            top, total = score, np.float32(0)
            for k in range(scores.shape[1]):
                top = max(top, scores[row, k])
            for k in range(scores.shape[1]):
                slopes[row, k] = np.exp(max(scores[row, k] - top, np.float32(-30)))
                total += slopes[row, k]
            for k in range(scores.shape[1]):
                share = slopes[row, k] / total
                slopes[row, k] = -weight * share
                curves[row, k] = weight * share * (np.float32(1) - share)
            slopes[row, int(y[row])] += weight
        else:
            mean = np.exp(score)
            weight = weight / mean if loss == GAMMA else weight
            # Half the observed curvature keeps one huge target from taking a huge step.
            slopes[row, 0], curves[row, 0] = weight * (y[row] - mean), weight * (mean + y[row]) / 2


@compiled
def _sample(weights: Array, state: np.uint64) -> Array:
    """Some of the rows with weight, by Knuth's linear congruential generator."""
    rows, n_rows = np.empty(len(weights) + 1, np.uint32), 0
    for row in range(len(weights)):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        rows[n_rows] = row
        n_rows += (state < np.uint64(_ROW_SHARE * 2.0**64)) & (weights[row] > 0)
    return rows[:n_rows]


@compiled
def _packed(slopes: Array, curves: Array, sample: Array, contrast: Array) -> tuple[Array, float]:
    """The sampled rows' amounts, and the whole number that stands for a curvature of one."""
    g, h = np.empty(len(sample), np.float32), np.empty(len(sample), np.float32)
    g_total, h_total = 1e-20, 1e-20
    for k in range(len(sample)):
        slope, curve = np.float32(0), np.float32(0)
        for output in range(len(contrast)):
            slope += slopes[sample[k], output] * contrast[output]
            curve += curves[sample[k], output]
        g[k], h[k] = slope, curve
        g_total += float(abs(slope))
        h_total += float(curve)
    g_unit, h_unit = _UNITS / g_total, _UNITS / h_total
    packed = np.empty(len(sample), np.int64)
    for k in range(len(sample)):
        packed[k] = (np.int64(g[k] * g_unit) << 32) + np.int64(h[k] * h_unit) + 1
    return packed, h_unit * max(len(contrast) - 1, 1)


@compiled
def _step(
    nodes: Array,
    node_of: Array,
    slopes: Array,
    curves: Array,
    rules: Rules,
    gains: Array,
    steps: Array,
    scores: Array,
) -> None:
    """Newton's step in each leaf, from all rows and not only the sample."""
    n_outputs = scores.shape[1]
    g, h = np.zeros((len(nodes), n_outputs)), np.zeros((len(nodes), n_outputs))
    for row in range(len(node_of)):
        for k in range(n_outputs):
            g[node_of[row], k] += slopes[row, k]
            h[node_of[row], k] += curves[row, k]
    for node in range(len(nodes) - 1, -1, -1):
        left = nodes[node, FIRST_CHILD]
        for k in range(n_outputs if left else 0):
            g[node, k], h[node, k] = g[left, k] + g[left + 1, k], h[left, k] + h[left + 1, k]
            gain = -(g[node, k] ** 2) / (h[node, k] + rules.penalty)
            for child in (left, left + 1):
                gain += g[child, k] ** 2 / (h[child, k] + rules.penalty)
            gains[node] += gain
    for node in range(len(nodes)):
        left = nodes[node, FIRST_CHILD]
        for k in range(n_outputs):
            # Until now, a node's entry is its parent's step.
            pull = g[node, k] + rules.lean * steps[node, k]
            step = pull / (h[node, k] + rules.penalty + rules.lean)
            if rules.loss != SQUARED:
                step = min(max(step, -_MAX_STEP), _MAX_STEP)
            steps[node, k] = rules.rate * step
            if left:
                steps[left, k], steps[left + 1, k] = step, step
    for row in range(len(node_of)):
        for k in range(n_outputs):
            scores[row, k] += steps[node_of[row], k]
