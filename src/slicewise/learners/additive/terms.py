"""The terms of an additive model, and where a row falls in each."""

from dataclasses import dataclass

import numpy as np

from slicewise.core.arrays import Array, Matrix, dense
from slicewise.core.outliers import tamed, usual_range
from slicewise.core.rows import Rows

_KNOTS = (6, 64)
_MAX_EXACT_VALUES = 250
_LEAST_EXACT_ROWS = 4
_MAX_COLUMNS = 100
_SCREENING_ROWS = 5000
_SCREENING_BINS = 5


@dataclass(frozen=True)
class Term:
    """A curve through knots at `values`, level beyond them; or points for each of the `values`.

    It has a slot for each value, then one for a blank, then one for any other value.
    """

    column: int
    values: Array
    is_curve: bool

    @property
    def n_slots(self) -> int:
        return len(self.values) + 2

    def locate(self, cells: Array) -> tuple[Array, Array]:
        """Each cell's slot, and how far it lies toward the next."""
        values, blank = self.values, np.isnan(cells)
        if not self.is_curve:
            slots = np.searchsorted(values, cells)
            slots[np.append(values, np.nan)[slots] != cells] = len(values) + 1
            return np.where(blank, len(values), slots), np.zeros(len(cells))
        slots = np.searchsorted(values[1:-1], cells, "right")
        shares = ((cells - values[slots]) / np.diff(values)[slots]).clip(0, 1)
        return np.where(blank, len(values), slots), np.where(blank, 0, shares)

    def look_up(self, points: Array, cells: Array) -> Array:
        """Rows by outputs, for `points` that are slots by outputs."""
        slots, shares = self.locate(cells)
        if not self.is_curve:
            return points[slots]
        return points[slots] + shares[:, None] * np.diff(points, axis=0)[slots]


def column_of(X: Matrix, column: int) -> Array:
    return np.ascontiguousarray(dense(X[:, column : column + 1])[:, 0], float)


def choose_terms(rows: Rows) -> list[Term]:
    """A number that often repeats a value also gets points for exact values, as spikes on its curve."""
    weights = rows.weights_or_ones()
    n_knots, terms = int(np.clip(round(weights.sum(), 6) ** 0.5, *_KNOTS)), []
    for column in _most_telling(rows):
        cells = column_of(rows.X, column)
        known = ~np.isnan(cells)
        values, value_of = np.unique(cells[known], return_inverse=True)
        totals = np.bincount(value_of, weights[known])
        if column in rows.categorical or len(values) < 2:
            if len(values) + (not known.all()) > 1:
                terms.append(Term(column, values, is_curve=False))
            continue
        knots = _knots(values, totals, n_knots)
        terms.append(Term(column, knots, is_curve=True))
        repeated = np.argsort(-totals, kind="stable")[:_MAX_EXACT_VALUES]
        repeated = np.sort(repeated[totals[repeated] >= _LEAST_EXACT_ROWS])
        if len(values) > len(knots) and totals[repeated].sum() > totals.sum() / 2:
            terms.append(Term(column, values[repeated], is_curve=False))
    return terms


def _knots(values: Array, totals: Array, n_knots: int) -> Array:
    """Spaced mostly by the rows between them, and partly by distance, so that a tail gets some."""
    ordinary = values == tamed(values, usual_range(values))
    if ordinary.sum() > 1:
        values, totals = values[ordinary], totals[ordinary]
    if len(values) <= n_knots:
        return values
    mass = np.cumsum(np.minimum(totals, 2 * totals.sum() / n_knots))
    places = 0.8 * (mass - mass[0]) / np.ptp(mass) + 0.2 * (values - values[0]) / np.ptp(values)
    inner = np.searchsorted(places, np.linspace(0, 1, n_knots)[1:-1])
    return values[np.unique([0, *inner, len(values) - 1])]


def _most_telling(rows: Rows) -> list[int]:
    """All columns or, of too many to read, those along which the target's mean differs most."""
    if rows.X.shape[1] <= _MAX_COLUMNS:
        return list(range(rows.X.shape[1]))
    sample = rows.take(rows.labelled_sample(_SCREENING_ROWS, seed=0))
    targets = sample.targets - sample.targets.mean(axis=0)
    strengths = []
    for column in range(rows.X.shape[1]):
        cells = column_of(sample.X, column)
        ranks = np.searchsorted(np.sort(cells), cells)
        if column not in rows.categorical:
            ranks = -(-ranks * (_SCREENING_BINS - 1) // len(cells))
        bins = np.unique(ranks, return_inverse=True)[1]
        sums = np.zeros((bins.max() + 1, targets.shape[1]))
        np.add.at(sums, bins, targets)
        explained = (sums**2).sum(axis=1) @ (1 / np.bincount(bins))
        strengths.append(explained - bins.max() * targets.var(axis=0).sum())
    return sorted(np.argsort(np.negative(strengths), kind="stable")[:_MAX_COLUMNS].tolist())
