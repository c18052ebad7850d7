"""`slicewise predict`: one output row for each input row, a chunk at a time."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from slicewise.cli.arguments import local_file, read_options
from slicewise.cli.output_file import check_output
from slicewise.columns.categories import respelled
from slicewise.columns.column import given_columns
from slicewise.columns.inference import infer_column
from slicewise.columns.parsing import parse_column
from slicewise.columns.reader import RowReader, find_column
from slicewise.columns.text import rows_named, texts
from slicewise.core.arrays import Array
from slicewise.core.errors import InputError
from slicewise.core.parsed import Parsed
from slicewise.core.threads import read_ahead
from slicewise.data.pictures.loading import Pictures, holds_pictures, new_pictures
from slicewise.data.tables.extra_rows import empty_rows
from slicewise.data.tables.formats import read_chunks
from slicewise.data.tables.source import Source
from slicewise.evaluation.metrics import METRICS, Predictions
from slicewise.files.frames import write_frames
from slicewise.files.ledger import staleness
from slicewise.files.picture_folders import holds_picture_files
from slicewise.models.saving import find_model, load
from slicewise.models.study_model import StudyModel

_SUSPICIOUSLY_FAR = 0.05
_REGRESSION_SCORES = ("rmse", "mae")
_CLASSIFICATION_SCORES = ("accuracy", "balanced_accuracy")


@dataclass(frozen=True)
class _Chunk:
    """`y_true` is a number or a class's position, NaN without a label, and -1 for an unknown one."""

    values: Parsed
    cells: pd.DataFrame
    y_true: Array
    files: Array | None = None


class _Prediction:
    """Only the `read_` methods use the `reader`, so they can run ahead in a thread of their own."""

    def __init__(self, model: StudyModel, reader: RowReader):
        self.model = model
        self.reader = reader
        self.n_rows = self.n_far = 0
        self.empty_rows: list[int] = []
        self.scored: list[tuple[Array, Array]] = []

    def read_table(self, frames: Iterator[pd.DataFrame]) -> Iterator[_Chunk]:
        for frame in filter(len, frames):
            target = find_column(self.model.target, frame.columns)
            self.empty_rows += frame.index[empty_rows(frame)].tolist()
            values = self.model.read(frame.drop(columns=target or []), self.reader)
            yield _Chunk(values, frame, self._y_true(frame, target))

    def read_pictures(self, parts: Iterator[Pictures]) -> Iterator[_Chunk]:
        first = 1
        for part in parts:
            cells = pd.DataFrame({self.model.target: part.labels})
            cells.index += first
            first += len(cells)
            yield _Chunk(Parsed(part.X), cells, self._y_true(cells, self.model.target), part.names)

    def tables(self, chunks: Iterator[_Chunk]) -> Iterator[pd.DataFrame]:
        for chunk in read_ahead(chunks):
            table = self.model.explain_values(chunk.values, chunk.cells)
            table.insert(0, "row", chunk.cells.index)
            if chunk.files is not None:
                table.insert(1, "file", chunk.files)
            self.n_rows += len(table)
            self.n_far += int(table["far_from_training"].sum())
            if (labelled := ~np.isnan(chunk.y_true)).any():
                self._keep_for_scoring(chunk.y_true[labelled], table["prediction"][labelled])
            yield table
        if not self.n_rows:
            raise InputError("The table has no rows below its header. Save it again.")

    def _keep_for_scoring(self, y_true: Array, predictions: pd.Series) -> None:
        if self.model.classes_ is None:
            self.scored.append((y_true, predictions.to_numpy()))
        else:
            self.scored.append((y_true.astype(int), self._classes.get_indexer(texts(predictions))))

    @property
    def _classes(self) -> pd.Index:
        return pd.Index(texts(pd.Series(self.model.classes_)))

    def _y_true(self, cells: pd.DataFrame, target: str | None) -> Array:
        if not target:
            return np.full(len(cells), np.nan)
        if self.model.classes_ is None:
            return self._true_numbers(cells, target)
        labels, classes = texts(cells[target]), self._classes
        y_true = np.where(labels == "", np.nan, classes.get_indexer(respelled(labels, classes)))
        self.reader.surprises["unknown labels (scored as errors)", target] += int(
            (y_true < 0).sum()
        )
        return y_true

    def _true_numbers(self, chunk: pd.DataFrame, target: str) -> Array:
        """Read like the model's other numbers. A target that reads two ways costs only the score."""
        numbers = [column for column in self.reader.columns if column.kind == "number"]
        blanks = numbers[0].blanks if numbers else self.reader.source.options.blanks
        column = infer_column(target, chunk[target], blanks)
        column = replace(column, kind="number", notation=numbers[0].notation if numbers else "")
        try:
            self.reader.notations.observe(chunk, [column])
            y_true, unparsed = parse_column(self.reader.notations.settled(column), chunk[target])
        except InputError:
            y_true, unparsed = np.full(len(chunk), np.nan), np.ones(len(chunk), bool)
        self.reader.surprises["unparsed values (not scored)", target] += int(unparsed.sum())
        return y_true

    def warnings(self) -> list[str]:
        warnings = self.reader.warnings()
        if self.empty_rows:
            warnings.append(f"predicted from no values at all: {rows_named(self.empty_rows)}")
        if self.n_far > _SUSPICIOUSLY_FAR * self.n_rows:
            remedy = (
                "Check that they show the same things"
                if self.model.pictures
                else "Check the columns' units"
            )
            warnings.append(
                f"{self.n_far:,} of {self.n_rows:,} rows are far from all training rows, where 1% is "
                f"usual. {remedy}."
            )
        return warnings

    def score(self) -> str | None:
        if not self.scored:
            return None
        y_true, y_pred = (np.concatenate(part) for part in zip(*self.scored, strict=True))
        predictions = Predictions(y_true, np.zeros((len(y_true), 0)), y_pred)
        names = _REGRESSION_SCORES if self.model.classes_ is None else _CLASSIFICATION_SCORES
        metrics = [METRICS[name] for name in names]
        scores = [f"{metric.label} {metric.show(metric.score(predictions))}" for metric in metrics]
        return f"On the {len(y_true):,} rows with a {self.model.target}: {', '.join(scores)}."


def command(arguments: Namespace) -> int:
    model_file = find_model(arguments.study)
    model = load(model_file, arguments.trust)
    columns = model.columns or []
    with local_file(arguments.table) as path:
        check_output(arguments.out, path, model=model_file)
        source = Source(read_options(arguments), path, list(given_columns(columns)))
        if columns:
            source.code_page = columns[0].code_page
        prediction = _Prediction(model, RowReader(columns, source))
        if model.pictures and holds_pictures(path, None):
            classes = [] if model.classes_ is None else list(map(str, model.classes_))
            chunks = prediction.read_pictures(
                new_pictures(path, model.pictures, classes, model.target, source.notes)
            )
        elif holds_picture_files(path):
            raise InputError(f"{path.name} holds pictures, but the model takes a table. Give one.")
        else:
            chunks = prediction.read_table(read_chunks(source))
        write_frames(arguments.out, prediction.tables(chunks))
    for note in source.notes:
        print(f"Note: {note}", file=sys.stderr)
    for warning in filter(None, [staleness(model_file), *prediction.warnings()]):
        print(f"Warning: {warning}", file=sys.stderr)
    print(f"{prediction.n_rows:,} predictions by {model.name} are in {arguments.out}.")
    if score := prediction.score():
        print(score)
    return 0
