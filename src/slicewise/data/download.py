"""Fetching one file, whole and verified, or not at all."""

import gzip
import hashlib
import shutil
import sys
import zlib
from pathlib import Path

import pooch
from tqdm import tqdm

from slicewise.data.locations import MIRROR, is_url
from slicewise.files.errors import InputError, redact
from slicewise.files.writing import atomic


def download(location: str, destination: str | Path, sha256: str | None = None) -> None:
    """Copy a URL or a local file. With `sha256`, it is gzipped and its content must match."""
    remedy = "Check the address and the connection" + (f", or set {MIRROR}." if sha256 else ".")
    with atomic(destination) as partial:
        try:
            _fetch(location, partial, Path(destination).name)
            found = sha256 and hashlib.sha256(gzip.decompress(partial.read_bytes())).hexdigest()
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(
                redact(f"{location} is corrupt or cut short ({error}). {remedy}")
            ) from None
        except OSError as error:  # The HTTP client's errors are of this kind too.
            raise InputError(redact(f"Could not fetch {location}: {error}. {remedy}")) from None
        if found != sha256:
            raise InputError(redact(f"{location} has the checksum {found}, not {sha256}. {remedy}"))


def _fetch(location: str, path: Path, name: str) -> None:
    if not is_url(location):
        shutil.copyfile(location, path)
        return
    with tqdm(desc=name, unit="B", unit_scale=True, file=sys.stderr, total=1) as progress:
        fetch = pooch.HTTPDownloader(progressbar=progress, chunk_size=2**16, timeout=30)
        fetch(location, str(path), None)
