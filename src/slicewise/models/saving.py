"""A model's file: a zip archive that runs no code on loading, with a header that says what it is."""

import json
import zlib
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from slicewise import __version__
from slicewise.core.errors import InputError
from slicewise.files.failures import failure_in
from slicewise.files.writing import atomic
from slicewise.models.codec import read_model, write_model
from slicewise.models.foreign import UnloadableObject, UntrustedTypes, dump_foreign
from slicewise.models.migration import FORMAT, format_1_libraries, load_skops, restore

FILE_NAME = "model.skops"
_HEADER = "slicewise.json"
_FOREIGN = "foreign.skops"
# What zipfile and json raise for changed bytes.
_DAMAGE = (BadZipFile, zlib.error, EOFError, KeyError, OSError, RuntimeError, ValueError)


def save(model: Any, path: str | Path) -> None:
    libraries: dict[str, str] = {}
    with atomic(path) as unfinished, ZipFile(unfinished, "w") as archive:
        if foreign := write_model(model, archive):
            data, libraries = dump_foreign(foreign)
            archive.writestr(_FOREIGN, data)
        header = {"format": FORMAT, "slicewise": __version__, "libraries": libraries}
        archive.writestr(_HEADER, json.dumps(header))


def find_model(location: str | Path) -> Path:
    """A model's file, from itself, its folder, or the folder of a study with one data set."""
    path = Path(location).expanduser()
    files = [file for file in (path, path / FILE_NAME) if file.is_file()]
    files = files or sorted([*path.glob(f"results/*/{FILE_NAME}"), *path.glob(f"*/{FILE_NAME}")])
    if not files:
        raise InputError(f"There is no model in {path}. Give the folder of a finished study.")
    if len(files) > 1:
        folders = ", ".join(str(file.parent) for file in files)
        raise InputError(f"{path} has several models. Give one of: {folders}.")
    return files[0]


def load(location: str | Path, trusted: Iterable[str] = ()) -> Any:
    """Load a study's winning model, or the one in `results/<dataset>/models/<model>`.

    Only a fixed list of types is built. Name any other, such as LightGBM's, in `trusted`.
    """
    return _load(find_model(location), list(trusted))


def load_own(path: str | Path) -> Any:
    """For a file that this workflow has just written, whatever learner the config named."""
    return _load(find_model(path), None)


def foreign_libraries(path: str | Path) -> list[str]:
    """The packages of the learners that skops stored."""
    with ZipFile(path) as archive:
        return list(json.loads(archive.read(_HEADER))["libraries"])


def _load(path: Path, trusted: list[str] | None) -> Any:
    if cause := failure_in(path):
        _check_header(path, {"failure": cause})
    with path.open("rb") as file:
        try:
            archive = ZipFile(file)
            header = json.loads(archive.read(_HEADER))
            _check_header(path, header)
            if header["format"] == 1:
                header["libraries"] = format_1_libraries(archive)
                return _load_foreign(path, path.read_bytes(), header, trusted)
            foreign = []
            if _FOREIGN in archive.namelist():
                foreign = _load_foreign(path, archive.read(_FOREIGN), header, trusted)
            return read_model(archive, foreign, partial(restore, header["format"]))
        except InputError:
            raise
        except _DAMAGE as error:
            raise InputError(
                f"{path} is damaged or no slicewise model ({error}). Run the study again."
            ) from None


def _check_header(path: Path, header: dict[str, Any]) -> None:
    if "failure" in header:
        raise InputError(f"{path} holds no model, because its training failed: {header['failure']}")
    if header["format"] > FORMAT:
        raise InputError(
            f"{path} was saved by slicewise {header['slicewise']}, in a newer format. Upgrade."
        )


def _load_foreign(
    path: Path, data: bytes, header: dict[str, Any], trusted: list[str] | None
) -> Any:
    try:
        return load_skops(data, header["format"], trusted)
    except UntrustedTypes as error:
        raise InputError(
            f"{path} holds types that are not trusted by default: {error}. If you trust the file, "
            "name them with --trust, `trusted=`, or SLICEWISE_TRUST for MLflow."
        ) from None
    except UnloadableObject as error:
        libraries = {"slicewise": header["slicewise"]} | header["libraries"]
        versions = ", ".join(f"{name} {version}" for name, version in libraries.items())
        raise InputError(
            f"{path} holds a learner that cannot be loaded here ({error}). It was saved with "
            f"{versions}. Install the same versions, or run the study again."
        ) from error
