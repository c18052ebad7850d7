"""Principal axes, computed so that the result does not depend on the number of threads."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from slicewise.core.arrays import Array, Matrix, blocks, dense
from slicewise.core.outliers import tamed_rows, usual_ranges
from slicewise.core.seeds import sample_of
from slicewise.core.threads import one_native_thread, parallel_map

_BLOCK_ROWS = 1024
_MAX_ROWS = 20_000
_MAX_FEATURES_FOR_COVARIANCE = 1200


@dataclass(frozen=True)
class Axes:
    """The mean, the leading directions as columns, and the variance along each.

    With `usual` ranges, outliers are tamed before a row is projected.
    """

    mean: Array
    directions: Array
    variances: Array
    usual: Array | None

    def project(self, X: Matrix) -> Array:
        X = tamed_rows(X, self.usual)
        if sparse.issparse(X):
            return np.asarray(X @ self.directions - self.mean @ self.directions)
        return np.asarray((X - self.mean) @ self.directions)


def principal_axes(
    X: Matrix, n_axes: int, seed: int, n_jobs: int | None = None, *, tame: bool = True
) -> Axes:
    """At most `n_axes` axes of a bounded sample of the rows. An untamed outlier takes the first."""
    usual = usual_ranges(X) if tame else None
    rows = sample_of(np.arange(X.shape[0]), _MAX_ROWS, seed)
    if X.shape[1] > _MAX_FEATURES_FOR_COVARIANCE and len(rows) > 2:
        sample = tamed_rows(X[rows], usual)
        n_axes = min(n_axes, len(rows) - 1)
        mean = np.ravel(sample.mean(axis=0))
        # Centring would fill sparse rows in; their mean is small, and costs at most one axis.
        centred = sample if sparse.issparse(X) else sample - mean
        with one_native_thread():
            _, lengths, directions = randomized_svd(centred, n_axes, n_iter=2, random_state=seed)
        return Axes(mean, directions.T, lengths**2 / len(rows), usual)

    # Products are summed around a rough mean, since single precision cannot cancel a large one.
    rough = dense(tamed_rows(X[rows[:: len(rows) // _BLOCK_ROWS + 1]], usual)).mean(axis=0)

    def moments(block: slice) -> tuple[Array, Array]:
        centred = dense(tamed_rows(X[rows[block]], usual)) - rough
        return centred.sum(axis=0), centred.T @ centred

    by_block = parallel_map(moments, blocks(len(rows), 2 * _BLOCK_ROWS), n_jobs)
    sums, products = zip(*by_block, strict=True)
    shift = sum(sums, np.zeros(X.shape[1])) / len(rows)
    covariance = sum(products, np.zeros((X.shape[1],) * 2)) / len(rows) - np.outer(shift, shift)
    with one_native_thread():
        variances, directions = np.linalg.eigh(covariance)
    leading = np.ascontiguousarray(directions[:, ::-1][:, :n_axes], dtype=X.dtype)
    variances = np.maximum(variances[::-1][:n_axes], 0)
    return Axes((rough + shift).astype(X.dtype), leading, variances, usual)
