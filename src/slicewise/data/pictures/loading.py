"""From a folder, a zip file or an archive of arrays to a data set."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from slicewise.columns.notation import Notations
from slicewise.columns.text import listed
from slicewise.core.arrays import Array, blocks
from slicewise.core.errors import InputError
from slicewise.data.dataset import Dataset
from slicewise.data.pictures import arrays
from slicewise.data.pictures.layout import classes_among, classes_and_split
from slicewise.data.specs import DataSpec
from slicewise.data.table import Table
from slicewise.data.tables.source import MAX_CELLS, Source
from slicewise.data.target import notes_on_target, read_target
from slicewise.files.picture_folders import PictureFolder, holds_picture_files, open_pictures
from slicewise.files.pictures import PictureFormat, opened, upright_size

MAX_SIDE = 64
_LEAST_SIDE = 4
_CHUNK_PICTURES = 2000


@dataclass(frozen=True)
class Pictures:
    """Flat rows. A blank label is none. Pictures from files have `names`."""

    X: Array
    labels: Array
    tested: Array
    names: Array | None = None


def holds_pictures(path: Path, target: str | None) -> bool:
    """Flat rows are a table. With a target, so is an archive that has only one part."""
    if _is_archive(path) and path.is_file():
        return len(arrays.parts_with_pictures(path)) > bool(target)
    return holds_picture_files(path)


def load_pictures(spec: DataSpec, path: str | Path, test: str | Path | None) -> Dataset:
    notes: list[str] = []
    path = Path(path)
    read = _from_arrays if _is_archive(path) else _from_files
    training, picture_format = read(path, spec, notes)
    parts = [training]
    if test is not None:
        known = [str(label) for label in pd.unique(training.labels) if label != ""]
        chunks = new_pictures(Path(test), picture_format, known, spec.target, notes, limited=True)
        parts = [replace(training, tested=np.zeros(len(training.X), bool)), *chunks]
    given_test = np.concatenate([part.tested for part in parts])
    target = spec.target or ("value" if spec.task == "regression" else "class")
    labels = pd.concat([pd.Series(part.labels) for part in parts], ignore_index=True)
    if (labels[~given_test] == "").all():
        remedy = (
            "Add an array of labels"
            if _is_archive(path)
            else "Put each class's in a folder of its name"
        )
        raise InputError(f"The pictures of {path.name} have no classes. {remedy}.")
    source = Source(spec, path)
    if not (spec.task or _is_archive(path)):  # A folder's name is a class, even if it is a number.
        spec = spec.model_copy(update={"task": "classification"})
    table = Table(labels.to_frame(target), target, source, Notations(source))
    classes, y, labelled = read_target([table], spec)
    row_numbers = np.r_[1 : len(training.X) + 1, 1 : len(y) - len(training.X) + 1]
    X = np.concatenate([part.X for part in parts]) if len(parts) > 1 else training.X
    dataset = Dataset(X, y, classes, labelled, given_test, row_numbers, None, target)
    dataset.pictures = picture_format
    if all(part.names is not None for part in parts):
        dataset.files = np.concatenate([part.names for part in parts if part.names is not None])
    dataset.notes = notes + notes_on_target(dataset, spec)
    return dataset


def new_pictures(
    path: Path,
    picture_format: PictureFormat,
    classes: list[str],
    target: str | None,
    notes: list[str],
    limited: bool = False,
) -> Iterator[Pictures]:
    """Chunks of pictures to test on or to predict. Of an archive with several parts, the test part."""
    if _is_archive(path):
        parts = arrays.read_arrays(path, target)
        part = parts.get("test") or parts.get("validation") or parts["train"]
        _check_range(part.pictures, picture_format, path)
        for block in blocks(len(part.pictures), _CHUNK_PICTURES):
            X = picture_format.rows_of(part.pictures[block])
            yield Pictures(X, _labels_of(part)[block], np.ones(len(X), bool))
        return
    with open_pictures(path, limited) as folder:
        notes += _notes_on_others(folder, path)
        names = list(folder.files)
        labels = np.array(classes_among(names, classes), object)
        for block in blocks(len(names), _CHUNK_PICTURES):
            X = folder.rows(names[block], picture_format)
            yield Pictures(X, labels[block], np.ones(len(X), bool), np.array(names[block], object))


def _is_archive(path: Path) -> bool:
    return path.suffix.lower() in arrays.ENDINGS and not path.is_dir()


def _labels_of(part: arrays.PictureArray) -> Array:
    return np.full(len(part.pictures), "", object) if part.labels is None else part.labels


def _check_range(pictures: Array, picture_format: PictureFormat, path: Path) -> None:
    low, high = np.nanmin(pictures), np.nanmax(pictures)
    span = picture_format.white - picture_format.black
    if high > low and not span / 50 < float(high) - float(low) < span * 50:
        raise InputError(
            f"The pixels of {path.name} run from {low:g} to {high:g}, but those of the training pictures "
            f"from {picture_format.black:g} to {picture_format.white:g}. Scale them alike."
        )


def _from_arrays(path: Path, spec: DataSpec, notes: list[str]) -> tuple[Pictures, PictureFormat]:
    parts = arrays.read_arrays(path, spec.target)
    first = parts.get("train") or next(iter(parts.values()))
    n_channels = 1 if first.pictures.shape[3] == 1 else 3
    shape = _working_shape(first.pictures.shape[1:3], n_channels, len(first.pictures), notes)
    picture_format = PictureFormat.of_array(first.pictures, shape)
    testing = len(parts) > 1 and ("test" if "test" in parts else "validation")
    ordered = sorted(parts.items(), key=lambda pair: pair[0] == testing)
    pictures = Pictures(
        np.concatenate([picture_format.rows_of(part.pictures) for _, part in ordered]),
        pd.concat([pd.Series(_labels_of(part)) for _, part in ordered]).to_numpy(),
        np.concatenate([np.full(len(part.pictures), name == testing) for name, part in ordered]),
    )
    return pictures, picture_format


def _from_files(path: Path, spec: DataSpec, notes: list[str]) -> tuple[Pictures, PictureFormat]:
    with open_pictures(path, limited=True) as folder:
        notes += _notes_on_others(folder, path)
        names = list(folder.files)
        labels, tested = map(np.array, classes_and_split(names))
        sizes = np.array([_size(folder, name) for name in names])[~tested]
        usual = np.quantile(sizes, 0.5, axis=0, method="lower").tolist()
        if n_others := (sizes != usual).any(axis=1).sum():
            notes.append(f"{n_others:,} pictures of other sizes were stretched to the usual one.")
        shape = _working_shape(usual, 3, len(sizes), notes)
        X = folder.rows(names, PictureFormat(shape))
    if all((X[~tested, 0::3] == X[~tested, channel::3]).all() for channel in (1, 2)):
        grey = PictureFormat((*shape[:2], 1))
        coloured = X[tested].reshape(-1, *shape)
        X, shape = X[:, ::3].copy(), grey.shape
        X[tested] = grey.rows_of(coloured).reshape(len(coloured), X.shape[1])
    return Pictures(X, labels.astype(object), tested, np.array(names, object)), PictureFormat(shape)


def _size(folder: PictureFolder, name: str) -> tuple[int, int]:
    with folder.files[name]() as file, opened(file, name) as image:
        return upright_size(image)


def _working_shape(
    size: Sequence[int], n_channels: int, n_pictures: int, notes: list[str]
) -> tuple[int, int, int]:
    """The size with its proportions kept, within the limits on a side and on all values."""
    n_rows, n_columns = size
    scale = min(
        1, MAX_SIDE / max(size), (MAX_CELLS / (n_pictures * n_rows * n_columns * n_channels)) ** 0.5
    )
    shape = (
        max(round(scale * n_rows), _LEAST_SIDE),
        max(round(scale * n_columns), _LEAST_SIDE),
        n_channels,
    )
    if scale < 1:
        notes.append(
            f"The pictures were reduced from {n_columns:,} by {n_rows:,} pixels to {shape[1]} by {shape[0]}. "
            "For photographs, a pretrained network's embedding, as a Parquet column, is far more accurate."
        )
    return shape


def _notes_on_others(folder: PictureFolder, path: Path) -> list[str]:
    if not folder.others:
        return []
    return [
        f"Left out of {path.name}, as no pictures of a known format: {listed(folder.others, 3)}."
    ]
