"""The directions in which the target changes, found from the gradients of a kernel model.

This is a step of the recursive feature machine of Radhakrishnan, Beaglehole, Pandit and Belkin.
"""

import numpy as np

from slicewise.core.arrays import Array
from slicewise.core.distances import squared_distances
from slicewise.learners.kernel_ridge import fit_kernel_ridge

_GRADIENT_ROWS = 600
_MAX_OUTPUTS = 16
# The full square root overshoots when it is repeated.
_POWER = 0.3


def gradient_outer_product(X: Array, targets: Array) -> Array:
    """The mean outer product of the gradients of a Laplace kernel model, at its own rows."""
    if targets.shape[1] > _MAX_OUTPUTS:  # Random mixtures have the same product on average.
        targets = targets @ np.random.default_rng(0).normal(size=(targets.shape[1], _MAX_OUTPUTS))
    model = fit_kernel_ridge(X, targets, np.ones(len(X)), np.zeros(0, int), "laplace", 0.3, 0.03)[0]
    support = (X - model.origin) * model.scale
    points = support[:: len(X) // _GRADIENT_ROWS + 1]
    distances = np.sqrt(squared_distances(points, support))
    # The kernel has a cusp at each row, which says nothing about direction.
    slopes = np.exp(-distances) / np.where(distances > 0.01, distances, np.inf)
    product = np.zeros((X.shape[1], X.shape[1]))
    for coefficients in model.coefficients.T:
        gradients = slopes @ (support * coefficients[:, None])
        gradients = gradients - (slopes @ coefficients)[:, None] * points
        product += gradients.T @ gradients
    return product


def relevance_map(X: Array, targets: Array, steps: int, rotate: bool) -> Array:
    """A matrix that stretches `X` where the target changes. Without `rotate` it is diagonal."""
    stretch = np.eye(X.shape[1], dtype=X.dtype)
    for _ in range(steps):
        product = stretch @ gradient_outer_product(X @ stretch, targets) @ stretch.T
        if rotate:
            strengths, directions = np.linalg.eigh(product)
        else:
            strengths, directions = product.diagonal(), np.eye(len(product))
        if not strengths.max() > 0:
            break
        factors = np.maximum(strengths / strengths.max(), 1e-8) ** _POWER
        stretch = (directions * factors).astype(X.dtype)
    return stretch
