"""Sums over the cells of two binned columns, for every pair of columns."""

import numpy as np

from slicewise.core.arrays import Array
from slicewise.core.compiling import compiled


@compiled
def binned_sums(
    bins: Array, n_bins: int, others: Array, n_other_bins: int, amounts: Array
) -> Array:
    """Bins by other columns by their bins by amounts. `others` and `amounts` are by row."""
    sums = np.zeros((n_bins, others.shape[1], n_other_bins, amounts.shape[1]))
    for row in range(len(bins)):
        own = sums[bins[row]]
        for other in range(others.shape[1]):
            for amount in range(amounts.shape[1]):
                own[other, others[row, other], amount] += amounts[row, amount]
    return sums
