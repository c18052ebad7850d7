"""Kernel ridge regression on several outputs, with leave-one-out predictions nearly for free."""

from dataclasses import dataclass

import numpy as np
from sklearn.utils.extmath import row_norms

from slicewise.core.arrays import Array, blocks, positions_by_value
from slicewise.learners.lapack import factorise_in_place, invert_in_place, solve_factorised

KERNELS = ("rbf", "matern", "laplace")
# Small enough for the cache, and large enough that threads seldom wait for Python.
_BLOCK_CELLS = 300_000
# Below this penalty, single-precision rounding outweighs it.
_LEAST_SINGLE_ALPHA = 1e-3


@dataclass(frozen=True)
class KernelExpansion:
    """A fitted function: `offset` plus kernels around `support`, weighted by `coefficients`."""

    kernel: str
    origin: Array
    scale: float
    support: Array
    coefficients: Array
    offset: Array

    def __call__(self, X: Array) -> Array:
        queries = _as_queries(((X - self.origin) * self.scale).astype(self.support.dtype))
        parts = [
            _similarities(self.kernel, queries[block], self.support) @ self.coefficients
            for block in blocks(len(X), max(_BLOCK_CELLS // len(self.support), 64))
        ]
        return np.asarray(np.concatenate(parts) + self.offset)


def _as_queries(scaled: Array) -> Array:
    """Two more columns, so that one product with the support gives minus the squared distance."""
    norms = row_norms(scaled, squared=True)
    return np.column_stack([2 * scaled, -norms, -np.ones_like(norms)])


def _as_support(scaled: Array) -> Array:
    norms = row_norms(scaled, squared=True)
    return np.column_stack([scaled, np.ones_like(norms), norms])


def _similarities(kernel: str, queries: Array, support: Array) -> Array:
    exponent = queries @ support.T
    if kernel != "rbf":
        np.sqrt(np.abs(exponent, out=exponent), out=exponent)
        exponent *= -(3**0.5) if kernel == "matern" else -1
    # Far smaller values end as denormal numbers, which slow the factorisation many times over.
    np.clip(exponent, -30, 0, out=exponent)
    if kernel == "matern":
        return np.asarray((1 - exponent) * np.exp(exponent))
    return np.asarray(np.exp(exponent, out=exponent))


def fit_kernel_ridge(
    X: Array,
    targets: Array,
    weights: Array,
    last_units: Array,
    kernel: str,
    gamma: float,
    alpha: float,
) -> tuple[KernelExpansion, Array, Array]:
    """Fit, and predict each of the last rows from all rows outside its unit.

    `last_units` numbers the units of those rows. Their residuals need only the trailing block
    of the inverse, which is the inverse of the factor's trailing block. Third come the
    predictions' variances, in the view of the model as a Gaussian process.
    """
    shares = weights / weights.sum()
    origin, offset = (shares @ X).astype(X.dtype), shares @ targets
    centred = X - origin
    spread = 2 * float(shares @ row_norms(centred, squared=True))
    scale = (gamma / spread) ** 0.5 if spread > 1e-30 else 1.0
    scaled = centred * scale
    ridge = alpha / weights
    try:
        if ridge.min() < _LEAST_SINGLE_ALPHA:
            scaled = scaled.astype(float)
        factor = _factorised(kernel, scaled, ridge)
    except np.linalg.LinAlgError:
        scaled = scaled.astype(float)
        factor = _factorised(kernel, scaled, ridge)
    coefficients = solve_factorised(factor, targets - offset)
    first = len(X) - len(last_units)
    residuals, variances = _held_out(factor[first:, first:], coefficients[first:], last_units)
    fitted = KernelExpansion(kernel, origin, scale, _as_support(scaled), coefficients, offset)
    return fitted, targets[first:] - residuals, np.maximum(variances - ridge[first:], 0)


def _factorised(kernel: str, scaled: Array, ridge: Array) -> Array:
    queries, support = _as_queries(scaled), _as_support(scaled)
    matrix = np.empty((len(scaled), len(scaled)), scaled.dtype)
    block_rows = max(_BLOCK_CELLS // len(scaled), 64)
    for block in blocks(len(scaled), block_rows):  # LAPACK reads only one triangle.
        matrix[block, block.start :] = _similarities(kernel, queries[block], support[block.start :])
    np.fill_diagonal(matrix, 1 + ridge)
    factorise_in_place(matrix.T)
    return matrix.T


def _held_out(factor: Array, coefficients: Array, units: Array) -> tuple[Array, Array]:
    """Each row's residual without its unit, and its target's variance without itself."""
    if not len(units):
        return coefficients, np.zeros(0)
    inverse = np.zeros(factor.shape, factor.dtype, order="F")
    np.copyto(inverse.T, factor.T, where=~np.tri(len(factor), k=-1, dtype=bool))
    invert_in_place(inverse)
    precisions = row_norms(inverse.T, squared=True)
    if units.max() + 1 == len(units):
        return coefficients / precisions[:, None], 1 / precisions
    residuals = np.empty_like(coefficients)
    for _, rows in positions_by_value(units):
        block = inverse[:, rows].astype(float)
        residuals[rows] = np.linalg.solve(block.T @ block, coefficients[rows])
    return residuals, 1 / precisions
