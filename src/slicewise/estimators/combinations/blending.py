"""Combining the models of the clusters that a row belongs to."""

import numpy as np

from slicewise.core.arrays import Array, normalise_rows

SCHEMES = ("nearest", "membership", "vote", "reliability")
# A slice's reliability is judged as if it had this many more rows of average difficulty.
_PRIOR_ROWS = 10


def weighted_mean(outputs: Array, weights: Array) -> Array:
    """Rows by slices by outputs, to rows by outputs."""
    return np.asarray(np.einsum("rso,rs->ro", outputs, normalise_rows(weights)))


def majority_vote(outputs: Array, weights: Array) -> Array:
    """Shares of the votes. The weighted mean gets one more vote, too weak to do more than break ties."""
    votes = outputs.argmax(axis=2)[..., None] == np.arange(outputs.shape[2])
    return normalise_rows(votes.sum(axis=1) + weighted_mean(outputs, weights))


def reliabilities(squared_errors: list[Array]) -> Array:
    """Each slice's inverse mean squared error on held-out rows, drawn toward the average."""
    totals = np.array([errors.sum() for errors in squared_errors])
    counts = np.array([len(errors) for errors in squared_errors])
    if not totals.any():
        return np.ones(len(totals))
    average = totals.sum() / counts.sum()
    return np.asarray((counts + _PRIOR_ROWS) / (totals / average + _PRIOR_ROWS))


def without_certainty(proba: Array, prior: Array, n_rows: int) -> Array:
    """Give each class at least what one more row, drawn from all the data, would lend it."""
    return normalise_rows(np.maximum(proba, prior / (n_rows + 1)))
