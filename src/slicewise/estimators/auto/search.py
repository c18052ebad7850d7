"""A coordinate search over the settings of a representation and a kernel."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from slicewise.core.arrays import Array, Matrix, extremes
from slicewise.core.conditioning import Conditioner
from slicewise.core.losses import MARGIN, clearly_lower
from slicewise.estimators.auto.trials import Candidate, Trials
from slicewise.estimators.method import Settings
from slicewise.learners.kernel_ridge import KERNELS

_WIDE = 100
_NEAR_TIE = 1.01
_LADDERS: dict[str, tuple[Any, ...]] = {
    "focus": (0.0, 0.15, 0.3, 0.5, 0.75, 1.0),
    "n_axes": (16, 32, 48, 72, 128, 200, 320),
    "whiten": (0.0, 0.25, 0.5, 0.75, 1.0),
    "gamma": (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0),
    "alpha": (1e-7, 1e-6, 1e-5, 1e-4, 0.002, 0.01, 0.05, 0.25, 1.0, 5.0),
    "relevance": (0, 1, 3),
    "grid": (2, 3, 5, 7, 9),
}
_NARROW = {"standardise": True, "n_axes": None, "whiten": 0.0, "kernel": "matern"}
# Settings for columns that are weighted by what they gave boosting.
FOCUSED = _NARROW | {"focus": 0.5, "warp": None, "unit_rows": False, "alpha": 0.25}


def are_directions(X: Matrix) -> bool:
    """Wide rows of length one around zero, as from an embedding model or `PictureFeatures`."""
    if sparse.issparse(X) or X.shape[1] <= _WIDE:
        return False
    sample = X[:: X.shape[0] // 1000 + 1]
    return bool(np.allclose(row_norms(sample), 1, atol=0.01) and (sample < 0).mean() > 0.2)


def starting_settings(X: Matrix) -> Settings:
    """Wide rows whose columns share a range, such as pixels or embeddings, go by direction."""
    settings = _NARROW | {"focus": 0.0, "warp": None, "unit_rows": False}
    settings |= {"relevance": 0, "rotate": False, "gamma": 1.0, "alpha": 0.05}
    if X.shape[1] <= _WIDE:
        return settings
    if are_directions(X):
        return settings | {"standardise": False, "n_axes": _LADDERS["n_axes"][-1], "kernel": "rbf"}
    sample = X[:: X.shape[0] // 1000 + 1]
    sample = Conditioner.for_stray_units(sample).transform(sample)
    ranges = np.nan_to_num(np.ptp(extremes(sample), axis=0))
    typical = np.median(ranges[ranges > 0]) if ranges.any() else 1
    settings |= {"n_axes": 72, "whiten": 0.25, "kernel": "rbf"}
    if not sparse.issparse(X) and ranges.max() >= 4 * typical:
        return settings
    are_amounts = not np.nanmin(extremes(sample), initial=0) < 0
    warp = "root" if are_amounts else None
    return settings | {"standardise": False, "warp": warp, "unit_rows": True, "whiten": 0.5}


class Search:
    """`best` and its `errors` so far. A change is taken if it is better by the `margin`."""

    def __init__(
        self,
        trials: Trials,
        build: Callable[[Settings], Candidate],
        start: Settings,
        margin: float = MARGIN,
    ):
        self._trials, self._build, self._margin = trials, build, margin
        self.tried: list[tuple[Settings, Array]] = []
        self.best, (self.errors,) = start, self._errors_of([start])

    @property
    def error(self) -> float:
        return float(self.errors.mean())

    def record(self) -> list[dict[str, Any]]:
        return [settings | {"error": float(errors.mean())} for settings, errors in self.tried]

    def briefly(self) -> None:
        """For a kernel that seconds another member."""
        self.attempt({"warp": "rank"}, {"kernel": "laplace"})
        self.attempt({"warp": "rank"}, {"kernel": "laplace"})
        self.climb("alpha")
        self.climb("focus")
        self.climb("gamma")

    def thoroughly(self, has_gains: bool) -> None:
        wide = self.best["n_axes"] is not None
        for is_first in (True, False):
            before = self.best
            warps = (None, "root") if wide else (None, "root", "rank")
            if is_first:
                self.attempt({"standardise": not self.best["standardise"]})
            self.attempt(*({"warp": warp} for warp in warps))
            self.attempt({"unit_rows": not self.best["unit_rows"]})
            for key in ("n_axes", "whiten") if wide else ("focus", "whiten")[not has_gains :]:
                self.climb(key)
            self.tune_kernel()
            if self.best["relevance"]:
                self.attempt({"rotate": not self.best["rotate"]})
                self.climb("relevance")
            elif is_first:
                self.attempt({"relevance": 1, "rotate": True})
            if self.best is before:
                break

    def tune_kernel(self) -> None:
        self.climb("gamma")
        self.climb("alpha")
        # A wider kernel needs a smaller penalty, so the best settings lie along a diagonal.
        self.climb("gamma", "alpha")
        self.attempt(*({"kernel": name} for name in KERNELS))

    def polish(self) -> None:
        """On many rows, which bear a more flexible model than a sample does."""
        if self.best["n_axes"]:
            self.climb("n_axes")
        steps = self._step(("alpha",), -1), self._step(("gamma", "alpha"), -1)
        candidates = [self.best | step for step in steps if step]
        # Blending the slices' answers averages noise away, so a near tie goes to the lower penalty.
        for candidate, errors in sorted(
            zip(candidates, self._errors_of(candidates), strict=True),
            key=lambda pair: pair[1].mean(),
        )[:1]:
            if errors.mean() < _NEAR_TIE * self.error:
                self.best, self.errors = candidate, errors

    def attempt(self, *changes: Settings, margin: float | None = None) -> bool:
        margin = margin or self._margin
        candidates = [self.best | change for change in changes]
        scored = zip(candidates, self._errors_of(candidates), strict=True)
        better = [pair for pair in scored if clearly_lower(pair[1], self.errors, margin)]
        if better:
            self.best, self.errors = min(better, key=lambda pair: pair[1].mean())
        return bool(better)

    def _errors_of(self, candidates: list[Settings]) -> list[Array]:
        known = [settings for settings, _ in self.tried]
        if new := [settings for settings in candidates if settings not in known]:
            self.tried += zip(new, self._trials.errors(list(map(self._build, new))), strict=True)
        return [self.tried[(known + new).index(settings)][1] for settings in candidates]

    def climb(self, *keys: str) -> None:
        """Step these settings up or down their ladders together, for as long as that helps."""
        while self.attempt(*filter(None, (self._step(keys, 1), self._step(keys, -1)))):
            pass

    def _step(self, keys: tuple[str, ...], direction: int) -> Settings | None:
        places = {key: _LADDERS[key].index(self.best[key]) + direction for key in keys}
        if all(0 <= place < len(_LADDERS[key]) for key, place in places.items()):
            return {key: _LADDERS[key][place] for key, place in places.items()}
        return None
