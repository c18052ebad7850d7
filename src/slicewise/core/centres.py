"""A quick, repeatable k-means for cutting rows into cells, where the optimum hardly matters."""

import numpy as np

from slicewise.core.arrays import Array, Matrix, dense, mean_by_label, row_hashes
from slicewise.core.distances import nearest_centre
from slicewise.core.seeds import sample_of

_ROWS_PER_CENTRE = 100
_STEPS = 8


def quick_centres(X: Matrix, n_centres: int, seed: int) -> Array:
    """At most `n_centres` centres, from a few Lloyd steps on a sample.

    Random starts, unlike k-means++, follow the density, which keeps cells of similar size.
    """
    sample = X[sample_of(np.arange(X.shape[0]), _ROWS_PER_CENTRE * max(n_centres, 10), seed)]
    # In the rows' order: that of their hashes would change with a column's unit.
    distinct = np.sort(np.unique(row_hashes(sample), return_index=True)[1])
    centres = dense(sample[sample_of(distinct, n_centres, seed + 1)])
    for _ in range(_STEPS):
        used, labels = np.unique(nearest_centre(sample, centres), return_inverse=True)
        centres = mean_by_label(sample, labels, len(used))
    return centres
