"""Ridge softmax regression with many coefficients, by Newton's method with conjugate gradients."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import log_softmax

from slicewise.core.arrays import Array

_MAX_STEPS = 100
_STEP_LENGTHS = (2.0, 1.0, 0.3, 0.1, 0.01, 1e-3)
# It stops after a step that promised less than this share of the loss.
_TOLERANCE = 1e-5
_MAX_INNER_STEPS = 40
_INNER_TOLERANCE = 0.03
# A row with less than this share of the mean curvature enters the Hessian only by chance.
_SAMPLED_BELOW = 0.3
_PRECONDITIONER_ROWS_PER_COLUMN = 4


def fit_softmax(X: Array, y: Array, weights: Array, C: float) -> Array:
    """Classes by coefficients, intercept last. `y` has every number below its highest.

    The objective is scikit-learn's. Products with the rows are in single precision.
    """
    origin = X.mean(axis=0, dtype=float)
    design = np.ones((len(X), X.shape[1] + 1), np.float32)
    np.subtract(X, origin, out=design[:, :-1], casting="same_kind")
    penalty = np.append(np.full(X.shape[1], 1 / C), 1e-6)
    right, generator = (y, np.arange(len(y))), np.random.default_rng(0)

    def objective(scores: Array, coefficients: Array) -> tuple[float, Array]:
        logs = log_softmax(scores, axis=0)
        return float((coefficients**2).sum(axis=0) @ penalty / 2 - weights @ logs[right]), logs

    coefficients = np.zeros((y.max() + 1, design.shape[1]))
    loss, logs = objective(np.zeros((len(coefficients), len(y))), coefficients)
    for _ in range(_MAX_STEPS):
        probabilities = np.exp(logs)
        errors = -probabilities
        errors[right] += 1
        gradient = (errors * weights).astype(np.float32) @ design - penalty * coefficients
        step = _Hessian.of(design, probabilities, weights, penalty, generator).solve(gradient)
        promised, shift = np.vdot(gradient, step), step.astype(np.float32) @ design.T
        for length in _STEP_LENGTHS:
            trial = coefficients + length * step
            trial_loss, trial_logs = objective(logs + length * shift, trial)
            if trial_loss < loss - 0.25 * length * promised:
                coefficients, loss, logs = trial, trial_loss, trial_logs
                break
        else:
            break
        if promised < _TOLERANCE * loss:
            break
    coefficients[:, -1] -= coefficients[:, :-1] @ origin
    return coefficients


@dataclass(frozen=True)
class _Hessian:
    """From the rows near a border, and a sample of the others, which are soon most of them.

    `factor` is that of an average class's own block. It undoes the columns' units and correlations.
    """

    design: Array
    probabilities: Array
    weights: Array
    penalty: Array
    factor: tuple[Array, bool]

    @classmethod
    def of(
        cls,
        design: Array,
        probabilities: Array,
        weights: Array,
        penalty: Array,
        generator: np.random.Generator,
    ) -> Self:
        curvature = weights * np.maximum(1 - (probabilities**2).sum(axis=0), 1e-15)

        def sample(n_rows: float) -> tuple[Array, Array]:
            chances = np.minimum(n_rows * curvature / curvature.sum(), 1)
            drawn = np.flatnonzero(generator.random(len(chances)) < chances)
            return drawn, chances[drawn]

        rows, chances = sample(_PRECONDITIONER_ROWS_PER_COLUMN * design.shape[1])
        scaled = design[rows]
        scaled *= np.sqrt(curvature[rows] / chances / len(probabilities))[:, None]
        block = scaled.T @ scaled
        # The relative part keeps collinear columns from making it singular.
        block.flat[:: len(block) + 1] += penalty + 1e-4 * block.diagonal()
        factor = cho_factor(block, overwrite_a=True, check_finite=False)
        rows, chances = sample(len(design) / _SAMPLED_BELOW)
        near = design if len(rows) == len(design) else design[rows]
        by_row = probabilities[:, rows], weights[rows] / chances
        return cls(
            near, by_row[0].astype(np.float32), by_row[1].astype(np.float32), penalty, factor
        )

    def times(self, direction: Array) -> Array:
        change = direction.astype(np.float32) @ self.design.T
        change -= (change * self.probabilities).sum(axis=0)
        change *= self.probabilities * self.weights
        return np.asarray(change @ self.design + self.penalty * direction)

    def solve(self, gradient: Array) -> Array:
        """Roughly. SciPy's `cg` would judge that by the residual in the columns' own units."""
        step, direction, residual = np.zeros_like(gradient), np.zeros_like(gradient), gradient
        sizes = [np.inf]
        for _ in range(_MAX_INNER_STEPS):
            eased = cho_solve(self.factor, residual.T.astype(np.float32), check_finite=False).T
            sizes.append(np.vdot(residual, eased))
            if sizes[-1] <= _INNER_TOLERANCE * sizes[1]:
                break
            direction = eased + sizes[-1] / sizes[-2] * direction
            bent = self.times(direction)
            length = sizes[-1] / np.vdot(direction, bent)
            step, residual = step + length * direction, residual - length * bent
        return step
