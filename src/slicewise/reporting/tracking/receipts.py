"""Whether the store still has the runs that were logged to it. Changes nothing."""

import sqlite3
from contextlib import closing
from pathlib import Path

from slicewise.files.writing import read_json
from slicewise.reporting.tracking.location import database_path
from slicewise.reporting.tracking.store import client_uri, impatience

_ACTIVE_RUNS = """
select run_uuid from runs join experiments using (experiment_id)
where runs.lifecycle_stage = 'active' and experiments.lifecycle_stage = 'active'
"""


def runs_are_lost(receipt: str) -> bool:
    try:
        logged = {run for runs in read_json(receipt).values() for run in runs.values()}
    except OSError, ValueError:
        return True
    path = database_path()
    return _lost_from_file(logged, path) if path else _lost_from_server(logged)


def _lost_from_file(logged: set[str], path: Path) -> bool:
    """Without MLflow, which takes seconds to import and writes to a store that it opens."""
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
            return not logged <= {run for (run,) in database.execute(_ACTIVE_RUNS)}
    except sqlite3.Error:
        return True


def _lost_from_server(logged: set[str]) -> bool:
    """A server that does not answer is taken to have them. Another database is not asked."""
    uri = client_uri()
    if not uri.startswith(("http:", "https:", "databricks")):
        return False
    import mlflow

    try:
        with impatience():
            client = mlflow.MlflowClient(uri)
            return any(client.get_run(run).info.lifecycle_stage != "active" for run in logged)
    except mlflow.MlflowException as error:
        return bool(error.error_code == "RESOURCE_DOES_NOT_EXIST")
