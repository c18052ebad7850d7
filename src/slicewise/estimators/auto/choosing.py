"""From training rows to settings: which members to blend, and how to build each.

Quick fits on a sample say which members are worth fitting in full. Their held-out answers then say
which to keep.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline

from slicewise.core.arrays import Array
from slicewise.core.losses import MARGIN, clearly_lower, squared_errors
from slicewise.core.rows import Rows
from slicewise.decompositions.clusters import UNSCALED, Clusters
from slicewise.estimators.auto.blend import Member, Mixer
from slicewise.estimators.auto.members import BOOSTING, KERNEL, KERNEL_SLICES, LINEAR, Members
from slicewise.estimators.auto.search import FOCUSED, Search, are_directions, starting_settings
from slicewise.estimators.auto.trend import LEAST_ROWS_PER_COLUMN, Trend
from slicewise.estimators.auto.trials import LEAST_ROWS_TO_SEARCH, Trials
from slicewise.estimators.engine import held_out_mask
from slicewise.estimators.method import Settings
from slicewise.learners.boosting.estimators import PILOT

_FLAT_SAMPLE_ROWS = 1200
_SLICED_SAMPLE_ROWS = (3000, 10_000)
_SAMPLE_SLICE_ROWS = 700
_DIRECTIONS_SAMPLE_ROWS = 4000
_DIRECTIONS_SLICE_ROWS = 1500
_LEAST_SLICE_ROWS = 1200
# A leading kernel's slices hold one in so many rows, up to `max_slice_size`.
_LEADING_SLICE_SHARE = 10
_POLISH_ROWS = 40_000
# In standard errors. For pixels and embeddings the start is seldom bettered, and chance moves harm.
_PIXELS_MARGIN = 2.5
# Ratios of errors on the sample: within the first, two models are level.
_LEVEL = 1.1
_FAR_BEHIND = 1.5
_TOO_FAR = 1.15
_LINEAR_LEVEL = 1.03
# The share of the target's variance that is left.
_NEARLY_SOLVED = 0.1
# With fewer rows outside the commonest class, and a smaller share, held-out answers tell little.
_SCARCE_ROWS = 40
_SCARCE_SHARE = 0.1
# Slices that lower the blend's loss by less cannot beat any twin by much, so a cheap one serves.
_SLIGHT = 1.015
_SLIGHT_TWIN_ROWS = 4000
_CHEAP_COEFFICIENTS = 100
_CHEAP_BOOSTING_CELLS = 10_000


@dataclass
class Choice:
    """`fitted` has the chosen members, so that nothing need be fitted twice."""

    settings: Settings
    fitted: dict[str, Member]
    tried: list[dict[str, Any]]

    def on_random_slices(self) -> Choice:
        others = {name: member for name, member in self.fitted.items() if name != KERNEL_SLICES}
        return Choice(self.settings | {"random_slices": True}, others, self.tried)


class Chooser:
    """With `names`, exactly those members are chosen."""

    def __init__(
        self,
        rows: Rows,
        max_slice_size: int,
        seed: int,
        n_jobs: int | None,
        names: list[str] | None = None,
    ):
        self.rows, self.max_slice_size, self.seed, self.n_jobs = rows, max_slice_size, seed, n_jobs
        self.names, self.members = names, Members(rows, seed, n_jobs)
        self.n_rows = len(rows.known)
        self.sliced = KERNEL_SLICES in names if names else self.n_rows > max_slice_size
        self.kernel_name = KERNEL_SLICES if self.sliced else KERNEL
        self.fitted: dict[str, Member] = {}
        self.tried: list[dict[str, Any]] = []
        self.settings: Settings = {"trend": False, "boosting": {}, "gains": None}
        # Held-out answers understate boosting: each is one bag's, and a new row gets the mean of all.
        self.settings["favourite"] = LINEAR if _has_scarce_classes(rows) else BOOSTING

    def choose(self, try_flat: bool) -> Choice:
        self.settings["kernel"] = starting_settings(self.rows.X)
        self._columns_share_a_range = not self.settings["kernel"]["standardise"]
        self._size_slices(leads=True)
        if self.n_rows < LEAST_ROWS_TO_SEARCH:
            return Choice(self.settings | {"members": [self.kernel_name]}, {}, [])
        if are_directions(self.rows.X) and BOOSTING not in (self.names or ()):
            return self._for_directions(try_flat)
        boosting_error = self._try_boosting(try_trend=try_flat)
        if self.names and self.kernel_name not in self.names:
            return self._without_kernel(self.names)
        margin = _PIXELS_MARGIN if self._columns_share_a_range else MARGIN
        search = self._search(self.settings["kernel"], self._trials(), margin)
        if self.settings["gains"]:
            search.attempt(FOCUSED)
        leads = not try_flat or _LEVEL * search.error < boosting_error
        if leads:
            search.thoroughly(has_gains=bool(self.settings["gains"]))
        if self._is_wanted(BOOSTING, try_flat and self._boosting_may_help(boosting_error, search)):
            self._fit(BOOSTING, self.members.boosting(**self.settings["boosting"]))
        if self.settings["favourite"] == BOOSTING and _FAR_BEHIND * search.error < boosting_error:
            self.settings["favourite"] = None
        if not leads:
            search = self._as_second(search, boosting_error)
        if self._is_wanted(self.kernel_name, leads or search.error < _TOO_FAR * boosting_error):
            self._fit_kernel(search, leads)
        else:
            self._record(search)
        return self._with_linear(try_flat, min(search.error, boosting_error))

    def _for_directions(self, try_flat: bool) -> Choice:
        """Their distances are meant as they are, and no single column tells trees much."""
        self.settings |= {"slice_rows": self.max_slice_size, "overlap": 6, "n_blended": 3}
        if self.settings["favourite"] == BOOSTING:
            self.settings["favourite"] = None
        slicing = Clusters(
            UNSCALED, overlap=2, max_slice_size=min(_DIRECTIONS_SLICE_ROWS, self.max_slice_size)
        )
        sample = self._sample(_DIRECTIONS_SAMPLE_ROWS)
        trials = Trials(
            sample, slicing if self.sliced else None, self.seed, self.n_jobs, cut_once=True
        )
        search = self._search(self.settings["kernel"], trials, _PIXELS_MARGIN)
        for keys in (["gamma"], ["alpha"], ["gamma", "alpha"], ["whiten"]):
            search.climb(*keys)
        self.settings["kernel"] = search.best
        self._record(search)
        if self._is_wanted(self.kernel_name, True):
            self._fit_chosen_kernel()
        return self._with_linear(try_flat, search.error, sample)

    def _with_linear(self, try_flat: bool, lowest: float, sample: Rows | None = None) -> Choice:
        """`lowest` is the least error so far on the `sample`."""
        if self._is_wanted(
            LINEAR,
            try_flat and not self.names and self._linear_keeps_up(lowest, sample or self._sample()),
        ):
            self._fit(LINEAR, self.members.linear())
        names = self.settings["members"] = self._worth_keeping()
        return Choice(self.settings, {name: self.fitted[name] for name in names}, self.tried)

    def _without_kernel(self, names: list[str]) -> Choice:
        if BOOSTING in names:
            self._fit(BOOSTING, self.members.boosting(**self.settings["boosting"]))
        return Choice(self.settings | {"members": names}, self.fitted, self.tried)

    def _is_wanted(self, name: str, by_default: bool) -> bool:
        return name in self.names if self.names else by_default

    def _sample(self, n_rows: int | None = None) -> Rows:
        usual = (
            np.clip(self.n_rows // 6, *_SLICED_SAMPLE_ROWS) if self.sliced else _FLAT_SAMPLE_ROWS
        )
        return self.rows.take(self.rows.labelled_sample(n_rows or int(usual), self.seed))

    def _trials(self) -> Trials:
        n_rows = min(_SAMPLE_SLICE_ROWS, self.max_slice_size)
        slicing = Clusters(UNSCALED, overlap=2, max_slice_size=n_rows) if self.sliced else None
        return Trials(self._sample(), slicing, self.seed, self.n_jobs)

    def _search(self, start: Settings, trials: Trials, margin: float = MARGIN) -> Search:
        build = partial(self.members.candidate, gains=self.settings["gains"])
        return Search(trials, build, start, margin)

    def _try_boosting(self, try_trend: bool) -> float:
        """Quick boosting's error. It also settles the trend, and the gains of the columns."""
        if sparse.issparse(self.rows.X):
            return np.inf
        sample, model = self._sample(), self.members.boosting(**PILOT)
        quick, errors = self._try("quick boosting", model, sample)
        has_room = len(sample) >= LEAST_ROWS_PER_COLUMN * sample.X.shape[1]
        if try_trend and has_room and sample.classes is None:
            detrended = Trend.fit(sample).residuals(sample)
            model.set_params(model__estimator__loss="squared")
            other, other_errors = self._try("quick boosting on a trend", model, detrended)
            if clearly_lower(other_errors, errors, margin=2):
                self.settings |= {"trend": True, "boosting": {"loss": "squared"}}
                self.rows = Trend.fit(self.rows).residuals(self.rows)
                quick, errors = other, other_errors
        self._take_gains(quick)
        return float(errors.mean())

    def _try(self, name: str, model: Pipeline, sample: Rows) -> tuple[Member, Array]:
        member = Member.fit(model, sample)
        scored = sample.without_features().take(np.flatnonzero(held_out_mask(sample)))
        errors = squared_errors(member.held_out, scored)
        self.tried.append({"flat": name, "error": float(errors.mean())})
        return member, errors

    def _take_gains(self, boosting: Member) -> None:
        if learner := boosting.model[-1].estimators_[0]:
            self.settings["gains"] = learner.feature_importances_.tolist()

    def _boosting_may_help(self, error: float, search: Search) -> bool:
        if self._columns_share_a_range and not search.best["focus"]:
            # On pixels or embeddings it would cost many times what the kernel does.
            return error < search.error
        is_cheap = self.n_rows * self.rows.n_outputs <= _CHEAP_BOOSTING_CELLS
        return (is_cheap and error < np.inf) or error < _FAR_BEHIND * search.error

    def _as_second(self, first: Search, boosting_error: float) -> Search:
        """The search for a kernel that is not ahead, with the gains of the full boosting."""
        self._record(first)
        if BOOSTING in self.fitted:
            self._take_gains(self.fitted[BOOSTING])
        search = self._search(first.best, self._trials())
        search.briefly()
        if _LEVEL * search.error < boosting_error:
            search.thoroughly(has_gains=bool(self.settings["gains"]))
        return search

    def _fit_kernel(self, search: Search, leads: bool) -> None:
        self._size_slices(leads)
        self.settings["kernel"] = search.best
        self._record(search)
        if self.sliced and self.n_rows > _POLISH_ROWS / 2 and BOOSTING not in self.fitted:
            slicing = Clusters(UNSCALED, overlap=3, max_slice_size=self.settings["slice_rows"])
            trials = Trials(
                self._sample(_POLISH_ROWS), slicing, self.seed, self.n_jobs, cut_once=True
            )
            full_size = self._search(search.best, trials, margin=0)
            full_size.polish()
            self._record(full_size)
            self.settings["kernel"] = full_size.best
        self._fit_chosen_kernel()

    def _fit_chosen_kernel(self) -> None:
        build = self.members.kernel_slices if self.sliced else self.members.kernel
        self._fit(self.kernel_name, build(self.settings))

    def _size_slices(self, leads: bool) -> None:
        """A kernel that only seconds boosting gets small slices, which cost far less."""
        n_rows = max(self.n_rows // _LEADING_SLICE_SHARE if leads else 0, _LEAST_SLICE_ROWS)
        self.settings |= {"slice_rows": min(n_rows, self.max_slice_size), "overlap": 3 + leads}

    def _linear_keeps_up(self, lowest: float, sample: Rows) -> bool:
        if self.settings["favourite"] == LINEAR:
            return True
        if sample.X.shape[1] * sample.n_outputs > _CHEAP_COEFFICIENTS:
            if lowest < _NEARLY_SOLVED * sample.targets.var(axis=0).sum():
                return False
            if sample.X.shape[1] > len(sample):  # It needs more rows than the sample has.
                return True
        errors = self._try(LINEAR, self.members.linear(), sample)[1]
        return bool(errors.mean() < _LINEAR_LEVEL * lowest)

    def _fit(self, name: str, model: Pipeline) -> None:
        self.fitted[name] = Member.fit(model, self.rows)

    def _worth_keeping(self) -> list[str]:
        mixer, names = (
            Mixer(self.fitted, self.rows, self.settings["favourite"]),
            list(self.fitted),
        )
        while not self.names and (name := mixer.most_needless(names)):
            names.remove(name)
            self.tried.append({"dropped": name, "loss_alone": mixer.loss([name])})
        others = [name for name in names if name != KERNEL_SLICES]
        if others != names and mixer.loss(others) < _SLIGHT * mixer.loss(names):
            self.settings["twin_rows"] = _SLIGHT_TWIN_ROWS
        return names

    def _record(self, search: Search) -> None:
        self.tried += search.record()


def _has_scarce_classes(rows: Rows) -> bool:
    if rows.classes is None:
        return False
    n_others = len(rows.known) - np.bincount(rows.y[rows.known]).max()
    return bool(n_others < min(_SCARCE_ROWS, _SCARCE_SHARE * len(rows.known)))
