"""Weights for several models' outputs, learned from their answers for held-out rows.

Numbers are mixed as they are, and probabilities as logarithms, each less the prior's. So the
weights need not sum to one, and they calibrate the mixture too.
"""

import numpy as np
from scipy.optimize import nnls

from slicewise.core.arrays import Array
from slicewise.core.losses import proper_losses
from slicewise.core.rows import Rows
from slicewise.core.temperature import softmax_rows

# Penalties in nats: on the weights' leaving their expected shares, and on their sum's leaving one.
_SHARES_PULL = 100.0
_SUM_PULL = 5.0
_LEAST_PROBABILITY = 1e-9
_STEPS = 12


def _log(proba: Array) -> Array:
    return np.log(np.maximum(proba, _LEAST_PROBABILITY))


class Mixture:
    """Of several models' outputs for the same rows."""

    def __init__(self, outputs: list[Array], prior: Array, classify: bool):
        self.classify = classify
        self.centre = _log(prior) if classify else prior
        stacked = np.array(outputs, float)
        # Models by rows by outputs.
        self.signals = (_log(stacked) if classify else stacked) - self.centre

    def outputs(self, weights: Array) -> Array:
        mixed = np.einsum("m,mro->ro", weights, self.signals) + self.centre
        return softmax_rows(mixed) if self.classify else mixed

    def best_weights(self, rows: Rows, expected: Array) -> Array:
        """Not negative, and drawn toward the `expected` shares. By Newton's method."""
        start = weights = expected / expected.sum()
        if not len(rows):
            return weights
        off_shares = np.eye(len(start)) - start[:, None]
        pull = _SHARES_PULL * off_shares.T @ off_shares + _SUM_PULL
        outputs, targets = self.outputs(weights), rows.targets
        if (
            self.classify
        ):  # As if one more row were wrong, or rows without errors would invite certainty.
            targets = (len(rows) * targets + np.exp(self.centre)) / (len(rows) + 1)
        # For numbers, this makes the loss a Gaussian's, which has no unit.
        unit = 1.0 if self.classify else 2 * proper_losses(outputs, rows).mean() or 1.0

        def objective(outputs: Array, weights: Array) -> float:
            penalty = (weights - start) @ pull @ (weights - start) / 2
            if self.classify:
                return float(
                    penalty
                    - (np.log(np.maximum(outputs, 1e-300)) * targets).sum(axis=1)
                    @ rows.weights_averaging_one()
                )
            return float(proper_losses(outputs, rows).sum() / unit + penalty)

        lowest = objective(outputs, weights)
        for _ in range(_STEPS):
            slope, curvature = (part / unit for part in self._derivatives(outputs, targets, rows))
            curvature += pull + np.diag(1e-9 * curvature.diagonal())
            root = np.linalg.cholesky(curvature)
            aim = curvature @ weights + slope - pull @ (weights - start)
            step = nnls(root.T, np.linalg.solve(root, aim))[0] - weights
            for trial in (weights + length * step for length in (1, 0.3, 0.1)):
                if (loss := objective(mixed := self.outputs(trial), trial)) < lowest:
                    weights, outputs, lowest = trial, mixed, loss
                    break
            if weights is not trial or np.abs(step).max() < 1e-3:
                break
        return np.asarray(weights)

    def _derivatives(self, outputs: Array, targets: Array, rows: Rows) -> tuple[Array, Array]:
        """The summed loss's negative gradient in the weights, and its Hessian."""
        shares = rows.weights_averaging_one()[:, None] * (1 if self.classify else 2)
        slope = np.einsum("mro,ro->m", self.signals, (targets - outputs) * shares)
        spread = self.signals
        if self.classify:
            spread = spread - np.einsum("mro,ro->mr", spread, outputs)[..., None]
            shares = shares * outputs
        return slope, np.einsum("mro,nro->mn", spread * shares, spread)
