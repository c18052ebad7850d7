"""A readable model's segments for the report: their tree, their drivers, and where they differ."""

from typing import Any

import numpy as np

from slicewise.core.arrays import Array, Estimator
from slicewise.estimators.scorecard.reading import Scorecards
from slicewise.estimators.scorecard.rules import Path
from slicewise.estimators.scorecard.wording import Wording

_DRIVERS = 4
_CURVES = 6
_CURVE_SEGMENTS = 8
_CURVE_POINTS = 120
_CURVE_LEVELS = 12
_COMPARED_ROWS = 1000
_LEAST_LEVEL_SHARE = 0.02
# A correlation between a column's ranks and its points.
_STEADY = 0.7


def segment_tree(paths: list[Path], wording: Wording, depth: int = 0, first: int = 0) -> list[Any]:
    """Nodes with a `condition`, and either `children` or the number of their `segment`."""
    nodes = []
    for step in dict.fromkeys(path[depth] for path in paths):
        under = [path for path in paths if path[depth] == step]
        same_column = tuple(
            each for each in under[0][: depth + 1] if each[0].column == step[0].column
        )
        node: dict[str, Any] = {"condition": wording.rule(same_column)}
        if len(under) == 1:
            nodes.append(node | {"segment": first})
        else:
            nodes.append(node | {"children": segment_tree(under, wording, depth + 1, first)})
        first += len(under)
    return nodes


class SegmentReader:
    """`X` has some training rows, coded, and `segments` the segment of each."""

    def __init__(self, cards: Scorecards, X: Array, segments: Array, categorical: tuple[int, ...]):
        self.cards, self.wording, self.categorical = cards, cards.wording, categorical
        self.rows = [X[segments == number] for number in range(len(cards.cards))]
        by_size = np.argsort([-len(rows) for rows in self.rows], kind="stable")
        self.largest = sorted(n for n in by_size[:_CURVE_SEGMENTS].tolist() if len(self.rows[n]))

    def drivers(self, segment: int) -> list[dict[str, Any]]:
        card, rows = self.cards.cards[segment], self.rows[segment]
        strongest = np.argsort(-card.importances_, kind="stable")[:_DRIVERS].tolist()
        return [
            {
                "column": self.wording.name(column),
                "points": card.importances_[column],
                "effect": self._effect(card, column, rows[:, column]),
            }
            for column in strongest
            if len(rows) and card.importances_[column] > 1e-3 * card.importances_.max()
        ]

    def _effect(self, card: Estimator, column: int, cells: Array) -> str:
        points = _points(card, column, cells)
        output = int(points.std(axis=0).argmax())
        label = (
            f" {self.cards.classes[output]}"
            if points.shape[1] > 1 and self.cards.classes is not None
            else ""
        )
        known, points = cells[~np.isnan(cells)], points[~np.isnan(cells), output]
        if not len(known) or not np.ptp(points):
            return "by whether it is blank"
        if column in self.categorical:
            levels, first, counts = np.unique(known, return_index=True, return_counts=True)
            common = counts >= min(_LEAST_LEVEL_SHARE * len(known), np.sort(counts)[-2])
            known, points = levels[common], points[first[common]]
        else:
            trend = np.corrcoef(np.searchsorted(np.sort(known), known), points)[0, 1]
            if abs(trend) > _STEADY:
                more = "later" if self.wording.is_date(column) else "more"
                return f"{more} {'raises' if trend > 0 else 'lowers'}{label or ' it'}"
        high, low = (
            self.wording.value(column, known[n], digits=4)
            for n in (points.argmax(), points.argmin())
        )
        return f"{label} highest at {high}, lowest at {low}".strip()

    def curves(self) -> list[dict[str, Any]]:
        """Of the columns on which segments differ most or, with one segment, of the strongest."""
        columns = sorted({term.column for term in self.cards.cards[0].terms_})
        strengths = {column: self._difference(column) for column in columns}
        shown = sorted(columns, key=lambda column: -strengths[column].max())[:_CURVES]
        return [self._curve(n, int(strengths[n].argmax())) for n in shown if strengths[n].any()]

    def _difference(self, column: int) -> Array:
        """By output: on each segment's rows, how far its points are from the other segments'."""
        total = np.zeros(len(self.cards.cards[0].base_))
        for own in self.largest:
            cells = self.rows[own][:: len(self.rows[own]) // _COMPARED_ROWS + 1, column]
            points = {n: _points(self.cards.cards[n], column, cells) for n in self.largest}
            others = [points[n] for n in self.largest if n != own] or [0 * points[own]]
            total += len(self.rows[own]) * (points[own] - np.mean(others, axis=0)).std(axis=0)
        return total

    def _curve(self, column: int, output: int) -> dict[str, Any]:
        cells = {n: self.rows[n][~np.isnan(self.rows[n][:, column]), column] for n in self.largest}
        classes, is_category = self.cards.classes, column in self.categorical
        levels, counts = np.unique(np.concatenate(list(cells.values())), return_counts=True)
        levels = np.sort(levels[np.argsort(-counts, kind="stable")[:_CURVE_LEVELS]])
        lines = {}
        for segment, known in cells.items():
            if len(np.unique(known)) < 2:
                continue
            shares = np.linspace(0.01, 0.99, _CURVE_POINTS)
            x = (
                np.intersect1d(levels, known)
                if is_category
                else np.unique(np.quantile(known, shares, method="nearest"))
            )
            y = _points(self.cards.cards[segment], column, x)[:, output]
            lines[str(segment)] = [np.searchsorted(levels, x) if is_category else x, y]
        return {
            "column": self.wording.name(column),
            "class": classes[output] if classes is not None and len(classes) > 2 else None,
            "is_date": self.wording.is_date(column),
            "levels": [self.wording.value(column, level) for level in levels]
            if is_category
            else None,
            "lines": lines,
        }


def _points(card: Estimator, column: int, cells: Array) -> Array:
    """Rows by outputs."""
    pairs = zip(card.terms_, card.points_, strict=True)
    return np.sum(
        [term.look_up(points, cells) for term, points in pairs if term.column == column], axis=0
    )
