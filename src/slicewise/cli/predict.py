"""`slicewise predict`: one output row for each input row, a chunk at a time."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from slicewise.cli.arguments import local_file, read_options, refuse_overwriting
from slicewise.evaluation.metrics import METRICS, Answers
from slicewise.files.errors import InputError
from slicewise.files.writing import write_csv
from slicewise.foundation.arrays import Array
from slicewise.models.saving import load
from slicewise.models.study_model import StudyModel
from slicewise.tables.columns import Style, infer_column, parse_column, respelled
from slicewise.tables.formats import read_chunks
from slicewise.tables.schema import RowReader, find_column
from slicewise.tables.text import texts

_SUSPICIOUSLY_FAR = 0.05


class _Prediction:
    def __init__(self, model: StudyModel, reader: RowReader):
        self.model, self.reader = model, reader
        self.n_rows = self.n_far = 0
        self.scored: list[tuple[Array, Array]] = []

    def rows(self, chunks: Iterator[pd.DataFrame]) -> Iterator[Any]:
        for chunk in filter(len, chunks):
            target = find_column(self.model.target, chunk.columns)
            features = chunk.drop(columns=target or [])
            table = self.model.explain_values(self.model.read(features, self.reader))
            if not self.n_rows:
                yield table.columns
            self.n_rows += len(table)
            self.n_far += int(table["far_from_training"].sum())
            if target:
                self._score(chunk, target, table["prediction"])
            yield from zip(*(column.tolist() for _, column in table.items()), strict=True)
        if not self.n_rows:
            raise InputError("The table has no rows below its header. Save it again.")

    def _score(self, chunk: pd.DataFrame, target: str, predictions: pd.Series) -> None:
        if self.model.classes_ is None:
            column = replace(
                infer_column(target, chunk[target], self.reader.options), kind="number"
            )
            truth = parse_column(
                column, chunk[target], Style.of(chunk, [column], self.reader.options)
            )[0]
            known, guesses = ~np.isnan(truth), predictions.to_numpy()
        else:
            labels, names = texts(chunk[target]), pd.Index(texts(pd.Series(self.model.classes_)))
            truth, guesses = (
                names.get_indexer(respelled(labels, names)),
                names.get_indexer(texts(predictions)),
            )
            known = np.asarray(labels != "")
            self.reader.surprises["unknown labels (scored as errors)", target] += int(
                (known & (truth < 0)).sum()
            )
        self.scored.append((truth[known], guesses[known]))

    def score(self) -> str | None:
        if not sum(len(truth) for truth, _ in self.scored):
            return None
        truth, guesses = (np.concatenate(part) for part in zip(*self.scored, strict=True))
        names = (
            ("rmse", "mae") if self.model.classes_ is None else ("accuracy", "balanced_accuracy")
        )
        answers = Answers(truth, np.zeros((len(truth), 0)), guesses)
        scores = [
            f"{metric.label} {metric.show(metric.value(metric.losses(answers).mean()))}"
            for metric in map(METRICS.__getitem__, names)
        ]
        return f"On the {len(truth):,} rows with a {self.model.target}: {', '.join(scores)}."


def command(arguments: Namespace) -> int:
    model = load(arguments.study, arguments.trust)
    prediction = _Prediction(model, RowReader(model.columns or [], read_options(arguments)))
    with local_file(arguments.table) as path:
        refuse_overwriting(arguments.out, path)
        chunks = read_chunks(
            path, prediction.reader.options, [column.name for column in model.columns or []]
        )
        write_csv(arguments.out, prediction.rows(chunks))
    for warning in prediction.reader.warnings():
        print(f"Warning: {warning}", file=sys.stderr)
    if prediction.n_far > _SUSPICIOUSLY_FAR * prediction.n_rows:
        print(
            f"Warning: {prediction.n_far:,} of {prediction.n_rows:,} rows are far from all training rows, "
            "where 1% is usual. Check the columns' units.",
            file=sys.stderr,
        )
    print(f"{prediction.n_rows:,} predictions by {model.name} are in {arguments.out}.")
    if score := prediction.score():
        print(score)
    return 0
