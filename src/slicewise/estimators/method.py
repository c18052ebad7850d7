"""How a config names a method. An estimator's module lists its own under `METHODS`."""

from dataclasses import dataclass, field
from typing import Any

Settings = dict[str, Any]


@dataclass(frozen=True)
class Method:
    """A method's estimators, and what a config may say of it.

    Attributes
    ----------
    takes : which of the config keys `learner`, `view` and `by` it takes.
    parts : the number of other models that it builds on.
    baseline : it finds no structure in the data, so it is a rival that sliced models must beat.
    routes_on_view : the view picks a row's slice in prediction, and not only in planning.
    representation : the default one.
    decomposition, learner, learner_settings : for a method that is another's estimator with a
        plan and a learner of its own. A config gives those settings, here with their defaults,
        beside the method's.
    """

    name: str
    classifier: Any
    regressor: Any = None
    takes: tuple[str, ...] = ("learner",)
    parts: int = 0
    baseline: bool = False
    routes_on_view: bool = False
    representation: str = "scaled"
    decomposition: Any = None
    learner: str | None = None
    learner_settings: Settings = field(default_factory=dict)

    def estimator_type(self, task: str) -> Any:
        return self.regressor if task == "regression" else self.classifier

    def may_slice(self, settings: Settings) -> bool:
        return not self.baseline

    def twin(self, settings: Settings, max_rows: int | None) -> tuple[str, Settings]:
        """The method and the settings of the same model with one slice."""
        kept = {"calibrate": settings.get("calibrate"), "max_rows": max_rows}
        return "flat", {name: value for name, value in kept.items() if value}
