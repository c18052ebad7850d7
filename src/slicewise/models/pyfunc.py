"""The entry point through which MLflow loads and serves a model."""

import os
from typing import Any

from slicewise.models.picture_input import from_request
from slicewise.models.saving import load


class _Served:
    def __init__(self, model: Any):
        self._model = model

    def predict(self, rows: Any, params: Any = None) -> Any:
        rows = from_request(rows) if self._model.pictures else rows
        explain = (params or {}).get("explain")
        return self._model.explain(rows) if explain else self._model.predict(rows)

    def get_raw_model(self) -> Any:
        return self._model


def _load_pyfunc(path: str) -> _Served:
    return _Served(load(path, os.environ.get("SLICEWISE_TRUST", "").replace(",", " ").split()))
