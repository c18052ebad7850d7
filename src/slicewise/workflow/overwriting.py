"""Making sure that a run replaces only files that slicewise wrote."""

import os
import re
from pathlib import Path

from slicewise.files import ledger
from slicewise.files.errors import InputError
from slicewise.workflow.graph import Graph, Node

_LOG_OPENING = re.compile(rb"\d{4}-\d\d-\d\d [\d:,]+ Started |^Traceback.*slicewise", re.DOTALL)
_REPORT_MARK = b"<title>slicewise"
_OPENING_BYTES = 2000


def refuse_overwriting(graph: Graph) -> None:
    written = [Path(path) for node in graph.nodes.values() for path in _files_of(node)]
    _refuse_losing_tables(graph, written)
    folders = {folder for path in written for folder in path.parents}
    foreign = [
        folder for folder in sorted(folders) if os.path.lexists(folder) and not folder.is_dir()
    ]
    foreign += [path for node in graph.nodes.values() for path in _foreign_files(node)]
    if foreign:
        raise foreign_file_error(foreign[0])


def foreign_file_error(path: Path) -> InputError:
    return InputError(
        f"The study would overwrite {path.absolute()}, which is not from slicewise. "
        "Move it, or run the study in another folder."
    )


def _files_of(node: Node) -> list[str]:
    return [*node.outputs.values(), node.log]


def _refuse_losing_tables(graph: Graph, written: list[Path]) -> None:
    targets = {path.resolve() for path in written}
    for table in map(Path.resolve, graph.tables):
        if table in targets:
            raise InputError(
                f"The study would overwrite its table {table}. "
                "Move the table, or run the study in another folder."
            )
        if table.is_dir() and any(path.is_relative_to(table) for path in targets):
            raise InputError(
                f"The study would write into its table, the folder {table}. Run it in another folder."
            )


def _foreign_files(node: Node) -> list[Path]:
    log = Path(node.log)
    if log.exists() and not _is_log(log):
        return [log]
    existing = [Path(path) for path in node.outputs.values() if os.path.lexists(path)]
    if node.rule == "report":
        return [path for path in existing if not _is_report(path)]
    # A job that was killed has no record, but it has a log.
    has_run = log.exists() or ledger.entry(node.name)
    return [path for path in existing if not has_run or path.is_dir()]


def _opening(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_OPENING_BYTES)


def _is_log(path: Path) -> bool:
    if not path.is_file():
        return False
    opening = _opening(path)
    return not opening or bool(_LOG_OPENING.search(opening))


def _is_report(path: Path) -> bool:
    """One that was cut short before its title still begins like its second copy."""
    if not path.is_file():
        return False
    opening = _opening(path)
    copies = [copy for copy in Path("results").glob("report*/*.html") if copy != path]
    return _REPORT_MARK in opening or any(_opening(copy).startswith(opening) for copy in copies)
