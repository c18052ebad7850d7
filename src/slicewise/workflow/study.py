"""What the rules ask of a config. Most answers take a job's wildcards."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from slicewise.config.components import Recipe
from slicewise.config.loading import load_study
from slicewise.config.methods import (
    decomposition_recipe,
    estimator_recipe,
    with_defaults,
)
from slicewise.config.readable import is_scorecard
from slicewise.config.resolving import Resolver
from slicewise.core.errors import InputError
from slicewise.files.digests import digest
from slicewise.reporting.tracking.location import store_identity
from slicewise.workflow.fingerprints import code_of, versions_for_the_record
from slicewise.workflow.sources import Sources, identified

Wildcards = Any

_MAX_THREADS = 8
# Below this, starting Python is most of a job, and running more jobs at once is quicker.
_CELLS_FOR_THREADS = 2_000_000
_STAGES_OF_A_MODEL = ("prepare", "embed", "decompose", "train", "assemble", "predict")


class _Named(dict[str, Any]):
    def __missing__(self, name: str) -> None:
        raise InputError(f"{name} is not part of this study. Check the name and --configfile.")


class Study:
    def __init__(self, config: dict[str, Any]):
        self.config = load_study(config)
        self.name, self.datasets = self.config.name, sorted(self.config.datasets)
        self.explored = [name for name in self.datasets if self.config.datasets[name].explore]
        self.sources = _Named(
            {name: Sources(name, self.config.datasets[name]) for name in self.datasets}
        )
        self._resolvers = _Named({name: Resolver(self.config, name) for name in self.datasets})

    def over_datasets(
        self, pattern: str, names: Callable[[Wildcards], Any] | None = None
    ) -> list[str]:
        """The paths for each `{dataset}`, each of its `{name}`s, and each `{shard}`."""
        return [
            pattern.format(dataset=dataset, name=name, shard=shard)
            for dataset in self.datasets
            for name in (names(SimpleNamespace(dataset=dataset)) if names else [None])
            for shard in range(self.config.shards if "{shard}" in pattern else 1)
        ]

    # Data

    def download_names(self, w: Wildcards) -> list[str]:
        return list(self.sources[w.dataset].downloads)

    def download(self, w: Wildcards) -> dict[str, Any]:
        return _Named(self.sources[w.dataset].downloads)[w.file]

    def tables(self, w: Wildcards) -> list[str]:
        """Snakemake would take braces in a path for a wildcard, so `data` passes such a path."""
        return [path for path in self.sources[w.dataset].tables.values() if "{" not in path]

    def data(self, w: Wildcards) -> dict[str, Any]:
        sources = self.sources[w.dataset]
        spec = identified(self.config.datasets[w.dataset], sources.identities)
        local = {role: path if "{" in path else None for role, path in sources.tables.items()}
        return {"spec": spec, "seed": self.config.seed, "local": local}

    def threads(self, w: Wildcards) -> int:
        return _MAX_THREADS if self.sources[w.dataset].cells > _CELLS_FOR_THREADS else 1

    def scoring(self, w: Wildcards) -> dict[str, Any]:
        spec = self.config.datasets[w.dataset]
        return {"named": spec.metric} | spec.model_dump(include={"costs", "threshold", "positive"})

    def claims(self, w: Wildcards) -> list[dict[str, Any]]:
        return [claim.model_dump() for claim in self.config.datasets[w.dataset].claims]

    # Representations

    def _representations(self, w: Wildcards) -> _Named:
        resolver = self._resolvers[w.dataset]
        used = [
            recipe[key] for recipe in resolver.models.values() for key in ("representation", "view")
        ]
        return _Named({recipe["name"]: recipe for recipe in [*used, resolver.explored] if recipe})

    def embedding_names(self, w: Wildcards) -> list[str]:
        return sorted(self._representations(w))

    def representation(self, w: Wildcards) -> Recipe:
        return self._representations(w)[w.representation]

    def embedding_name(self, w: Wildcards) -> str:
        return self._model(w)["representation"]["name"]

    def view_name(self, w: Wildcards) -> str:
        return (self._model(w)["view"] or self._model(w)["representation"])["name"]

    def explored_on(self, w: Wildcards) -> str:
        return self._resolvers[w.dataset].explored["name"]

    # Decompositions, named by their content so that models can share one

    def _planning(self, w: Wildcards, model: str) -> tuple[str, Recipe, list[str]]:
        recipe, reads_features = decomposition_recipe(self._model(w, model))
        view = self.view_name(SimpleNamespace(dataset=w.dataset, model=model))
        views = [view] if reads_features else []
        kind = recipe["class"].rpartition(".")[2].lower()
        return f"{kind}-{digest([recipe['params'], views])[:8]}", recipe, views

    def _plannings(self, w: Wildcards) -> _Named:
        plannings = (self._planning(w, model) for model in self.model_names(w))
        return _Named({name: (recipe, views) for name, recipe, views in plannings})

    def all_decomposition_names(self, w: Wildcards) -> list[str]:
        return sorted(self._plannings(w))

    def decomposition_name(self, w: Wildcards) -> str:
        return self._planning(w, w.model)[0]

    def decomposition_names(self, w: Wildcards) -> list[str]:
        return [self._planning(w, model)[0] for model in self.with_parts(w)]

    def decomposition(self, w: Wildcards) -> Recipe:
        return self._plannings(w)[w.decomposition][0]

    def planned_on(self, w: Wildcards) -> list[str]:
        return self._plannings(w)[w.decomposition][1]

    # Models

    def _model(self, w: Wildcards, name: str | None = None) -> Recipe:
        return _Named(self._resolvers[w.dataset].models)[name or w.model]

    def model_names(self, w: Wildcards) -> list[str]:
        return sorted(self._resolvers[w.dataset].models)

    def sliced_names(self, w: Wildcards) -> list[str]:
        return [name for name in self.model_names(w) if self._model(w, name)["twin"]]

    def scorecard_names(self, w: Wildcards) -> list[str]:
        return [name for name in self.model_names(w) if is_scorecard(self._model(w, name))]

    def if_scorecards(self, w: Wildcards) -> list[str]:
        """The data set's name, if it has a readable model to write out."""
        return [w.dataset] if self.scorecard_names(w) else []

    def saves_readable(self, w: Wildcards) -> bool:
        return self.config.datasets[w.dataset].readable

    def with_parts(self, w: Wildcards) -> list[str]:
        names = [w.model]
        for name in names:  # The list grows as it is walked.
            names += [part for part in self._model(w, name)["parts"] if part not in names]
        return list(dict.fromkeys(names))

    def with_twin(self, w: Wildcards) -> list[str]:
        return [w.model, self._model(w)["twin"]]

    def models(self, w: Wildcards) -> list[Recipe]:
        return [with_defaults(self._model(w, name)) for name in self.model_names(w)]

    def pair(self, w: Wildcards) -> list[dict[str, Any]]:
        return [{"name": name, "twin": self._model(w, name)["twin"]} for name in self.with_twin(w)]

    def estimator(self, w: Wildcards) -> Recipe:
        return estimator_recipe(self._model(w))

    def share(self, w: Wildcards) -> list[int]:
        return [int(w.shard), self.config.shards]

    def is_by_column(self, w: Wildcards) -> bool:
        return bool((self._model(w)["view"] or {}).get("raw"))

    def fitted(self, w: Wildcards) -> list[dict[str, Any]]:
        """What assembling needs to know of a model and of its parts."""
        return [
            {key: recipe[key] for key in ("name", "parts", "routes_on_view")}
            | {"estimator": estimator_recipe(recipe), "may_slice": bool(recipe["twin"])}
            for recipe in (self._model(w, name) for name in self.with_parts(w))
        ]

    def assembly(self, w: Wildcards) -> dict[str, Any]:
        """For each model, what a job that gets every model's files needs to pick its own."""
        each = {
            name: SimpleNamespace(dataset=w.dataset, model=name) for name in self.model_names(w)
        }
        return {
            name: {
                "fitted": self.fitted(own),
                "embedding": self.embedding_name(own),
                "view": self.view_name(own),
                "plans": self.decomposition_names(own),
            }
            for name, own in each.items()
        }

    # Versions, which change with anything that a result stems from

    def model_version(self, w: Wildcards) -> str:
        recipes = [self._model(w, name) for name in self.with_parts(w)]
        settings = [
            [self.data(w), self.scoring(w), self.fitted(w)],
            [
                [recipe["representation"], recipe["view"], decomposition_recipe(recipe)[0]]
                for recipe in recipes
            ],
        ]
        return digest([settings, code_of(_STAGES_OF_A_MODEL, settings)])

    def model_versions(self, w: Wildcards) -> dict[str, str]:
        return {
            name: self.model_version(SimpleNamespace(dataset=w.dataset, model=name))
            for name in self.model_names(w)
        }

    def dataset_version(self, w: Wildcards) -> str:
        return digest(self.model_versions(w))

    # The whole study

    def about(self, _: Wildcards) -> dict[str, Any]:
        return {
            "study": self.name,
            "seed": self.config.seed,
            "versions": versions_for_the_record(),
            "datasets": self.datasets,
            "explored": self.explored,
        }

    def records(self, _: Wildcards) -> dict[str, Any]:
        """For MLflow: which store is meant, and each data set's settings and its models' versions."""
        datasets = {}
        for name in self.datasets:
            w, spec = SimpleNamespace(dataset=name), self.config.datasets[name]
            data = self.data(w)["spec"] | spec.model_dump(
                include={"metric", "costs", "threshold", "positive"}
            )
            data["separation"] *= spec.source == "blobs"
            given = {key: value for key, value in data.items() if value}
            datasets[name] = {"data": given, "versions": self.model_versions(w)}
        return {"store": digest(store_identity()), "datasets": datasets}
