"""What Snakemake does not keep: how each job ended, the sizes it left, and who is running."""

import fcntl
import uuid
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from slicewise.files.errors import InputError
from slicewise.files.writing import read_json, write_json, write_text

_FOLDER = Path("results/.ledger")
# Lives and dies with Snakemake's own records of the jobs' parameters.
_MEMORY = Path(".snakemake/slicewise-memory")


def memory_id() -> str | None:
    return _MEMORY.read_text() if _MEMORY.exists() else None


def record(
    name: str, lineage: str, attempt: int, outputs: dict[str, str], failure: str | None
) -> None:
    sizes = {path: Path(path).stat().st_size for path in outputs.values()}
    entry = {
        "lineage": lineage,
        "attempt": attempt,
        "sizes": sizes,
        "failure": failure,
        "memory": memory_id(),
    }
    write_json(_FOLDER / f"{name}.json", entry)


def entry(name: str) -> dict[str, Any] | None:
    with suppress(OSError, ValueError):
        return dict(read_json(_FOLDER / f"{name}.json"))
    return None


def is_damaged(found: dict[str, Any]) -> bool:
    return any(
        Path(path).exists() and Path(path).stat().st_size != size
        for path, size in found["sizes"].items()
    )


def _lock(name: str, mode: int) -> IO[str]:
    """The system releases it when its process ends, however that happens."""
    _FOLDER.mkdir(parents=True, exist_ok=True)
    file = (_FOLDER / name).open("a+")
    try:
        fcntl.flock(file, mode)
    except BlockingIOError:
        file.close()
        raise InputError(
            "Another run is at work in this folder. Wait for it to end, or stop it."
        ) from None
    except OSError:
        pass  # Some cluster file systems have no locks.
    return file


def hold_job_lock() -> IO[str]:
    return _lock("jobs.lock", fcntl.LOCK_SH)


def hold_run_lock() -> IO[str]:
    """Refuse a second run, and a run beside jobs that outlived theirs."""
    lock = _lock("run.lock", fcntl.LOCK_EX | fcntl.LOCK_NB)
    _lock("jobs.lock", fcntl.LOCK_EX | fcntl.LOCK_NB).close()
    if memory_id() is None:
        write_text(_MEMORY, uuid.uuid4().hex)
    return lock
