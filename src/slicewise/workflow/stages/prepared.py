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
            dataset = replace(dataset, X=fetch(path, "values"))
        return cls(dataset, fetch(path, "folds"), fetch(path, "units"))

    @property
    def tests(self) -> list[Fold]:
        return [fold for fold in self.folds if fold.role == "test"]

    def training_rows(self, fold: Fold, embedding: str | None = None) -> Rows:
        """As an estimator's `fit` would read them: with only the classes that this fold has."""
        dataset, train = self.dataset, fold.train
        X: Matrix = embedding and read_array(embedding, f"{fold.name}/train")
        groups = None
        if dataset.groups is not None:
            groups = np.unique(dataset.groups[train], return_inverse=True)[1]
        rows = Rows(X, dataset.y[train], dataset.classes, dataset.labelled[train], None, groups)
        return rows.with_own_classes()
