"""`slicewise run` reads its data to propose a study. It hands them to `prepare`, to be parsed once."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from slicewise.data.dataset import Dataset
from slicewise.files.digests import digest
from slicewise.files.store import fetch, new_store

_FOLDER = "SLICEWISE_HANDOVER"


@contextmanager
def open_handover() -> Iterator[None]:
    with TemporaryDirectory() as folder:
        os.environ[_FOLDER] = folder
        try:
            yield
        finally:
            del os.environ[_FOLDER]


def hand_over(dataset: Dataset, spec: dict[str, Any]) -> None:
    """`spec` is as in the job's settings, with digests in place of the files."""
    with suppress(OSError), new_store(Path(os.environ[_FOLDER], digest(spec))) as put:
        put("dataset", dataset)


def take_over(spec: dict[str, Any]) -> Dataset | None:
    """None unless the very same files were read with the very same options."""
    if _FOLDER in os.environ and (path := Path(os.environ[_FOLDER], digest(spec))).exists():
        dataset: Dataset = fetch(path, "dataset")
        path.unlink()
        return dataset
    return None
