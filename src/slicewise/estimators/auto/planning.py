"""The search as a planning step, so that a study's model and its twin share one search."""

from dataclasses import dataclass, replace

import numpy as np

from slicewise.core.rows import Rows
from slicewise.core.seeds import derive_seed
from slicewise.decompositions.plan import Plan, Whole
from slicewise.estimators.auto.choosing import Chooser


@dataclass(frozen=True)
class SearchedSettings:
    """One slice, whose learner is an `AutoSlice` estimator, with the settings that it would find."""

    max_rows: int | None = None
    max_slice_size: int = 3000
    try_flat: bool = True

    def plan(
        self, rows: Rows, seed: int, n_jobs: int | None = None, kind: str | None = None
    ) -> Plan:
        (whole,) = Whole(self.max_rows).plan(rows, seed).slices
        assert whole.unlabelled is not None
        searched = rows.take(np.union1d(whole.rows, whole.unlabelled)).with_own_classes()
        chooser = Chooser(searched, self.max_slice_size, derive_seed(seed, whole.id), n_jobs)
        settings = chooser.choose(self.try_flat, kind)
        return Plan(None, [replace(whole, learner_params={"settings": settings})], settings["kind"])
