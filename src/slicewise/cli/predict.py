"""`slicewise predict`: one output row for each input row, a chunk at a time."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
import pandas as pd

from slicewise.cli.arguments import local_file, read_options
from slicewise.cli.labels import LabelReader, Score
from slicewise.cli.output_file import check_output
from slicewise.columns.column import given_columns
from slicewise.columns.reader import RowReader, find_column
from slicewise.columns.text import rows_named
from slicewise.core.arrays import Array
from slicewise.core.errors import InputError
from slicewise.core.parsed import Parsed
from slicewise.core.threads import read_ahead
from slicewise.data.pictures.loading import Pictures, holds_pictures, new_pictures
from slicewise.data.tables.extra_rows import empty_rows
from slicewise.data.tables.formats import read_chunks
from slicewise.data.tables.source import Source
from slicewise.files.frames import write_frames
from slicewise.files.ledger import staleness
from slicewise.files.picture_folders import holds_picture_files
from slicewise.models.saving import find_model, load
from slicewise.models.study_model import StudyModel

_SUSPICIOUSLY_FAR = 0.05


@dataclass(frozen=True)
class _Chunk:
    values: Parsed
    cells: pd.DataFrame
    y_true: Array
    files: Array | None = None


class _Prediction:
    """Only the `read_` methods use the readers, so they can run ahead in a thread of their own."""

    def __init__(self, model: StudyModel, reader: RowReader):
        self.model, self.reader = model, reader
        self.labels, self.score = LabelReader(model, reader), Score(model)
        self.n_rows = self.n_far = 0
        self.empty_rows: list[int] = []

    def read_table(self, frames: Iterator[pd.DataFrame]) -> Iterator[_Chunk]:
        for frame, following in pairwise(chain(filter(len, frames), [pd.DataFrame()])):
            self.empty_rows += frame.index[empty_rows(frame)].tolist()
            if target := find_column(self.model.target, frame.columns):
                self.labels.observe(frame, target)
            values = self.model.read(frame.drop(columns=target or []), self.reader)
            y_true = np.full(len(frame), np.nan)
            if target:
                y_true = self.labels.of_table(frame, target, is_last=not len(following))
            yield _Chunk(values, frame, y_true)

    def read_pictures(self, parts: Iterator[Pictures]) -> Iterator[_Chunk]:
        first = 1
        for part in parts:
            labels = pd.Series(part.labels, name=self.model.target)
            labels.index += first
            first += len(labels)
            y_true = self.labels.of_cells(labels)
            yield _Chunk(Parsed(part.X), labels.to_frame(), y_true, part.names)

    def tables(self, chunks: Iterator[_Chunk]) -> Iterator[pd.DataFrame]:
        for chunk in read_ahead(chunks):
            table = self.model.explain_values(chunk.values, chunk.cells)
            table.insert(0, "row", chunk.cells.index)
            if chunk.files is not None:
                table.insert(1, "file", chunk.files)
            self.n_rows += len(table)
            self.n_far += int(table["far_from_training"].sum())
            self.score.add(chunk.y_true, table["prediction"])
            yield table
        if not self.n_rows:
            raise InputError("The table has no rows below its header. Save it again.")

    def warnings(self) -> list[str]:
        warnings = self.reader.warnings() + self.labels.warnings()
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
        write_frames(arguments.out, read_ahead(prediction.tables(chunks)))
    for note in source.notes:
        print(f"Note: {note}", file=sys.stderr)
    for warning in filter(None, [staleness(model_file), *prediction.warnings()]):
        print(f"Warning: {warning}", file=sys.stderr)
    print(f"{prediction.n_rows:,} predictions by {model.name} are in {arguments.out}.")
    if score := prediction.score.sentence():
        print(score)
    return 0
