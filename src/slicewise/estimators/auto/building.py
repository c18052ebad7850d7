"""From settings to a blend: the model itself, its flat twin, or its control on random slices."""

from functools import partial

from sklearn.pipeline import Pipeline

from slicewise.core.arrays import Estimator
from slicewise.core.rows import Rows
from slicewise.estimators.auto.blend import BlendClassifier, BlendRegressor
from slicewise.estimators.auto.members import BOOSTING, KERNEL, KERNEL_SLICES, LINEAR, Members
from slicewise.estimators.auto.search import Search
from slicewise.estimators.auto.trend import Trend
from slicewise.estimators.auto.trials import Trials
from slicewise.estimators.method import Settings

_TWIN_MINIATURE_ROWS = 3000


def build_blend(members: Members, settings: Settings, flat_rows: int | None) -> Estimator:
    """With `flat_rows`, kernel slices give way to one kernel on at most that many rows."""

    def member(name: str) -> tuple[str, Pipeline]:
        if name == BOOSTING:
            return name, members.boosting(**settings["boosting"])
        if name == LINEAR:
            return name, members.linear()
        if name == KERNEL:
            return name, members.kernel(settings, flat_rows)
        if flat_rows:
            n_rows = min(flat_rows, settings.get("twin_rows", flat_rows))
            return KERNEL, members.kernel(_retuned_for_one_slice(members, settings), n_rows)
        return KERNEL_SLICES, members.kernel_slices(settings)

    kind = BlendRegressor if members.rows.classes is None else BlendClassifier
    unfitted = [member(name) for name in settings["members"]]
    return kind(unfitted, settings["trend"], settings["favourite"])


def _retuned_for_one_slice(members: Members, settings: Settings) -> Settings:
    """A kernel's width is relative to its slice, so the twin needs a width of its own."""
    rows: Rows = members.rows
    sample = rows.take(rows.labelled_sample(_TWIN_MINIATURE_ROWS, members.seed))
    if settings["trend"]:
        sample = Trend.fit(rows).residuals(sample)
    trials = Trials(sample, None, members.seed, members.n_jobs)
    build = partial(members.candidate, gains=settings["gains"])
    search = Search(trials, build, settings["kernel"], margin=0)
    search.tune_kernel()
    return settings | {"kernel": search.best}
