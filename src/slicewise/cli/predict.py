"""`slicewise predict`: one output row for each input row, a chunk at a time."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace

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


class _Prediction:
    def __init__(self, model: StudyModel, reader: RowReader):
        self.model = model
        self.reader = reader
        self.n_rows = self.n_far = 0
        self.empty_rows: list[int] = []
        self.scored: list[tuple[Array, Array]] = []

    def of_table(self, chunks: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        for chunk in filter(len, chunks):
            target = find_column(self.model.target, chunk.columns)
            features = chunk.drop(columns=target or [])
            self.empty_rows += chunk.index[empty_rows(chunk)].tolist()
            yield self._explained(self.model.read(features, self.reader), chunk, target)
        if not self.n_rows:
            raise InputError("The table has no rows below its header. Save it again.")

    def of_pictures(self, chunks: Iterator[Pictures]) -> Iterator[pd.DataFrame]:
        for chunk in chunks:
            labels = pd.DataFrame({self.model.target: chunk.labels})
            labels.index += self.n_rows + 1
            table = self._explained(Parsed(chunk.X), labels, self.model.target)
            if chunk.names is not None:
                table.insert(1, "file", chunk.names)
            yield table

    def _explained(self, values: Parsed, cells: pd.DataFrame, target: str | None) -> pd.DataFrame:
        table = self.model.explain_values(values, cells)
        table.insert(0, "row", cells.index)
        self.n_rows += len(table)
        self.n_far += int(table["far_from_training"].sum())
        if target:
            self._score(cells, target, table["prediction"])
        return table

    def _score(self, chunk: pd.DataFrame, target: str, predictions: pd.Series) -> None:
        if self.model.classes_ is None:
            y_true = self._true_numbers(chunk, target)
            labelled = ~np.isnan(y_true)
            y_pred = predictions.to_numpy()
        else:
            labels = texts(chunk[target])
            names = pd.Index(texts(pd.Series(self.model.classes_)))
            y_true = names.get_indexer(respelled(labels, names))
            labelled = np.asarray(labels != "")
            y_pred = names.get_indexer(texts(predictions))
            n_unknown = int((labelled & (y_true < 0)).sum())
            self.reader.surprises["unknown labels (scored as errors)", target] += n_unknown
        self.scored.append((y_true[labelled], y_pred[labelled]))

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
        if not sum(len(y_true) for y_true, _ in self.scored):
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
            tables = prediction.of_pictures(
                new_pictures(path, model.pictures, classes, model.target, source.notes)
            )
        elif holds_picture_files(path):
            raise InputError(f"{path.name} holds pictures, but the model takes a table. Give one.")
        else:
            tables = prediction.of_table(read_chunks(source))
        write_frames(arguments.out, tables)
    for note in source.notes:
        print(f"Note: {note}", file=sys.stderr)
    for warning in filter(None, [staleness(model_file), *prediction.warnings()]):
        print(f"Warning: {warning}", file=sys.stderr)
    print(f"{prediction.n_rows:,} predictions by {model.name} are in {arguments.out}.")
    if score := prediction.score():
        print(score)
    return 0
