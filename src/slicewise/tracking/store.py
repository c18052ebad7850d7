"""Opening the MLflow store: one writer at a time, no telemetry, and no password in sight."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from filelock import FileLock

from slicewise.files.errors import InputError, redact
from slicewise.files.writing import atomic
from slicewise.tracking.location import database_path, tracking_uri

_ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_CONFIGURE_LOGGING": "false",
    # By default an unreachable server is tried for minutes.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "0",
}
_PROBE_SECONDS = "5"
_LOCATION_COLUMNS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}


def artifact_root() -> Path | None:
    """A local database keeps its artifacts beside it. A server decides for itself."""
    path = database_path()
    return path and path.parent / "mlruns"


@contextmanager
def open_store() -> Iterator[Any]:
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    uri, path = _without_credentials(tracking_uri()), database_path()
    import mlflow  # Only now, as it reads the environment on import.

    with ExitStack() as stack:
        if path:
            stack.enter_context(FileLock(path.with_name(f".{path.name}.lock")))
            _create_if_missing(path)
        mlflow.set_tracking_uri(uri)
        try:
            client = mlflow.MlflowClient()
            _probe(client)
            if path:
                _follow_move(path)
            yield client
        except mlflow.MlflowException as error:
            raise InputError(
                redact(
                    f"MLflow at {uri} failed: {str(error.message)[:300]} Models and report are unaffected. "
                )
                + "Start the server or mend MLFLOW_TRACKING_URI, and run again to log them."
            ) from None


def _probe(client: Any) -> None:
    """A server that accepts and never answers must not hold the run up, yet uploads may take long."""
    given = os.environ.get("MLFLOW_HTTP_REQUEST_TIMEOUT")
    os.environ["MLFLOW_HTTP_REQUEST_TIMEOUT"] = given or _PROBE_SECONDS
    client.search_experiments(max_results=1)
    os.environ["MLFLOW_HTTP_REQUEST_TIMEOUT"] = given or "120"


def _without_credentials(uri: str) -> str:
    """MLflow copies its URI into messages and tags, so a server's password goes by another way."""
    parts = urlsplit(uri)
    if parts.scheme not in ("http", "https") or parts.password is None:
        return uri
    os.environ["MLFLOW_TRACKING_USERNAME"] = unquote(parts.username or "")
    os.environ["MLFLOW_TRACKING_PASSWORD"] = unquote(parts.password)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def _create_if_missing(path: Path) -> None:
    """Build the schema aside: one that is interrupted can be neither used nor finished."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    if not path.exists():
        with atomic(path) as partial:
            for leftover in (partial, Path(f"{partial}-journal")):
                leftover.unlink(missing_ok=True)
            SqlAlchemyStore(f"sqlite:///{partial}", str(artifact_root())).engine.dispose()


def _follow_move(path: Path) -> None:
    """Artifact locations are absolute. If the folder has moved, point them at its new place."""
    root = f"{artifact_root()}/"
    with closing(sqlite3.connect(path)) as database, database:
        found = database.execute(
            "select artifact_location from experiments natural join experiment_tags "
            "where key = 'slicewise.study'"
        )
        for old in {f"{Path(location).parent}/" for (location,) in found} - {root}:
            for table, column in _LOCATION_COLUMNS.items():
                database.execute(
                    f"update {table} set {column} = ? || substr({column}, ?) where instr({column}, ?) = 1",
                    (root, len(old) + 1, old),
                )
