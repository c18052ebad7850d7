"""What Snakemake does not keep: how each job ended, and which models the last run set out to make."""

import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from slicewise.files.writing import read_json, write_json

FOLDER = Path("results/.ledger")
# What a study owns in a data set's folder.
_RESULTS = (
    "download prepared.zip embed decompose train models model.skops choice.json leaderboard.csv "
    "summary.json predictions.csv exploration.json scorecard.csv segments.json weak_spots.csv findings.json "
    "slices.csv"
)


def result_paths(dataset: str) -> list[Path]:
    return [Path("results", dataset, name) for name in _RESULTS.split()]


def record(
    name: str, attempt: int, version: Any, outputs: Iterable[str], failure: str | None
) -> None:
    sizes = {path: Path(path).stat().st_size for path in outputs}
    outcome = {"attempt": attempt, "version": version, "sizes": sizes, "failure": failure}
    write_json(FOLDER / f"{name}.json", outcome | {"time": time.time()})


def entry(name: str, folder: Path = FOLDER) -> dict[str, Any]:
    """Empty for a job that has never ended."""
    return _read(folder / f"{name}.json")


def _read(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, TypeError):
        return dict(read_json(path))
    return {}


def must_run_again(outcome: dict[str, Any]) -> bool:
    """Whether a job failed, or has lost part of a file."""
    return bool(outcome["failure"]) or any(
        Path(path).exists() and Path(path).stat().st_size != size
        for path, size in outcome["sizes"].items()
    )


def expect(dataset: str, version: str, model_versions: dict[str, str]) -> None:
    jobs = {f"assemble/{dataset}/{name}": expected for name, expected in model_versions.items()}
    write_json(FOLDER / f"expected/{dataset}.json", jobs | {f"select/{dataset}": version})


def has_run(dataset: str) -> bool:
    logs = Path("logs", dataset)
    signs = FOLDER / f"expected/{dataset}.json", logs / "prepare.log", logs / "download"
    return any(sign.exists() for sign in signs)


def staleness(model_file: Path) -> str | None:
    """A sentence for the user if the model stems from an earlier run than the last, else None."""
    folder = model_file.resolve().parent
    of_one_model = folder.parent.name == "models"
    dataset = folder.parent.parent if of_one_model else folder
    job = f"assemble/{dataset.name}/{folder.name}" if of_one_model else f"select/{dataset.name}"
    ledger = dataset.parent / FOLDER.name
    expected = entry(f"expected/{dataset.name}", ledger).get(job)
    if model_file.resolve().name != "model.skops" or expected is None:
        return None
    if expected != entry(job, ledger).get("version"):
        cause = "The study's last run has not finished"
    elif _read(folder / "choice.json").get("kept_earlier_model"):
        cause = "The winner failed in the study's last run"
    else:
        return None
    return f"{cause}, so this is the earlier model. Run the study again to replace it."
