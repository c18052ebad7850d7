"""Temperature scaling: one factor that makes softmax scores honest without reordering them."""

import numpy as np
from scipy.optimize import minimize_scalar

from slicewise.core.arrays import Array


def softmax_rows(scores: Array) -> Array:
    """Softmax in double precision, bounded so that no class underflows to zero."""
    shifted = np.subtract(scores, scores.max(axis=1, keepdims=True), dtype=float)
    proba = np.exp(np.maximum(shifted, -80, out=shifted), out=shifted)
    proba /= proba.sum(axis=1, keepdims=True)
    return np.asarray(proba)


def fit_sharpness(scores: Array, y: Array, weights: Array | None = None) -> float:
    """The factor on held-out `scores` with the lowest log-loss.

    As in Platt's method, one imagined error keeps the factor finite where there is none.
    """
    weights = np.ones(len(y)) if weights is None else weights
    # Classes by rows, since NumPy reduces over a short last axis slowly.
    gaps = np.array((scores - scores.max(axis=1, keepdims=True)).T, dtype=float, order="C")
    doubt = 1 / (weights.sum() + 2)
    true = (1 - doubt) * gaps[y, np.arange(len(y))] + doubt * gaps.mean(axis=0)

    def loss(log_factor: float) -> float:
        factor = np.exp(log_factor)
        total = np.exp(np.maximum(factor * gaps, -80)).sum(axis=0)
        return float(weights @ (np.log(total) - factor * true) / weights.sum())

    best = minimize_scalar(loss, bounds=(-5, 5), method="bounded", options={"xatol": 1e-3})
    return float(np.exp(best.x))


def class_probabilities(scores: Array) -> Array:
    """From rows by outputs. A single output is the second class's log-odds."""
    return softmax_rows(
        scores if scores.shape[1] > 1 else np.hstack([np.zeros_like(scores), scores])
    )
