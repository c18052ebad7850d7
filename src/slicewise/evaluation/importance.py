"""What a model relies on: how much worse it does on held-out rows when a column is shuffled."""

from collections.abc import Callable
from typing import Any

import numpy as np

from slicewise.core.arrays import Array
from slicewise.core.parsed import Parsed
from slicewise.evaluation.intervals import ScoredRows, estimate

MAX_COLUMNS = 500
_PREDICTIONS = 50_000
_ROWS = (100, 2000)


def rows_to_shuffle(n_columns: int) -> int:
    return int(np.clip(_PREDICTIONS // n_columns, *_ROWS))


def loss_increases(
    values: Parsed, columns: list[list[int]], losses: Callable[[Parsed], Array], seed: int
) -> Array:
    """Columns by rows. Each of the `columns` lists the positions that are shuffled together."""
    order, before = np.random.default_rng(seed).permutation(len(values)), losses(values)
    increases = []
    for positions in columns:
        shuffled = values.values.copy()
        shuffled[:, positions] = shuffled[:, positions][order]
        texts = {
            key: text[order] if key in positions else text for key, text in values.texts.items()
        }
        increases.append(losses(Parsed(shuffled, texts)) - before)
    return np.array(increases)


def importances(names: list[str], increases: Array, units: Array) -> list[dict[str, Any]]:
    """Highest first, each with its interval."""
    rows = ScoredRows.of_one_fold(units)
    found = [(name, estimate(own, rows)) for name, own in zip(names, increases, strict=True)]
    return [
        {"column": name, "importance": own.mean, "low": own.low, "high": own.high}
        for name, own in sorted(found, key=lambda pair: -pair[1].mean)
    ]
