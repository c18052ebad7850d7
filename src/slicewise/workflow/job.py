"""One job of a rule: its arguments, running its stage, and recording how that ended."""

import errno
import json
import logging
import os
import sys
import traceback
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from slicewise.core.errors import DamagedFileError, InputError, redact
from slicewise.files import ledger, locks
from slicewise.files.failures import failure_in, mark_failure

PREFIX = "slicewise: "
_MODULE_FOLDERS = "SLICEWISE_MODULE_FOLDERS"
_FULL_DISK = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

log = logging.getLogger("slicewise")


@dataclass(frozen=True)
class Job:
    """A job knows only its files and its fingerprint's settings, so no result can be stale."""

    stage: str
    name: str
    attempt: int
    settings: dict[str, Any]
    inputs: dict[str, list[str]]
    outputs: dict[str, str]
    retries: int = 0
    killed_by: int = 0

    @classmethod
    def parse(cls, arguments: list[str], fingerprint: str) -> Self:
        """`arguments` is the stage, and then flags, each followed by any number of paths."""
        flags: dict[str, list[str]] = {}
        for argument in arguments[1:]:
            if argument.startswith("--"):
                values = flags[argument[2:].replace("-", "_")] = []
            else:
                values.append(argument)
        counts = {name: int(flags.pop(name, [0])[0]) for name in ("retries", "killed_by")}
        outputs = {
            name.removeprefix("output_"): flags.pop(name)[0]
            for name in list(flags)
            if name.startswith("output_")
        }
        given = json.loads(fingerprint)
        name, attempt, settings = given["name"], given["attempt"], given["settings"]
        return cls(arguments[0], name, attempt, settings, flags, outputs, **counts)

    def input(self, name: str) -> str:
        (path,) = self.inputs[name]
        return path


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


def _cause_of(error: BaseException) -> str:
    text = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return redact(" ".join(text.split()))


def execute(job: Job) -> None:
    """A model's failure becomes its result, once Snakemake has no retry left for it."""
    stage, cause = import_module(f"slicewise.workflow.stages.{job.stage}"), None
    if not getattr(stage, "OF_ONE_MODEL", False):
        _run(stage, job)
    else:
        paths = (path for paths in job.inputs.values() for path in paths)
        cause = next(filter(None, map(failure_in, paths)), None) or _cause_if_it_fails(stage, job)
    for path in job.outputs.values() if cause else ():
        mark_failure(path, str(cause))
    ledger.record(job.name, job.attempt, job.settings.get("version"), job.outputs.values(), cause)


def _run(stage: ModuleType, job: Job) -> None:
    if job.killed_by:
        raise InputError(
            f"Its process was ended by signal {job.killed_by}; it may have run out of memory."
        )
    stage.run(job)


def _cause_if_it_fails(stage: ModuleType, job: Job) -> str | None:
    try:
        _run(stage, job)
    except Exception as error:
        full_disk = isinstance(error, OSError) and error.errno in _FULL_DISK
        if job.retries or full_disk or isinstance(error, DamagedFileError):
            raise
        log.exception("The job failed.")
        return _cause_of(error)
    return None


class _Redacting(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


def main(arguments: list[str], fingerprint: str) -> int:
    """Gives the exit status. Standard output is the job's log."""
    job, handler = Job.parse(arguments, fingerprint), logging.StreamHandler(sys.stdout)
    handler.setFormatter(_Redacting("%(asctime)s %(message)s"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    log.setLevel(logging.INFO)
    logging.captureWarnings(True)
    sys.path.extend(module_folders())
    try:
        with locks.hold_job_lock():
            log.info("Started %s", job.name)
            execute(job)
            log.info("Finished")
    except Exception as error:
        print(f"{PREFIX}{job.name}: {_cause_of(error)}", file=sys.stderr)
        if isinstance(error, OSError):
            remedy = "Free some disk space or mend the path, and run the same command again."
            print(PREFIX + remedy, file=sys.stderr)
        print(redact(traceback.format_exc()))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:], sys.stdin.read()))
