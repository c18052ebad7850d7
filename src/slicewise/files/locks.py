"""One run at a time in a folder. Unlike Snakemake's lock, these end with their process."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from slicewise.core.errors import InputError
from slicewise.files.ledger import FOLDER


def _lock(descriptor: int, mode: int) -> None:
    """The system releases it when its process ends, however that happens."""
    try:
        fcntl.flock(descriptor, mode)
    except BlockingIOError:
        raise InputError(
            "Another run is at work in this folder. Wait for it to end, or stop it."
        ) from None
    except OSError:
        pass  # Some cluster file systems have no locks.


def _locked_file(name: str, mode: int) -> IO[str]:
    FOLDER.mkdir(parents=True, exist_ok=True)
    file = (FOLDER / name).open("a+")
    try:
        _lock(file.fileno(), mode)
    except InputError:
        file.close()
        raise
    return file


def hold_job_lock() -> IO[str]:
    return _locked_file("jobs.lock", fcntl.LOCK_SH)


def hold_run_lock() -> IO[str]:
    """Refuse a second run, and a run beside jobs that outlived theirs."""
    _locked_file("jobs.lock", fcntl.LOCK_EX | fcntl.LOCK_NB).close()
    return _locked_file("run.lock", fcntl.LOCK_EX | fcntl.LOCK_NB)


@contextmanager
def command_lock(folder: Path) -> Iterator[None]:
    """Keep other commands out from the start, since Snakemake takes seconds to get to its lock."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        _lock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
