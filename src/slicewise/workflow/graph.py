"""A graph of jobs, each with its inputs, its outputs and its one fingerprint."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from slicewise.config.schema import Study
from slicewise.files import ledger
from slicewise.recipes.components import import_class, recipes_in
from slicewise.tracking.location import runs_are_lost
from slicewise.workflow.demands import Demand, demand
from slicewise.workflow.fingerprints import (
    code_fingerprint,
    digest,
)
from slicewise.workflow.layout import OUTPUTS


@dataclass(frozen=True)
class Node:
    """`fingerprint` is the job as JSON: the rule's only parameter, and the script's only argument."""

    rule: str
    name: str
    needs: list[str]
    outputs: dict[str, str]
    lineage: str
    fingerprint: str
    demand: Demand


class Graph:
    def __init__(self, study: Study):
        self.study = study
        self.nodes: dict[str, Node] = {}  # In an order in which they can run.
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
        classes = [*uses, *(import_class(recipe["class"]) for recipe in recipes_in(settings))]
        code = code_fingerprint(
            frozenset({f"slicewise.stages.{rule}", *(each.__module__ for each in classes)})
        )
        # A verified download is the same file whichever code fetched it.
        origin = [rule, settings, None if rule == "download" else code]
        lineage = digest([origin, [self._producer[path].lineage for path in needs]])
        attempt = _attempt(
            name, lineage, outputs, lost=rule == "track" and runs_are_lost(outputs["receipt"])
        )
        job = {
            "name": name,
            "settings": settings,
            "inputs": inputs,
            "outputs": outputs,
            "lineage": lineage,
            "attempt": attempt,
        }
        node = Node(
            rule,
            name,
            needs,
            outputs,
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


def job_name(rule: str, wildcards: dict[str, Any]) -> str:
    return "/".join([rule, *(str(value) for key, value in wildcards.items() if key != "study")])


def _texts_in(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [text for item in items for text in _texts_in(item)]
    return [value]


def _attempt(name: str, lineage: str, outputs: dict[str, str], lost: bool) -> int:
    """A number in the fingerprint that goes up when a job must run again though nothing changed."""
    found = ledger.entry(name)
    if found is None:
        return 0
    again = bool(found["failure"] or lost or ledger.is_damaged(found))
    if (again or found["lineage"] != lineage) and found["memory"] != ledger.memory_id():
        # Without its records, Snakemake would take these stale files for current.
        for path in outputs.values():
            Path(path).unlink(missing_ok=True)
    return int(found["attempt"]) + again
