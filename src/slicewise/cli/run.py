"""`slicewise run`: write a config for a table, and run the workflow on it."""

import os
import shlex
import subprocess
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager, nullcontext
from itertools import chain
from pathlib import Path
from typing import Any

import yaml

import slicewise
from slicewise.cli.arguments import given, local_file, read_options
from slicewise.cli.progress import LOG, run_snakemake
from slicewise.cli.study_folder import (
    CONFIG,
    config_text,
    is_study_folder,
    last_written,
    read_config,
    write_config,
)
from slicewise.config.loading import at_key, load_study
from slicewise.core.errors import InputError
from slicewise.data.locations import file_name, hide_secrets, is_url
from slicewise.files import locks
from slicewise.workflow.conclusion import conclusion
from slicewise.workflow.job import find_modules_in
from slicewise.workflow.ownership import claim_folder, foreign_file_error, refuse_overwriting
from slicewise.workflow.study import Study


def command(arguments: Namespace) -> int:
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
    asked = _asked(arguments, folder)
    last = last_written(folder)
    if last and last["command"] == asked:
        return None
    return asked, _proposal(asked, last["config"]["name"] if last else None, folder)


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


def _asked(arguments: Namespace, folder: Path) -> dict[str, Any]:
    """The command as plain data, without what does not change the study."""
    dataset = {
        role: _location(getattr(arguments, role), role, folder)
        for role in given(arguments, "table", "test")
    }
    if _names_pictures(arguments):
        dataset["source"] = "pictures"
    elif not arguments.target:
        raise InputError("Name the column to predict, with --target COLUMN.")
    dataset |= given(arguments, "target", "task", "metric", "threshold", "positive", "readable")
    dataset |= read_options(arguments).model_dump(exclude_defaults=True)
    lists = given(arguments, "drop", "keep", "categories", "cluster_on")
    lists = {key: list(chain.from_iterable(names)) for key, names in lists.items()}
    cluster_on = lists.pop("cluster_on", [])
    if split := given(arguments, "group", "time"):
        dataset["split"] = split
    for true, predicted, cost in arguments.cost or []:
        try:
            dataset.setdefault("costs", {}).setdefault(true, {})[predicted] = float(cost)
        except ValueError:
            raise InputError(f"--cost takes two classes and a number, not {cost!r}.") from None
    return {
        "dataset": dataset | lists,
        "seed": arguments.seed,
        "slice_by": arguments.slice_by or [],
        "cluster_on": cluster_on,
    }


def _names_pictures(arguments: Namespace) -> bool:
    from slicewise.data.pictures.loading import holds_pictures

    if is_url(arguments.table):
        return not arguments.target and file_name(arguments.table).lower().endswith(
            (".zip", ".npz")
        )
    return holds_pictures(Path(arguments.table).expanduser(), arguments.target)


def _location(table: str, role: str, folder: Path) -> Any:
    if is_url(table):
        return hide_secrets(table, role)  # So that the folder can be shared.
    path = Path(table).expanduser().resolve()
    home = folder.resolve()
    if not (path.is_file() or path.is_dir()):
        raise InputError(f"There is no file {table}. Check the path.")
    # A table in or beside the folder is likely to move with it.
    return os.path.relpath(path, home) if path.is_relative_to(home.parent) else str(path)


def _proposal(asked: dict[str, Any], name: str | None, folder: Path) -> dict[str, Any]:
    """Read the table first, so that any fault in it shows before a file is written."""
    from slicewise.cli.default_study import default_models, slug
    from slicewise.data.folds import make_folds
    from slicewise.data.loading import load_dataset
    from slicewise.evaluation.scoring import Scoring

    table = asked["dataset"]["table"]
    name = name or slug((file_name(table) if is_url(table) else Path(table).name).partition(".")[0])
    config = {"name": name, "seed": asked["seed"], "datasets": {name: asked["dataset"]}}
    spec = load_study(config).datasets[name]
    with ExitStack() as stack:

        def local_path(location: str) -> str:
            return os.path.normpath(stack.enter_context(local_file(location, folder.resolve())))

        files = [local_path(location) for location in (table, spec.test) if location]
        dataset = load_dataset(spec, files, asked["seed"])
    folds = make_folds(dataset, spec.split, asked["seed"])
    with at_key("costs") if spec.costs else nullcontext():
        Scoring.choose(dataset, folds, spec.metric, spec.costs, spec.threshold, spec.positive)
    if asked["cluster_on"]:
        view = {"columns": asked["cluster_on"], "steps": ["scale"]}
        config["representations"] = {"chosen-columns": view}
    return config | {"models": default_models(dataset, asked["slice_by"], asked["cluster_on"])}
