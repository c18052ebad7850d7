"""Which MLflow store is meant, and whether it still has our runs. Does not import MLflow."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from slicewise.files.errors import redact
from slicewise.files.writing import read_json

_SQLITE = "sqlite:///"


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or f"{_SQLITE}mlflow.db"


def database_path() -> Path | None:
    uri = tracking_uri()
    return Path(uri.removeprefix(_SQLITE)).resolve() if uri.startswith(_SQLITE) else None


def store_identity() -> str:
    """Changes when the store does, or moves, and not with the password."""
    return str(database_path() or redact(tracking_uri()))


def runs_are_lost(receipt: str) -> bool:
    """Whether a local database lacks runs that were logged to it."""
    path = database_path()
    if path is None or not Path(receipt).exists():
        return False
    try:
        logged = {run for runs in read_json(receipt).values() for run in runs.values()}
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
            return not logged <= {run for (run,) in database.execute("select run_uuid from runs")}
    except (sqlite3.Error, ValueError):
        return True
