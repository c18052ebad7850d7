"""UMAP as a transformer that places every row by itself."""

import warnings
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin, clone
from sklearn.utils import Tags, check_scalar

from slicewise.core.arrays import Array, Matrix, normalise_rows, row_hashes
from slicewise.core.distances import nearest_rows
from slicewise.core.parameters import check_count, checked_input
from slicewise.core.seeds import as_seed
from slicewise.core.threads import in_blocks, one_native_thread, thread_count
from slicewise.representations.axes import principal_axes

_MAX_ROWS_FOR_EXACT_GRAPH = 15_000
# Up to here, an exact search takes no longer than compiling and running pynndescent.
_MAX_ROWS_FOR_EXACT_GRAPH_WITHOUT_RINND = 100_000
_LEAST_ROWS_FOR_LAYOUT = 4
_LEAST_AXES_TO_START = 8
# With fewer, threads save a tenth of a second, and lose several on a busy machine.
_LEAST_ROWS_FOR_THREADS = 4000
_MAX_ROWS_FOR_LONG_LAYOUT = 10_000


class UMAPEmbedding(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Lay out the training rows with umap-learn, and place any row among its nearest of them.

    Rows are first reduced to their leading principal axes. A row's position is a mean of its
    neighbours' positions, with weights that grow without bound as it nears one of them. So a
    training row gets its own position, and no row depends on the others in its batch.
    The fitted state is plain arrays: `transform` needs neither umap-learn nor numba.

    Parameters
    ----------
    n_components : the dimensions of the embedding.
    n_neighbors : the size of a neighbourhood, in the layout and in placing.
    min_dist : how tightly the layout may pack rows, from 0 to 1.
    n_epochs : of the layout. Default: 50 above 10,000 rows, otherwise 200.
    n_axes : the principal axes in which distances are measured.
    n_jobs : threads. Default: as many as BLAS may use. The result does not depend on it.
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        n_neighbors: int = 15,
        min_dist: float = 0.1,
        n_epochs: int | None = None,
        n_axes: int = 64,
        n_jobs: int | None = None,
        random_state: Any = None,
    ):
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.min_dist = min_dist
        self.n_epochs = n_epochs
        self.n_axes = n_axes
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _validate_params(self) -> None:
        check_count(self.n_components, "n_components")
        check_count(self.n_neighbors, "n_neighbors", 2)
        check_count(self.n_epochs, "n_epochs", optional=True)
        check_count(self.n_axes, "n_axes")
        check_scalar(self.min_dist, "min_dist", (int, float), min_val=0, max_val=1)

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        self._validate_params()
        X = checked_input(self, X, reset=True)
        seed = as_seed(self.random_state)
        self.axes_ = principal_axes(X, self.n_axes, seed, self.n_jobs)
        reduced = self._reduce(X)
        # Copies of a row share one point, or they would be each other's whole neighbourhood.
        _, first, point_of = np.unique(row_hashes(X), return_index=True, return_inverse=True)
        self.points_ = reduced[first]
        self.embedding_ = self._layout(seed)
        self._n_features_out = self.n_components
        return self.embedding_[point_of].astype(X.dtype)

    def transform(self, X: Any) -> Array:
        X = checked_input(self, X)
        k = self.n_neighbors + 1
        neighbours, distances = nearest_rows(self._reduce(X), self.points_, k, self.n_jobs)
        # Shepard's weights reach zero at the last neighbour, so rounding cannot cause a jump.
        closeness = distances[:, -1:].astype(float) / np.maximum(distances, 1e-30) - 1
        weights = normalise_rows(np.maximum(closeness, 0) ** 2)

        def place(rows: Array) -> Array:
            return np.einsum("rk,rkd->rd", weights[rows], self.embedding_[neighbours[rows]])

        return in_blocks(place, np.arange(len(neighbours)), self.n_jobs).astype(X.dtype)

    def warm_up(self, n_rows: int) -> None:
        """Load, or compile, the code that a fit on about this many rows needs."""
        rows = np.random.default_rng(0).normal(size=(min(n_rows, 12_000), 4))
        clone(self).set_params(n_epochs=12, random_state=0).fit(rows)

    def _reduce(self, X: Matrix) -> Array:
        return in_blocks(self.axes_.project, X, self.n_jobs)

    def _layout(self, seed: int) -> Array:
        # In a fixed range, single precision suffices whatever the data's units.
        points = (self.points_ / (np.abs(self.points_).max() or 1)).astype(np.float32)
        start = np.random.default_rng(seed).normal(0, 1e-4, (len(points), self.n_components))
        start[:, : points.shape[1]] += 20 * points[:, : self.n_components]
        if len(points) < _LEAST_ROWS_FOR_LAYOUT:
            return start.astype(np.float32)

        from slicewise.core.compiling import with_writable_cache  # Loads numba.

        with_writable_cache(import_module, "umap")
        import numba
        from umap import UMAP

        large = len(points) > _MAX_ROWS_FOR_LONG_LAYOUT
        # A short layout cannot untangle a start on very few axes, nor fill more than there are.
        coarse_start = large and not _LEAST_AXES_TO_START <= self.n_components <= self.n_axes
        n_neighbors = min(self.n_neighbors, len(points) - 1)
        n_threads = thread_count(self.n_jobs) if len(points) >= _LEAST_ROWS_FOR_THREADS else 1
        layout = UMAP(
            n_neighbors=n_neighbors,
            n_components=self.n_components,
            min_dist=self.min_dist,
            n_epochs=self.n_epochs or (50 if large else 200),
            init="recursive" if coarse_start else start.astype(np.float32),
            precomputed_knn=_neighbour_graph(points, n_neighbors, seed, self.n_jobs),
            force_approximation_algorithm=True,  # Or small data would ignore the graph.
            compatibility_layout=False,
            n_jobs=min(n_threads, numba.config.NUMBA_NUM_THREADS),
            random_state=seed,
        )
        with one_native_thread(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "precomputed_knn")  # Its `transform` is not used.
            embedding = layout.fit(points).embedding_
        return np.where(np.isfinite(embedding), embedding, start).astype(np.float32)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _neighbour_graph(points: Array, k: int, seed: int, n_jobs: int | None) -> tuple[Array, Array]:
    """Each point's `k` nearest points, itself first."""
    if len(points) > _MAX_ROWS_FOR_EXACT_GRAPH and find_spec("rinnd"):
        return _rinnd_graph(points, k, seed)
    if len(points) > _MAX_ROWS_FOR_EXACT_GRAPH_WITHOUT_RINND:
        from pynndescent import NNDescent

        # Its graph changes with the number of threads, so it gets one.
        return NNDescent(points, n_neighbors=k, random_state=seed, n_jobs=1).neighbor_graph
    neighbours, distances = nearest_rows(points, points, k, n_jobs)
    return neighbours.astype(np.int32), distances


def _rinnd_graph(points: Array, k: int, seed: int) -> tuple[Array, Array]:
    from rinnd import RINND

    # Its graph changes with the number of threads, so it gets one.
    index = RINND(points, n_neighbors=k, delta=0.01, random_state=seed, graph_only=True, n_jobs=1)
    neighbours, distances = index.neighbor_graph
    itself = np.arange(len(points), dtype=neighbours.dtype)
    return np.column_stack([itself, neighbours[:, :-1]]), np.pad(
        distances[:, :-1], [(0, 0), (1, 0)]
    )
