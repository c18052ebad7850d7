"""The losses that boosting can lower, and what their scores mean."""

import numpy as np

from slicewise.core.arrays import Array
from slicewise.core.rows import Rows
from slicewise.core.temperature import class_probabilities

# Numbers, as the compiled rounds and saved models have them.
SQUARED, LOGISTIC, SOFTMAX, POISSON, GAMMA = range(5)
NAMES = ("squared", "logistic", "softmax", "poisson", "gamma")
_LEAST_SKEW = 0.75
# Of the mean. Where targets differ by less, their logarithm is as good as straight.
_LEAST_SPREAD = 0.1


def plausible_losses(rows: Rows) -> list[int]:
    """Amounts and counts with a long tail may be better modelled by their mean's logarithm."""
    if rows.classes is not None:
        return [SOFTMAX if rows.n_outputs > 2 else LOGISTIC]
    skew = np.mean(((rows.y - rows.y.mean()) / (rows.y.std() or 1)) ** 3)
    if rows.y.min() < 0 or skew < _LEAST_SKEW or rows.y.std() < _LEAST_SPREAD * rows.y.mean():
        return [SQUARED]
    return [POISSON, GAMMA, SQUARED] if rows.y.min() > 0 else [POISSON, SQUARED]


def standardised(rows: Rows, loss: int) -> tuple[Array, Array, Array, float]:
    """A target without a unit, and its starting scores; the baseline and the factor that undo that."""
    if rows.classes is not None:
        logs = np.log(np.maximum(rows.prior, 1e-12))
        baseline = logs if loss == SOFTMAX else logs[-1:] - logs[0]
        return rows.y, baseline, baseline, 1.0
    if loss == SQUARED:
        spread = rows.y.std() or 1.0
        return (rows.y - rows.prior) / spread, np.zeros(1), rows.prior, spread
    return rows.y / rows.prior, np.zeros(1), np.log(rows.prior), 1.0


def outputs_of(scores: Array, loss: int) -> Array:
    """Class probabilities, or the predicted number."""
    if loss == SQUARED:
        return scores
    if loss in (POISSON, GAMMA):
        return np.asarray(np.exp(scores))
    return class_probabilities(scores)
