"""Artifact locations are absolute. After a folder has moved, point ours at their new place."""

import sqlite3
from contextlib import closing
from pathlib import Path

from slicewise.reporting.tracking.experiments import STUDY_TAG

_OUR_EXPERIMENTS = """
select experiment_id, name, artifact_location from experiments
where experiment_id in (select experiment_id from experiment_tags where key = ?)
"""
_IN_EXPERIMENT = "experiment_id = :experiment"
# MLflow's API cannot change a location.
_LOCATIONS = (
    ("experiments", "artifact_location", _IN_EXPERIMENT),
    ("runs", "artifact_uri", _IN_EXPERIMENT),
    ("logged_models", "artifact_location", _IN_EXPERIMENT),
    ("model_versions", "storage_location", "true"),
)


def follow_move(database_path: Path, artifact_root: Path) -> None:
    with closing(sqlite3.connect(database_path, timeout=60)) as database, database:
        experiments = database.execute(_OUR_EXPERIMENTS, [STUDY_TAG]).fetchall()
        for experiment, name, location in experiments:
            old = Path(location)
            new = artifact_root / old.name
            if not old.is_absolute() or old.parent.name != artifact_root.name or old == new:
                continue
            # A server names the folder by number, and its disk may just not be mounted here.
            left_nothing_behind = old.name == name and not old.exists()
            if left_nothing_behind or _holds_runs(database, experiment, new):
                _relocate(database, experiment, location, str(new))


def _holds_runs(database: sqlite3.Connection, experiment: int, folder: Path) -> bool:
    runs = database.execute("select run_uuid from runs where experiment_id = ?", [experiment])
    return any((folder / run).is_dir() for (run,) in runs.fetchall())


def _relocate(database: sqlite3.Connection, experiment: int, old: str, new: str) -> None:
    for table, column, condition in _LOCATIONS:
        database.execute(
            f"update {table} set {column} = :new || substr({column}, length(:old) + 1) "
            f"where {condition} and instr({column} || '/', :old || '/') = 1",
            {"experiment": experiment, "old": old, "new": new},
        )
