"""Telling copies of a row from rows that repeat by chance.

A copy, as from a join or from oversampling, gives its original's target away. But where a table
has few columns or few values, new rows are repeats too, and a model should be tested on those.
"""

import numpy as np

from slicewise.core.arrays import Array, Matrix, blocks, dense, row_hashes, scramble

# A row that makes up this much of a table, such as one of zeros, will come up again.
_COMMON_SHARE = 0.05
_COMMON_ROWS = 10
_MAX_COLUMNS = 32
# Where equal features often have other targets, each target was drawn afresh. That shows chance
# also in principal axes and embeddings, whose columns all restate each other.
_DISPUTED_SHARE = 0.25


def first_copies(X: Matrix, y: Array) -> Array:
    """For each row, the position of its first copy; its own, if it has none.

    Copies are equal in features and target, where chance would seldom repeat such a row.
    """
    positions = np.arange(len(y))
    feature_hashes = row_hashes(X)
    hashes = scramble(feature_hashes + _codes(y).astype(np.uint64))
    _, first, distinct_of, counts = np.unique(
        hashes, return_index=True, return_inverse=True, return_counts=True
    )
    if len(first) == len(y):
        return positions
    n_equal = counts[distinct_of]
    expected = _repeats_by_chance([*_columns(X), y], n_equal)
    unlikely = (expected < 1) & (n_equal <= max(_COMMON_SHARE * len(y), _COMMON_ROWS))
    n_by_chance = -np.expm1(-expected[unlikely]).sum()
    if (n_equal[unlikely] > 1).sum() <= 2 * n_by_chance + 3 * n_by_chance**0.5:
        return positions
    if _disputed(feature_hashes, y, n_equal)[unlikely & (n_equal > 1)].mean() > _DISPUTED_SHARE:
        return positions
    return np.where(unlikely, first[distinct_of], positions)


def _disputed(feature_hashes: Array, y: Array, n_equal: Array) -> Array:
    """Whether a row with the same features has another target. NaN is no target."""
    features = _codes(feature_hashes)
    known = y == y
    return np.asarray(known & (np.bincount(features, known)[features] > n_equal))


def _columns(X: Matrix) -> list[Array]:
    """In wide rows, runs of columns count as one, which bounds the sorting."""
    if X.shape[1] <= _MAX_COLUMNS:
        return list(dense(X).T)
    runs = blocks(X.shape[1], -(-X.shape[1] // _MAX_COLUMNS))
    return [row_hashes(X[:, run]) for run in runs]


def _codes(values: Array) -> Array:
    return np.unique(values, return_inverse=True)[1]


def _repeats_by_chance(columns: list[Array], n_equal: Array) -> Array:
    """How many other rows should equal each row: the higher of two estimates.

    One takes the columns for independent. The other scales up the rows that differ from it in
    one column only, which also works where columns depend on each other.
    """
    n_rows = len(n_equal)

    def cell_hashes(position: int, codes: Array) -> Array:
        return scramble(codes + position * n_rows)

    whole_rows = np.zeros(n_rows, np.uint64)
    for position, column in enumerate(columns):
        whole_rows += cell_hashes(position, _codes(column))
    independent = np.full(n_rows, n_rows - 1.0)
    from_near_misses = np.zeros(n_rows)
    n_varied = 0
    for position, column in enumerate(columns):
        codes = _codes(column)
        if not codes.any():
            continue
        shares = np.bincount(codes)[codes] / n_rows
        others = _codes(whole_rows - cell_hashes(position, codes))
        near_misses = np.bincount(others)[others] - n_equal
        independent *= shares
        from_near_misses += near_misses * shares / (1 - shares)
        n_varied += 1
    return np.maximum(independent, from_near_misses / max(n_varied, 1))
