"""A data set in the one form that the stages take."""

import hashlib
from dataclasses import dataclass, field

import numpy as np

from slicewise.columns.column import Column
from slicewise.core.arrays import Array
from slicewise.core.parsed import Parsed
from slicewise.files.pictures import PictureFormat


@dataclass
class Dataset:
    """`y` holds positions in `classes`, or numbers where that is None.

    A table has `columns`, and `X` holds their parsed values, not yet encoded, and `texts` the
    strings of its text columns.
    `groups` numbers the rows that must stay together; under a split by time they are periods.
    `left_out` has the reason for each column of the table that is no feature.
    Rows that are `pictures` hold their pixels, and may come from `files`.
    """

    X: Array
    y: Array
    classes: Array | None
    labelled: Array
    given_test: Array
    row_numbers: Array
    columns: list[Column] | None = None
    target: str = "class"
    groups: Array | None = None
    times: Array | None = None
    time_column: Column | None = None
    notes: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    texts: dict[int, Array] = field(default_factory=dict)
    pictures: PictureFormat | None = None
    files: Array | None = None

    @property
    def parsed(self) -> Parsed:
        return Parsed(self.X, self.texts)

    @classmethod
    def from_arrays(cls, X: Array, labels: Array, n_test: int = 0) -> Dataset:
        classes, y = np.unique(labels, return_inverse=True)
        position = np.arange(len(y))
        return cls(X, y, classes, np.ones(len(y), bool), position >= len(y) - n_test, position + 1)

    def digest(self) -> str:
        """Of every value, unlike MLflow's own, which reads only the first rows."""
        digest = hashlib.sha256(repr((self.X.shape, self.columns, self.target)).encode())
        digest.update(repr(None if self.classes is None else self.classes.tolist()).encode())
        for array in (self.X, self.y, self.labelled, self.given_test):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()[:32]
