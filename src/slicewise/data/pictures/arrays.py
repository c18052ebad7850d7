"""Pictures and their labels in an `.npz` or `.npy` file."""

import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from slicewise.core.arrays import Array
from slicewise.core.errors import InputError
from slicewise.data.tables.source import MAX_CELLS
from slicewise.files.picture_folders import MAX_PICTURES, too_many
from slicewise.files.pictures import channels_last

ENDINGS = (".npz", ".npy")
_LAYOUT = "Save one array of pictures and one of labels, or x_train, y_train, x_test and y_test."
_DAMAGE = (ValueError, EOFError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True)
class PictureArray:
    """`labels` is None if the file has none."""

    pictures: Array
    labels: Array | None


def parts_with_pictures(path: Path) -> set[str]:
    """From the arrays' headers. A damaged file has none, and the reader of tables names its fault."""
    try:
        return {_part(name) for name, shape in _shapes(path).items() if len(shape) > 2}
    except _DAMAGE:
        return set()


def read_arrays(path: Path, target: str | None) -> dict[str, PictureArray]:
    """By part: "train", and perhaps "validation" and "test"."""
    try:
        shapes = _shapes(path)
        _check_size(path, [shape for shape in shapes.values() if len(shape) > 2])
        with path.open("rb") as file:
            loaded = np.load(file, allow_pickle=False)
            arrays = {"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{path.name} cannot be read: {error}. {_LAYOUT}") from None
    parts = {}
    for part in dict.fromkeys(_part(name) for name in arrays if arrays[name].ndim > 2):
        own = {name: array for name, array in arrays.items() if _part(name) == part}
        parts[part] = _paired(own, target, f"{path.name} has the arrays {shapes}. {_LAYOUT}")
    if not parts:
        raise InputError(
            f"{path.name} has no array of pictures, only {shapes}. If it is a table, name the column "
            "to predict, with --target COLUMN."
        )
    return parts


def _part(name: str) -> str:
    name = name.lower()
    return "test" if "test" in name else "validation" if "val" in name else "train"


def _shapes(path: Path) -> dict[str, tuple[int, ...]]:
    """From the headers alone."""
    if not zipfile.is_zipfile(path):
        return {"": np.load(path, mmap_mode="r").shape}
    shapes = {}
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            with archive.open(name) as file:
                is_first = np.lib.format.read_magic(file) == (1, 0)
                read = (
                    np.lib.format.read_array_header_1_0
                    if is_first
                    else np.lib.format.read_array_header_2_0
                )
                shapes[name.removesuffix(".npy")] = read(file)[0]
    return shapes


def _check_size(path: Path, shapes: list[tuple[int, ...]]) -> None:
    if sum(shape[0] for shape in shapes) > MAX_PICTURES:
        raise too_many(path)
    if sum(np.prod(shape, dtype=float) for shape in shapes) > MAX_CELLS:
        raise InputError(
            f"{path.name} has more than {MAX_CELLS:,} values, the limit. Make the pictures smaller."
        )


def _paired(arrays: dict[str, Array], target: str | None, complaint: str) -> PictureArray:
    pictures, *more = (array for array in arrays.values() if array.ndim > 2)
    labels = {
        name: array
        for name, array in arrays.items()
        if array.ndim in (1, 2) and len(array) == len(pictures)
    }
    if len(labels) > 1:
        wanted = (
            [target]
            if target in labels
            else [
                name for name in labels if name.lower().startswith("y") or "label" in name.lower()
            ]
        )
        labels = {name: labels[name] for name in wanted} or labels
    if more or len(labels) > 1 or not len(pictures) or pictures.dtype.kind not in "biuf":
        raise InputError(complaint)
    if np.isinf(pictures).any():
        raise InputError("The pictures have infinite values. Replace them.")
    if pictures.dtype != np.uint8:
        pictures = pictures.astype(np.float32)
    return PictureArray(channels_last(pictures), next(map(_as_column, labels.values()), None))


def _as_column(labels: Array) -> Array:
    """Keras keeps labels as a column, or as one indicator for each class."""
    if labels.ndim == 1 or labels.shape[1] == 1:
        return labels.ravel()
    if not (np.isin(labels, (0, 1)).all() and (labels.sum(axis=1) == 1).all()):
        raise InputError(f"The labels have the shape {labels.shape}. Give each picture one label.")
    return np.asarray(labels.argmax(axis=1))
