"""A table's bytes, out of any compression, and its lines of text."""

import bz2
import gzip
import io
import lzma
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO, Any

from charset_normalizer import from_bytes

from slicewise.columns.options import option_hint
from slicewise.columns.text import listed
from slicewise.core.errors import InputError
from slicewise.data.tables.source import Source

_DECOMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_NO_TABLES = (".", "readme", "license", "licence")
_SAMPLE_BYTES = 2**25


def _only_table(archive: zipfile.ZipFile) -> str:
    files = [member.filename for member in archive.infolist() if not member.is_dir()]
    tables = [name for name in files if not PurePosixPath(name).name.lower().startswith(_NO_TABLES)]
    if len(tables) != 1:
        raise InputError(
            f"It holds {len(tables)} files ({listed(tables)}), and a table is one. "
            "Unpack it, and give the file that you mean."
        )
    return tables[0]


def format_of(path: Path) -> str:
    """The ending of the file's name or, if it is packed, of the name inside."""
    suffix = path.suffix.lower()
    if suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            return PurePosixPath(_only_table(archive)).suffix.lower()
    return Path(path.stem).suffix.lower() if suffix in _DECOMPRESSORS else suffix


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    suffix = path.suffix.lower()
    if suffix == ".zip":
        with zipfile.ZipFile(path) as archive, archive.open(_only_table(archive)) as file:
            yield file
    else:
        with _DECOMPRESSORS.get(suffix, open)(path, "rb") as file:
            yield file


def _detected_encoding(source: Source) -> str:
    with open_bytes(source.path) as file:
        sample = file.read(_SAMPLE_BYTES)
        if file.read(1):
            sample = sample.rpartition(b"\n")[0]  # Never cut a character in two.
    # Tables are not prose, so the library is asked only which encoding is valid, not how it reads.
    candidates = ["utf_8", "utf_16", source.code_page]
    match = from_bytes(
        sample, steps=1, chunk_size=1, cp_isolation=candidates, preemptive_behaviour=False
    ).best()
    if match is None:
        raise InputError(
            f"It is not text in UTF-8, UTF-16 or {source.code_page}. "
            f"Give {option_hint('encoding', 'NAME')}."
        )
    return match.encoding


def choose_encoding(source: Source) -> str:
    """The option, or else a detection, which is noted unless it is Unicode."""
    encoding = source.options.encoding or _detected_encoding(source)
    if not encoding.lower().startswith("utf"):
        source.code_page = encoding
        if not source.options.encoding:
            source.notes.append(
                f"The file is not UTF-8, and was read as {encoding}. If letters look wrong, give "
                f"{option_hint('encoding', 'NAME')}."
            )
    return encoding


@contextmanager
def open_lines(path: Path, encoding: str) -> Iterator[Iterator[str]]:
    with open_bytes(path) as file, io.TextIOWrapper(file, encoding, newline="") as text:
        yield chain([text.readline().removeprefix("\ufeff")], text)
