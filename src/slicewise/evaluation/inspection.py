"""What a fitted model turns out to be: flat or sliced, on all rows or on a sample."""

from collections.abc import Iterator

from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.utils import get_tags

from slicewise.core.arrays import Estimator
from slicewise.decompositions.plan import Whole
from slicewise.estimators.clustered import RoutedEstimator
from slicewise.estimators.engine import SlicedEstimator
from slicewise.models.routing import chosen_pipelines, routing_model
from slicewise.representations.scaling import MixedScaler


def _engines(estimator: Estimator) -> Iterator[SlicedEstimator]:
    """The estimator and, where one learner does all its work, slicewise's estimators inside that."""
    if members := chosen_pipelines(estimator):
        for member in members:
            yield from _engines(member)
        return
    estimator = getattr(estimator, "best_estimator_", estimator)
    estimator = estimator[-1] if isinstance(estimator, Pipeline) else estimator
    if isinstance(estimator, SlicedEstimator):
        yield estimator
        for inner in estimator.parts_ + estimator.estimators_ * (len(estimator.models_) == 1):
            yield from _engines(inner)


def has_slices(estimator: Estimator, n_rows: int) -> bool:
    """Several models on the very same rows and target are an ensemble, not slices."""
    for engine in _engines(estimator):
        if engine.decomposition_type is Whole:
            continue
        differ = getattr(engine, "fuzzy", False) or not isinstance(engine, RoutedEstimator)
        if differ and len(engine.models_) > 1:
            return True
        if any(model.n_rows < n_rows for model in engine.models_):
            return True
    return False


def sample_size(estimator: Estimator, n_rows: int) -> int | None:
    """The rows that it learned from, if they are fewer than the `n_rows` that it could have had."""
    limits = [getattr(engine, "max_rows", None) for engine in _engines(estimator)]
    return min((limit for limit in limits if limit and limit < n_rows), default=None)


def is_planned_with_labels(estimator: Estimator, view: list[Estimator]) -> bool:
    """Whether a training row's own label helped to pick its slice. In a cross-fitted column it did not."""
    steps, router = routing_model(estimator) or ([], estimator)
    clusterings = getattr(router.router_, "clusterings", [])
    clusterers = [clustering.cells.clusterer for clustering in clusterings]
    return any(
        get_tags(step).target_tags.required or getattr(step, "relevance", 0)
        for step in [*view, *steps, *clusterers]
        if step is not None
    )


def keeps_columns_apart(representation: list[Estimator]) -> bool:
    """Whether a linear model on it is a sum of parts that each read one column, and no text or embedding."""
    encoder, *steps = representation
    crosses = [cross for cross in getattr(encoder, "crosses_", []) if len(cross.columns) > 1]
    only_scales = all(
        isinstance(step, MixedScaler | MinMaxScaler | StandardScaler) for step in steps
    )
    is_opaque = getattr(encoder, "texts_", None) or "embedding" in (
        getattr(encoder, "kinds", None) or ()
    )
    return only_scales and not crosses and not is_opaque
