"""A coordinate search over the representation and the kernel."""

from typing import Any

import numpy as np
from scipy import sparse

from slicewise.core.arrays import Array, Estimator, Matrix, extremes
from slicewise.core.conditioning import Conditioner
from slicewise.estimators.auto.features import KernelFeatures
from slicewise.estimators.auto.trials import MARGIN, Trials, clearly_lower
from slicewise.estimators.method import Settings
from slicewise.learners.kernel_ridge import KERNELS

_WIDE = 100
_PASSES = 2
_CLOSE = 1.03
_LADDERS: dict[str, tuple[Any, ...]] = {
    "n_axes": (16, 32, 48, 72, 128, 200, 320),
    "whiten": (0.0, 0.25, 0.5, 0.75, 1.0),
    "gamma": (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0),
    "alpha": (1e-7, 1e-6, 1e-5, 1e-4, 0.002, 0.01, 0.05, 0.25, 1.0, 5.0),
    "relevance": (0, 1, 3),
}
_KERNEL_KEYS = ("kernel", "gamma", "alpha")


def starting_settings(X: Matrix) -> Settings:
    """Wide rows whose columns share a range, such as pixels or embeddings, start unscaled."""
    wide = X.shape[1] > _WIDE
    sample = X[:: X.shape[0] // 1000 + 1]
    sample = Conditioner.for_stray_units(sample).transform(sample)
    ranges = np.nan_to_num(np.ptp(extremes(sample), axis=0))
    typical = np.median(ranges[ranges > 0]) if ranges.any() else 1
    return {
        "warp": None,
        "standardise": not (wide and (sparse.issparse(X) or ranges.max() < 4 * typical)),
        "n_axes": 72 if wide else None,
        "whiten": 0.25 if wide else 0.0,
        "unit_rows": False,
        "relevance": 0,
        "rotate": False,
        "kernel": "rbf" if wide else "matern",
        "gamma": 1.0,
        "alpha": 0.05,
    }


class Search:
    def __init__(self, features: KernelFeatures, learner_type: type[Estimator]):
        self._features, self._learner_type = features, learner_type
        self.tried: list[tuple[Settings, Array]] = []

    def run(self, trials: Trials, start: Settings) -> tuple[Settings, Array]:
        """The best settings found, and their errors."""
        self._begin(trials, start, MARGIN)
        wide = self.best["n_axes"] is not None
        for pass_number in range(_PASSES):
            before = self.best
            if not (
                wide and pass_number > 0
            ):  # For wide rows a trial is slow, and the answer clear.
                self._try({"standardise": not self.best["standardise"]})
            warps = (None, "root") if wide else (None, "root", "rank")
            self._try(*({"warp": warp} for warp in warps))
            self._try({"unit_rows": not self.best["unit_rows"]})
            for key in ("n_axes", "whiten") if wide else ("whiten",):
                self._climb(key)
            self._tune_kernel()
            if self.best["relevance"]:
                self._try({"rotate": not self.best["rotate"]})
            else:
                self._try({"relevance": 1, "rotate": True}, {"relevance": 3, "rotate": False})
            if self.best["relevance"]:
                self._climb("relevance")
            if self.best is before:
                break
        return self.best, self.errors

    def polish(self, trials: Trials) -> Settings:
        """More rows bear a more flexible model than the miniature does: retry the near misses on them."""
        start = self.best
        steps = [self._step(("alpha",), -1), self._step(("gamma", "alpha"), -1)]
        if start["n_axes"]:
            steps.append(self._step(("n_axes",), 1))
        limit = _CLOSE * self.errors.mean()
        close = [step for step in steps if step and self._errors_of(start | step).mean() < limit]
        if close:
            self._begin(trials, start, 0)
            for change in close:
                self._try(change)
        return self.best

    def retune_kernel(self, trials: Trials, start: Settings) -> Settings:
        """Keep the representation, and tune the kernel for another kind of model."""
        self._begin(trials, start, 0)
        self._tune_kernel()
        return self.best

    def _begin(self, trials: Trials, start: Settings, margin: float) -> None:
        self._trials, self._margin = trials, margin
        self.tried = []
        self.best, self.errors = start, self._errors_of(start)

    def _tune_kernel(self) -> None:
        self._climb("gamma")
        self._climb("alpha")
        # A wider kernel needs a smaller penalty, so the best settings lie along a diagonal.
        self._climb("gamma", "alpha")
        self._try(*({"kernel": name} for name in KERNELS))

    def build(self, settings: Settings) -> tuple[KernelFeatures, Estimator]:
        feature_settings = {
            key: value for key, value in settings.items() if key not in _KERNEL_KEYS
        }
        features = KernelFeatures(**self._features.get_params() | feature_settings)
        return features, self._learner_type(**{key: settings[key] for key in _KERNEL_KEYS})

    def _errors_of(self, settings: Settings) -> Array:
        for earlier, errors in self.tried:
            if earlier == settings:
                return errors
        self.tried.append((settings, self._trials.kernel_errors(*self.build(settings))))
        return self.tried[-1][1]

    def _try(self, *changes: Settings) -> bool:
        candidates = [self.best | change for change in changes]
        scored = [(settings, self._errors_of(settings)) for settings in candidates]
        better = [pair for pair in scored if clearly_lower(pair[1], self.errors, self._margin)]
        if better:
            self.best, self.errors = min(better, key=lambda pair: pair[1].mean())
        return bool(better)

    def _climb(self, *keys: str) -> None:
        """Step these settings up their ladders together, or else down, for as long as that helps."""
        for direction in (1, -1):
            moved = False
            while (change := self._step(keys, direction)) and self._try(change):
                moved = True
            if moved:
                return

    def _step(self, keys: tuple[str, ...], direction: int) -> Settings | None:
        places = {key: _LADDERS[key].index(self.best[key]) + direction for key in keys}
        if all(0 <= place < len(_LADDERS[key]) for key, place in places.items()):
            return {key: _LADDERS[key][place] for key, place in places.items()}
        return None
