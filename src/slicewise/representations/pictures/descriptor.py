"""A fixed description of a picture: its maps, pooled in the cells of a grid."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from slicewise.core.arrays import Array, blocks, fill_blanks

Shape = tuple[int, int, int]
# The brightness, red against green, and blue against yellow.
_PLANES = np.array([[1 / 3, 1 / 3, 1 / 3], [0.5, -0.5, 0], [-0.25, -0.25, 0.5]], np.float32)
# A window's deviation, in cells.
_WINDOW = 0.52
# Contrast is evened out in part, and no further than to this share of the picture's mean.
_CONTRAST_FLOOR = 0.3
# The maps of so many pixels fit the cache.
_BLOCK_PIXELS = 16_000


@dataclass(frozen=True)
class Descriptor:
    """`ground` and `figure` are the pixel values that count as 0 and 1.

    With `usual` variances, pictures are straightened. `turned` ones are transposed first.
    """

    shape: Shape
    ground: float
    figure: float
    grid: int
    turned: bool
    usual: tuple[float, float] | None

    @classmethod
    def fit(cls, X: Array, shape: Shape, grid: int, straighten: str | None) -> Self:
        from slicewise.representations.pictures.maps import moments  # It loads numba.

        known = fill_blanks(X, float(np.nan_to_num(np.fmin.reduce(X, axis=None))))
        # Quantiles, so that one extreme pixel does not flatten all others.
        ground = float(np.quantile(known.min(axis=1), 0.05))
        figure = max(
            float(np.quantile(known.max(axis=1), 0.95)), np.nextafter(np.float32(ground), np.inf)
        )
        if np.clip(known, ground, figure).mean(dtype=float) > (ground + figure) / 2:
            ground, figure = figure, ground
        plain = cls(shape, float(ground), float(figure), grid, straighten == "columns", None)
        if not straighten:
            return plain
        height, width = np.median([moments(picture)[3:] for picture in plain._scaled(X)], axis=0)
        return replace(plain, usual=(float(height), float(width)))

    def __call__(self, X: Array) -> Array:
        from slicewise.representations.pictures.maps import (
            DIRECTIONS,
            GREY_MAPS,
            MAPS_OF_A_HUE,
            fill_maps,
        )

        size = max(_BLOCK_PIXELS // X.shape[1], 1)
        n_rows, n_columns = self.shape[1::-1] if self.turned else self.shape[:2]
        cells = (self.grid**2 / (n_rows * n_columns)) ** 0.5
        down, across = _windows(n_rows, cells), np.pad(_windows(n_columns, cells), ((0, 0), (0, 2)))
        n_maps = GREY_MAPS + MAPS_OF_A_HUE * (self.shape[2] - 1)
        maps = np.empty((size, n_maps, n_rows * (n_columns + 2)), np.float32)
        pooled = np.empty((len(X), n_maps, len(across), len(down)), np.float32)
        planes = self._planes(X)
        for block in blocks(len(X), size):
            own = maps[: len(planes[block])]
            fill_maps(planes[block], own)
            by_row = across @ own.reshape(-1, n_columns + 2).T
            by_cell = by_row.reshape(-1, n_rows) @ down.T
            pooled[block] = by_cell.reshape(len(across), len(own), n_maps, -1).transpose(1, 2, 0, 3)
        contrast = pooled[:, :DIRECTIONS].sum(axis=1, keepdims=True)
        contrast += _CONTRAST_FLOOR * contrast.mean(axis=(2, 3), keepdims=True) + 1e-4
        pooled /= np.sqrt(contrast)
        return np.asarray(np.sqrt(pooled, out=pooled).reshape(len(X), -1))

    def _scaled(self, X: Array) -> Array:
        """Pictures by channels by rows by columns, from 0 to 1. A blank pixel is ground."""
        order = (0, 3, 2, 1) if self.turned else (0, 3, 1, 2)
        pictures = X.reshape(-1, *self.shape).transpose(order)
        scaled = np.subtract(pictures, self.ground, dtype=np.float32, order="C")
        scaled /= self.figure - self.ground
        return np.asarray(np.clip(fill_blanks(scaled, 0.0), 0, 1))

    def _planes(self, X: Array) -> Array:
        from slicewise.representations.pictures.maps import straightened

        pictures = self._scaled(X)
        if self.usual:
            pictures = np.maximum(straightened(pictures, *self.usual), 0)
        np.sqrt(pictures, out=pictures)
        if self.shape[2] == 1:
            return pictures
        return np.asarray((_PLANES @ pictures.reshape(len(X), 3, -1)).reshape(pictures.shape))


def _windows(n_pixels: int, cells_a_pixel: float) -> Array:
    """Cells by pixels: Gaussian weights along one side."""
    n_cells = int(np.clip(round(n_pixels * cells_a_pixel), 1, n_pixels))
    places = (np.arange(n_pixels) + 0.5) * n_cells / n_pixels - 0.5
    weights = np.exp(-0.5 * ((places - np.arange(n_cells)[:, None]) / _WINDOW) ** 2)
    weights[weights < 1e-4] = 0  # Denormal numbers are slow.
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)
