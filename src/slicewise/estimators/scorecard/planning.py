"""The search for segments as a decomposition."""

from dataclasses import dataclass

import numpy as np

from slicewise.core.arrays import Array
from slicewise.core.parameters import check_count
from slicewise.core.rows import Rows
from slicewise.decompositions.plan import Plan, Slice
from slicewise.estimators.scorecard.rules import Path, RuleRouter

_MAX_SEARCH_ROWS = 40_000
# Rows times classes, with which the search's time grows.
_MAX_SEARCH_CELLS = 120_000


@dataclass(frozen=True)
class RuleSegments:
    max_segments: int = 8

    def __post_init__(self) -> None:
        check_count(self.max_segments, "max_segments")

    def plan(
        self, rows: Rows, seed: int, n_jobs: int | None = None, kind: str | None = None
    ) -> Plan:
        from slicewise.estimators.scorecard.search import find_segments  # Loads numba.

        n_rows = min(_MAX_SEARCH_ROWS, _MAX_SEARCH_CELLS // rows.n_outputs)
        sample = rows.with_copy_ids().take(rows.labelled_sample(n_rows, seed))
        sample = sample.with_tamed_target().with_relative_weights()
        router = RuleRouter(
            find_segments(sample, 1 if kind == "flat" else self.max_segments, n_jobs)
        )
        segments = router.route(rows.X, 1)[0][rows.known, 0]
        shuffled = np.random.default_rng(seed).permutation(segments)
        slices, control = (_slices(router.paths, rows.known, each) for each in (segments, shuffled))
        return Plan(router, slices, "segmented" if len(slices) > 1 else "flat", control)


def _slices(paths: list[Path], known: Array, segments: Array) -> list[Slice]:
    def under(start: Path) -> Array:
        return known[np.array([path[: len(start)] == start for path in paths])[segments]]

    nodes = {path[:depth]: under(path[:depth]) for path in paths for depth in range(len(path) + 1)}
    return [
        Slice(
            f"segment-{number}",
            nodes[path],
            parents=tuple(nodes[path[:depth]] for depth in range(1, len(path))),
        )
        for number, path in enumerate(paths)
    ]
