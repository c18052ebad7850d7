"""The forms in which a model takes pictures."""

import base64
import io
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from slicewise.core.arrays import Array
from slicewise.core.errors import InputError
from slicewise.files.picture_folders import open_pictures
from slicewise.files.pictures import PictureFormat


def pixel_rows(given: Any, picture_format: PictureFormat) -> Any:
    """Flat rows, from a path; from an array of pictures; or from a list of paths, files' bytes or arrays."""
    items = _items(given)
    if isinstance(items, np.ndarray) and items.dtype.kind in "biuf":
        return picture_format.rows_of(items) if items.ndim > 2 else items
    return np.vstack([_rows(item, number, picture_format) for number, item in enumerate(items, 1)])


def from_request(given: Any) -> Any:
    """Text is a file's bytes in base64, never a path: a client must not read the server's files."""
    items = _items(given)
    if isinstance(items, np.ndarray) and items.dtype.kind in "biuf":
        return items
    try:
        return [
            base64.b64decode("".join(item.split()), validate=True)
            if isinstance(item, str)
            else item
            for item in items
        ]
    except ValueError:
        raise InputError(
            "A served model takes text as a picture's file in base64. "
            "In Python, give a path as a pathlib.Path."
        ) from None


def _items(given: Any) -> Any:
    if isinstance(given, str | Path | bytes):
        return [given]
    if isinstance(given, dict):
        given = pd.DataFrame(given)
    if isinstance(given, pd.DataFrame):
        return given.iloc[:, 0].tolist() if given.shape[1] == 1 else given.to_numpy()
    return given.reshape(1) if getattr(given, "ndim", 1) == 0 else given


def _rows(item: Any, number: int, picture_format: PictureFormat) -> Array:
    if isinstance(item, bytes):
        return picture_format.decode(io.BytesIO(item), f"number {number}")[None]
    if isinstance(item, str | Path):
        with open_pictures(Path(item).expanduser()) as folder:
            return folder.rows(list(folder.files), picture_format)
    if hasattr(item, "getbands"):
        return picture_format.row_of(item)[None]
    pixels = np.asarray(item)[None]
    return pixels if pixels.ndim == 2 else picture_format.rows_of(pixels)
