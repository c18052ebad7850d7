"""What planning gives: a router, and the slices to fit."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from slicewise.core.arrays import Array
from slicewise.core.parameters import check_count
from slicewise.core.rows import Rows
from slicewise.core.seeds import sample_of


@dataclass(frozen=True)
class Slice:
    """The labelled rows that one model trains on.

    With `positive`, a mask over the classes, the target is whether a row's class is in it.
    Without, the target is the label.
    """

    id: str
    rows: Array
    weights: Array | None = None
    positive: Array | None = None
    # For a learner that finds its own structure, which unlabelled rows help with.
    unlabelled: Array | None = None
    # For the learner's `fit_rows` on exactly these rows.
    fit_params: dict[str, Any] | None = None
    learner_params: dict[str, Any] | None = None
    # Among overlapping clusters, marks the rows whose nearest cluster this is.
    own: Array | None = None
    # The rows of the ever smaller groups that it lies in, for a learner that leans on a parent.
    parents: tuple[Array, ...] = ()


@dataclass(frozen=True)
class Plan:
    """A decomposition that chooses among kinds of model names its `kind`, and takes one in `plan`.

    `control` has random slices, where planning on shuffled features would not give them.
    """

    router: Any
    slices: list[Slice]
    kind: str | None = None
    control: list[Slice] | None = None


class Decomposition(Protocol):
    def plan(self, rows: Rows, seed: int, n_jobs: int | None = None) -> Plan: ...


def two_sided_slice(name: str, rows: Rows, negative: Array, positive: Array) -> Slice:
    """The rows of two sets of classes, to be told apart."""
    side = np.zeros(rows.n_outputs, np.int8)
    side[negative], side[positive] = -1, 1
    return Slice(name, np.flatnonzero(rows.labelled & (side[rows.y] != 0)), positive=side > 0)


@dataclass(frozen=True)
class Whole:
    """One slice with all rows, or about `max_rows` of them: a flat model."""

    reads_features = False
    max_rows: int | None = None

    def __post_init__(self) -> None:
        check_count(self.max_rows, "max_rows", optional=True)

    def plan(self, rows: Rows, seed: int, n_jobs: int | None = None) -> Plan:
        limit = self.max_rows or len(rows)
        unlabelled = sample_of(np.flatnonzero(~rows.labelled), limit, seed)
        return Plan(None, [Slice("all", rows.labelled_sample(limit, seed), unlabelled=unlabelled)])


@dataclass(frozen=True)
class NoSlices:
    """For a model that is composed from other fitted models."""

    reads_features = False

    def plan(self, rows: Rows, seed: int, n_jobs: int | None = None) -> Plan:
        return Plan(None, [])
