"""A model's held-out predictions and scores, and their files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from slicewise.core.arrays import Array
from slicewise.data.dataset import Dataset
from slicewise.data.folds import Fold
from slicewise.files.store import checking
from slicewise.files.writing import atomic

# A reduction, such as one-vs-one, has several models but finds no structure. It is a baseline.
Role = Literal["flat", "reduction", "sliced"]


@dataclass(frozen=True)
class FoldResult:
    """`slices` has each test row's slice, by the final model's numbers; -1 where it has none."""

    outputs: Array
    decisions: Array
    slices: Array


@dataclass(frozen=True)
class ModelFacts:
    """`scored_on` and `saved_on` count the rows that a model learned from, if only a sample.

    `came_back` counts, for each slice, the `resamples` in which nearly the same slice was found.
    `own_losses` has, by fold, the loss that a learner measured on its held-out training rows.
    An `additive` model's columns are each made from one of the table's.
    """

    role: Role
    scores: dict[str, float | None]
    fold_scores: list[dict[str, Any]]
    fit_seconds: float
    predict_seconds: float
    dimensions: int
    scored_on: int | None
    saved_on: int | None
    trees: list[Any]
    stability: list[float] | None
    threshold: float | None
    own_losses: dict[str, float]
    came_back: list[int]
    resamples: int
    additive: bool
    notes: list[str]


@dataclass(frozen=True)
class ModelResult:
    folds: dict[str, FoldResult]
    facts: ModelFacts


def write_table(path: str | Path, table: pa.Table) -> None:
    with atomic(path) as partial:
        parquet.write_table(table, partial, write_page_checksum=True)


def read_table(path: str | Path) -> pa.Table:
    with checking(path), parquet.ParquetFile(path, page_checksum_verification=True) as file:
        return file.read()


def write_predictions(
    path: str | Path, dataset: Dataset, results: list[tuple[Fold, FoldResult]], probabilities: bool
) -> None:
    """One row for each fold and row that it tests."""
    prefix, classes = "probability" if probabilities else "score", dataset.classes
    tables = []
    for fold, result in results:
        y, decisions = dataset.y[fold.test], result.decisions
        columns = {
            "fold": np.full(len(y), fold.name),
            "position": fold.test,
            "slice": result.slices,
            "label": y if classes is None else classes[y],
            "prediction": decisions if classes is None else classes[decisions],
        }
        for label, column in zip(
            [] if classes is None else classes, result.outputs.T, strict=False
        ):
            columns[f"{prefix}_{label}"] = column
        tables.append(pa.table(columns))
    write_table(
        path, pa.concat_tables(tables) if tables else pa.table({"fold": pa.array([], pa.string())})
    )


def has_probabilities(path: str | Path) -> bool:
    return bool(parquet.read_schema(path).names[-1].startswith("probability_"))


def read_predictions(path: str | Path, classes: Array | None) -> dict[str, FoldResult]:
    """By fold."""
    table = read_table(path)
    if not len(table):
        return {}
    folds, _, slices, _, decisions, *outputs = (column.to_numpy() for column in table.columns)
    if classes is not None:
        decisions = np.searchsorted(classes, decisions.astype(classes.dtype))
    matrix = np.column_stack(outputs or [decisions])
    starts = np.flatnonzero(np.r_[True, folds[1:] != folds[:-1]])
    return {
        folds[start]: FoldResult(matrix[start:end], decisions[start:end], slices[start:end])
        for start, end in zip(starts, [*starts[1:], len(folds)], strict=True)
    }
