"""The code and the libraries that a job depends on. Snakemake notices neither."""

import ast
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import slicewise
from slicewise.config.components import import_class, recipes_in
from slicewise.files.digests import digest, file_digest
from slicewise.workflow.job import module_folders

_PACKAGE = Path(slicewise.__file__).parent
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
_DISTRIBUTIONS = {
    "sklearn": "scikit-learn",
    "PIL": "pillow",
    "umap": "umap-learn",
    "yaml": "PyYAML",
    "arff": "liac-arff",
}


_source_digest = cache(file_digest)
_is_file = cache(Path.is_file)


@cache
def _source(module: str) -> Path:
    return _PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")


@cache
def _imports(file: Path) -> frozenset[str]:
    """Everything that a module imports by its full name, inside functions too."""
    try:
        tree = ast.parse(file.read_bytes())
    except SyntaxError, ValueError:  # A user's package may hold a file that is never imported.
        return frozenset()
    names = set()
    pending: list[Any] = list(tree.body)
    for node in pending:  # Statements alone, which are a tenth of the nodes.
        pending += [inner for block in _BLOCKS for inner in getattr(node, block, ())]
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            names |= {str(node.module)} | {f"{node.module}.{alias.name}" for alias in node.names}
    return frozenset(names)


def reachable(roots: Iterable[str]) -> tuple[set[str], set[str]]:
    """Our modules that the roots lead to, and the other packages. A user's code is followed too."""
    ours: set[str] = set()
    others = set(sys.stdlib_module_names)
    pending = list(roots)
    while pending:
        module = pending.pop()
        package, _, name = module.partition(".")
        if package != "slicewise":
            if package not in others:
                others.add(package)
                pending.extend(name for file in user_sources(package) for name in _imports(file))
        elif name in slicewise.__all__:
            pending.append(getattr(slicewise, name).__module__)
        elif module not in ours and _is_file(_source(module)):
            ours.add(module)
            pending.extend(_imports(_source(module)))
    return ours, others - sys.stdlib_module_names


@cache
def user_sources(package: str) -> list[Path]:
    """The files of a package that lies beside the config or was never installed. Else none."""
    spec = None if package == "__main__" else find_spec(package)
    if spec is None:
        return []
    places = [Path(place) for place in spec.submodule_search_locations or [str(spec.origin)]]
    if str(places[0].parent) not in module_folders() and _installed_version(package):
        return []
    return [
        file
        for place in places
        for file in ([place] if place.is_file() else sorted(place.rglob("*.py")))
    ]


_providers = cache(metadata.packages_distributions)


@cache
def distributions_of(package: str) -> list[str]:
    with suppress(metadata.PackageNotFoundError):
        metadata.version(name := _DISTRIBUTIONS.get(package, package))
        return [name]
    # Only now, since this lookup reads every installed distribution.
    return sorted(_providers().get(package, [])) if find_spec(package) else []


@cache
def _installed_version(package: str) -> str | None:
    return " ".join(map(metadata.version, distributions_of(package))) or None


@cache
def version(package: str) -> str:
    """For a user's own module, which has no version, a hash of its source."""
    if files := user_sources(package):
        return digest([_source_digest(file) for file in files])
    return _installed_version(package) or "unknown"


def code_of(stages: Iterable[str], settings: Any) -> dict[str, str]:
    """A digest of the code, and one of the libraries, that these stages run with these settings."""
    paths = {recipe["class"] for recipe in recipes_in(settings)}
    modules = {import_class(path).__module__ for path in paths}
    # A class may be defined elsewhere than in the module that the config names.
    modules |= {path.rpartition(".")[0] for path in paths}
    return _fingerprint(
        frozenset(modules | {f"slicewise.workflow.stages.{stage}" for stage in stages})
    )


@cache
def _fingerprint(roots: frozenset[str]) -> dict[str, str]:
    ours, others = reachable(roots)
    files = [_source(module) for module in sorted(ours)]
    files += sorted({template for file in files for template in file.parent.glob("templates/*")})
    if "sklearn" in others:
        others |= {"numpy", "scipy"}
    versions = {package: version(package) for package in others}
    return {"code": digest([_source_digest(file) for file in files]), "libraries": digest(versions)}


def versions_for_the_record() -> dict[str, str]:
    packages = (
        "numpy",
        "scipy",
        "sklearn",
        "pandas",
        "umap",
        "numba",
        "skops",
        "snakemake",
        "mlflow",
    )
    installed = {_DISTRIBUTIONS.get(package, package): version(package) for package in packages}
    return {"slicewise": slicewise.__version__, "python": sys.version.split()[0], **installed}
