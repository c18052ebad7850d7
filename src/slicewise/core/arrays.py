"""Array types and the few operations that must treat dense and sparse rows alike."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

type Array = NDArray[Any]
# A dense array or a CSR matrix. SciPy ships no types to say so.
type Matrix = Any
type Estimator = Any

FLOATS = [np.float64, np.float32]
_LEAST_FILLED_SHARE = 0.1


def dense(X: Matrix) -> Array:
    return np.asarray(X.toarray() if sparse.issparse(X) else X)


def extremes(X: Matrix) -> Array:
    """A row of each column's lowest values, and one of its highest. NaN is ignored."""
    if sparse.issparse(X):
        return np.array([dense(X.nanmin(axis=0)).ravel(), dense(X.nanmax(axis=0)).ravel()], float)
    return np.array([np.fmin.reduce(X), np.fmax.reduce(X)], float)


def filled_columns(X: Matrix) -> tuple[Array, Array]:
    """The positions and values of the columns that are cheap to store densely."""
    if not sparse.issparse(X):
        return np.arange(X.shape[1]), X
    counts = np.bincount(X.tocsr().indices, minlength=X.shape[1])
    columns = np.flatnonzero(counts >= _LEAST_FILLED_SHARE * X.shape[0])
    return columns, dense(X[:, columns])


def rescaled(X: Matrix, origin: Array, scale: Array) -> Matrix:
    """`(X - origin) * scale`, in the rows' precision. The zeros of sparse rows stay."""
    dtype = np.result_type(X.dtype, np.float32)
    origin, scale = origin.astype(dtype), scale.astype(dtype)
    if sparse.issparse(X):
        X = X.tocsr().astype(dtype, copy=True)
        X.data = (X.data - origin[X.indices]) * scale[X.indices]
        return X
    shifted = X - origin
    shifted *= scale
    return shifted


def fill_blanks(X: Array, fill: Array | float) -> Array:
    """With `fill` in place of NaN. `X` itself if it has none."""
    blank = np.isnan(X)
    return np.where(blank, fill, X) if blank.any() else X


def blocks(n_rows: int, size: int) -> list[slice]:
    """Cut rows into blocks that do not depend on the number of threads."""
    size = max(size, 1)
    return [slice(start, start + size) for start in range(0, n_rows, size)]


def positions_by_value(values: Array) -> Iterator[tuple[int, Array]]:
    """Yield each distinct non-negative integer with the flat positions where it occurs."""
    flat = values.ravel()
    order = np.argsort(flat, kind="stable")
    for positions in np.split(order, np.flatnonzero(np.diff(flat[order])) + 1):
        if len(positions) and flat[positions[0]] >= 0:
            yield int(flat[positions[0]]), positions


def mean_by_label(X: Matrix, labels: Array, n_labels: int) -> Array:
    """Average the rows of each label. A label without rows gets zeros."""
    entries = np.ones(len(labels), X.dtype), (labels, np.arange(len(labels)))
    sums = dense(sparse.csr_array(entries, shape=(n_labels, len(labels))) @ X)
    return sums / np.maximum(np.bincount(labels, minlength=n_labels), 1)[:, None].astype(X.dtype)


def scramble(values: Array) -> Array:
    """Map integers to evenly spread 64-bit ones (SplitMix64's finaliser)."""
    mixed = values.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return mixed ^ (mixed >> np.uint64(31))


def row_hashes(X: Matrix) -> Array:
    """Give equal rows equal 64-bit numbers, and other rows unrelated ones."""
    odd = scramble(np.arange(X.shape[1])) | np.uint64(1)
    sums = np.empty(X.shape[0], np.uint64)
    for block in blocks(X.shape[0], 2**18 // X.shape[1]):
        values = dense(X[block]) + 0.0  # The sum turns -0.0 into 0.0.
        bits = np.ascontiguousarray(values).view(f"u{values.itemsize}")
        # Round numbers differ only in their high bits, which a product would push out.
        sums[block] = (bits ^ (bits >> 32) if values.itemsize == 8 else bits) @ odd
    return scramble(sums)


def normalise_rows(weights: Array) -> Array:
    """Scale each row to sum to one. A row of zeros becomes uniform."""
    weights = weights + (weights.sum(axis=1, keepdims=True) == 0)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
