"""The jobs that a study needs."""

from pathlib import Path
from typing import Any

from slicewise.config.loading import at_key
from slicewise.config.resolving import Resolver
from slicewise.config.schema import Study
from slicewise.data.locations import (
    IMAGE_FILES,
    IMAGE_SETS,
    expand,
    file_name,
    hide_secrets,
    is_url,
    without_secrets,
)
from slicewise.data.specs import DataSpec
from slicewise.recipes.components import Recipe
from slicewise.recipes.methods import METHODS
from slicewise.tracking.location import store_identity
from slicewise.workflow.demands import estimated_cells
from slicewise.workflow.fingerprints import (
    digest,
    table_digest,
    versions_for_the_record,
)
from slicewise.workflow.graph import Graph, Node


def build_graph(study: Study) -> Graph:
    graph = Graph(study)
    built = {name: _DatasetJobs(graph, study, name) for name in sorted(study.datasets)}
    shared = {"study": study.name, "seed": study.seed, "versions": versions_for_the_record()}
    graph.add(
        "report",
        {"study": study.name},
        shared,
        {"datasets": {name: each.summaries for name, each in built.items()}},
    )
    graph.add(
        "track",
        {"study": study.name},
        shared
        | {
            "store": digest(store_identity()),
            "datasets": {name: each.record for name, each in built.items()},
        },
        {
            "datasets": {
                name: each.summaries | {"models": each.evaluated} for name, each in built.items()
            }
        },
    )
    return graph


class _DatasetJobs:
    def __init__(self, graph: Graph, study: Study, name: str):
        self.graph, self.study, self.name, self.spec = graph, study, name, study.datasets[name]
        self.resolver = Resolver(study, name)
        with at_key(f"datasets.{name}.table"):
            self.cells = estimated_cells(self.spec)
        data = self.spec.model_dump(include=set(DataSpec.model_fields))
        files, identities = self._sources()
        settings = {"data": data | identities, "seed": study.seed}
        self.prepared = self._add("prepare", {}, settings, {"files": files}).outputs["prepared"]
        self.judging = {"metric": self.spec.metric, "costs": self.spec.costs}
        self.files = {model: self._train(recipe) for model, recipe in self.resolver.models.items()}
        nodes = {model: self._evaluate(model) for model in self.files}
        self.evaluated = {model: node.outputs for model, node in nodes.items()}
        self.summaries = {"summary": self._compare().outputs["summary"]}
        if self.spec.explore:
            embedding = self._embed(
                self.resolver.representation(self.spec.explore, f"datasets.{name}.explore")
            )
            self.summaries |= self._add(
                "explore", {}, {}, {"prepared": self.prepared, "embedding": embedding}
            ).outputs
        self.record = {
            "lineages": {model: node.lineage for model, node in nodes.items()},
            "data": {
                key: value for key, value in (data | identities | self.judging).items() if value
            },
        }

    def _add(
        self,
        rule: str,
        wildcards: dict[str, Any],
        settings: dict[str, Any],
        inputs: dict[str, Any],
        *uses: type,
    ) -> Node:
        return self.graph.add(
            rule, {"dataset": self.name} | wildcards, settings, inputs, uses, self.cells
        )

    def _sources(self) -> tuple[list[str], dict[str, str]]:
        """The files to read, and what stands for a table in the fingerprint: its content, or its URL."""
        source, files, identities = self.spec.source, [], {}
        for name in IMAGE_FILES if source in IMAGE_SETS else ():
            files.append(
                self._add(
                    "download", {"file": f"{name}.gz"}, {"source": source, "name": name}, {}
                ).outputs["file"]
            )
        for role in ("table", "test"):
            if given := getattr(self.spec, role):
                with at_key(f"datasets.{self.name}.{role}"):
                    # A URL's secrets are needed only when it is fetched.
                    location = given if is_url(given) else expand(given)
                    path, identities[role] = (
                        self._remote(role, location) if is_url(location) else self._local(location)
                    )
                files.append(path)
        return files, identities

    def _remote(self, role: str, url: str) -> tuple[str, str]:
        """Jobs are printed and recorded, so secrets reach them through the environment."""
        identity = without_secrets(url)
        address = expand(identity)
        settings = {
            "url": hide_secrets(url, digest([self.name, role])),
            "address": digest(without_secrets(address)),
        }
        job = self._add("download", {"file": f"{role}-{file_name(address)}"}, settings, {})
        return job.outputs["file"], identity

    def _local(self, location: str) -> tuple[str, str]:
        path = Path(location)
        if not (path.is_file() or path.is_dir()):
            raise ValueError(f"there is no file {location}. Paths start at the study's folder.")
        self.graph.tables.append(path)
        return location, f"{path.name} {table_digest(path)}"

    def _embed(self, recipe: Recipe) -> str:
        name = recipe["name"] or f"column-{digest(recipe)[:8]}"
        return self._add(
            "embed",
            {"representation": name},
            {"representation": recipe},
            {"prepared": self.prepared},
        ).outputs["embedding"]

    def _train(self, recipe: Recipe) -> dict[str, Any]:
        method, n_shards = METHODS[recipe["method"]], self.study.shards
        embedding, view = (
            self._embed(each)
            for each in (recipe["representation"], recipe["view"] or recipe["representation"])
        )
        kind = method.decomposition_type()
        planning = {
            "decomposition": method.decomposition,
            "settings": method.planning_settings(recipe["settings"]),
        }
        inputs = {"prepared": self.prepared} | (
            {"embedding": view} if getattr(kind, "reads_features", True) else {}
        )
        # Named by content, so that models with the same decomposition share it.
        name = f"{kind.__name__.lower()}-{digest([planning, inputs.get('embedding')])[:8]}"
        plans = self._add("decompose", {"decomposition": name}, planning, inputs, kind).outputs[
            "plans"
        ]
        own = {key: recipe[key] for key in ("method", "task", "learner", "settings")}
        inputs = {"prepared": self.prepared, "embedding": embedding, "plans": plans}
        shards = [
            self._add(
                "train",
                {"model": recipe["name"], "shard": shard},
                {"model": own, "shard": shard, "shards": n_shards},
                inputs,
                method.estimator_type(recipe["task"]),
            ).outputs["shard"]
            for shard in range(0 if recipe["method"] == "hybrid" else n_shards)
        ]
        return {"embedding": embedding, "view": view, "plans": plans, "shards": shards}

    def _with_parts(self, model: str) -> set[str]:
        return {model}.union(*map(self._with_parts, self.resolver.models[model]["parts"]))

    def _evaluate(self, model: str) -> Node:
        recipes = {name: self.resolver.models[name] for name in self._with_parts(model)}
        inputs = {"prepared": self.prepared, "models": {name: self.files[name] for name in recipes}}
        kind = METHODS[recipes[model]["method"]].estimator_type(self.resolver.task)
        return self._add(
            "evaluate",
            {"model": model},
            {"name": model, "models": recipes, **self.judging},
            inputs,
            kind,
        )

    def _compare(self) -> Node:
        claims = [claim.model_dump() for claim in self.spec.claims]
        files = {model: self.files[model] | self.evaluated[model] for model in self.files}
        settings = {"models": self.resolver.models, "claims": claims, **self.judging}
        return self._add("compare", {}, settings, {"prepared": self.prepared, "models": files})
