"""A sliced model's gains: over its twin, over the other baselines, and over random slices."""

from collections.abc import Callable
from dataclasses import dataclass

from slicewise.evaluation.contest import Contest
from slicewise.evaluation.intervals import Estimate, verdict_of
from slicewise.evaluation.metrics import Predictions

AS_RANDOM = "as random slices"


@dataclass(frozen=True)
class Control:
    """The model again, on slices drawn at random: its score and the real slices' gain, or why not."""

    score: float | None = None
    gain: Estimate | None = None
    failure: str | None = None


@dataclass(frozen=True)
class Gains:
    """`over` has every baseline, best first. Only a model that beats its twin gets a `control`."""

    twin: str
    over: dict[str, Estimate]
    control: Control | None

    @property
    def unbeaten(self) -> list[str]:
        return [name for name, gain in self.over.items() if not gain.low > 0]

    @property
    def beats_random_slices(self) -> bool:
        return bool(self.control and self.control.gain and self.control.gain.low > 0)

    @property
    def verdict(self) -> str | None:
        """Against the twin. None where the control failed."""
        if self.control is None or self.beats_random_slices:
            return verdict_of(self.over[self.twin])
        return None if self.control.failure else AS_RANDOM


def measure_gains(
    contest: Contest, on_random_slices: Callable[[str], Predictions | str]
) -> dict[str, Gains]:
    """For each sliced model with a twin, best first. The function gives predictions, or a failure."""
    baselines, gains = contest.ranked(contest.with_role("flat", "reduction")), {}
    for name in contest.ranked(contest.with_role("sliced")):
        if (twin := contest.twin(name)) not in baselines:
            continue
        over = {baseline: contest.gain(name, baseline, contest.level) for baseline in baselines}
        control = _control(contest, name, on_random_slices(name)) if over[twin].low > 0 else None
        gains[name] = Gains(twin, over, control)
    return gains


def _control(contest: Contest, name: str, predictions: Predictions | str) -> Control:
    if isinstance(predictions, str):
        return Control(failure=predictions)
    losses = contest.metric.losses(predictions)
    gain = contest.estimate(losses - contest.losses(name), contest.level)
    return Control(contest.metric.value(losses.mean()), gain)
