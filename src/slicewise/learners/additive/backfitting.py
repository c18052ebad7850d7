"""Fitting one term at a time, each with penalties that are learned on the way.

A term's points are a sum of parts: a multiple of the parent's points, a value for each level, a
straight line, a value for blanks, and waves in octaves. Each part has a Gaussian prior, whose
variance follows MacKay's evidence updates. A part that explains nothing is switched off.
"""

import numpy as np

from slicewise.core.arrays import Array
from slicewise.core.compiling import compiled

MULTIPLE, LEVELS, LINE, BLANK, FIRST_OCTAVE = range(5)
_SWEEPS = 16
_SWEEPS_WITH_ALL_PARTS = 4
_LEAST_FREEDOM = 0.03
# In log-odds. Keeps a segment with one class from certainty.
_BASE_VARIANCE = 2.0


@compiled
def backfit(
    slots: Array,
    shares: Array,
    starts: Array,
    shapes: Array,
    part_of_shape: Array,
    variances: Array,
    max_variances: Array,
    charges: Array,
    parent: Array,
    targets: Array,
    weights: Array,
    scores: Array,
    classify: bool,
) -> tuple[Array, Array]:
    """The change in the points (outputs by slots) and in the base. It is also added to `scores`.

    `slots` and `shares` are terms by rows, and `starts` has each term's first slot among all.
    `shapes` is terms by slots by shapes. `variances`, terms by parts, starts the priors, and
    `max_variances` bounds them by part. A term pays its one of the `charges` for a degree of
    freedom, where the evidence alone asks for 1.
    """
    n_outputs, n_rows = scores.shape
    points, base = np.zeros(parent.shape), np.zeros(n_outputs)
    by_level, multiples = np.zeros(parent.shape), np.zeros((n_outputs, len(slots)))
    amounts = np.zeros((n_outputs, len(slots), shapes.shape[2]))
    slope, curve, rest = np.empty(n_rows), np.empty(n_rows), np.ones(n_rows)
    freedom, noise = np.zeros(variances.shape), 1.0
    for sweep in range(_SWEEPS):
        if not classify:
            noise = _noise(targets[0], scores[0], weights, freedom.sum())
            if sweep == 0:
                variances *= noise
        squares, freedom = np.zeros(variances.shape), np.zeros(variances.shape)
        if n_outputs > 1:
            _sum_odds(scores, rest)
        for output in range(n_outputs):
            score = scores[output]
            if n_outputs > 1:
                _add_odds(score, -1.0, rest)
            _derivatives(targets[output], score, rest, weights, noise, classify, slope, curve)
            pull = 1 / _BASE_VARIANCE if classify else 1e-300
            step = (slope.sum() - pull * base[output]) / (curve.sum() + pull)
            base[output] += step
            for row in range(n_rows):
                score[row] += step
                slope[row] -= curve[row] * step
            for term in range(len(slots)):
                if not variances[term].any():
                    continue
                own = slice(starts[term], starts[term + 1])
                sums = _slot_sums(slots[term], shares[term], slope, curve, own.stop - own.start)
                change = np.zeros(sums.shape[1])
                prior = variances[term], squares[term], freedom[term]
                if variances[term, MULTIPLE]:
                    multiple = multiples[output, term : term + 1]
                    _fit_multiple(sums, parent[output, own], multiple, prior, change)
                if variances[term, LEVELS]:
                    _fit_levels(sums, by_level[output, own], prior, change)
                _fit_shapes(sums, shapes[term], part_of_shape, amounts[output, term], prior, change)
                for slot in range(len(change)):
                    points[output, own.start + slot] += change[slot]
                _apply(slots[term], shares[term], change, score, slope, curve)
            if n_outputs > 1:
                _add_odds(score, 1.0, rest)
        _update_priors(
            variances, squares, freedom, max_variances, charges, sweep >= _SWEEPS_WITH_ALL_PARTS
        )
    return points, base


@compiled
def _noise(target: Array, score: Array, weights: Array, freedom: float) -> float:
    total, squares = 0.0, 0.0
    for row in range(len(target)):
        total += weights[row]
        squares += weights[row] * (target[row] - score[row]) ** 2
    return max(squares / max(total - freedom, total / 5, 1e-300), 1e-10)


@compiled
def _sum_odds(scores: Array, rest: Array) -> None:
    rest[:] = 0
    for output in range(len(scores)):
        _add_odds(scores[output], 1.0, rest)


@compiled
def _add_odds(score: Array, sign: float, rest: Array) -> None:
    for row in range(len(score)):
        odds = np.exp(score[row])
        rest[row] = max(rest[row] + sign * odds, 1e-14 * odds)


@compiled
def _derivatives(
    target: Array,
    score: Array,
    rest: Array,
    weights: Array,
    noise: float,
    classify: bool,
    slope: Array,
    curve: Array,
) -> None:
    """Of the log-likelihood. `rest` has the summed odds of the other classes."""
    for row in range(len(score)):
        if classify:
            chance = 1 / (1 + rest[row] * np.exp(-score[row]))
            error = target[row] - chance
            # The floor bounds the step that a confident mistake can cause.
            slope[row] = weights[row] * error
            curve[row] = weights[row] * max(chance * (1 - chance), abs(error) / 4, 1e-12)
        else:
            slope[row] = weights[row] * (target[row] - score[row]) / noise
            curve[row] = weights[row] / noise


@compiled
def _slot_sums(slots: Array, shares: Array, slope: Array, curve: Array, n_slots: int) -> Array:
    """By slot: the slope, the curvature with all slots, and that with the next slot."""
    moments = np.zeros((n_slots, 5))
    for row in range(len(slots)):
        slot, share = slots[row], shares[row]
        moments[slot, 0] += slope[row]
        moments[slot, 1] += slope[row] * share
        moments[slot, 2] += curve[row]
        moments[slot, 3] += curve[row] * share
        moments[slot, 4] += curve[row] * share * share
    sums = np.zeros((3, n_slots))
    for slot in range(n_slots):
        before = max(slot - 1, 0)
        sums[0, slot] = moments[slot, 0] - moments[slot, 1] + moments[before, 1] * (slot > 0)
        sums[1, slot] = moments[slot, 2] - moments[slot, 3] + moments[before, 3] * (slot > 0)
        sums[2, slot] = moments[slot, 3] - moments[slot, 4]
    return sums


@compiled
def _apply(
    slots: Array, shares: Array, change: Array, score: Array, slope: Array, curve: Array
) -> None:
    last = len(change) - 1
    for row in range(len(slots)):
        slot = slots[row]
        step = change[slot] + shares[row] * (change[min(slot + 1, last)] - change[slot])
        score[row] += step
        slope[row] -= curve[row] * step


@compiled
def _dot(first: Array, second: Array) -> float:
    total = 0.0
    for place in range(len(first)):
        total += first[place] * second[place]
    return total


@compiled
def _centre_and_bend(sums: Array, shape: Array, bent: Array) -> None:
    """Give `shape` a mean of zero over the rows, and set `bent` to the Hessian times it."""
    mean = _dot(sums[1], shape) / max(sums[1].sum(), 1e-300)
    for slot in range(len(shape)):
        shape[slot] -= mean
        bent[slot] = sums[1, slot] * shape[slot]
    for slot in range(len(shape) - 1):
        pull = sums[2, slot] * (shape[slot + 1] - shape[slot])
        bent[slot] += pull
        bent[slot + 1] -= pull


@compiled
def _take(sums: Array, shape: Array, bent: Array, amount: float, change: Array) -> None:
    for slot in range(len(change)):
        change[slot] += amount * shape[slot]
        sums[0, slot] -= amount * bent[slot]


@compiled
def _fit_multiple(
    sums: Array, parent: Array, multiple: Array, prior: tuple[Array, Array, Array], change: Array
) -> None:
    variances, squares, freedom = prior
    shape, bent = parent.copy(), np.empty(len(parent))
    _centre_and_bend(sums, shape, bent)
    curvature = _dot(shape, bent)
    precision = curvature + 1 / variances[MULTIPLE]
    best = (_dot(shape, sums[0]) + curvature * multiple[0]) / precision
    _take(sums, shape, bent, best - multiple[0], change)
    multiple[0] = best
    squares[MULTIPLE] += best**2
    freedom[MULTIPLE] += curvature / precision


@compiled
def _fit_levels(
    sums: Array, by_level: Array, prior: tuple[Array, Array, Array], change: Array
) -> None:
    """Each level is drawn toward their common mean."""
    variances, squares, freedom = prior
    shape, trust = np.empty(len(change)), np.empty(len(change))
    for slot in range(len(change)):
        precision = sums[1, slot] + 1 / variances[LEVELS]
        trust[slot] = sums[1, slot] / precision
        shape[slot] = (sums[0, slot] + sums[1, slot] * by_level[slot]) / precision
    total = max(trust.sum(), 1e-300)
    mean = shape.sum() / total
    freedom[LEVELS] += total - _dot(trust, trust) / total
    for slot in range(len(change)):
        best = shape[slot] - trust[slot] * mean
        shape[slot], by_level[slot] = best - by_level[slot], best
    squares[LEVELS] += _dot(by_level, by_level)
    _centre_and_bend(sums, shape, trust)
    _take(sums, shape, trust, 1.0, change)


@compiled
def _fit_shapes(
    sums: Array,
    shapes: Array,
    part_of_shape: Array,
    amounts: Array,
    prior: tuple[Array, Array, Array],
    change: Array,
) -> None:
    """All of a curve's shapes at once, since they overlap."""
    variances, squares, freedom = prior
    used, n_used = np.empty(len(amounts), np.int64), 0
    for number in range(len(amounts)):
        if variances[part_of_shape[number]]:
            used[n_used], n_used = number, n_used + 1
    centred, bent = np.empty((n_used, len(change))), np.empty((n_used, len(change)))
    matrix, aim = np.empty((n_used, n_used)), np.empty(n_used)
    for k in range(n_used):
        for slot in range(len(change)):
            centred[k, slot] = shapes[slot, used[k]]
        _centre_and_bend(sums, centred[k], bent[k])
        for other in range(k + 1):
            matrix[k, other] = _dot(centred[other], bent[k])
        precision = 1 / variances[part_of_shape[used[k]]]
        matrix[k, k] += precision + 1e-12 * matrix[k, k]
        aim[k] = _dot(centred[k], sums[0]) - precision * amounts[used[k]]
    root = _inverse_root(matrix)
    halfway = np.zeros(n_used)
    for k in range(n_used):
        for other in range(k, n_used):
            halfway[other] += root[k, other] * aim[k]
    for k in range(n_used):
        part, step = part_of_shape[used[k]], _dot(root[k, k:], halfway[k:])
        _take(sums, centred[k], bent[k], step, change)
        amounts[used[k]] += step
        squares[part] += amounts[used[k]] ** 2
        freedom[part] += 1 - _dot(root[k, k:], root[k, k:]) / variances[part]


@compiled
def _inverse_root(lower: Array) -> Array:
    """An upper triangle that, times its transpose, is the inverse. It overwrites `lower`.

    numba's own `linalg` would take seconds to compile.
    """
    size = len(lower)
    for k in range(size):
        for other in range(k + 1):
            rest = lower[k, other] - _dot(lower[k, :other], lower[other, :other])
            lower[k, other] = max(rest, 1e-300) ** 0.5 if k == other else rest / lower[other, other]
    root = np.zeros((size, size))
    for k in range(size):
        root[k, k] = 1 / lower[k, k]
        for other in range(k + 1, size):
            root[k, other] = -_dot(lower[other, k:other], root[k, k:other]) / lower[other, other]
    return root


@compiled
def _update_priors(
    variances: Array,
    squares: Array,
    freedom: Array,
    max_variances: Array,
    charges: Array,
    may_switch_off: bool,
) -> None:
    for term in range(len(variances)):
        for part in range(variances.shape[1]):
            used = freedom[term, part]
            if used < (_LEAST_FREEDOM if may_switch_off else 1e-9):
                variances[term, part] = 0
            else:
                best = squares[term, part] / (charges[term] * used)
                lowest = variances[term, part] * 0.1 * min(1 / used, 1) if not may_switch_off else 0
                variances[term, part] = min(max(best, lowest, 1e-100), max_variances[part])
