"""What several commands do with their arguments."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import ValidationError

from slicewise.columns.options import ReadOptions
from slicewise.core.errors import InputError
from slicewise.data.locations import expand, file_name, is_url


def given(arguments: Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def read_options(arguments: Namespace) -> ReadOptions:
    try:
        return ReadOptions(**given(arguments, *ReadOptions.model_fields))
    except ValidationError as errors:
        error = errors.errors()[0]
        raise InputError(f"--{str(error['loc'][0]).replace('_', '-')}: {error['msg']}.") from None


@contextmanager
def local_file(location: str, folder: Path = Path()) -> Iterator[Path]:
    """A table's path; a URL is fetched for as long as it is needed."""
    location = expand(location)
    if not is_url(location):
        yield folder / location
        return
    from slicewise.data.download import download

    with TemporaryDirectory() as scratch:
        download(location, path := Path(scratch, file_name(location)))
        yield path
