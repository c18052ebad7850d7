"""The copies among a data set's labelled rows."""

import numpy as np

from slicewise.core.arrays import Array
from slicewise.core.copies import first_copies
from slicewise.data.dataset import Dataset


def find_copies(dataset: Dataset) -> Array:
    """For each row, the position of its first copy; its own, if it has none."""
    copies = _among(dataset, dataset.labelled & ~dataset.given_test)
    if not dataset.given_test.any():
        return copies
    # Given test rows have no say in which training rows are copies.
    return np.where(dataset.given_test, copies[_among(dataset, dataset.labelled)], copies)


def _among(dataset: Dataset, usable: Array) -> Array:
    copies = np.arange(len(usable))
    rows = np.flatnonzero(usable)
    X = dataset.X if usable.all() else dataset.X[rows]
    copies[rows] = rows[first_copies(X, dataset.y[rows])]
    return copies
