"""A representation followed by an estimator, taking rows as the user has them."""

import warnings
from collections.abc import Sized
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from slicewise.columns.column import Column, given_columns
from slicewise.columns.reader import RowReader
from slicewise.core.arrays import Array, Estimator, blocks
from slicewise.core.errors import InputError
from slicewise.core.parsed import Parsed
from slicewise.core.threads import parallel_map
from slicewise.estimators.combinations.decisions import decide
from slicewise.estimators.scorecard.reading import Scorecards
from slicewise.estimators.scorecard.wording import ALL_ROWS
from slicewise.files.pictures import PictureFormat
from slicewise.models.intervals import Intervals
from slicewise.models.novelty import Novelty
from slicewise.models.picture_input import pixel_rows
from slicewise.models.privacy import (
    blind_to_categories,
    columns_read,
    concealed,
    ignores_features,
)
from slicewise.models.reasons import main_reasons
from slicewise.models.routing import apply_steps, nearest_slices, routing_model
from slicewise.models.slice_names import SliceNames
from slicewise.representations.coding import encoder_of

_BLOCK_ROWS = 2**14


@dataclass
class StudyModel:
    """What `slicewise.load` gives. It takes a data frame or, for pictures, an array or paths."""

    name: str
    target: str
    columns: list[Column] | None
    n_features_in_: int
    representation: list[Estimator]
    view: list[Estimator] | None
    estimator: Estimator
    costs: Array | None
    novelty: Novelty
    intervals: Intervals | None = None
    pictures: PictureFormat | None = None

    def __post_init__(self) -> None:
        """Loading a file skips this, so a stored model stays as it was saved."""
        if self.columns is None:
            return
        first_steps = [steps[0] for steps in (self.representation, self.view) if steps]
        read = columns_read(first_steps, len(self.columns))
        if ignores_features(self.estimator):
            read = set()
            self.novelty = blind_to_categories(
                self.novelty, encoder_of(first_steps[0]), self.columns
            )
        self.columns = concealed(self.columns, read, self._names.named_levels())

    @property
    def _names(self) -> SliceNames:
        return SliceNames(self.estimator, self.columns, self.representation[-1], self.view)

    @property
    def classes_(self) -> Any:
        """None for regression."""
        return getattr(self.estimator, "classes_", None)

    def predict(self, rows: Any) -> Array:
        return self.decisions(self.outputs(self._read_and_warn(rows)))

    def predict_proba(self, rows: Any) -> Array:
        """One column for each of `classes_`."""
        if not hasattr(self.estimator, "predict_proba"):
            raise AttributeError(
                f"{self.name} has no probabilities. A classifier gets them with `calibrate: true`."
            )
        return self.outputs(self._read_and_warn(rows))

    def explain(self, rows: Any) -> pd.DataFrame:
        """The columns of `slicewise predict`. Here `row` counts the given rows from 1."""
        table = self.explain_values(self._read_and_warn(rows), self._frame(rows))
        table.insert(0, "row", np.arange(1, len(table) + 1))
        return table.set_axis(rows.index) if isinstance(rows, pd.DataFrame) else table

    def explain_values(self, values: Parsed, cells: pd.DataFrame | None) -> pd.DataFrame:
        """The prediction, the probabilities, what decided, and whether the row is far from training."""
        if len(values) < 2 * _BLOCK_ROWS:
            return self._explain_block(values, cells)
        # Threads that each take a block through every step seldom wait for each other.
        parts = parallel_map(
            lambda rows: self._explain_block(
                values[rows], None if cells is None else cells.iloc[rows]
            ),
            blocks(len(values), _BLOCK_ROWS),
        )
        return pd.concat(parts, ignore_index=True)

    def _explain_block(self, values: Parsed, cells: pd.DataFrame | None) -> pd.DataFrame:
        X = apply_steps(self.representation[:1], values)
        encoder = encoder_of(self.representation[0])
        encoded = X if encoder is self.representation[0] else encoder.transform(values)
        is_far = self.novelty.is_far(encoded) | encoder.has_outliers(values)
        X = apply_steps(self.representation[1:], X)
        routed_on = None if self.view is None else apply_steps(self.view, values)
        outputs = self.estimator.outputs(X, routed_on)
        slices = nearest_slices(self.estimator, X if routed_on is None else routed_on)
        table: dict[str, Any] = {"prediction": self.decisions(outputs)}
        has_probabilities = hasattr(self.estimator, "predict_proba")
        for position, label in enumerate([] if self.classes_ is None else self.classes_):
            table[f"probability_{label}"] = outputs[:, position] if has_probabilities else np.nan
        table["decided_by"] = self._names.deciders(slices, table["prediction"], self.name)
        table["far_from_training"] = is_far
        if self.classes_ is None:
            ends = self.intervals(encoded, outputs[:, 0]).T if self.intervals else (np.nan, np.nan)
            table["lower"], table["upper"] = ends
        if self.is_readable and cells is not None:
            table["reasons"] = main_reasons(self._contributions(X, slices), cells)
        return pd.DataFrame(table)

    @property
    def is_readable(self) -> bool:
        """Whether it is one scorecard of a table, or one for each of some rules."""
        return self._names.is_readable

    def scorecards(self, columns: list[Column] | None = None) -> Scorecards:
        """To name every level, give the table's `columns`: the model has only their hashes."""
        if not self.is_readable:
            raise AttributeError(f"{self.name} is no scorecard. Run the study with --readable.")
        rules = self.slice_names() or [ALL_ROWS]
        wording = replace(self._names, columns=columns or self.columns).wording
        return Scorecards(self.estimator.estimators_, rules, wording)

    def contributions(self, rows: Any, toward: Any = None) -> pd.DataFrame:
        """As `ScorecardClassifier.contributions`, for a readable model."""
        values = self._read_and_warn(rows)
        points = self._contributions(
            apply_steps(self.representation, values), self.slices(values), toward
        )
        return points.set_axis(rows.index) if isinstance(rows, pd.DataFrame) else points

    def _contributions(self, X: Array, segments: Array | None, toward: Any = None) -> pd.DataFrame:
        segments = np.zeros(len(X), int) if segments is None else segments
        return self.scorecards().contributions(X, segments, toward)

    def read(self, rows: Any, reader: RowReader) -> Parsed:
        """The rows' parsed values, which `outputs` takes."""
        if (frame := self._frame(rows)) is None:
            rows = pixel_rows(rows, self.pictures) if self.pictures else rows
            try:
                values = Parsed(check_array(rows, dtype=[float, np.float32, np.uint8]))
            except ValueError as error:
                raise InputError(f"The model takes a matrix of numbers. {error}") from None
        else:
            values = reader.read(frame)
        if (n_columns := values.values.shape[1]) != self.n_features_in_:
            raise InputError(f"The model takes {self.n_features_in_} columns, not {n_columns}.")
        return values

    def _frame(self, rows: Any) -> pd.DataFrame | None:
        """None for a model that takes a matrix."""
        if self.columns is None:
            return None
        if isinstance(rows, pd.DataFrame | dict) or isinstance(rows[0], dict):
            return pd.DataFrame(rows)
        return pd.DataFrame(rows, columns=list(given_columns(self.columns)))

    def _read_and_warn(self, rows: Any) -> Parsed:
        if isinstance(rows, Sized) and not len(rows):
            raise InputError("There are no rows to predict.")
        reader = RowReader(self.columns or [])
        values = self.read(rows, reader)
        if surprises := reader.warnings():
            warnings.warn("; ".join(surprises), stacklevel=3)
        return values

    def outputs(self, values: Parsed) -> Array:
        routed_on = None if self.view is None else apply_steps(self.view, values)
        X = apply_steps(self.representation, values)
        return np.asarray(self.estimator.outputs(X, routed_on))

    def decisions(self, outputs: Array) -> Array:
        if self.classes_ is None:
            return outputs[:, 0]
        return np.asarray(self.classes_[decide(outputs, self.costs)])

    def slices(self, values: Parsed) -> Array | None:
        """Each row's nearest slice, for a model that routes rows."""
        if routing_model(self.estimator) is None:
            return None
        return nearest_slices(self.estimator, apply_steps(self.view or self.representation, values))

    def slice_names(self) -> list[str]:
        return self._names.names()
