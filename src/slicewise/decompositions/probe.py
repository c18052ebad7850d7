"""The cheap stand-in for a learner, with which planning judges a split of the classes."""

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from slicewise.core.arrays import Array, Matrix, dense, extremes, fill_blanks
from slicewise.core.conditioning import Conditioner, varies
from slicewise.core.threads import one_native_thread

_MAX_FEATURES = 64


def without_blanks(X: Matrix) -> Matrix:
    """Put each column's mean in place of NaN; zero, in sparse rows."""
    if sparse.issparse(X):
        return sparse.csr_array((np.nan_to_num(X.data), X.indices, X.indptr), X.shape)
    n_known = (~np.isnan(X)).sum(axis=0)
    return fill_blanks(X, np.nansum(X, axis=0) / np.maximum(n_known, 1))


def probe_features(X: Matrix, seed: int) -> Array:
    """Standardised, dense, and reduced to the leading axes where wide."""
    X = without_blanks(Conditioner.for_stray_units(X).transform(X))
    if not sparse.issparse(X) or X.shape[1] <= _MAX_FEATURES:
        X = dense(X).astype(float)
        X = (X - X.mean(axis=0)) / np.where(varies(*extremes(X)), X.std(axis=0), 1)
    if X.shape[1] > _MAX_FEATURES:
        with one_native_thread():
            axes, scales, _ = randomized_svd(X, _MAX_FEATURES, n_iter=2, random_state=seed)
        X = (axes - axes.mean(axis=0)) * scales
        X /= X.std() or 1
    return np.asarray(X)
