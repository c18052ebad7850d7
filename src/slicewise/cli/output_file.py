"""Checking that `--out` names a file that may be written, before anything is."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import yaml

from slicewise.core.errors import InputError
from slicewise.data.locations import expand, is_url
from slicewise.files.ledger import result_paths
from slicewise.files.writing import read_yaml

_SIGNS_OF_A_STUDY = (".slicewise.json", "results/.ledger", "results/*/prepared.zip")
_CONFIGS = ("*.yaml", "*.yml", "config/*.yaml", "config/*.yml")
_BOOKKEEPING = (
    ".slicewise.json",
    ".snakemake",
    "Snakefile",
    "logs",
    "mlflow.db*",
    "mlruns",
    "results/.*",
)
_SUMMARIES = ("results/report.html", "results/reports", "results/tracked")


def check_output(
    out: str, table: Path, model: Path | None = None, study: Path | None = None
) -> None:
    """Refuse a folder, the inputs, and the files of any study around the model or the output."""
    path = Path(out)
    if path.is_dir() or out.endswith(("/", os.sep)):
        raise InputError(f"--out {out} is a folder. Name a file, such as {path / 'output.csv'}.")
    if path.exists() and not path.is_file():
        raise InputError(f"--out {out} is not an ordinary file. Name a file, such as output.csv.")
    protected = {table: "the table"} | ({model: "the model"} if model else {})
    for folder in _studies_around(filter(None, (path, model, study))):
        protected = dict(_study_files(folder)) | protected
    for kept, what in protected.items():
        if _would_change(path, kept):
            raise InputError(f"--out would overwrite {what} {kept}. Choose another name.")


def _would_change(out: Path, kept: Path) -> bool:
    if kept.is_dir():
        return out.exists() and out.resolve().is_relative_to(kept.resolve())
    return out.exists() and kept.exists() and out.samefile(kept)


def _studies_around(paths: Iterable[Path]) -> set[Path]:
    places = {place for path in paths for place in (path.absolute(), path.resolve())}
    folders = {folder for place in places for folder in (place, *place.parents)}
    return {
        folder
        for folder in folders
        if any(_tables(folder / "config.yaml"))
        or any(any(folder.glob(sign)) for sign in _SIGNS_OF_A_STUDY)
    }


def _study_files(folder: Path) -> Iterator[tuple[Path, str]]:
    for pattern in (*_BOOKKEEPING, *_SUMMARIES, *map(str, result_paths("*"))):
        yield from ((path, "the study's own") for path in folder.glob(pattern))
    for config in (path for pattern in _CONFIGS for path in folder.glob(pattern)):
        yield config, "the config"
        yield from ((folder / table, "the study's table") for table in _tables(config))


def _tables(config: Path) -> Iterator[str]:
    """Read leniently: a config that would not run still says which files matter."""
    with suppress(OSError, yaml.YAMLError, AttributeError):
        for dataset in read_yaml(config).get("datasets", {}).values():
            for location in map((dataset or {}).get, ("table", "test")):
                if isinstance(location, str) and not is_url(location):
                    with suppress(InputError):
                        yield expand(location)
