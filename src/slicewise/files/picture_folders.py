"""The pictures in a folder or a zip file, by their paths within it."""

import os
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import numpy as np

from slicewise.core.arrays import Array
from slicewise.core.errors import InputError
from slicewise.files.folders import visible_files
from slicewise.files.pictures import ENDINGS, PictureFormat

MAX_PICTURES = 200_000
_SAMPLED_NAMES = 1000
_LITTER = ("__macosx", "thumbs.db", "desktop.ini")
Opener = Callable[[], IO[bytes]]


@dataclass(frozen=True)
class PictureFolder:
    """`files` are in the order of their names. `others` names the files that are no pictures."""

    files: dict[str, Opener]
    others: list[str]

    def rows(self, names: list[str], picture_format: PictureFormat) -> Array:
        def decode(name: str) -> Array:
            with self.files[name]() as file:
                return picture_format.decode(file, name)

        first = decode(names[0])
        rows = chain([first], map(decode, names[1:]))
        return np.fromiter(rows, (first.dtype, len(first)), len(names))


def holds_picture_files(path: Path) -> bool:
    """Whether it is a picture, or a folder or zip that has several and no Parquet part."""
    if not path.is_dir() and path.suffix.lower() != ".zip":
        return _is_picture(path.name)
    with _entries(path) as entries:
        names = [name.lower() for name, _ in islice(entries, _SAMPLED_NAMES)]
    n_pictures = sum(map(_is_picture, names))
    has_parts = any(name.endswith((".parquet", ".pq")) for name in names)
    return not has_parts and (n_pictures > 1 or n_pictures == len(names) == 1)


@contextmanager
def open_pictures(path: Path, limited: bool = False) -> Iterator[PictureFolder]:
    """`limited` applies the limit on their number, for pictures that are held in memory together."""
    files, others = {}, []
    with _entries(path) as entries:
        for name, opener in entries:
            if not _is_picture(name):
                others.append(name)
                continue
            files[name] = opener
            if limited and len(files) > MAX_PICTURES:
                raise too_many(path)
        if not files:
            raise InputError(
                f"{path.name} holds no pictures. These endings are read: {', '.join(ENDINGS)}."
            )
        yield PictureFolder(dict(sorted(files.items())), sorted(others))


def too_many(path: Path) -> InputError:
    return InputError(
        f"{path.name} has more than {MAX_PICTURES:,} pictures, the limit. Use a part of it."
    )


def _is_picture(name: str) -> bool:
    return name.lower().endswith(ENDINGS)


@contextmanager
def _entries(path: Path) -> Iterator[Iterator[tuple[str, Opener]]]:
    if not path.exists():
        raise InputError(f"There is no file {path}. Check the path.")
    if path.suffix.lower() != ".zip" or path.is_dir():
        files = _walk(path) if path.is_dir() else [(path.name, path)]
        yield _visible((name, partial(file.open, "rb")) for name, file in files)
        return
    with _open_zip(path) as archive:
        members = (member for member in archive.infolist() if not member.is_dir())
        yield _visible(
            (member.filename.replace("\\", "/"), partial(_member, archive, member))
            for member in members
        )


def _walk(folder: Path) -> Iterator[tuple[str, Path]]:
    for file in visible_files(folder):
        name = os.fsencode(file.relative_to(folder).as_posix())
        yield name.decode(errors="backslashreplace"), file


def _open_zip(path: Path) -> zipfile.ZipFile:
    try:
        try:  # macOS and Linux write UTF-8 names without saying so.
            return zipfile.ZipFile(path, metadata_encoding="utf-8")
        except UnicodeDecodeError:
            return zipfile.ZipFile(path)
    except zipfile.BadZipFile as error:
        raise InputError(f"{path.name} cannot be read: {error}. Check that it is whole.") from None


def _member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    try:
        return archive.open(member)
    except (zipfile.BadZipFile, RuntimeError) as error:  # Such as one that needs a password.
        raise InputError(
            f"The picture {member.filename} cannot be unpacked ({error}). Give a folder."
        ) from None


def _visible(entries: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, Opener]]:
    for name, opener in entries:
        parts = [part for part in name.split("/") if part not in ("", ".")]
        if not any(part.startswith(".") or part.lower() in _LITTER for part in parts):
            yield unicodedata.normalize("NFC", "/".join(parts)), opener
