"""The family of representations among which the automatic search chooses."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import ndtri
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import MaxAbsScaler
from sklearn.utils import Tags
from sklearn.utils.extmath import row_norms

from slicewise.core.arrays import Array, Matrix, dense, extremes, fill_blanks, row_hashes
from slicewise.core.conditioning import Conditioner, conditioned
from slicewise.core.parameters import checked_input
from slicewise.core.rows import Rows
from slicewise.core.seeds import as_seed, sample_of
from slicewise.core.threads import in_blocks, one_native_thread
from slicewise.estimators.auto.relevance import relevance_map
from slicewise.representations.axes import principal_axes
from slicewise.representations.scaling import column_scales, range_scales

_INFINITY = "Input X contains infinity or a value too large to compute with."
_MAX_CELLS = 8_000_000
_MAX_ROWS = 20_000
_LEAST_ROWS = 2000
_RELEVANCE_ROWS = (800, 2000)
_QUANTILES = 65
_MAX_FOCUSED_COLUMNS = 64


class KernelFeatures(TransformerMixin, BaseEstimator):
    """Coordinates in which Euclidean distance suits a kernel. The steps run in this order.

    First, outliers are tamed, and a column in a stray unit is given the others' spread.

    Parameters
    ----------
    gains, focus : keep the columns of highest gain, each weighted by its gain to this power.
    warp : None; "root", the square root of the height above the column's lowest value;
        or "rank", which makes each column normal.
    standardise : scale each column that has more than two values to unit deviation. Otherwise,
        to unit range; with `n_axes`, not at all.
    n_axes : keep this many principal axes.
    whiten : divide each axis by this power of its deviation.
    unit_rows : scale each row to length one.
    relevance : steps of stretching the columns along which the target changes.
    rotate : stretch any direction, not only the columns.
    task : "classification" or "regression", for reading the target.
    single : give single-precision rows, which halves the kernels' time.
    """

    def __init__(
        self,
        *,
        gains: list[float] | None = None,
        focus: float = 0.0,
        warp: str | None = None,
        standardise: bool = True,
        n_axes: int | None = None,
        whiten: float = 0.0,
        unit_rows: bool = False,
        relevance: int = 0,
        rotate: bool = False,
        task: str = "classification",
        single: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
    ):
        self.gains = gains
        self.focus = focus
        self.warp = warp
        self.standardise = standardise
        self.n_axes = n_axes
        self.whiten = whiten
        self.unit_rows = unit_rows
        self.relevance = relevance
        self.rotate = rotate
        self.task = task
        self.single = single
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        X = checked_input(self, X, reset=True, scan=False)
        seed = as_seed(self.random_state)
        gains = np.array(self.gains or [])
        self.columns_ = _most_useful(gains) if gains.any() else None
        X = self._selected(X)
        n_rows = min(_MAX_ROWS, max(_MAX_CELLS // X.shape[1], _LEAST_ROWS))
        if self._stays_sparse(X):
            n_rows = _MAX_ROWS
        sample = self._storable(X[sample_of(np.arange(X.shape[0]), n_rows, seed)])
        self.conditioner_ = Conditioner.for_stray_units(sample)
        sample = self.conditioner_.transform(sample)
        self.floor_ = _floors(sample) if self.warp == "root" else None
        self.fill_ = np.zeros(X.shape[1]) if sparse.issparse(sample) else _column_means(sample)
        self.knots_ = _rank_knots(self._filled(sample)) if self.warp == "rank" else None
        sample = self._warped(sample)
        self.mean_ = np.ravel(sample.mean(axis=0, dtype=float))
        self.scale_ = np.ones(X.shape[1])
        if self.standardise and sparse.issparse(sample):
            self.scale_ = 1 / MaxAbsScaler().fit(sample).scale_
        elif self.standardise:
            self.scale_ = column_scales(sample)
        elif not self.n_axes:
            self.scale_ = range_scales(sample)
        if self.columns_ is not None:
            self.scale_ *= (gains[self.columns_] / gains.max()) ** self.focus
        self.projection_ = self.stretch_ = None
        if self.n_axes or self.whiten:
            scaled = sample if (self.scale_ == 1).all() else sample * self.scale_.astype(X.dtype)
            axes = principal_axes(scaled, self.n_axes or X.shape[1], seed, self.n_jobs, tame=False)
            # The floor keeps whitening from blowing up axes that are only rounding noise.
            variances = axes.variances + 1e-4 * (axes.variances.mean() or 1)
            divisors = variances ** (self.whiten / 2)
            self.projection_ = self.scale_[:, None] * axes.directions / divisors
        if self.relevance:
            rows = Rows.read(X, y, classify=self.task == "classification")
            n_rows = int(np.clip(len(rows.known) // 4, *_RELEVANCE_ROWS))
            rows = rows.take(sample_of(rows.known, n_rows, seed)).with_tamed_target()
            with one_native_thread():
                features = self._apply(rows.X).astype(np.float32)
                self.stretch_ = relevance_map(features, rows.targets, self.relevance, self.rotate)
        return self

    def transform(self, X: Any) -> Array:
        # `_apply` finds infinities more cheaply, after the projection.
        X = self._selected(checked_input(self, X, scan=False))
        return in_blocks(self._apply, X, self.n_jobs)

    def _selected(self, X: Matrix) -> Matrix:
        return X if self.columns_ is None else X[:, self.columns_]

    def _apply(self, X: Matrix) -> Array:
        warped = self._warped(conditioned(self._storable(X), self.conditioner_))
        if self.projection_ is None:
            features = (warped - self.mean_) * self.scale_
        elif sparse.issparse(warped):
            features = warped @ self.projection_ - self.mean_ @ self.projection_
        else:
            centred = warped - self.mean_.astype(X.dtype)
            features = centred @ self.projection_.astype(X.dtype, copy=False)
        if not np.isfinite(features).all():
            raise ValueError(_INFINITY)
        if self.unit_rows:
            features /= np.maximum(row_norms(features), 1e-30)[:, None]
        if self.stretch_ is not None:
            features = features @ self.stretch_
        return np.asarray(features, dtype=np.float32 if self.single else float)

    def _stays_sparse(self, X: Matrix) -> bool:
        return bool(sparse.issparse(X) and self.n_axes and self.warp != "rank")

    def _storable(self, X: Matrix) -> Matrix:
        return sparse.csr_array(X) if self._stays_sparse(X) else dense(X)

    def _filled(self, X: Array) -> Array:
        return fill_blanks(X, self.fill_).astype(X.dtype, copy=False)

    def _warped(self, X: Matrix) -> Matrix:
        if sparse.issparse(X):
            values = fill_blanks(X.data, self.fill_[X.indices]).astype(X.dtype)
            warped = _root(values) if self.warp else values
            return sparse.csr_array((warped, X.indices, X.indptr), X.shape)
        X = self._filled(X)
        if self.warp == "root":
            return _root(X if self.floor_ is None else X - self.floor_.astype(X.dtype))
        if self.knots_ is not None:
            pairs = zip(X.T, self.knots_, strict=True)
            columns = [np.interp(column, *knots) for column, knots in pairs]
            return np.column_stack(columns).astype(X.dtype)
        return X

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


class SparseScaler(TransformerMixin, BaseEstimator):
    """Sparse rows for a linear model: blanks become zeros, and each column's largest size is one."""

    def fit(self, X: Matrix, y: Any = None) -> Self:
        largest = np.abs(np.nan_to_num(extremes(X))).max(axis=0)
        self.scale_ = 1 / np.where(largest > 0, largest, 1)
        return self

    def transform(self, X: Matrix) -> Matrix:
        X = sparse.csr_array(X)
        if np.isinf(X.data).any():
            raise ValueError(_INFINITY)
        values = fill_blanks(X.data, 0.0) * self.scale_[X.indices]
        return sparse.csr_array((values, X.indices, X.indptr), X.shape)


class RandomPlaces(TransformerMixin, BaseEstimator):
    """A pseudo-random point for each row. Clusters of these are slices without meaning."""

    def fit(self, X: Matrix, y: Any = None) -> Self:
        return self

    def transform(self, X: Matrix) -> Array:
        return row_hashes(X)[:, None].view(np.uint16) / 2.0**16


def _most_useful(gains: Array) -> Array:
    columns = np.argsort(-gains, kind="stable")[:_MAX_FOCUSED_COLUMNS]
    return np.sort(columns[gains[columns] > 0])


def _root(values: Array) -> Array:
    if values.min(initial=0) >= 0:
        return np.sqrt(values)
    return np.sign(values) * np.sqrt(np.abs(values))


def _floors(X: Matrix) -> Array | None:
    """Where each column's root starts. None for sparse rows, and if all start at zero."""
    if sparse.issparse(X):
        return None
    lowest = np.nan_to_num(np.fmin.reduce(X))
    return lowest if lowest.any() else None


def _column_means(X: Array) -> Array:
    means = X.mean(axis=0)
    for column in np.flatnonzero(np.isnan(means)):
        known = X[~np.isnan(X[:, column]), column]
        means[column] = known.mean() if len(known) else 0
    return np.asarray(means)


def _rank_knots(X: Array) -> list[Array]:
    """For each column, some of its values above the normal scores of their mid-ranks."""
    knots = []
    for column in np.sort(X, axis=0).T:
        values = np.unique(column[np.linspace(0, len(column) - 1, _QUANTILES).astype(int)])
        ranks = np.searchsorted(column, values) + np.searchsorted(column, values, "right")
        scores = ndtri(ranks / (2 * len(column))) if len(values) > 2 else np.arange(len(values))
        knots.append(np.array([values, scores], dtype=float))
    return knots
