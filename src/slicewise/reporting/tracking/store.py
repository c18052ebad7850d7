"""Opening the MLflow store: one writer at a time, no telemetry, and no password in sight."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest.mock import patch
from urllib.parse import unquote, urlsplit

from filelock import FileLock
from sqlalchemy import Pool, event

from slicewise.core.errors import InputError, redact
from slicewise.data.locations import without_login
from slicewise.files.writing import atomic
from slicewise.reporting.tracking.location import artifact_root, database_path, tracking_uri
from slicewise.reporting.tracking.moves import follow_move

_ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_CONFIGURE_LOGGING": "false",
}
# By default, an unreachable server is tried for minutes.
_IMPATIENT = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "0",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "5",
    "MLFLOW_HTTP_RESPECT_RETRY_AFTER_HEADER": "false",
}


def _set_environment() -> None:
    os.environ |= _ENVIRONMENT | dict(os.environ)


def client_uri() -> str:
    """Set the environment up, which must precede MLflow's import, and give the URI to use."""
    _set_environment()
    return _without_credentials(tracking_uri())


def load_mlflow() -> None:
    """With the parts that logging would load one by one."""
    _set_environment()
    for module in ("mlflow.pyfunc", "mlflow.store.tracking.sqlalchemy_store", "alembic.command"):
        import_module(module)


def impatience() -> AbstractContextManager[Any]:
    """Within this, a request gives up in seconds, unless the user's environment says otherwise."""
    return patch.dict(os.environ, _IMPATIENT | dict(os.environ))


@contextmanager
def open_store() -> Iterator[Any]:
    uri = client_uri()
    path = database_path()
    import mlflow  # Only now, as it reads the environment on import.

    with ExitStack() as stack:
        if path:
            stack.enter_context(FileLock(path.with_name(f".{path.name}.lock")))
            _create_if_missing(path)
        mlflow.set_tracking_uri(uri)
        try:
            client = mlflow.MlflowClient()
            _probe(client)
            if path and (root := artifact_root()):
                follow_move(path, root)
            yield client
        except mlflow.MlflowException as error:
            cause = redact(f"MLflow at {uri} failed: {str(error.message)[:300]}")
            raise InputError(
                f"{cause} Models and report are unaffected. "
                "Start the server or mend MLFLOW_TRACKING_URI, and run again to log them."
            ) from None


def _probe(client: Any) -> None:
    """Give up quickly if no server answers. One that is merely busy gets MLflow's usual retries."""
    import mlflow
    import requests

    try:
        with impatience():
            client.search_experiments(max_results=1)
    except mlflow.MlflowException as error:
        if isinstance(error.__context__, requests.ConnectionError | requests.Timeout):
            raise


def _without_credentials(uri: str) -> str:
    """MLflow copies its URI into messages and tags, so a server's password goes by another way."""
    parts = urlsplit(uri)
    if parts.scheme not in ("http", "https") or parts.username is None:
        return uri
    if parts.password:
        os.environ["MLFLOW_TRACKING_USERNAME"] = unquote(parts.username)
        os.environ["MLFLOW_TRACKING_PASSWORD"] = unquote(parts.password)
    else:
        os.environ.setdefault("MLFLOW_TRACKING_TOKEN", unquote(parts.username))
    return without_login(uri)


def _create_if_missing(path: Path) -> None:
    """Build the schema aside: one that is interrupted can be neither used nor finished."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    if not path.exists():
        with atomic(path) as partial:
            for leftover in (partial, Path(f"{partial}-journal")):
                leftover.unlink(missing_ok=True)
            event.listen(Pool, "connect", _without_syncing)
            try:
                SqlAlchemyStore(f"sqlite:///{partial}", str(artifact_root())).engine.dispose()
            finally:
                event.remove(Pool, "connect", _without_syncing)


def _without_syncing(connection: Any, _: Any) -> None:
    """The finished file is synced once, in place of after each of a hundred migrations."""
    connection.executescript("pragma synchronous = off; pragma journal_mode = memory")
