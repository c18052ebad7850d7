"""The additive learner, which can start from a parent that has seen more rows."""

from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils import Tags

from slicewise.core.arrays import Array, Matrix
from slicewise.core.rows import Rows
from slicewise.core.temperature import class_probabilities
from slicewise.learners.additive.terms import choose_terms, column_of
from slicewise.learners.base import Learner, NumericLearner, ProbabilisticLearner


class _Additive(Learner):
    conditions_its_rows = True

    def _validate_params(self) -> None:
        """It has no settings."""

    def _learn(self, rows: Rows) -> None:
        rows = rows.with_relative_weights()
        self.terms_, self.unit_ = choose_terms(rows), unit_of(rows)
        self._fit_points(rows, None)

    def corrected_on(self, rows: Rows) -> Any:
        """A model for some of this one's rows, which differs only as far as they give evidence for."""
        child = copy(self)
        if rows.classes is not None:
            rows = replace(
                rows, y=np.searchsorted(self.classes_, rows.labels), classes=self.classes_
            )
        child._fit_points(rows.with_relative_weights(), self)
        return child

    def _fit_points(self, rows: Rows, parent: _Additive | None) -> None:
        from slicewise.learners.additive.design import Design, Fit  # Loads numba.

        design = Design.of(self.terms_, rows, self.unit_)
        weights = rows.weights_or_ones()
        fit = design.blind_fit(weights)
        if parent is not None:
            points = np.vstack([fit.points.T[:0], *parent.points_])
            arrays = points.T, parent.base_, parent.scores(rows.X).T
            fit = Fit(*(np.ascontiguousarray(array) / self.unit_ for array in arrays))
        fit = design.corrected(fit, weights)
        self.base_: Array = fit.base * self.unit_
        self.points_: list[Array] = np.split(fit.points.T * self.unit_, design.starts[1:])[:-1]
        self._centre(rows.X, weights)

    def _centre(self, X: Matrix, weights: Array) -> None:
        """Make each term's points average zero, so that the base is the average score."""
        self.importances_ = np.zeros(X.shape[1])
        for column in {term.column for term in self.terms_}:
            cells, total = column_of(X, column), np.zeros(1)
            for term, points in zip(self.terms_, self.points_, strict=True):
                if term.column == column:
                    by_row = term.look_up(points, cells)
                    mean = np.average(by_row, axis=0, weights=weights)
                    points -= mean
                    self.base_, total = self.base_ + mean, total + by_row - mean
            self.importances_[column] = np.average(np.abs(total).mean(axis=1), weights=weights)

    def points_by_term(self, X: Matrix) -> Any:
        """For each term, its column and its points as rows by outputs."""
        for term, points in zip(self.terms_, self.points_, strict=True):
            if points.any():
                yield term.column, term.look_up(points, column_of(X, term.column))

    def scores(self, X: Matrix) -> Array:
        """Rows by outputs: the number, the second class's log-odds, or each class's score."""
        scores = np.tile(self.base_, (X.shape[0], 1))
        for _, points in self.points_by_term(X):
            scores += points
        return scores

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


def unit_of(rows: Rows) -> float:
    """Of the target: its deviation, for numbers."""
    if rows.classes is not None:
        return 1.0
    return float(np.average((rows.y - rows.prior) ** 2, weights=rows.weights) ** 0.5) or 1.0


class AdditiveClassifier(ProbabilisticLearner, _Additive):
    """A sum of points: a piecewise-linear curve for each column, and points for its blanks.

    Each curve's smoothness is learned from the evidence, so there are no settings. As the learner
    of a model with slices of rows, each slice corrects one model of all rows.

    Attributes
    ----------
    base_ : the average score of the training rows, by output. Two classes have one output.
    terms_, points_ : each term's column and knots, and its points as slots by outputs.
    importances_ : by column, the mean size of its points.
    """

    def outputs(self, X: Matrix) -> Array:
        if len(self.classes_) == 1:
            return np.ones((X.shape[0], 1))
        return class_probabilities(self.scores(X))


class AdditiveRegressor(NumericLearner, _Additive):
    """As `AdditiveClassifier`, for a numeric target."""

    def outputs(self, X: Matrix) -> Array:
        return self.scores(X)
