"""Fetching one file, whole and verified, or not at all."""

import gzip
import hashlib
import shutil
import sys
import zlib
from pathlib import Path
from urllib.parse import unquote, urlsplit

import requests
import tenacity
from tqdm import tqdm

from slicewise.core.errors import InputError, redact
from slicewise.data.locations import MIRROR, is_url
from slicewise.files.writing import atomic

_RETRY_SECONDS = 15
_TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)
_TRANSIENT_ERRORS = (
    requests.ConnectionError,
    requests.Timeout,
    requests.exceptions.ChunkedEncodingError,
)


def download(location: str, destination: str | Path, sha256: str | None = None) -> None:
    """Copy a URL or a local file. With `sha256`, it is gzipped and its content must match."""
    remedy = "Check the address and the connection" + (f", or set {MIRROR}." if sha256 else ".")
    shown = redact(location.replace(" ", "%20")) if is_url(location) else location
    with atomic(destination) as partial:
        try:
            if is_url(location):
                _fetch(location, partial, Path(destination).name)
            else:
                shutil.copyfile(location, partial)
            checksum = sha256 and hashlib.sha256(gzip.decompress(partial.read_bytes())).hexdigest()
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{shown} is corrupt or cut short ({error}). {remedy}") from None
        except OSError as error:  # The HTTP client's errors are of this kind too.
            raise InputError(f"Could not fetch {shown}: {redact(str(error))}. {remedy}") from None
        if checksum != sha256:
            raise InputError(f"{shown} has the checksum {checksum}, not {sha256}. {remedy}")


def _is_transient(error: BaseException) -> bool:
    if isinstance(error, requests.HTTPError):
        return error.response is not None and error.response.status_code in _TRANSIENT_STATUSES
    if isinstance(error, requests.exceptions.SSLError) and "CERTIFICATE" in str(error):
        return False
    return isinstance(error, _TRANSIENT_ERRORS)


def _out_of_patience(state: tenacity.RetryCallState) -> bool:
    """Only the pauses count, or a long download that breaks off would get no second try."""
    return state.idle_for >= _RETRY_SECONDS


# Not urllib3's retries, which end once the body has begun.
@tenacity.retry(
    retry=tenacity.retry_if_exception(_is_transient),
    wait=tenacity.wait_exponential(multiplier=0.5),
    stop=_out_of_patience,
    reraise=True,
)
def _fetch(url: str, path: Path, name: str) -> None:
    parts = urlsplit(url)
    # By itself, requests ignores a user name without a password, which is how some tokens are given.
    login = (unquote(parts.username), unquote(parts.password or "")) if parts.username else None
    with requests.get(url, auth=login, stream=True, timeout=30) as response:
        response.raise_for_status()
        size = int(response.headers.get("Content-Length", 0))
        progress = tqdm(desc=name, total=size, unit="B", unit_scale=True, file=sys.stderr)
        with progress, path.open("wb") as file:
            for chunk in response.iter_content(2**16):
                progress.update(file.write(chunk))
