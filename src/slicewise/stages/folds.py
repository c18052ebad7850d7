"""Reading back what `prepare` and `embed` stored, one fold at a time."""

from dataclasses import dataclass, replace

import numpy as np

from slicewise.data.dataset import Dataset
from slicewise.data.folds import Fold
from slicewise.files.store import fetch
from slicewise.foundation.arrays import Array, Matrix
from slicewise.foundation.rows import Rows


@dataclass(frozen=True)
class Prepared:
    """`units` numbers the rows, with one number for rows that are not independent."""

    dataset: Dataset
    folds: list[Fold]
    units: Array

    @classmethod
    def read(cls, path: str, with_values: bool = False) -> "Prepared":
        dataset = fetch(path, "targets")
        return cls(
            replace(dataset, X=fetch(path, "values")) if with_values else dataset,
            fetch(path, "folds"),
            fetch(path, "units"),
        )

    def training_rows(self, fold: Fold, X: Matrix) -> Rows:
        """As an estimator's `fit` would read them: with only the classes that this fold has."""
        dataset, train = self.dataset, fold.train
        groups = (
            None
            if dataset.groups is None
            else np.unique(dataset.groups[train], return_inverse=True)[1]
        )
        rows = Rows(X, dataset.y[train], dataset.classes, dataset.labelled[train], None, groups)
        return rows.with_own_classes()

    def embedded(self, fold: Fold, embedding: str) -> Rows:
        return self.training_rows(fold, fetch(embedding, f"{fold.name}/train"))
