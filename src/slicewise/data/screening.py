"""Columns that should not be learned from, or that deserve a second look."""

import re
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from slicewise.data.dataset import Dataset
from slicewise.foundation.arrays import Array
from slicewise.foundation.seeds import sample_of
from slicewise.tables.columns import Column

_NAMED_AS_KEY = re.compile(
    r"(?i:(^|[\W_])(id|key|no|nr|number|index|row)$|^id[\W_]|^unnamed|^column 1$)|[a-z]I[dD]$"
)
_LEAK_ROWS = 3000
_LEAK_ERROR = 0.02


def reason_to_drop(column: Column, values: Array) -> str | None:
    known = values[~np.isnan(values)]
    if not len(known) or (len(known) == len(values) and known.min() == known.max()):
        return "constant"
    if column.kind == "category":
        return "an identifier" if len(np.unique(known)) > max(0.9 * len(known), 15) else None
    if column.kind != "number" or (known % 1).any() or len(known) < 10:
        return None
    if len(np.unique(known)) < 0.98 * len(known):
        return None
    counts_rows = np.ptp(known) < 1.1 * len(known)
    return "an identifier" if counts_rows or _NAMED_AS_KEY.search(column.name) else None


def giveaways(dataset: Dataset, training: Array) -> list[str]:
    """The columns that, each alone, predict the target all but perfectly."""
    rows = np.random.default_rng(0).permutation(sample_of(training, _LEAK_ROWS, 0))
    fit, check = rows[::2], rows[1::2]
    y, classify = dataset.y, dataset.classes is not None
    kind = DecisionTreeClassifier if classify else DecisionTreeRegressor

    def error(guess: Any) -> float:
        return float(np.mean(guess != y[check] if classify else (guess - y[check]) ** 2))

    blind = error(np.bincount(y[fit]).argmax() if classify else y[fit].mean())
    found = []
    for column, values in zip(dataset.columns or [], dataset.X.T, strict=False):
        # Ranks, since trees compute in single precision.
        ranks = np.unique(values[rows], return_inverse=True)[1][:, None]
        tree = kind(max_depth=12, random_state=0).fit(ranks[::2], y[fit])
        if error(tree.predict(ranks[1::2])) < _LEAK_ERROR * blind:
            found.append(column.name)
    return found
