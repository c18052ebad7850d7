"""A data set from whichever source its config names."""

from collections.abc import Sequence
from pathlib import Path

from slicewise.data import builtin
from slicewise.data.dataset import Dataset
from slicewise.data.pictures.loading import load_pictures
from slicewise.data.specs import DataSpec
from slicewise.data.user_table import load_table


def load_dataset(spec: DataSpec, files: Sequence[str | Path], seed: int) -> Dataset:
    """`files` are the user's training rows and then any test rows, or a built-in set's downloads."""
    if spec.table:
        load = load_table if spec.source == "table" else load_pictures
        return load(spec, files[0], files[1] if spec.test else None)
    if spec.source == "digits":
        return builtin.digits()
    if spec.source == "s-thing":
        return builtin.s_thing(seed)
    if spec.source == "blobs":
        return builtin.blobs(spec.separation, seed)
    return builtin.images(spec.source, files)
