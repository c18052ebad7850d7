"""From the options of `slicewise run` to the config that it proposes."""

import os
import sys
import time
from argparse import Namespace
from contextlib import ExitStack, nullcontext
from itertools import chain
from pathlib import Path
from typing import Any

from slicewise.cli.arguments import given, local_file, read_options
from slicewise.cli.default_study import default_models, slug
from slicewise.cli.forecast import forecast
from slicewise.config.loading import at_key, load_study
from slicewise.core.errors import InputError
from slicewise.data.folds import make_folds
from slicewise.data.loading import load_dataset
from slicewise.data.locations import file_name, hide_secrets, is_url
from slicewise.data.pictures.loading import holds_pictures
from slicewise.evaluation.scoring import Scoring
from slicewise.files.folders import files_in
from slicewise.workflow.handover import hand_over
from slicewise.workflow.sources import file_identity, identified


def as_asked(arguments: Namespace, folder: Path) -> dict[str, Any]:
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


def proposal(asked: dict[str, Any], name: str | None, folder: Path, cores: str) -> dict[str, Any]:
    """Read the table first, so that any fault in it shows before a file is written."""
    table = asked["dataset"]["table"]
    name = name or slug((file_name(table) if is_url(table) else Path(table).name).partition(".")[0])
    config = {"name": name, "seed": asked["seed"], "datasets": {name: asked["dataset"]}}
    spec = load_study(config).datasets[name]
    locations = {role: location for role in ("table", "test") if (location := getattr(spec, role))}
    with ExitStack() as stack:
        files = {
            role: Path(
                os.path.normpath(stack.enter_context(local_file(location, folder.resolve())))
            )
            for role, location in locations.items()
        }
        started = time.time()
        dataset = load_dataset(spec, list(files.values()), asked["seed"])
        identities = {role: file_identity(file) for role, file in files.items()}
        # Hashed only now, so that a huge file is refused quickly. It must not have changed meanwhile.
        parts = [part for file in files.values() for part in (file, *files_in(file))]
        if max(part.stat().st_ctime for part in parts) < started:
            hand_over(dataset, identified(spec, identities))
    folds = make_folds(dataset, spec.split, asked["seed"])
    with at_key("costs") if spec.costs else nullcontext():
        Scoring.choose(dataset, folds, spec.metric, spec.costs, spec.threshold, spec.positive)
    if asked["cluster_on"]:
        view = {"columns": asked["cluster_on"], "steps": ["scale"]}
        config["representations"] = {"chosen-columns": view}
    config["models"] = default_models(dataset, asked["slice_by"], asked["cluster_on"])
    if sentence := forecast(dataset, folds, cores):
        print(sentence, file=sys.stderr)
    return config
