"""Columns that should not be learned from, or that deserve a second look."""

import re
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from slicewise.columns.column import Column
from slicewise.columns.learning import hardly_repeats
from slicewise.columns.text import BLANKS, UNCALCULATED
from slicewise.core.arrays import Array
from slicewise.core.seeds import sample_of
from slicewise.data.dataset import Dataset

_NAMED_AS_KEY = re.compile(
    r"(?i:(^|[\W_])(id|key|no|nr|number|index|row)$|^id[\W_]|^unnamed)|[a-z]I[dD]$"
)
# What pandas' and R's row labels are called after a trip through a file.
_NAMED_AS_INDEX = re.compile(r"column 1|Unnamed: 0(\.\d+)?|__index_level_\d+__|level_0")
_LEAK_ROWS = 3000
_LEAK_ERROR = 0.02


def reason_to_drop(column: Column, values: Array) -> str | None:
    """Worded to follow "as it is"."""
    known = values[~np.isnan(values)]
    if column.kind == "category":
        return _reason_for_category(column, known)
    if not len(known):
        return "empty"
    if len(known) == len(values) and known.min() == known.max():
        return "constant"
    if column.kind != "number" or column.unit or (known % 1).any() or len(known) < 10:
        return None
    if _NAMED_AS_INDEX.fullmatch(column.name):
        return "a row index"
    if len(np.unique(known)) < 0.98 * len(known):
        return None
    if _NAMED_AS_KEY.search(column.name):
        return "an identifier"
    return "a running number, like an identifier" if np.ptp(known) < 1.1 * len(known) else None


def _reason_for_category(column: Column, positions: Array) -> str | None:
    levels = [text for text in column.categories if text.lower() not in BLANKS]
    if levels == [UNCALCULATED]:
        return "made of formulas without stored values"
    if len(column.categories) == 1:
        return "constant" if levels else "empty"
    return "an identifier" if hardly_repeats(column, positions) else None


def giveaways(dataset: Dataset, training: Array) -> list[str]:
    """The columns that, each alone, predict the target all but perfectly."""
    rows = np.random.default_rng(0).permutation(sample_of(training, _LEAK_ROWS, 0))
    train, test = rows[::2], rows[1::2]
    y = dataset.y
    classify = dataset.classes is not None
    tree_class = DecisionTreeClassifier if classify else DecisionTreeRegressor

    def error(y_pred: Any) -> float:
        return float(np.mean(y_pred != y[test] if classify else (y_pred - y[test]) ** 2))

    baseline_error = error(np.bincount(y[train]).argmax() if classify else y[train].mean())
    leaking = []
    for column, values in zip(dataset.columns or [], dataset.X.T, strict=False):
        if column.kind == "embedding":
            continue
        # Ranks, since trees compute in single precision.
        ranks = np.unique(values[rows], return_inverse=True)[1][:, None]
        tree = tree_class(max_depth=12, random_state=0).fit(ranks[::2], y[train])
        if error(tree.predict(ranks[1::2])) < _LEAK_ERROR * baseline_error:
            leaking.append(column.name)
    return leaking
