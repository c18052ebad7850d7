"""What Snakemake does not keep: how each job ended, the sizes it left, and who is running."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from slicewise.files.errors import InputError
from slicewise.files.writing import read_json, write_json

FOLDER = Path("results/.ledger")


def record(name: str, lineage: str, outputs: dict[str, str], failure: str | None) -> None:
    sizes = {path: Path(path).stat().st_size for path in outputs.values()}
    write_json(FOLDER / f"{name}.json", {"lineage": lineage, "sizes": sizes, "failure": failure})


def entry(name: str, folder: Path = FOLDER) -> dict[str, Any] | None:
    with suppress(OSError, ValueError):
        return dict(read_json(folder / f"{name}.json"))
    return None


def supersede(name: str) -> None:
    """Note that a run has set out to replace a job's results. Its next record lifts the note."""
    if earlier := entry(name):
        write_json(FOLDER / f"{name}.json", earlier | {"superseded": True})


def must_run_again(recorded: dict[str, Any]) -> bool:
    """Whether a job failed, was superseded or has lost part of a file. Snakemake sees none of it."""
    damaged = any(
        Path(path).exists() and Path(path).stat().st_size != size
        for path, size in recorded["sizes"].items()
    )
    return bool(recorded["failure"] or recorded.get("superseded") or damaged)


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
