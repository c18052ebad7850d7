"""Two-class ridge logistic regression by Newton's method."""

import numpy as np
from scipy.special import expit

from slicewise.core.arrays import Array

_MAX_STEPS = 200
_STEP_LENGTHS = (2.0, 1.0, 0.3, 0.1, 0.01, 1e-3, 1e-5)


def fit_logistic(
    X: Array, positive: Array, weights: Array | None = None, C: float = 1.0, tolerance: float = 1e-9
) -> tuple[Array, float]:
    """The coefficients, intercept last, and the penalised log-loss that they reach.

    The objective is scikit-learn's. It stops when a step promises less than `tolerance` of it.
    """
    origin = X.mean(axis=0, dtype=float)
    signed = np.ones((len(X), X.shape[1] + 1))
    np.subtract(X, origin, out=signed[:, :-1])
    signed *= np.where(positive, 1.0, -1.0)[:, None]
    weights = np.ones(len(X)) if weights is None else weights
    penalty = np.append(np.full(X.shape[1], 1 / C), 1e-10)

    def objective(margins: Array, coefficients: Array) -> float:
        losses = np.log1p(np.exp(-np.abs(margins))) - np.minimum(margins, 0)
        return float(weights @ losses + penalty @ coefficients**2 / 2)

    coefficients, margins = np.zeros(signed.shape[1]), np.zeros(len(X))
    loss = objective(margins, coefficients)
    for _ in range(_MAX_STEPS):
        wrong = expit(-margins)
        curvature = weights * wrong * (1 - wrong)
        # Rows far from the border, soon most of them, add next to nothing to the Hessian.
        close = np.flatnonzero(curvature >= 0.01 * curvature.mean())
        scaled = signed[close]
        scaled *= np.sqrt(curvature[close])[:, None]
        hessian = scaled.T @ scaled
        # The relative part keeps huge, collinear columns from making it singular.
        hessian.flat[:: len(hessian) + 1] += penalty + 1e-13 * hessian.diagonal()
        gradient = (weights * wrong) @ signed - penalty * coefficients
        step = np.linalg.solve(hessian, gradient)
        promised, shift = gradient @ step, signed @ step
        if promised < tolerance * loss:
            break
        for length in _STEP_LENGTHS:
            trial = margins + length * shift, coefficients + length * step
            if (trial_loss := objective(*trial)) < loss - 0.25 * length * promised:
                (margins, coefficients), loss = trial, trial_loss
                break
        else:
            break
    coefficients[-1] -= origin @ coefficients[:-1]
    return coefficients, loss
