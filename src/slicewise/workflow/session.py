"""What the Snakefile asks of a study, before, during and after the jobs."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from joblib import cpu_count
from snakemake.io import IOFile

from slicewise.config.loading import load_study
from slicewise.files import ledger
from slicewise.files.errors import InputError
from slicewise.files.writing import read_json
from slicewise.stages.job import PREFIX, find_modules_in
from slicewise.stages.launch import start_launcher
from slicewise.tracking.receipts import runs_are_lost
from slicewise.workflow.graph import Graph, Node, current_entry, job_name
from slicewise.workflow.layout import OUTPUTS
from slicewise.workflow.overwriting import refuse_overwriting
from slicewise.workflow.study_jobs import build_graph

# A stage's target has no wildcards, so the rules that do its work have other names.
_WORKERS = {
    "download": "download_file",
    "prepare": "prepare_dataset",
    "embed": "embed_representation",
    "decompose": "decompose_folds",
    "train": "train_shard",
    "evaluate": "evaluate_model",
    "explore": "explore_clusters",
    "compare": "compare_models",
}


def _stop(message: str) -> NoReturn:
    sys.exit(PREFIX + message)


class Session:
    def __init__(self, workflow: Any, config: dict[str, Any]):
        # -P keeps the scripts' names from hiding libraries' modules.
        self.scripts = {
            rule: [sys.executable, "-P", f"{workflow.basedir}/scripts/{rule}.py"]
            for rule in OUTPUTS
        }
        self._workflow = workflow
        sys.dont_write_bytecode = True  # Parsing must leave nothing beside the user's modules.
        configs = workflow.overwrite_configfiles or [f"{workflow.basedir}/config/config.yaml"]
        find_modules_in(*(Path(path).parent for path in reversed(configs)), Path.cwd())
        try:
            self.graph = build_graph(load_study(config))
        except InputError as error:
            _stop(str(error))
        if workflow.is_main_process:
            _cap_cores(workflow)

    def outputs(self, rule: str) -> dict[str, str]:
        return {
            key: path.replace("{study}", self.graph.study.name)
            for key, path in OUTPUTS[rule].items()
        }

    def _lookup(self, rule: str, get: Callable[[Node], Any]) -> Callable[[Any], Any]:
        def of_job(wildcards: Any) -> Any:
            name = job_name(rule, dict(wildcards.items()))
            if name not in self.graph.nodes:
                raise InputError(
                    f"{name} is not part of this study. Check the name and --configfile."
                )
            return get(self.graph.nodes[name])

        return of_job

    def inputs(self, rule: str) -> Callable[[Any], Any]:
        """A job's input files. If it must run for a reason that Snakemake cannot see, it is forced."""

        def needs(node: Node) -> list[str]:
            if self._workflow.is_main_process and self._is_stale(node):
                self._workflow.dag.forcefiles.update(node.outputs.values())
            return node.needs

        return self._lookup(rule, needs)

    def _is_stale(self, node: Node) -> bool:
        existing = [path for path in node.outputs.values() if Path(path).exists()]
        if not existing:
            return False
        recorded = ledger.entry(node.name)
        if recorded is None or ledger.must_run_again(recorded):
            return True
        if recorded["lineage"] != node.lineage:
            # With its own records, Snakemake notices, and says which setting has changed.
            return not all(self._workflow.persistence.metadata(IOFile(path)) for path in existing)
        return node.rule == "track" and runs_are_lost(node.outputs["receipt"])

    def target(self, stage: str, *rules: str) -> Callable[[Any], list[str]]:
        """A stage's files. Forcing the stage forces the rules that do its work."""

        def files(_: Any) -> list[str]:
            forced, find = self._workflow.dag.forcerules, self._workflow.get_rule
            if find(stage) in forced:
                forced.update(find(_WORKERS[rule]) for rule in rules or [stage])
            return self.graph.outputs_of(*rules or [stage])

        return files

    def fingerprint(self, rule: str) -> Callable[[Any], Any]:
        return self._lookup(rule, lambda node: node.fingerprint)

    def threads(self, rule: str) -> Callable[[Any], Any]:
        return self._lookup(rule, lambda node: node.demand.threads)

    def resources(self, rule: str) -> dict[str, Callable[[Any], Any]]:
        return {
            "mem_mb": self._lookup(rule, lambda node: node.demand.mem_mb),
            "runtime": self._lookup(rule, lambda node: node.demand.minutes),
        }

    def start(self) -> None:
        try:
            self._lock = ledger.hold_run_lock()
            refuse_overwriting(self.graph)
        except InputError as error:
            _stop(str(error))
        jobs = self._workflow.dag.needrun_jobs()
        self.graph.supersede_models({str(path) for job in jobs for path in job.output})
        self._launcher = start_launcher() if self._workflow.local_exec else None

    def finish(self) -> None:
        """Say what was found, and exit with an error if a model failed."""
        print(*conclusions(self.graph), sep="\n", file=sys.stderr)
        if problems := failures(self.graph):
            _stop(
                f"\n{PREFIX}".join(
                    [*problems, "The other models are done. The next run tries these again."]
                )
            )


def _cap_cores(workflow: Any) -> None:
    cores = workflow.resource_settings.cores
    if (
        cores and workflow.resource_settings.nodes is None
    ):  # More than the machine has only slows it.
        workflow.global_resources["_cores"] = min(cores, cpu_count())


def failures(graph: Graph) -> list[str]:
    """Each cause once, at the first job that it stopped."""
    first: dict[str, str] = {}
    for node in graph.nodes.values():
        if (found := current_entry(node)) and found["failure"]:
            first.setdefault(found["failure"], node.name)
    return [f"{name} failed: {cause}" for cause, name in first.items()]


def conclusions(graph: Graph) -> list[str]:
    if not current_entry(graph.nodes["report"]):
        return []
    lines = []
    for name in graph.study.datasets:
        verdict = read_json(graph.nodes[f"compare/{name}"].outputs["summary"])["verdict"]
        lines += ["", f"{name}: {verdict['title']}.", verdict["text"]]
    return [*lines, "", "Open results/report.html, or browse the runs with `mlflow ui`."]
