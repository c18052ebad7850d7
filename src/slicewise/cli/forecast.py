"""How long the study that `slicewise run` proposes will take, roughly."""

from joblib import cpu_count

from slicewise.data.dataset import Dataset
from slicewise.data.folds import Fold

_START_SECONDS = 10
# Of one core, for each training row of each fold: its own cost, and that of each column.
_ROW_SECONDS = 2.2e-4
_CELL_SECONDS = 6e-6
_MAX_COLUMNS = 300
# Few of a study's long jobs can run at once.
_MAX_USEFUL_CORES = 6
_LEAST_WORTH_SAYING = 45


def forecast(dataset: Dataset, folds: list[Fold], cores: str) -> str | None:
    """A sentence, unless the study is quick."""
    n_rows = sum(len(fold.train) for fold in folds)
    n_outputs = 1 if dataset.classes is None else len(dataset.classes) - 1
    work = n_rows * (_ROW_SECONDS + _CELL_SECONDS * min(dataset.X.shape[1], _MAX_COLUMNS))
    n_cores = min(int(cores) if cores.isdigit() else cpu_count(), cpu_count(), _MAX_USEFUL_CORES)
    seconds = _START_SECONDS + work * n_outputs**0.3 / max(n_cores, 1) ** 0.7
    if seconds < _LEAST_WORTH_SAYING:
        return None
    low, high = max(round(seconds / 120), 1), round(seconds / 30)
    return f"Read {len(dataset.y):,} rows. Expect the study to take about {low} to {high} minutes."
