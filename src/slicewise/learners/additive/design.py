"""Training rows, located in each term, ready for any number of fits."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from slicewise.core.arrays import Array
from slicewise.core.rows import Rows
from slicewise.core.temperature import class_probabilities
from slicewise.learners.additive.backfitting import (
    BLANK,
    FIRST_OCTAVE,
    LEVELS,
    LINE,
    MULTIPLE,
    backfit,
)
from slicewise.learners.additive.terms import Term, column_of

_FIRST_VARIANCE = 0.2
# For a degree of freedom. They keep chance wiggles and spikes off the curves that people read.
_CURVE_CHARGE = 1.3
_SPIKE_CHARGE = 2.0
# A correction is bounded more tightly, or a few rows could overturn its parent.
_MAX_VARIANCE = 30.0
_MAX_CORRECTION_VARIANCE = 1.0
_MAX_MULTIPLE_VARIANCE = 0.1


@dataclass(frozen=True)
class Fit:
    """`points` is outputs by slots, and `scores` outputs by rows. Two classes have one output."""

    points: Array
    base: Array
    scores: Array

    def take(self, positions: Array) -> Self:
        return replace(self, scores=self.scores.take(positions, axis=1))


@dataclass(frozen=True)
class Design:
    """`slots` and `shares` are terms by rows. A numeric target is in units of `unit`."""

    terms: list[Term]
    shapes: Array
    slots: Array
    shares: Array
    targets: Array
    classify: bool

    @classmethod
    def of(cls, terms: list[Term], rows: Rows, unit: float) -> Self:
        slots = np.empty((len(terms), len(rows)), np.int32)
        shares = np.empty(slots.shape, np.float32)
        for number, term in enumerate(terms):
            slots[number], shares[number] = term.locate(column_of(rows.X, term.column))
        targets = rows.targets.T[1:] if rows.n_outputs == 2 else rows.targets.T / unit
        return cls(terms, _shapes(terms), slots, shares, targets.copy(), rows.classes is not None)

    def take(self, positions: Array) -> Self:
        by_row = {name: getattr(self, name) for name in ("slots", "shares", "targets")}
        return replace(
            self, **{name: array.take(positions, axis=1) for name, array in by_row.items()}
        )

    @property
    def starts(self) -> Array:
        return np.cumsum([0, *(term.n_slots for term in self.terms)])

    def blind_fit(self, weights: Array) -> Fit:
        base = self.targets @ weights / weights.sum()
        if self.classify:
            base = (base * weights.sum() + 0.5) / (weights.sum() + 1)
            base = np.log(base / (1 - base) if len(base) == 1 else base)
        scores = np.repeat(base[:, None], len(weights), axis=1)
        return Fit(np.zeros((len(base), self.starts[-1])), base, scores)

    def corrected(self, parent: Fit, weights: Array) -> Fit:
        """The `parent`, changed as far as these rows give evidence for."""
        part_of_shape = np.r_[LINE, BLANK, _octave(np.arange(1, self.shapes.shape[2] - 1))]
        variances = self._first_variances(weights.sum(), part_of_shape.max() + 1)
        is_correction = parent.points.any()
        limits = np.full(
            variances.shape[1], _MAX_CORRECTION_VARIANCE if is_correction else _MAX_VARIANCE
        )
        limits[MULTIPLE] = variances[:, MULTIPLE] = _MAX_MULTIPLE_VARIANCE * is_correction
        scores, rows = parent.scores.copy(), (self.slots, self.shares, self.starts)
        prior = self.shapes, part_of_shape, variances, limits, self._charges(), parent.points
        points, base = backfit(*rows, *prior, self.targets, weights, scores, self.classify)
        return Fit(parent.points + points, parent.base + base, scores)

    def _charges(self) -> Array:
        curved = {term.column for term in self.terms if term.is_curve}
        spikes = [_SPIKE_CHARGE if term.column in curved else 1.0 for term in self.terms]
        return np.where([term.is_curve for term in self.terms], _CURVE_CHARGE, spikes)

    def _first_variances(self, n_rows: float, n_parts: int) -> Array:
        """Fewer rows get fewer waves."""
        variances = np.zeros((len(self.terms), n_parts))
        for own, term in zip(variances, self.terms, strict=True):
            if not term.is_curve:
                own[LEVELS] = _FIRST_VARIANCE
                continue
            own[[LINE, BLANK]] = _FIRST_VARIANCE
            if n_waves := min(len(term.values) - 2, int(1.5 * round(n_rows, 6) ** 0.5)):
                own[FIRST_OCTAVE : _octave(n_waves) + 1] = _FIRST_VARIANCE
        return variances

    def expected(self, scores: Array) -> Array:
        """Outputs by rows: what the scores say of the `targets`."""
        if not self.classify:
            return scores
        return class_probabilities(scores.T).T[-len(scores) :]

    def losses(self, scores: Array) -> Array:
        """Each row's log-loss, or squared error."""
        expected = self.expected(scores)
        if not self.classify:
            return np.asarray((expected[0] - self.targets[0]) ** 2)
        right = (expected * self.targets).sum(axis=0)
        if len(scores) == 1:
            right += (1 - expected[0]) * (1 - self.targets[0])
        return np.asarray(-np.log(np.maximum(right, 1e-15)))


def _octave(waves: Array | int) -> Array:
    return FIRST_OCTAVE + np.log2(np.add(waves, 1)).astype(int).clip(2) - 2


def _shapes(terms: list[Term]) -> Array:
    """Terms by slots by shapes: a line, a blank, and cosines that get weaker as they get shorter."""
    n_knots = max((len(term.values) for term in terms if term.is_curve), default=2)
    shapes = np.zeros((len(terms), n_knots + 2, n_knots + 1))
    for own, term in zip(shapes, terms, strict=True):
        if term.is_curve:
            knots, n = term.values, len(term.values)
            waves = np.arange(1, n)
            own[:n, 0] = (knots - knots.mean()) / knots.std()
            own[n, 1] = 1
            own[:n, 2 : n + 1] = np.cos(np.pi * np.outer(np.arange(n) + 0.5, waves) / n) / waves
    return shapes
