"""Finding rules on one half of the held-out rows, and confirming them on the other."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from slicewise.core.arrays import Array, scramble
from slicewise.core.seeds import sample_of
from slicewise.estimators.scorecard.rules import Path, Split, round_between
from slicewise.evaluation.intervals import LEVEL
from slicewise.evaluation.weak_spots.weaknesses import (
    Bias,
    HeldOut,
    LargeErrors,
    PoorRanking,
    Weakness,
)

_MAX_SEARCH_ROWS = 20_000
_MAX_CONDITIONS = 3
_QUANTILES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
_MAX_LEVELS = 12
_KEPT_CONDITIONS = 400
_BEAM = 6
_JUDGED = 12
_MAX_CONFIRMED = 8
_LEAST_ROWS = 20
_SHARES = (0.01, 0.5)
# In standard errors.
_LEAST_EVIDENCE = 3.0
_COST_OF_CONDITION = 0.7
# Of the smaller group. Two that overlap by more tell the same story.
_MAX_OVERLAP = 0.5
# For each number in a rule of one, two and three columns.
_STRATA = (16, 8, 5)


@dataclass(frozen=True)
class _Candidate:
    evidence: float
    path: Path
    kind: type[Weakness]
    problem: HeldOut


def meets(path: Path, X: Array) -> Array:
    return np.asarray(
        np.all([split.passes(X[:, split.column]) == side for split, side in path], axis=0)
    )


def find_weak_spots(
    X: Array, categorical: tuple[int, ...], problems: list[HeldOut]
) -> list[tuple[Path, dict[str, Any]]]:
    """Each confirmed rule with its scores, worst first. `X` has the `problems`' rows, coded."""
    is_first = scramble(problems[0].units + len(X)) % 2 == 0
    finding, confirming = (
        sample_of(np.flatnonzero(is_first), _MAX_SEARCH_ROWS, 0),
        np.flatnonzero(~is_first),
    )
    if min(len(finding), len(confirming)) < 2 * _LEAST_ROWS:
        return []
    searched, fresh = _Table(X[finding], categorical), _Table(X[confirming], categorical)
    conditions = searched.conditions()
    candidates = [
        _Candidate(evidence, path, kind, problem)
        for problem in problems
        for kind in (LargeErrors if problem.label is None else PoorRanking, Bias)
        for evidence, path in searched.promising(kind(problem.take(finding)), conditions)
    ]
    candidates = searched.distinct(sorted(candidates, key=lambda each: -each.evidence))[
        :_MAX_CONFIRMED
    ]
    spots = []
    for candidate in candidates:
        rows, inside = candidate.problem.take(confirming), meets(candidate.path, fresh.X)
        if fresh.holds(candidate.kind(rows), candidate.path, LEVEL / len(candidates)):
            spots.append((candidate.path, {"weakness": candidate.kind.name} | rows.scores(inside)))
    return sorted(spots, key=lambda spot: _mildness(spot[1]))


def _mildness(scores: dict[str, Any]) -> tuple[bool, float]:
    if scores["metric"] == "rmse":
        return False, -scores["score"]
    if scores["weakness"] == Bias.name:
        return True, -abs(scores["actual"] - scores["predicted"])
    return False, scores["score"]


class _Table:
    def __init__(self, X: Array, categorical: tuple[int, ...]):
        self.X, self.categorical = np.asfortranarray(X), categorical
        self.least_rows = max(_LEAST_ROWS, _SHARES[0] * len(X))

    def conditions(self) -> list[Path]:
        return [(step,) for column in range(self.X.shape[1]) for step in self._steps(column)]

    def _steps(self, column: int) -> list[tuple[Split, bool]]:
        cells = self.X[:, column]
        values, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
        is_few = len(values) <= _MAX_LEVELS and counts.sum() == len(cells)
        few = tuple(values.tolist()) if is_few else ()
        if column in self.categorical:
            common = [
                n
                for n in np.argsort(-counts, kind="stable")[:_MAX_LEVELS]
                if counts[n] >= self.least_rows
            ]
            splits = [Split(column, (float(values[n]),), values=few) for n in common]
            return [
                (split, side) for split in splits for side in (True, False)[: 1 + (len(values) > 2)]
            ]
        steps = [(Split(column), False)] if counts.sum() < len(cells) else []
        edges = np.searchsorted(np.cumsum(counts), np.multiply(_QUANTILES, counts.sum()))
        edges = (
            np.arange(len(values))
            if is_few
            else np.unique([*edges, *(edges - 1)[counts[edges] > 1]] if len(values) else [])
        )
        for edge in edges[(edges >= 0) & (edges < len(values) - 1)]:
            threshold = round_between(values[edge], values[edge + 1])
            # Blanks meet neither side.
            steps += [(Split(column, (), threshold, not side, few), side) for side in (True, False)]
        return steps

    def strata(self, path: Path) -> Array:
        columns = dict.fromkeys(split.column for split, _ in path)
        strata = np.zeros(len(self.X), int)
        for column in columns:
            cells = self.X[:, column]
            ranks = np.searchsorted(np.sort(cells), cells)
            if column not in self.categorical:
                ranks = -(-ranks * _STRATA[len(columns) - 1] // len(cells))
            strata = strata * (len(cells) + 1) + np.where(np.isnan(cells), len(cells), ranks)
        return strata

    def holds(self, weakness: Weakness, path: Path, level: float) -> bool:
        inside = meets(path, self.X)
        is_large = min(inside.sum(), (~inside).sum()) >= _LEAST_ROWS / 2
        return bool(
            is_large
            and not weakness.rows.is_nearly_exact(inside)
            and weakness.judge(inside, self.strata(path), level)
        )

    def promising(self, weakness: Weakness, conditions: list[Path]) -> list[tuple[float, Path]]:
        """A beam search, which adds one condition at a time."""
        if not conditions:
            return []
        amounts = np.column_stack([np.ones(len(self.X)), weakness.amounts])
        firsts = {path[0][0].column: path for path in conditions}
        by_column = {
            column: weakness.reference(self.strata(path)) for column, path in firsts.items()
        }
        references = np.array([by_column[path[0][0].column] for path in conditions])
        sums = np.array([meets(path, self.X) @ amounts for path in conditions])
        kept = np.argsort(-weakness.evidence(sums[:, 1:], references), kind="stable")[
            :_KEPT_CONDITIONS
        ]
        conditions, references = [conditions[n] for n in kept], references[kept]
        masks = np.array([meets(path, self.X) for path in conditions])
        beam: list[Path] = [()]
        found: list[tuple[float, Path]] = []
        for depth in range(_MAX_CONDITIONS):
            extended: dict[frozenset[Any], tuple[float, Path]] = {}
            for path in beam:
                inside = meets(path, self.X) if path else np.ones(len(self.X), bool)
                sums = masks[:, inside] @ amounts[inside]
                own = min((by_column[split.column] for split, _ in path), default=1)
                evidence = (
                    weakness.evidence(sums[:, 1:], np.minimum(references, own))
                    - depth * _COST_OF_CONDITION
                )
                evidence[(sums[:, 0] < self.least_rows) | (sums[:, 0] == inside.sum())] = -np.inf
                for number in np.argsort(-evidence, kind="stable")[:_BEAM]:
                    longer = (*path, *conditions[number])
                    if np.isfinite(evidence[number]):
                        extended[frozenset(longer)] = float(evidence[number]), longer
            best = sorted(extended.values(), key=lambda pair: -pair[0])
            beam = [path for _, path in best[:_BEAM]]
            found += [pair for pair in best if meets(pair[1], self.X).mean() <= _SHARES[1]][
                :_JUDGED
            ]
        return [
            pair
            for pair in found
            if pair[0] > _LEAST_EVIDENCE and self.holds(weakness, pair[1], LEVEL)
        ]

    def distinct(self, candidates: list[_Candidate]) -> list[_Candidate]:
        kept: list[tuple[_Candidate, Array]] = []
        for candidate in candidates:
            inside = meets(candidate.path, self.X)
            if all(
                (inside & other).sum() <= _MAX_OVERLAP * min(inside.sum(), other.sum())
                for _, other in kept
            ):
                kept.append((candidate, inside))
        return [candidate for candidate, _ in kept]
