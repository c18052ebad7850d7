"""The transformer: a picture's descriptor, reduced to a direction among its principal axes."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy.linalg import qr
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.extmath import row_norms
from sklearn.utils.validation import check_is_fitted, validate_data

from slicewise.core.arrays import FLOATS, Array, blocks
from slicewise.core.parameters import check_choice, check_count, check_flag
from slicewise.core.seeds import as_seed, sample_of
from slicewise.core.threads import in_blocks, one_native_thread, parallel_map
from slicewise.representations.pictures.descriptor import Descriptor, Shape

MAX_SIDE = 256
STRAIGHTENINGS = ("rows", "columns")
MIRRORS = ("left-right", "up-down")
_SAMPLE_PICTURES = 8000
_SCALED_PICTURES = 1000
_CHANGED_PICTURES = 1500
_BLOCK_PICTURES = 250
_SPARE_AXES = 20
# Each axis is divided by its variance to this power.
_WHITENING = 0.3
_MIRROR_DAMPING = 2.0
_SHIFT_DAMPING = 5.0


def checked_shape(image_shape: Any, n_values: int) -> Shape:
    """Rows, columns and channels."""
    shape = tuple(image_shape) if isinstance(image_shape, tuple | list) else ()
    if len(shape) not in (2, 3) or not all(isinstance(size, Integral) for size in shape):
        raise ValueError(
            f"image_shape must be such as (28, 28) or (32, 32, 3); got {image_shape!r}."
        )
    n_rows, n_columns, n_channels = map(int, (*shape, 1)[:3])
    if n_channels not in (1, 3):
        raise ValueError(f"image_shape {shape} must end in 1 or 3 channels. Put the channels last.")
    if min(n_rows, n_columns) < 1 or max(n_rows, n_columns) > MAX_SIDE:
        raise ValueError(
            f"A picture's sides must have 1 to {MAX_SIDE} pixels; image_shape is {shape}. "
            "Resize the pictures."
        )
    if (expected := n_rows * n_columns * n_channels) != n_values:
        raise ValueError(
            f"image_shape {shape} means {expected:,} values a row, but X has {n_values:,}."
        )
    return n_rows, n_columns, n_channels


def checked_pixels(estimator: BaseEstimator, X: Any, reset: bool = False) -> Array:
    """One flat row for each picture. Bytes stay bytes, at a quarter of the memory."""
    if not reset:
        check_is_fitted(estimator)
    if getattr(X, "ndim", 2) > 2:
        X = np.reshape(X, (len(X), -1))
    dtypes = [*FLOATS, np.uint8]
    return np.asarray(
        validate_data(estimator, X, reset=reset, dtype=dtypes, ensure_all_finite="allow-nan")
    )


class PictureFeatures(TransformerMixin, BaseEstimator):
    """Edges, lines and textures of small pictures, as rows of length one. It needs no labels.

    The pixels' range, and whether the ground is dark or light, are learned from the rows.

    Parameters
    ----------
    image_shape : (rows, columns), or (rows, columns, 3) for colour. A study fills it in.
    grid : the cells along a side of a square picture, in each of which the features are pooled.
    n_axes : the principal axes to keep.
    straighten : centre each figure, even out its size, and remove its slant by sliding its
        "rows" or its "columns". For shapes on a plain ground, such as handwriting.
    mirror : "left-right" or "up-down", to bring a picture and its mirror image closer.
    shift : bring a picture and its copies shifted by one pixel closer.
    """

    def __init__(
        self,
        image_shape: tuple[int, ...] | None = None,
        *,
        grid: int = 7,
        n_axes: int = 256,
        straighten: str | None = None,
        mirror: str | None = None,
        shift: bool = False,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ):
        self.image_shape = image_shape
        self.grid = grid
        self.n_axes = n_axes
        self.straighten = straighten
        self.mirror = mirror
        self.shift = shift
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _validate_params(self) -> None:
        check_count(self.grid, "grid")
        check_count(self.n_axes, "n_axes")
        check_flag(self.shift, "shift")
        for name, choices in (("straighten", STRAIGHTENINGS), ("mirror", MIRRORS)):
            if getattr(self, name) is not None:
                check_choice(getattr(self, name), name, choices)

    def fit(self, X: Any, y: Any = None) -> Self:
        self._validate_params()
        X, seed = checked_pixels(self, X, reset=True), as_seed(self.random_state)
        shape = checked_shape(self.image_shape, X.shape[1])
        sample = X[sample_of(np.arange(len(X)), _SAMPLE_PICTURES, seed)]
        few = sample[:: len(sample) // _SCALED_PICTURES + 1]
        self.descriptor_ = Descriptor.fit(few, shape, self.grid, self.straighten)
        described = self._in_blocks(self.descriptor_, sample)
        self.mean_ = described.mean(axis=0, dtype=float).astype(np.float32)
        described -= self.mean_
        variances, axes = _leading_axes(described, self.n_axes, seed, self.n_jobs)
        # The floor keeps whitening from blowing up axes that are only rounding noise.
        deviations = np.sqrt(variances + 1e-4 * (variances.mean() or 1)).astype(np.float32)
        self.projection_ = axes / deviations
        if self.mirror or self.shift:
            chosen = slice(None, None, len(sample) // _CHANGED_PICTURES + 1)
            self._damp_changes(sample[chosen].reshape(-1, *shape), described[chosen])
        self.projection_ *= deviations ** (1 - 2 * _WHITENING)
        return self

    def _damp_changes(self, pictures: Array, described: Array) -> None:
        """Shrink the whitened directions in which a picture differs from its changed copy.

        Training on such copies has a like effect, at several times the cost.
        """
        changed = [(_SHIFT_DAMPING, _shifted(pictures))] if self.shift else []
        if self.mirror:
            changed.append((_MIRROR_DAMPING, np.flip(pictures, 2 - MIRRORS.index(self.mirror))))
        penalty = np.eye(self.projection_.shape[1])
        for damping, copies in changed:
            gaps = self._in_blocks(self.descriptor_, copies.reshape(len(copies), -1))
            with one_native_thread():
                gaps = (gaps - self.mean_ - described) @ self.projection_
                penalty += damping * gaps.T @ gaps / (2 * len(gaps))
        with one_native_thread():
            sizes, directions = np.linalg.eigh(penalty)
            self.projection_ @= (directions / np.sqrt(sizes) @ directions.T).astype(np.float32)

    def transform(self, X: Any) -> Array:
        def features(block: Array) -> Array:
            described = self.descriptor_(block)
            described -= self.mean_
            projected = described @ self.projection_
            return np.asarray(projected / np.maximum(row_norms(projected), 1e-30)[:, None])

        return self._in_blocks(features, checked_pixels(self, X))

    def _in_blocks(self, function: Any, X: Array) -> Array:
        return in_blocks(function, X, self.n_jobs, _BLOCK_PICTURES)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _shifted(pictures: Array) -> Array:
    """By one pixel, in each of the four directions in turn."""
    padded = np.pad(pictures, ((0, 0), (1, 1), (1, 1), (0, 0)), mode="edge")
    shifted, (n_rows, n_columns) = np.empty_like(pictures), pictures.shape[1:3]
    for turn, (top, left) in enumerate(((0, 1), (2, 1), (1, 0), (1, 2))):
        shifted[turn::4] = padded[turn::4, top : top + n_rows, left : left + n_columns]
    return shifted


def _leading_axes(
    centred: Array, n_axes: int, seed: int, n_jobs: int | None
) -> tuple[Array, Array]:
    """Variances and directions, by subspace iteration, which takes a fifth of an exact solver's time."""
    parts = parallel_map(
        lambda part: centred[part].T @ centred[part], blocks(len(centred), 1000), n_jobs
    )
    covariance = sum(parts[1:], parts[0]) / len(centred)
    n_axes = min(n_axes, max(len(centred) - 1, 1))
    with one_native_thread():
        basis = centred[sample_of(np.arange(len(centred)), n_axes + _SPARE_AXES, seed)].T
        for _ in range(2):
            basis = qr(covariance @ basis, mode="economic", check_finite=False)[0]
        variances, turn = np.linalg.eigh(basis.T @ covariance @ basis)
        return np.maximum(variances[::-1][:n_axes], 0), basis @ turn[:, ::-1][:, :n_axes]
