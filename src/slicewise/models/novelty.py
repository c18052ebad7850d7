"""Flagging rows that are far from all training data."""

from dataclasses import dataclass

import numpy as np
from sklearn.utils.extmath import row_norms

from slicewise.core.arrays import Array
from slicewise.core.centres import quick_centres
from slicewise.core.distances import nearest_centre
from slicewise.core.threads import in_blocks, one_native_thread
from slicewise.representations.scaling import column_scales

_CENTRES = 16
_USUAL_SHARE = 0.99


@dataclass(frozen=True)
class Novelty:
    """A row is far if its nearest centre is farther than for 99% of the training rows."""

    scale: Array
    centres: Array
    limit: float = np.inf

    @classmethod
    def fit(cls, X: Array, seed: int) -> Novelty:
        scale = column_scales(X)
        with one_native_thread():
            centres = quick_centres(X * scale, min(_CENTRES, len(X) // 40 + 1), seed)
            limit = np.quantile(cls(scale, centres).distances(X), _USUAL_SHARE)
        return cls(scale, centres, float(limit))

    def distances(self, X: Array) -> Array:
        def of_block(block: Array) -> Array:
            scaled = block * self.scale
            return np.asarray(
                row_norms(scaled - self.centres[nearest_centre(scaled, self.centres)])
            )

        return in_blocks(of_block, X, None)

    def is_far(self, X: Array) -> Array:
        return self.distances(X) > self.limit * (1 + 1e-9)
