"""Each row's loss, by which a model judges itself on held-out rows."""

import numpy as np

from slicewise.core.arrays import Array
from slicewise.core.rows import Rows

# A change is taken when it lowers the error by this many standard errors of the difference.
MARGIN = 0.7


def squared_errors(outputs: Array, rows: Rows) -> Array:
    """For classes, the Brier score, which a few rows sway less than the log-loss."""
    return _weighted(((outputs - rows.targets) ** 2).sum(axis=1), rows)


def proper_losses(outputs: Array, rows: Rows) -> Array:
    """The log-loss for classes, and the squared error for numbers."""
    if rows.classes is None:
        return squared_errors(outputs, rows)
    return _weighted(-np.log(np.maximum(outputs[np.arange(len(rows)), rows.y], 1e-15)), rows)


def _weighted(losses: Array, rows: Rows) -> Array:
    return losses if rows.weights is None else losses * rows.weights / rows.weights.mean()


def clearly_lower(errors: Array, than: Array, margin: float = MARGIN) -> bool:
    gains = than - errors
    return bool(gains.mean() > margin * gains.std() / len(gains) ** 0.5 + 1e-3 * than.mean())
