"""The mean target in each level of a category, as plain arrays."""

from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold
from sklearn.preprocessing import TargetEncoder

from slicewise.core.arrays import Array
from slicewise.core.rows import Rows

_FOLDS = 5
_MAX_CLASSES = 10
# As many rows of the overall mean join each level. The automatic amount trusts a lone row fully.
_SMOOTHING = 5.0


def encode_levels(levels: Array, n_levels: int, target: Rows, seed: Any) -> tuple[Array, Array]:
    """Levels by outputs, from all labelled rows; and those rows by outputs, cross-fitted."""
    column, y = levels[target.known, None], target.y[target.known]
    groups = np.arange(len(y)) if target.groups is None else target.groups[target.known]
    if not np.ptp(groups):
        groups = np.arange(len(y))
    splitter = GroupKFold(min(_FOLDS, len(np.unique(groups))), shuffle=True, random_state=seed)
    target_type = "continuous"
    if target.n_outputs > 2:
        commonest = np.argsort(-np.bincount(y), kind="stable")[:_MAX_CLASSES]
        y, target_type = np.where(np.isin(y, commonest), y, -1), "multiclass"
    splits = list(splitter.split(column, groups=groups))
    encoder = TargetEncoder(target_type=target_type, smooth=_SMOOTHING, cv=splits)
    cross_fitted = encoder.fit_transform(column, y)
    return encoder.transform(np.arange(n_levels, dtype=float)[:, None]), cross_fitted
