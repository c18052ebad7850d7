"""A graph of jobs, each with its inputs, its outputs and its one fingerprint."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from slicewise.config.schema import Study
from slicewise.files import ledger
from slicewise.recipes.components import import_class, recipes_in
from slicewise.workflow.demands import Demand, demand
from slicewise.workflow.fingerprints import (
    code_fingerprint,
    digest,
)
from slicewise.workflow.layout import LOGS, OUTPUTS


@dataclass(frozen=True)
class Node:
    """`fingerprint` is the job as JSON: the rule's only parameter, and the script's only input."""

    rule: str
    name: str
    needs: list[str]
    outputs: dict[str, str]
    log: str
    lineage: str
    fingerprint: str
    demand: Demand


class Graph:
    def __init__(self, study: Study):
        self.study = study
        self.nodes: dict[str, Node] = {}  # In an order in which they can run.
        self.tables: list[Path] = []  # The user's files that it reads.
        self._producer: dict[str, Node] = {}

    def add(
        self,
        rule: str,
        wildcards: dict[str, Any],
        settings: dict[str, Any],
        inputs: dict[str, Any],
        uses: tuple[type, ...] = (),
        cells: int = 0,
    ) -> Node:
        """`uses` names the classes that the job loads by name, beside those in its settings."""
        name = job_name(rule, wildcards)
        if name in self.nodes:
            return self.nodes[name]
        outputs = {key: path.format(**wildcards) for key, path in OUTPUTS[rule].items()}
        needs = sorted({path for path in _texts_in(inputs) if path in self._producer})
        paths = [recipe["class"] for recipe in recipes_in(settings)]
        modules = {kind.__module__ for kind in (*uses, *map(import_class, paths))}
        # A class may be defined elsewhere than in the module that the config names.
        modules |= {path.rpartition(".")[0] for path in paths}
        code = code_fingerprint(frozenset({f"slicewise.stages.{rule}", *modules}))
        # A verified download is the same file whichever code fetched it.
        origin = [rule, settings, None if rule == "download" else code]
        lineage = digest([origin, [self._producer[path].lineage for path in needs]])
        job = {
            "name": name,
            "settings": settings,
            "inputs": inputs,
            "outputs": outputs,
            "lineage": lineage,
        }
        node = Node(
            rule,
            name,
            needs,
            outputs,
            LOGS[rule].format(**wildcards),
            lineage,
            json.dumps(job, sort_keys=True),
            demand(rule, cells),
        )
        self.nodes[name] = node
        self._producer |= dict.fromkeys(outputs.values(), node)
        return node

    def outputs_of(self, *rules: str) -> list[str]:
        return [
            path
            for node in self.nodes.values()
            if node.rule in rules
            for path in node.outputs.values()
        ]

    def supersede_models(self, scheduled: Collection[str] = ()) -> None:
        """Mark the saved models that are out of date, or whose files are about to be made again."""
        for node in self.nodes.values():
            model = node.outputs.get("model")
            if model and (model in scheduled or current_entry(node) is None):
                ledger.supersede(node.name)


def current_entry(node: Node) -> dict[str, Any] | None:
    """How the job ended, if it last ran with these settings, code and inputs."""
    recorded = ledger.entry(node.name)
    return recorded if recorded and recorded["lineage"] == node.lineage else None


def job_name(rule: str, wildcards: dict[str, Any]) -> str:
    return "/".join([rule, *(str(value) for key, value in wildcards.items() if key != "study")])


def _texts_in(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [text for item in items for text in _texts_in(item)]
    return [value]
