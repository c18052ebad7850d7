"""The compiled inner loop of k-medoids: eager swaps, as in Schubert and Rousseeuw's FasterPAM."""

import numpy as np

from slicewise.core.arrays import Array
from slicewise.core.compiling import compiled


@compiled
def _two_nearest(
    distances: Array, medoids: Array, owner: Array, first: Array, second: Array
) -> None:
    for row in range(len(distances)):
        first[row] = second[row] = np.inf
        for slot in range(len(medoids)):
            distance = distances[medoids[slot], row]
            if distance < first[row]:
                owner[row], first[row], second[row] = slot, distance, first[row]
            elif distance < second[row]:
                second[row] = distance


@compiled
def swap_until_stable(distances: Array, medoids: Array, max_swaps: int) -> tuple[float, Array, int]:
    """Improve `medoids` in place. Gives the summed distance, the medoids and the swaps made."""
    n_rows = len(distances)
    owner, first, second = np.zeros(n_rows, np.int64), np.zeros(n_rows), np.zeros(n_rows)
    _two_nearest(distances, medoids, owner, first, second)
    removal_cost = np.zeros(len(medoids))
    swaps = tried = candidate = 0
    while tried < n_rows and swaps < max_swaps:
        # One pass prices the swap of this candidate with every medoid.
        removal_cost[:] = 0
        gain = 0.0
        for row in range(n_rows):
            distance = distances[candidate, row]
            if distance < first[row]:
                gain += first[row] - distance
            else:
                removal_cost[owner[row]] += min(distance, second[row]) - first[row]
        slot = removal_cost.argmin()
        tried += 1
        if removal_cost[slot] < gain * (1 - 1e-12):
            medoids[slot] = candidate
            _two_nearest(distances, medoids, owner, first, second)
            swaps, tried = swaps + 1, 0
        candidate = (candidate + 1) % n_rows
    return first.sum(), medoids, swaps
