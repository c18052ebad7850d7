"""The search as a planning step, so that a study's model and its twin share one search."""

from dataclasses import dataclass, replace

import numpy as np

from slicewise.core.rows import Rows
from slicewise.core.seeds import derive_seed
from slicewise.decompositions.plan import Plan, Slice, Whole
from slicewise.estimators.auto.blend import prepared
from slicewise.estimators.auto.choosing import Choice, Chooser

_AND = " + "


@dataclass(frozen=True)
class SearchedSettings:
    """One slice, whose learner is an `AutoSlice` estimator, with the choice that it would make."""

    max_rows: int | None = None
    max_slice_size: int = 3000
    try_flat: bool = True

    def plan(
        self, rows: Rows, seed: int, n_jobs: int | None = None, kind: str | None = None
    ) -> Plan:
        """A `kind` names the members."""
        (whole,) = Whole(self.max_rows).plan(rows, seed).slices
        assert whole.unlabelled is not None
        searched = rows.with_tamed_target().take(np.union1d(whole.rows, whole.unlabelled))
        chooser = Chooser(
            prepared(searched.with_own_classes()),
            self.max_slice_size,
            derive_seed(seed, whole.id),
            n_jobs,
            kind.split(_AND) if kind else None,
        )
        choice = chooser.choose(self.try_flat)
        return Plan(
            None,
            [_with_choice(whole, choice)],
            _AND.join(choice.settings["members"]),
            [_with_choice(whole, choice.on_random_slices())],
        )


def _with_choice(whole: Slice, choice: Choice) -> Slice:
    return replace(
        whole, learner_params={"settings": choice.settings}, fit_params={"choice": choice}
    )
