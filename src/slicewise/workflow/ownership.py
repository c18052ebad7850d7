"""Making sure that a run replaces only files that slicewise wrote."""

import os
import re
from pathlib import Path
from types import SimpleNamespace

from slicewise.core.errors import InputError
from slicewise.files import ledger
from slicewise.workflow.study import Study

_LOG_OPENING = re.compile(rb"^$|\d{4}-\d\d-\d\d [\d:,]+ Started |^Traceback.*slicewise", re.DOTALL)
_REPORT_MARK = b"<title>slicewise"
_OPENING_BYTES = 2000


def refuse_overwriting(study: Study) -> None:
    results = {name: [*ledger.result_paths(name), Path("logs", name)] for name in study.datasets}
    reports = [Path("results/report.html"), Path(f"results/reports/{study.name}.html")]
    logs = [Path("logs/report.log"), Path("logs/track.log")]
    written = [path for paths in (*results.values(), reports, logs) for path in paths]
    _refuse_losing_tables(study, written)
    folders = sorted({folder for path in written for folder in path.parents})
    foreign = [folder for folder in folders if os.path.lexists(folder) and not folder.is_dir()]
    for name, paths in results.items():
        foreign += [] if ledger.has_run(name) else [file for path in paths for file in _files(path)]
    foreign += [path for path in filter(os.path.lexists, reports) if not _is_report(path)]
    foreign += [
        path for path in filter(os.path.lexists, logs) if not _LOG_OPENING.search(_opening(path))
    ]
    if foreign:
        raise foreign_file_error(foreign[0])


def claim_folder(study: Study) -> None:
    """Note which models this run sets out to make, so that earlier ones are known as such."""
    refuse_overwriting(study)
    for name in study.datasets:
        wildcards = SimpleNamespace(dataset=name)
        ledger.expect(name, study.dataset_version(wildcards), study.model_versions(wildcards))


def foreign_file_error(path: Path) -> InputError:
    return InputError(
        f"The study would overwrite {path.absolute()}, which is not from slicewise. "
        "Move it, or run the study in another folder."
    )


def _refuse_losing_tables(study: Study, written: list[Path]) -> None:
    tables = [Path(path) for sources in study.sources.values() for path in sources.tables.values()]
    for table in map(Path.resolve, tables):
        if any(table.is_relative_to(path.resolve()) for path in written):
            raise InputError(
                f"The study would overwrite its table {table}. "
                "Move the table, or run the study in another folder."
            )
        if any(path.resolve().is_relative_to(table) for path in written):
            raise InputError(
                f"The study would write into its table, the folder {table}. Run it in another folder."
            )


def _files(path: Path) -> list[Path]:
    paths = path.rglob("*") if path.is_dir() else filter(os.path.lexists, [path])
    return [entry for entry in paths if not entry.is_dir()]


def _opening(path: Path) -> bytes:
    if not path.is_file():
        return b"no file"
    with path.open("rb") as file:
        return file.read(_OPENING_BYTES)


def _is_report(path: Path) -> bool:
    """One that was cut short before its title still begins like its second copy."""
    opening = _opening(path)
    copies = [copy for copy in Path("results").glob("report*/*.html") if copy != path]
    return _REPORT_MARK in opening or any(_opening(copy).startswith(opening) for copy in copies)
