"""The target of the rows that `slicewise predict` is given, and the model's score on it."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from slicewise.columns.categories import respelled
from slicewise.columns.column import Column
from slicewise.columns.inference import infer_column
from slicewise.columns.parsing import parse_column
from slicewise.columns.reader import RowReader
from slicewise.columns.text import rows_named, texts
from slicewise.core.arrays import Array
from slicewise.core.errors import InputError
from slicewise.data.tables.extra_rows import split_extra_rows
from slicewise.evaluation.metrics import METRICS, Predictions
from slicewise.models.study_model import StudyModel

_REGRESSION_SCORES = ("rmse", "mae")
_CLASSIFICATION_SCORES = ("accuracy", "balanced_accuracy")


class LabelReader:
    """Gives numbers, or the classes' positions: NaN for a row not to score, -1 for an unknown class."""

    def __init__(self, model: StudyModel, reader: RowReader):
        self.classes, self.reader = _class_names(model), reader
        self.extra_rows: dict[str, list[int]] = defaultdict(list)

    def observe(self, frame: pd.DataFrame, target: str) -> None:
        """Before the features are read, as a numeric target may show the file's decimal mark."""
        if self.classes is None:
            with suppress(InputError):
                self.reader.notations.observe(frame, [self._column(frame[target])])

    def of_table(self, frame: pd.DataFrame, target: str, is_last: bool) -> Array:
        cases, extra = split_extra_rows(frame, target, is_last)
        for what, rows in extra.items():
            if (texts(frame[target].loc[rows]) != "").any():
                self.extra_rows[what] += rows
        if not len(cases):
            return np.full(len(frame), np.nan)
        return pd.Series(self.of_cells(cases[target]), cases.index).reindex(frame.index).to_numpy()

    def of_cells(self, cells: pd.Series) -> Array:
        if self.classes is None:
            return self._numbers(cells)
        labels = texts(cells)
        positions = self.classes.get_indexer(respelled(labels, self.classes))
        y_true = np.where(labels == "", np.nan, positions)
        self._count("unknown labels (scored as errors)", cells, y_true < 0)
        return y_true

    def warnings(self) -> list[str]:
        return [
            f"not scored, as {what}: {rows_named(rows)}" for what, rows in self.extra_rows.items()
        ]

    def _column(self, cells: pd.Series) -> Column:
        """Read like the model's other numbers."""
        numbers = [column for column in self.reader.columns if column.kind == "number"]
        blanks = numbers[0].blanks if numbers else self.reader.source.options.blanks
        column = infer_column(str(cells.name), cells, blanks)
        return replace(column, kind="number", notation=numbers[0].notation if numbers else "")

    def _numbers(self, cells: pd.Series) -> Array:
        """A target that reads two ways costs only the score."""
        column = self._column(cells)
        try:
            self.reader.notations.observe(cells.to_frame(), [column])
            y_true, unparsed = parse_column(self.reader.notations.settled(column), cells)
        except InputError:
            y_true, unparsed = np.full(len(cells), np.nan), np.ones(len(cells), bool)
        self._count("unparsed values (not scored)", cells, unparsed)
        return y_true

    def _count(self, surprise: str, cells: pd.Series, mask: Array) -> None:
        self.reader.surprises[surprise, str(cells.name)] += int(mask.sum())


class Score:
    def __init__(self, model: StudyModel):
        self.classes, self.target = _class_names(model), model.target
        self.pairs: list[tuple[Array, Array]] = []

    def add(self, y_true: Array, predictions: pd.Series) -> None:
        if not (labelled := ~np.isnan(y_true)).any():
            return
        y_true, predictions = y_true[labelled], predictions[labelled]
        if self.classes is None:
            self.pairs.append((y_true, predictions.to_numpy()))
        else:
            self.pairs.append((y_true.astype(int), self.classes.get_indexer(texts(predictions))))

    def sentence(self) -> str | None:
        if not self.pairs:
            return None
        y_true, y_pred = (np.concatenate(part) for part in zip(*self.pairs, strict=True))
        predictions = Predictions(y_true, np.zeros((len(y_true), 0)), y_pred)
        names = _REGRESSION_SCORES if self.classes is None else _CLASSIFICATION_SCORES
        metrics = [METRICS[name] for name in names]
        scores = [f"{metric.label} {metric.show(metric.score(predictions))}" for metric in metrics]
        return f"On the {len(y_true):,} rows where {self.target} is given: {', '.join(scores)}."


def _class_names(model: StudyModel) -> pd.Index | None:
    return None if model.classes_ is None else pd.Index(texts(pd.Series(model.classes_)))
