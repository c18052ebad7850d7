"""Which MLflow store is meant. Does not import MLflow."""

import os
from pathlib import Path

from sqlalchemy.engine import make_url

from slicewise.core.errors import redact


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or "sqlite:///mlflow.db"


def database_path() -> Path | None:
    """The file of a SQLite store."""
    if not tracking_uri().startswith(("sqlite:", "sqlite+")):
        return None
    url = make_url(tracking_uri())
    name = url.database or ":memory:"
    if "uri" in url.query:
        name = name.removeprefix("file:")
    return None if name == ":memory:" else Path(name).resolve()


def artifact_root() -> Path | None:
    """A local database keeps its artifacts beside it. A server decides for itself."""
    path = database_path()
    return path and path.parent / "mlruns"


def store_identity() -> str:
    """Changes when the store does, or moves, and not with the password. Not fit to show."""
    address, _, query = tracking_uri().partition("?")
    return str(database_path() or redact(address) + query)
