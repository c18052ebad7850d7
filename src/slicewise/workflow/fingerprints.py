"""The code and the libraries that a job depends on. Snakemake notices neither."""

import ast
import hashlib
import json
import sys
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import slicewise

_PACKAGE = Path(slicewise.__file__).parent
_DISTRIBUTIONS = {
    "sklearn": "scikit-learn",
    "umap": "umap-learn",
    "yaml": "PyYAML",
    "arff": "liac-arff",
}


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


@cache
def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _source(module: str) -> Path:
    return _PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")


@cache
def _imports(module: str) -> frozenset[str]:
    """Everything that one of our modules imports, inside functions too."""
    found = set()
    for node in ast.walk(ast.parse(_source(module).read_bytes())):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            found |= {str(node.module)} | {f"{node.module}.{alias.name}" for alias in node.names}
    return frozenset(found)


def reachable(roots: Iterable[str]) -> tuple[set[str], set[str]]:
    """Our modules that the roots lead to, and the other packages that those import."""
    own: set[str] = set()
    others, pending = set(), list(roots)
    while pending:
        module = pending.pop()
        package = module.partition(".")[0]
        if package != "slicewise":
            others.add(package)
        elif module not in own and _source(module).is_file():
            own.add(module)
            pending.extend(_imports(module))
    return own, others - sys.stdlib_module_names


@cache
def version(package: str) -> str:
    """For a user's own module, which has no version, a hash of its source."""
    try:
        return metadata.version(_DISTRIBUTIONS.get(package, package))
    except metadata.PackageNotFoundError:
        file = getattr(sys.modules.get(package), "__file__", None)
        if file is None:
            return "unknown"
        files = (
            sorted(Path(file).parent.rglob("*.py"))
            if file.endswith("__init__.py")
            else [Path(file)]
        )
        return digest([file_digest(each) for each in files])


@cache
def code_fingerprint(roots: frozenset[str]) -> dict[str, str]:
    own, others = reachable(roots)
    files = [_source(module) for module in sorted(own)]
    files += sorted({template for file in files for template in file.parent.glob("templates/*")})
    if "sklearn" in others:
        others |= {"numpy", "scipy"}
    versions = {package: version(package) for package in others}
    return {"code": digest([file_digest(file) for file in files]), "libraries": digest(versions)}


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
    found = {_DISTRIBUTIONS.get(package, package): version(package) for package in packages}
    return {"slicewise": slicewise.__version__, "python": sys.version.split()[0], **found}
