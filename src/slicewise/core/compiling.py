"""Using numba where it cannot write its cache, as in a read-only install without a home folder."""

import os
import stat
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba


def with_writable_cache(define: Callable[..., Any], *arguments: Any) -> Any:
    """Call something that defines cached numba functions, such as the import of a library."""
    try:
        return define(*arguments)
    except RuntimeError as error:
        if "no locator available" not in str(error):
            raise
    # numba reads the variable again whenever its environment changes.
    numba.config.CACHE_DIR = os.environ["NUMBA_CACHE_DIR"] = _private_folder()
    return define(*arguments)


def compiled(function: Callable[..., Any]) -> Any:
    return with_writable_cache(numba.njit(cache=True, nogil=True, error_model="numpy"), function)


def _private_folder() -> str:
    """The same one each time, unless others could write to it: numba runs what it finds there."""
    with suppress(OSError, AttributeError):  # Windows has no user ids.
        folder = Path(tempfile.gettempdir(), f"slicewise-numba-{os.getuid()}")
        folder.mkdir(mode=0o700, exist_ok=True)
        status = folder.lstat()
        if status.st_uid == os.getuid() and stat.filemode(status.st_mode) == "drwx------":
            return str(folder)
    return tempfile.mkdtemp(prefix="slicewise-numba-")
