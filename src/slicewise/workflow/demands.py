"""Threads, memory and time, judged from the size of the data before it is read."""

from dataclasses import dataclass
from pathlib import Path

from slicewise.data.locations import IMAGE_SETS, expand, is_url, table_parts
from slicewise.data.specs import DataSpec

_IMAGE_CELLS = 70_000 * 784
_UNKNOWN_CELLS = 10_000_000
_BYTES_PER_CELL = {".csv": 4, ".tsv": 4, ".txt": 4, ".arff": 4, ".npy": 4}
_MAX_THREADS = 8
_THREADED_RULES = ("embed", "decompose", "train", "evaluate", "compare")
# Below this, starting Python is most of a job, and running more jobs at once is quicker.
_CELLS_FOR_THREADS = 2_000_000


@dataclass(frozen=True)
class Demand:
    threads: int
    mem_mb: int
    minutes: int


def estimated_cells(spec: DataSpec) -> int:
    if spec.table is None:
        return _IMAGE_CELLS if spec.source in IMAGE_SETS else 100_000
    location = spec.table if is_url(spec.table) else expand(spec.table)
    path = Path(location)
    if is_url(location) or not path.exists():
        return _UNKNOWN_CELLS
    files = table_parts(path) if path.is_dir() else [path]
    return sum(file.stat().st_size // _BYTES_PER_CELL.get(file.suffix.lower(), 1) for file in files)


def demand(rule: str, cells: int) -> Demand:
    threads = _MAX_THREADS if rule in _THREADED_RULES and cells > _CELLS_FOR_THREADS else 1
    return Demand(threads, mem_mb=1500 + 40 * cells // 10**6, minutes=30 + cells // 200_000)
