"""Running a study's stages in order in this process, without Snakemake and without its cache."""

import json
from collections.abc import Collection, Mapping
from importlib import import_module
from typing import Any

from slicewise.config.loading import load_study
from slicewise.stages.job import Job, execute
from slicewise.workflow.study_jobs import build_graph


def run_in_process(config: Mapping[str, Any], skip: Collection[str] = ()) -> None:
    """For many small studies, where starting a process for each job would be most of the time."""
    for node in build_graph(load_study(config)).nodes.values():
        if node.rule not in skip:
            stage = import_module(f"slicewise.stages.{node.rule}")
            execute(
                Job(**json.loads(node.fingerprint)), stage.run, getattr(stage, "on_failure", None)
            )
