"""Reading back a prepared data set, one fold at a time."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from slicewise.core.arrays import Array, Matrix
from slicewise.core.rows import Rows
from slicewise.data.dataset import Dataset
from slicewise.data.folds import Fold
from slicewise.files.arrays import read_array
from slicewise.files.store import fetch
from slicewise.workflow.job import Job


@dataclass(frozen=True)
class Prepared:
    """`units` numbers the rows, with one number for rows that are not independent."""

    dataset: Dataset
    folds: list[Fold]
    units: Array

    @classmethod
    def read(cls, job: Job, with_values: bool = False) -> Self:
        path = job.input("prepared")
        dataset = fetch(path, "targets")
        if with_values:
            parsed = fetch(path, "values")
            dataset = replace(dataset, X=parsed.values, texts=parsed.texts)
        return cls(dataset, fetch(path, "folds"), fetch(path, "units"))

    @property
    def tests(self) -> list[Fold]:
        return [fold for fold in self.folds if fold.role == "test"]

    def training_rows(self, fold: Fold, embedding: str | None = None) -> Rows:
        """As an estimator's `fit` would read them: with only the classes that this fold has."""
        dataset, train = self.dataset, fold.train
        X: Matrix = embedding and read_array(embedding, f"{fold.name}/train")
        rows = Rows(X, dataset.y[train], dataset.classes, dataset.labelled[train])
        if embedding:
            categorical = read_array(embedding, f"{fold.name}/categorical")
            rows = replace(rows, categorical=tuple(categorical.tolist()))
        _, first, unit_of = np.unique(self.units[train], return_index=True, return_inverse=True)
        if dataset.groups is not None:
            return replace(rows, groups=unit_of).with_own_classes()
        # Cross-fitted columns would disguise copies.
        return replace(rows, copy_ids=first[unit_of]).with_own_classes()
