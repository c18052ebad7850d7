"""A job as Snakemake passes it to a script, and running it."""

import errno
import json
import logging
import os
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from slicewise.files.errors import InputError, redact
from slicewise.files.ledger import hold_job_lock, record
from slicewise.files.store import DamagedFileError, UpstreamFailureError, store_failure

PREFIX = "slicewise: "
_KILLED = 128
_MODULE_FOLDERS = "SLICEWISE_MODULE_FOLDERS"

log = logging.getLogger("slicewise")


@dataclass(frozen=True)
class Job:
    """A job knows only this, and all of it is in the fingerprint. So no result can be stale.

    `lineage` is a hash of the settings, the code and the libraries, here and upstream.
    """

    name: str
    settings: dict[str, Any]
    inputs: dict[str, Any]
    outputs: dict[str, str]
    lineage: str


def find_modules_in(*folders: Path) -> None:
    """Let this process and its jobs import the modules whose classes a config names."""
    os.environ[_MODULE_FOLDERS] = json.dumps([str(folder.absolute()) for folder in folders])
    sys.path.extend(module_folders())


def module_folders() -> list[str]:
    return json.loads(os.environ.get(_MODULE_FOLDERS, "[]"))


def say(message: str) -> None:
    """To the terminal and the log."""
    log.info(message)
    print(PREFIX + redact(message), file=sys.stderr)


class _Redacting(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


def cause_of(error: BaseException) -> str:
    plain = isinstance(error, InputError | UpstreamFailureError)
    return redact(" ".join((str(error) if plain else f"{type(error).__name__}: {error}").split()))


def store_failures(job: Job, cause: str) -> None:
    for path in job.outputs.values():
        store_failure(path, cause)


def execute(
    job: Job, run: Callable[[Job], None], on_failure: Callable[[Job, str], None] | None
) -> None:
    """With `on_failure`, a model's failure becomes its result, so that the other models go on."""
    try:
        run(job)
    except Exception as error:
        full_disk = isinstance(error, OSError) and error.errno in (
            errno.ENOSPC,
            errno.EDQUOT,
            errno.EFBIG,
        )
        if on_failure is None or full_disk or isinstance(error, DamagedFileError):
            raise
        if not isinstance(error, UpstreamFailureError):
            log.exception("The job failed.")
        on_failure(job, cause_of(error))
        record(job.name, job.lineage, job.outputs, cause_of(error))
    else:
        record(job.name, job.lineage, job.outputs, None)


def main(stage: ModuleType, fingerprint: str, died_with: str = "0") -> int:
    """Run a stage's job, and give the exit status. `died_with` is its status if it has just failed."""
    job, status = Job(**json.loads(fingerprint)), int(died_with)
    run, on_failure = stage.run, getattr(stage, "on_failure", None)
    if status and (status <= _KILLED or on_failure is None):
        return status
    handler = logging.StreamHandler(sys.stdout)
    handler.setFormatter(_Redacting("%(asctime)s %(message)s"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    log.setLevel(logging.INFO)
    logging.captureWarnings(True)
    sys.path.extend(module_folders())

    def crashed(_: Job) -> None:
        raise InputError(
            f"Its process was ended by signal {status - _KILLED}; it may have run out of memory."
        )

    try:
        with hold_job_lock():
            log.info("Started %s", job.name)
            execute(job, crashed if status else run, on_failure)
            log.info("Finished")
    except Exception as error:
        print(PREFIX + f"{job.name}: {cause_of(error)}", file=sys.stderr)
        if isinstance(error, OSError):
            print(
                PREFIX + "Free some disk space or mend the path, and run the same command again.",
                file=sys.stderr,
            )
        print(redact(traceback.format_exc()))
        return 1
    return 0
