"""Using numba's cache safely: from several processes, and in a read-only install."""

import os
import stat
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from filelock import FileLock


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
    jit = numba.njit(cache=True, nogil=True, error_model="numpy")
    dispatcher = with_writable_cache(jit, function)
    compile_or_load = dispatcher.compile

    def in_turn(signature: Any) -> Any:
        # Processes that fill the cache at once can leave it with the wrong code for a signature.
        with FileLock(Path(_private_folder(), "compiling.lock"), is_singleton=True):
            return compile_or_load(signature)

    dispatcher.compile = in_turn
    return dispatcher


@cache
def _private_folder() -> str:
    """The same one each time, unless others could write to it: numba runs what it finds there."""
    with suppress(OSError, AttributeError):  # Windows has no user ids.
        folder = Path(tempfile.gettempdir(), f"slicewise-numba-{os.getuid()}")
        folder.mkdir(mode=0o700, exist_ok=True)
        status = folder.lstat()
        if status.st_uid == os.getuid() and stat.filemode(status.st_mode) == "drwx------":
            return str(folder)
    return tempfile.mkdtemp(prefix="slicewise-numba-")
