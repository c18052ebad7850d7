"""The readable estimators."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted, validate_data

from slicewise.columns.categories import has_levels
from slicewise.columns.column import Column, given_columns
from slicewise.columns.frames import learn_frame, read_frame
from slicewise.core.arrays import Array, Estimator, Matrix
from slicewise.core.parameters import checked_input
from slicewise.core.rows import Rows
from slicewise.core.seeds import as_seed
from slicewise.estimators.clustered import RoutedEstimator
from slicewise.estimators.engine import SlicedClassifier, SlicedRegressor
from slicewise.estimators.method import Method
from slicewise.estimators.scorecard.planning import RuleSegments
from slicewise.estimators.scorecard.reading import Scorecards
from slicewise.estimators.scorecard.wording import Wording
from slicewise.learners.additive.estimators import AdditiveClassifier, AdditiveRegressor
from slicewise.representations.coding import Coded, TableCoder


class _Scorecard(RoutedEstimator):
    decomposition_type = RuleSegments

    def __init__(self, max_segments: int = 8, *, n_jobs: int | None = None, random_state: Any = 0):
        self.max_segments = max_segments
        self.n_jobs = n_jobs
        self.random_state = random_state

    def learner(self) -> Estimator:
        return AdditiveClassifier() if isinstance(self, SlicedClassifier) else AdditiveRegressor()

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Rows whose `y` is None or NaN are unlabelled. Rows of one group are held out together."""
        self._validate_params()
        coder = None
        if _has_other_than_numbers(X):
            validate_data(self, X, skip_check_array=True)
            columns, parsed = learn_frame(X)
            used = [number for number, column in enumerate(columns) if has_levels(column)]
            coder = TableCoder([column.kind for column in columns], used).fit(parsed)
            X = coder.transform(parsed)
        else:
            X = checked_input(self, X, reset=True)
            columns = _number_columns(X, getattr(self, "feature_names_in_", None))
        rows = Rows.read(X, y, classify=is_classifier(self), weights=sample_weight, groups=groups)
        rows = replace(rows, categorical=coder.categorical_ if coder else ())
        self.fit_rows(rows, as_seed(self.random_state), rows.X)
        self.columns_, self.coder_ = columns, coder
        self.n_features_in_ = len(given_columns(columns))
        return self

    def _checked(self, X: Any) -> Matrix:
        check_is_fitted(self)
        coder = getattr(self, "coder_", None)
        return coder.transform(read_frame(X, self.columns_)) if coder else checked_input(self, X)

    def _scorecards(self) -> Scorecards:
        check_is_fitted(self)
        plain = [Coded(number) for number in range(len(self.columns_))]
        wording = Wording(self.columns_, self.coder_.features_ if self.coder_ else plain)
        return Scorecards(self.estimators_, list(map(wording.rule, self.router_.paths)), wording)

    @property
    def segments_(self) -> list[str]:
        return self._scorecards().rules

    def contributions(self, X: Any, toward: Any = None) -> pd.DataFrame:
        """Rows by columns, and a last column `(base)` with the average of the row's segment.

        A row's sum is its predicted number, or the log-odds of the second class. With more classes
        it is the score of the class `toward`, by default the predicted one. The probabilities are
        the softmax of the classes' scores.
        """
        coded = self._checked(X)
        points = self._scorecards().contributions(coded, self.nearest_slice(coded), toward)
        return points.set_axis(X.index) if isinstance(X, pd.DataFrame) else points

    def scorecard(self) -> pd.DataFrame:
        """Every segment's points, as in a study's `scorecard.csv`."""
        return self._scorecards().table()


def _has_other_than_numbers(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) and any(dtype.kind not in "iuf" for dtype in X.dtypes)


def _number_columns(X: Matrix, names: Array | None) -> list[Column]:
    has_blanks = np.isnan(np.ravel(X.sum(axis=0))).tolist()
    return [
        Column(f"x{number}" if names is None else names[number], "number", has_blanks=blanks)
        for number, blanks in enumerate(has_blanks)
    ]


class ScorecardClassifier(_Scorecard, SlicedClassifier):
    """Segments that are exact rules, each with a scorecard: an additive model that people can read.

    It takes a matrix, or a data frame with categories, dates and blanks; text and embeddings are left out.
    A segment is kept only if its scorecard does clearly better on held-out training rows.

    Parameters
    ----------
    max_segments : the most segments. With 1 it is the flat twin.
    n_jobs : threads. Default: as many as BLAS may use. The result does not depend on it.

    Attributes
    ----------
    segments_ : each segment's rule as text. `apply` gives a row's position among them.
    estimators_ : each segment's `AdditiveClassifier`.
    """


class ScorecardRegressor(_Scorecard, SlicedRegressor):
    """As `ScorecardClassifier`, for a numeric target."""


METHODS = [
    Method(
        "scorecard",
        ScorecardClassifier,
        ScorecardRegressor,
        takes=(),
        representation="coded",
        learner="additive",
    )
]
