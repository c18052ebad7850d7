"""Euclidean distances and exact nearest neighbours, on BLAS."""

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from slicewise.core.arrays import Array, Matrix, blocks
from slicewise.core.threads import parallel_map

_BUNDLE = 32
_BLOCK_CELLS = 2**23


def squared_distances(X: Matrix, centres: Array) -> Array:
    """Rows by centres. Dense rows are centred first, as the dot-product formula needs."""
    if not sparse.issparse(X):
        origin = centres.mean(axis=0)
        X, centres = X - origin, centres - origin
    distances = np.asarray(X @ (-2 * centres.T))
    distances += row_norms(centres, squared=True)
    distances += row_norms(X, squared=True)[:, None]
    return np.asarray(np.maximum(distances, 0, out=distances))


def nearest_centre(X: Matrix, centres: Array) -> Array:
    parts = blocks(X.shape[0], 2**19 // len(centres))
    return np.concatenate([squared_distances(X[part], centres).argmin(axis=1) for part in parts])


def smallest(values: Array, k: int) -> Array:
    """Columns of each row's `k` smallest values, smallest first, ties to the left."""
    k = min(k, values.shape[1])
    if k > 12:
        return np.argsort(values, axis=1, kind="stable")[:, :k]
    # For a small k, repeated vectorised scans beat a sort several times over.
    remaining = np.minimum(values, np.finfo(values.dtype).max)
    columns = np.empty((len(values), k), np.intp)
    rows = np.arange(len(values))
    for rank in range(k):
        columns[:, rank] = remaining.argmin(axis=1)
        remaining[rows, columns[:, rank]] = np.inf
    return columns


def _smallest_unordered(values: Array, k: int) -> Array:
    """Like `smallest`, for long rows whose length is a multiple of the bundle size."""
    n_rows, n_bundles = len(values), values.shape[1] // _BUNDLE
    if n_bundles <= 2 * k:
        return np.argpartition(values, k - 1, axis=1)[:, :k]
    # The k smallest values lie in the k bundles with the smallest minima.
    minima = values.reshape(n_rows, _BUNDLE, n_bundles).min(axis=1)
    bundles = np.argpartition(minima, k - 1, axis=1)[:, :k]
    columns = (bundles[:, :, None] + n_bundles * np.arange(_BUNDLE)).reshape(n_rows, -1)
    best = np.argpartition(np.take_along_axis(values, columns, 1), k - 1, axis=1)[:, :k]
    return np.take_along_axis(columns, best, 1)


def nearest_rows(
    queries: Array, points: Array, k: int, n_jobs: int | None = None, dtype: type = np.float32
) -> tuple[Array, Array]:
    """Each query's `k` nearest points, nearest first: their indices and distances."""
    k = min(k, len(points))
    origin = points.mean(axis=0)
    # One product gives |p|^2 - 2 q.p, which orders the points as their distance does.
    table: Array = np.zeros((len(points) + -len(points) % _BUNDLE, points.shape[1] + 1), dtype)
    centred = np.subtract(
        points, origin, out=table[: len(points), :-1], dtype=np.result_type(points, dtype)
    )
    table[:, -1] = np.finfo(dtype).max
    table[: len(points), -1] = row_norms(centred, squared=True)
    centred *= -2

    def search(block: slice) -> tuple[Array, Array]:
        rows = queries[block]
        padded: Array = np.ones((len(rows), table.shape[1]), dtype)
        padded[:, :-1] = rows - origin
        neighbours = np.minimum(_smallest_unordered(padded @ table.T, k), len(points) - 1)
        gaps = points[neighbours] - rows[:, None]
        distances = np.sqrt(np.einsum("qkd,qkd->qk", gaps, gaps))
        order = np.lexsort((neighbours, distances))
        return np.take_along_axis(neighbours, order, 1), np.take_along_axis(distances, order, 1)

    size = min(_BLOCK_CELLS // len(table), 512)
    parts = parallel_map(search, blocks(len(queries), max(size, 16)), n_jobs)
    indices, distances = (np.concatenate(part) for part in zip(*parts, strict=True))
    if dtype is np.float32:
        # Neighbours much closer than the origin drown in single-precision rounding.
        blurred = distances[:, -1] < 0.03 * row_norms(queries - origin)
        if blurred.any():
            indices[blurred], distances[blurred] = nearest_rows(
                queries[blurred], points, k, n_jobs, np.float64
            )
    return indices, distances
