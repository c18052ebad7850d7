"""From training rows to settings, and from settings to a model that is ready to fit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from slicewise.core.arrays import Array, Estimator
from slicewise.core.rows import Rows
from slicewise.decompositions.clusters import UNSCALED
from slicewise.estimators.auto.features import KernelFeatures
from slicewise.estimators.auto.rivals import flat_rivals
from slicewise.estimators.auto.search import Search, starting_settings
from slicewise.estimators.auto.trials import Trials, clearly_lower
from slicewise.estimators.clustered import ClusteredClassifier, ClusteredRegressor
from slicewise.estimators.flat import FlatClassifier, FlatRegressor
from slicewise.estimators.method import Settings
from slicewise.learners.kernel import KernelClassifier, KernelRegressor

LEAST_ROWS_TO_SEARCH = 20
_OVERLAP = 4
_BLENDED = 5
_MAX_ROWS_IN_DOUBLE = 3000
_POLISH_ROWS = 40_000
_MINIATURE_ROWS = (3000, 10_000)
_MINIATURE_SLICE_ROWS = 1000
_FLAT_MINIATURE_ROWS = 1200
_TWIN_MINIATURE_ROWS = 5000
_NEARLY_SOLVED = 0.1


@dataclass
class Chooser:
    """The settings' `kind` is "sliced" or "flat" for a kernel model, or a flat rival's name."""

    rows: Rows
    max_slice_size: int
    seed: int
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        self.rows = self.rows.with_copy_ids().without_surplus_copies().with_tamed_target()
        self.tried: list[dict[str, Any]] = []
        self._classify = self.rows.classes is not None
        self._n_rows = len(self.rows.known)
        self._features = KernelFeatures(
            task="classification" if self._classify else "regression",
            single=True,
            n_jobs=self.n_jobs,
            random_state=self.seed,
        )
        learner_type = KernelClassifier if self._classify else KernelRegressor
        self._search = Search(self._features, learner_type)

    def choose(self, try_flat: bool, kind: str | None = None) -> Settings:
        """With a `kind`, only that kind's settings are searched."""
        if kind not in (None, "sliced", "flat"):
            return {"kind": kind}
        sliced = self._n_rows > self.max_slice_size if kind is None else kind == "sliced"
        settings = starting_settings(self.rows.X)
        if self._n_rows >= LEAST_ROWS_TO_SEARCH:
            trials = self._sliced_miniature() if sliced else self._flat_miniature()
            settings, errors = self._search.run(trials, settings)
            self._record()
            if try_flat and kind is None and (rival := self._better_rival(trials, errors)):
                return {"kind": rival}
            if sliced and self._n_rows > _POLISH_ROWS / 2:
                trials = Trials(self.rows, self._clustered(), _POLISH_ROWS, self.seed)
                settings = self._search.polish(trials)
        return settings | {"kind": "sliced" if sliced else "flat"}

    def pipeline(self, settings: Settings, flat_rows: int | None = None) -> Pipeline:
        """With `flat_rows`, a sliced model gives way to its twin, on at most that many rows."""
        settings = dict(settings)
        kind = settings.pop("kind")
        if kind not in ("sliced", "flat"):
            rival = dict(flat_rivals(self.rows, self._features, nearly_solved=False))[kind]
            model = self._flat().set_params(estimator=rival[-1])
            return Pipeline([*rival.steps[:-1], ("model", model)])
        model = self._flat(flat_rows)
        if kind == "sliced" and flat_rows:
            settings = self._retuned_for_one_slice(settings)
        elif kind == "sliced":
            model = self._clustered()
        if kind == "sliced" and self._classify:
            model.set_params(calibrate=True)
        features, learner = self._search.build(settings)
        features.set_params(single=self._n_rows > _MAX_ROWS_IN_DOUBLE)
        return Pipeline([("features", features), ("model", model.set_params(estimator=learner))])

    def _retuned_for_one_slice(self, settings: Settings) -> Settings:
        """A kernel's width is relative to its slice, so the twin needs a width of its own.

        Most rows go to the representation, or the kernel would be tuned for a poorer one.
        """
        trials = Trials(self.rows, self._flat(), _TWIN_MINIATURE_ROWS, self.seed, scored_folds=1)
        settings = self._search.retune_kernel(trials, settings)
        self._record()
        return settings

    def _record(self) -> None:
        for settings, errors in self._search.tried:
            self.tried.append(settings | {"error": float(errors.mean())})

    def _better_rival(self, trials: Trials, errors: Array) -> str | None:
        solved = errors.mean() < _NEARLY_SOLVED * trials.rows.targets.var(axis=0).sum()
        winner = None
        for name, rival in flat_rivals(trials.rows, self._features, solved):
            rival_errors = trials.flat_errors(rival, errors)
            error = None if rival_errors is None else float(rival_errors.mean())
            self.tried.append({"flat": name, "error": error})
            if rival_errors is not None and clearly_lower(rival_errors, errors):
                winner, errors = name, rival_errors
        return winner

    def _flat_miniature(self) -> Trials:
        return Trials(self.rows, self._flat(), _FLAT_MINIATURE_ROWS, self.seed, scored_folds=3)

    def _sliced_miniature(self) -> Trials:
        slice_rows = min(self.max_slice_size, _MINIATURE_SLICE_ROWS)
        model = self._clustered().set_params(max_slice_size=slice_rows)
        n_rows = int(np.clip(self._n_rows // 4, *_MINIATURE_ROWS))
        return Trials(self.rows, model, n_rows, self.seed)

    def _flat(self, max_rows: int | None = None) -> Estimator:
        flat_type = FlatClassifier if self._classify else FlatRegressor
        return flat_type(max_rows=max_rows, random_state=self.seed)

    def _clustered(self) -> Estimator:
        return (ClusteredClassifier if self._classify else ClusteredRegressor)(
            clusterer=UNSCALED,
            overlap=_OVERLAP,
            n_blended=_BLENDED,
            max_slice_size=self.max_slice_size,
            n_jobs=self.n_jobs,
            random_state=self.seed,
        )
