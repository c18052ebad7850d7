"""Spil's two ensembles, which revise the answer of a finished model."""

from collections.abc import Callable

import numpy as np

from slicewise.core.arrays import Array


def more_confident(first: Array, second: Array) -> Array:
    """The mean of two models where they agree; elsewhere, the more confident one."""
    agree = first.argmax(axis=1) == second.argmax(axis=1)
    share = np.where(agree, 0.5, first.max(axis=1) >= second.max(axis=1))[:, None]
    return np.asarray(share * first + (1 - share) * second)


def settle_pairs(proba: Array, pairs: Array, ask: Callable[[int, Array], Array]) -> Array:
    """Where the top two classes are one of `pairs`, let its model divide their probability."""
    top_two = np.sort(np.argsort(-proba, axis=1, kind="stable")[:, :2], axis=1)
    revised = proba.copy()
    for number, pair in enumerate(pairs):
        rows = np.flatnonzero((top_two == pair).all(axis=1))
        if len(rows):
            cells = np.ix_(rows, pair)
            opinion = np.maximum(ask(number, rows), 1e-15)
            revised[cells] = opinion * proba[cells].sum(axis=1, keepdims=True)
    return revised
