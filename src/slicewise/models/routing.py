"""Looking inside a fitted estimator for the model that sends rows to slices."""

from sklearn.pipeline import Pipeline

from slicewise.core.arrays import Array, Estimator, Matrix
from slicewise.core.parsed import Parsed
from slicewise.estimators.clustered import RoutedEstimator


def apply_steps(steps: list[Estimator], X: Matrix | Parsed) -> Matrix:
    for step in steps:
        X = step.transform(X)
    return X


def chosen_pipelines(learner: Estimator) -> list[Pipeline]:
    """The members of the blend that an `AutoSlice` learner chose, or its one pipeline."""
    chosen = getattr(learner, "best_estimator_", None)
    if not isinstance(chosen, Pipeline):
        return []
    return list(getattr(chosen[-1], "members_", {"only": chosen}).values())


def routing_model(estimator: Estimator) -> tuple[list[Estimator], RoutedEstimator] | None:
    """The model that sends rows to slices, if any, and the steps before it. Looks inside the search."""
    if isinstance(estimator, RoutedEstimator):
        return [], estimator
    for chosen in chosen_pipelines(estimator.estimators_[0]) if len(estimator.models_) == 1 else []:
        if isinstance(chosen[-1], RoutedEstimator):
            return [step for _, step in chosen.steps[:-1]], chosen[-1]
    return None


def nearest_slices(estimator: Estimator, routed_on: Matrix) -> Array | None:
    if (routing := routing_model(estimator)) is None:
        return None
    steps, routed = routing
    return routed.nearest_slice(apply_steps(steps, routed_on))
