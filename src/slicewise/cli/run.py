"""`slicewise run`: write a config for a table, and run the workflow on it."""

import shlex
import subprocess
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any

import yaml

import slicewise
from slicewise.cli.progress import LOG, run_snakemake
from slicewise.cli.proposing import as_asked, proposal
from slicewise.cli.study_folder import (
    CONFIG,
    config_text,
    is_study_folder,
    last_written,
    read_config,
    write_config,
)
from slicewise.core.errors import InputError
from slicewise.files import locks
from slicewise.workflow.conclusion import conclusion
from slicewise.workflow.handover import open_handover
from slicewise.workflow.job import find_modules_in
from slicewise.workflow.ownership import claim_folder, foreign_file_error, refuse_overwriting
from slicewise.workflow.study import Study


def command(arguments: Namespace) -> int:
    with open_handover():
        return _run(arguments)


def _run(arguments: Namespace) -> int:
    folder = Path(arguments.out).expanduser()
    if folder.exists() and not folder.is_dir():
        raise InputError(f"--out takes a folder, but {folder} is a file. Choose another name.")
    change = _change(arguments, folder)
    config = yaml.safe_load(config_text(folder, change[1])) if change else read_config(folder)
    with _claimed(folder):
        with chdir(folder):
            study = _checked_study(config)
            with locks.hold_run_lock():
                if change:
                    write_config(Path(), *change)
                claim_folder(study)
        started = time.time()
        status = run_workflow(folder, arguments.cores)
    report = folder / "results/report.html"
    if not status or (report.exists() and report.stat().st_mtime > started):
        sources = {spec.source for spec in study.config.datasets.values()}
        new_rows = "PICTURES" if sources == {"pictures"} else "TABLE"
        quoted = shlex.quote(str(folder))
        print(
            f"{conclusion(folder, study.datasets).lstrip()}\n\n"
            f"Report:   {report}\n"
            f"Predict:  slicewise predict {quoted} {new_rows} --out predictions.csv\n"
            f"Runs:     cd {quoted} && mlflow ui"
        )
    return status


def run_workflow(folder: Path, cores: str) -> int:
    package = Path(slicewise.__file__).parent
    home = package / "_workflow" if (package / "_workflow").is_dir() else package.parents[1]
    options = {
        "snakefile": home / "Snakefile",
        "configfile": CONFIG,
        "workflow-profile": home / "profiles/default",
        "cores": cores,
    }
    arguments = [f"--{name}={value}" for name, value in options.items()]
    return run_snakemake(folder, arguments, subprocess.DEVNULL)


def _change(arguments: Namespace, folder: Path) -> tuple[dict[str, Any], dict[str, Any]] | None:
    """The command and the config that it proposes, unless the last run had the same command."""
    if not arguments.table:
        return None
    asked = as_asked(arguments, folder)
    last = last_written(folder)
    if last and last["command"] == asked:
        return None
    return asked, proposal(asked, last["config"]["name"] if last else None, folder, arguments.cores)


@contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    """Make the folder and lock it. A new one does not outlast a refusal."""
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    with locks.command_lock(folder):
        try:
            yield
        finally:
            if is_new and not any(folder.iterdir()):
                folder.rmdir()


def _checked_study(config: dict[str, Any]) -> Study:
    """The study in the working folder, if running it would cost the user no file."""
    find_modules_in(Path.cwd())
    study = Study(config)
    refuse_overwriting(study)
    if Path(LOG).exists() and not is_study_folder(Path()):
        raise foreign_file_error(Path(LOG))
    return study
