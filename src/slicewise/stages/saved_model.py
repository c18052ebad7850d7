"""The study's saved model. Snakemake removes it before a rerun, so a copy is kept aside."""

import shutil
from pathlib import Path

from slicewise.evaluation.contest import Contest
from slicewise.files.writing import atomic, read_json, write_json


class SavedModel:
    def __init__(self, path: str):
        self._path = Path(path)
        self._copy = self._path.parent / ".earlier" / self._path.name
        self._record = self._copy.with_name("record.json")

    def save(self, source: str, name: str, target: str) -> None:
        _copy(source, self._path)
        self._record.unlink(missing_ok=True)  # So that it never describes another file.
        _copy(source, self._copy)
        write_json(self._record, {"winner": name, "target": target})

    def restore_if_lost(self, contest: Contest) -> str | None:
        """Put the earlier model back if it has just failed: the others were lesser. Gives its name."""
        if not (self._record.exists() and self._copy.exists()):
            return None
        record = dict(read_json(self._record))
        lost = record["winner"] not in contest.results and bool(contest.failures)
        if not lost or record["target"] != contest.dataset.target:
            return None
        _copy(self._copy, self._path)
        return str(record["winner"])


def _copy(source: str | Path, destination: Path) -> None:
    with atomic(destination) as partial:
        shutil.copyfile(source, partial)
