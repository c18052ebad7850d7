"""Fitted scorecards as people read them: the points that a row gets, and the table of all points."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from slicewise.columns.column import given_columns
from slicewise.core.arrays import Array, Estimator, Matrix, positions_by_value
from slicewise.core.rows import class_coder
from slicewise.estimators.scorecard.wording import Wording
from slicewise.learners.additive.terms import Term

BASE = "(base)"
_HEADER = ("segment", "rule", "class", "column", "when", "value", "up_to", "points", "per_unit")


@dataclass(frozen=True)
class Scorecards:
    """Each segment's additive learner and its rule."""

    cards: list[Estimator]
    rules: list[str]
    wording: Wording

    @property
    def classes(self) -> Array | None:
        return getattr(self.cards[0], "classes_", None)

    def contributions(self, X: Matrix, segments: Array, toward: Any = None) -> pd.DataFrame:
        """Rows by the table's columns, and then the base.

        With over two classes they are for the class `toward`, or else for each row's likeliest.
        """
        names = given_columns(self.wording.columns)
        place_of = {positions[0]: place for place, positions in enumerate(names.values())}
        points = np.zeros((X.shape[0], len(names) + 1))
        for segment, rows in positions_by_value(segments):
            card, own = self.cards[segment], X[rows]
            outputs, sign = self._outputs(card, own, toward)
            points[rows, -1] = sign * card.base_[outputs]
            for number, by_output in card.points_by_term(own):
                column = place_of[self.wording.features[number].column]
                points[rows, column] += sign * by_output[np.arange(len(rows)), outputs]
        return pd.DataFrame(points + 0.0, columns=[*names, BASE])

    def _outputs(self, card: Estimator, X: Matrix, toward: Any) -> tuple[Array | int, int]:
        """The output to read for each row, and its sign."""
        if toward is None:
            return card.scores(X).argmax(axis=1) if len(card.base_) > 1 else 0, 1
        code = None if self.classes is None else class_coder(self.classes)(toward)
        if code is None:
            raise ValueError(f"{toward!r} is none of the classes, which are {self.classes}.")
        return (code, 1) if len(card.base_) > 1 else (0, 1 if code else -1)

    def table(self) -> pd.DataFrame:
        """A row's score is the sum, over the lines of its segment that apply, of their points."""
        lines: list[tuple[Any, ...]] = []
        for segment, (card, rule) in enumerate(zip(self.cards, self.rules, strict=True), start=1):
            labels = [None] if self.classes is None else self.classes[-len(card.base_) :].tolist()
            for output, label in enumerate(labels):
                start = segment, rule, label
                lines.append((*start, BASE, "always", None, None, card.base_[output], 0.0))
                for term, points in zip(card.terms_, card.points_, strict=True):
                    if points[:, output].any():
                        name = self.wording.name(term.column)
                        lines += [
                            (*start, name, *line) for line in self._lines(term, points[:, output])
                        ]
        table = pd.DataFrame(lines, columns=_HEADER)
        return table.drop(columns="class") if self.classes is None else table

    def _lines(self, term: Term, points: Array) -> Iterator[tuple[Any, ...]]:
        values = [self.wording.value(term.column, value, clock=False) for value in term.values]
        *at_values, blank, other = points.tolist()
        if not term.is_curve:
            yield from (
                ("is", value, None, own, 0.0) for value, own in zip(values, at_values, strict=True)
            )
            yield "other", None, None, other, 0.0
            if self.wording.source(term.column).kind == "category":
                return  # There, a blank is a level like any other.
        else:
            slopes = np.append(np.diff(at_values) / np.diff(term.values), 0.0).tolist()
            yield "below", None, values[0], at_values[0], 0.0
            for line in zip(values, [*values[1:], None], at_values, slopes, strict=True):
                yield "from", *line
        yield "blank", None, None, blank, 0.0
