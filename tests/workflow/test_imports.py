"""The direction of imports, and fingerprints held against what really gets imported."""

import re
import subprocess
import sys

import pytest
from samples import ROOT

from slicewise.workflow.fingerprints import reachable

LEARNING = ["core", "columns", "representations", "decompositions", "learners", "estimators"]
# A package imports only from those before it.
ORDER = [
    *LEARNING,
    "files",
    "data",
    "models",
    "config",
    "evaluation",
    "reporting",
    "workflow",
    "cli",
]
NUMERICAL = {
    "numpy",
    "pandas",
    "pyarrow",
    "pydantic",
    "scipy",
    "sklearn",
    "numba",
    "umap",
    "rinnd",
    "pynndescent",
    "filelock",
    "joblib",
    "threadpoolctl",
}

STAGES = re.findall(
    r"\{params.run:q\} (\w+)", "".join(path.read_text() for path in sorted(ROOT.glob("rules/*")))
)


def loaded_by(statement):
    code = f"import sys; {statement}; print(*sys.modules)"
    return set(
        subprocess.run(
            [sys.executable, "-c", code], capture_output=True, text=True, check=True
        ).stdout.split()
    )


def test_every_subpackage_has_its_place():
    assert {path.parent.name for path in ROOT.glob("src/slicewise/*/__init__.py")} == set(ORDER)


@pytest.mark.parametrize("package", ORDER)
def test_imports_point_one_way(package):
    own, others = reachable(
        ".".join(path.relative_to(ROOT / "src").with_suffix("").parts)
        for path in ROOT.glob(f"src/slicewise/{package}/**/*.py")
    )
    assert {module.split(".")[1] for module in own} <= set(ORDER[: ORDER.index(package) + 1])
    if package in LEARNING:
        assert others <= NUMERICAL


@pytest.mark.parametrize("stage", STAGES)
def test_a_stages_fingerprint_covers_what_it_imports(stage):
    real = {
        name
        for name in loaded_by(f"import slicewise.workflow.stages.{stage}")
        if name.startswith("slicewise.")
        and (ROOT / "src" / f"{name.replace('.', '/')}.py").exists()
    }
    assert f"slicewise.workflow.stages.{stage}" in real
    assert real <= reachable([f"slicewise.workflow.stages.{stage}"])[0]


def test_the_package_and_its_help_load_nothing_heavy():
    assert not {"numpy", "sklearn", "pandas"} & loaded_by(
        "import slicewise.cli.main as cli; cli.parser().format_help()"
    )
    everything = loaded_by("from slicewise import *")
    assert not {"umap", "numba", "mlflow", "matplotlib", "snakemake"} & everything
