"""What a saved model needs in order to run where slicewise is not installed."""

from functools import cache
from importlib import metadata
from pathlib import Path

import slicewise
from slicewise.models.saving import foreign_libraries
from slicewise.reporting.tracking.model import Environment
from slicewise.workflow.fingerprints import distributions_of, reachable, user_sources

_PACKAGE = Path(slicewise.__file__).parent
_SHIPPED = (
    "core",
    "columns",
    "representations",
    "decompositions",
    "learners",
    "estimators",
    "files",
    "models",
)
# Only fitting imports these.
_NOT_FOR_PREDICTING = {"umap", "pynndescent", "rinnd"}


@cache
def _own_sources() -> dict[str, Path]:
    files = [
        _PACKAGE / "__init__.py",
        *(file for name in _SHIPPED for file in sorted((_PACKAGE / name).rglob("*.py"))),
    ]
    return {file.relative_to(_PACKAGE.parent).as_posix(): file for file in files}


@cache
def own_packages() -> set[str]:
    """Those that slicewise's own code needs in order to predict."""
    modules = [name.removesuffix(".py").replace("/", ".") for name in _own_sources()]
    return reachable(modules)[1] - _NOT_FOR_PREDICTING


def environment_of(model_file: str) -> Environment:
    """Packages become requirements. slicewise, which no index has, and a user's modules go along."""
    sources = dict(_own_sources())
    packages = own_packages() | reachable(foreign_libraries(model_file))[1]
    requirements = set()
    for package in packages:
        if own := user_sources(package):
            root = _folder_above(package, own)
            sources |= {file.relative_to(root).as_posix(): file for file in own}
        else:
            requirements |= {
                f"{name}=={metadata.version(name)}" for name in distributions_of(package)
            }
    return Environment(sorted(requirements), sources)


def _folder_above(package: str, files: list[Path]) -> Path:
    top = min(files, key=lambda file: len(file.parts))
    if [file.stem for file in files] == [package]:  # A single module.
        return top.parent
    return next(folder.parent for folder in top.parents if folder.name == package)
