"""A table's target column: labels as typed, or numbers."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from slicewise.files.errors import InputError
from slicewise.foundation.arrays import Array
from slicewise.tables.columns import category_key
from slicewise.tables.text import texts

MAX_CLASSES = 1000
_RARE = 5
_CONTINUOUS_VALUES = 20
_INTEGER = re.compile(r"0|-?[1-9]\d{0,17}")


def read_classes(values: pd.Series, numbers: Array | None) -> tuple[Array, Array, Array]:
    """The classes, each row's position among them, and the mask of labelled rows.

    `numbers` is the column read as numbers, where it could be meant as a continuous target.
    """
    labels = texts(values)
    labelled = np.asarray(labels != "")
    codes, distinct = pd.factorize(labels[labelled])
    if numbers is not None and len(distinct) > _CONTINUOUS_VALUES:
        fractional = np.nanmax(numbers % 1) > 0
        if fractional or len(distinct) > min(labelled.sum() / 5, MAX_CLASSES):
            raise InputError(
                f"The target {values.name!r} looks continuous: it has {len(distinct):,} different "
                "numbers. Give --task regression or, if they are classes, --task classification."
            )
    if len(distinct) > MAX_CLASSES:
        raise InputError(
            f"The target {values.name!r} has {len(distinct):,} classes, and the limit is "
            f"{MAX_CLASSES:,}. Check that it is the right column, or merge classes."
        )
    names = np.array(distinct.tolist(), dtype=str)
    if pd.api.types.is_bool_dtype(values):
        names = names == "True"
    elif all(map(_INTEGER.fullmatch, names)):
        names = names.astype(int)
    classes, position = np.unique(names, return_inverse=True)
    y = np.zeros(len(values), int)
    y[labelled] = position[codes]
    return classes, y, labelled


def check_classes(name: str, classes: Array, y: Array) -> list[str]:
    """Refuse a target that cannot be learned from these training rows, and note what is odd."""
    counts = np.bincount(y, minlength=len(classes))
    if (counts > 0).sum() < 2:
        raise InputError(
            f"The target {name!r} has only one class, {classes[counts > 0].tolist()}, so there is "
            "nothing to predict. Choose another column, or add rows of other classes."
        )
    if (counts >= _RARE).sum() < 2:
        raise InputError(
            f"The target {name!r} has fewer than two classes with {_RARE} rows each, too few to "
            "split into training and test rows. Merge classes, or label more rows."
        )
    notes = []
    if rare := classes[counts < _RARE].tolist():
        notes.append(
            f"Classes with fewer than {_RARE} training rows can be neither learned nor scored "
            f"reliably: {', '.join(map(str, rare[:20]))}."
        )
    spellings = Counter(category_key(str(label)) for label in classes)
    if alike := [str(label) for label in classes if spellings[category_key(str(label))] > 1]:
        notes.append(
            f"These labels differ only in spelling, yet are separate classes: {alike[:20]}."
        )
    return notes
