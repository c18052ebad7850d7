"""Seeds that depend on what is being fitted, never on the order of the work."""

import hashlib
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_random_state

from slicewise.core.arrays import Array, Estimator


def as_seed(random_state: Any) -> int:
    if isinstance(random_state, int | np.integer):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))


def derive_seed(seed: int, *names: object) -> int:
    text = "/".join(map(str, (seed, *names)))
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4]) >> 1


def seeded_clone(estimator: Estimator, seed: int) -> Estimator:
    """Clone, and fill every `random_state` that the user left unset."""
    copy = clone(estimator)
    unset = {
        name: seed
        for name, value in copy.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    }
    return copy.set_params(**unset) if unset else copy


def sample_of(rows: Array, limit: int, seed: int) -> Array:
    """Draw at most `limit` of the rows, keeping their order."""
    if len(rows) <= limit:
        return rows
    return rows[np.sort(np.random.default_rng(seed).choice(len(rows), limit, replace=False))]


def sample_keeping_classes(codes: Array, limit: int, seed: int, at_least: int = 20) -> Array:
    """Draw about `limit` positions in proportion, with `at_least` of every class."""
    quota = np.maximum(np.bincount(codes) * limit // len(codes), at_least)
    order = np.lexsort((np.random.default_rng(seed).random(len(codes)), codes))
    return up_to_quota(order, codes, quota)


def up_to_quota(order: Array, codes: Array, quota: Array) -> Array:
    """Each code's first `quota[code]` positions in `order`, which sorts the codes."""
    counts = np.bincount(codes)
    rank = np.arange(len(codes)) - (np.cumsum(counts) - counts)[codes[order]]
    return np.sort(order[rank < quota[codes[order]]])
