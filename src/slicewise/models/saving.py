"""A model's file: skops, which runs no code on loading, with a header that says what it is."""

import json
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from slicewise import __version__
from slicewise.files.errors import InputError
from slicewise.files.writing import atomic

FORMAT = 1
FILE_NAME = "model.skops"
_HEADER = "slicewise.json"

# These names are part of the format: a class that moves needs a migration.
_OWN_TYPES = {
    "auto.estimators": "AutoSliceClassifier AutoSliceRegressor",
    "auto.features": "KernelFeatures",
    "decompositions.cells": "Cells",
    "decompositions.class_trees": "TreeRouter",
    "decompositions.clusters": "ClusterRouter Clustering",
    "decompositions.kmedoids": "KMedoids",
    "decompositions.segments": "SegmentRouter",
    "decompositions.tree_leaves": "TreeLeaves",
    "estimators.class_subsets": "OneVsOneClassifier OneVsRestClassifier",
    "estimators.class_tree": "ClassTreeClassifier",
    "estimators.clustered": "ClusteredClassifier ClusteredRegressor SegmentedClassifier SegmentedRegressor",
    "estimators.composed": "DiscriminantClassifier HybridClassifier",
    "estimators.costs": "CostSensitiveClassifier",
    "estimators.flat": "FlatClassifier FlatRegressor",
    "estimators.slice_fitting": "SliceModel",
    "foundation.conditioning": "Conditioner",
    "learners.boosting": "BoostingClassifier BoostingRegressor",
    "learners.c45": "C45Classifier",
    "learners.kernel": "KernelClassifier KernelRegressor",
    "learners.kernel_ridge": "KernelExpansion",
    "learners.logistic": "LogisticClassifier LogisticStack",
    "learners.svm": "StandardisedSVR",
    "models.novelty": "Novelty",
    "models.study_model": "StudyModel",
    "representations.axes": "Axes",
    "representations.encoding": "Feature RawColumn TableEncoder",
    "representations.scaling": "MixedScaler",
    "representations.umap_embedding": "UMAPEmbedding",
    "tables.columns": "Column",
}
TRUSTED_TYPES = frozenset(
    {f"slicewise.{module}.{name}" for module, names in _OWN_TYPES.items() for name in names.split()}
    | {
        "numpy.dtype",
        "sklearn.calibration._CalibratedClassifier",
        "sklearn.calibration._SigmoidCalibration",
        "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
        "sklearn.metrics._dist_metrics.EuclideanDistance64",
        "sklearn.neighbors._ball_tree.BallTree",
        "sklearn.neighbors._kd_tree.KDTree",
        "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
        "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
        "sklearn.tree._tree.Tree",
    }
)


def _write_header(path: Path, **content: Any) -> None:
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr(
            _HEADER, json.dumps({"format": FORMAT, "slicewise": __version__, **content})
        )


def save(model: Any, path: str | Path) -> None:
    import skops.io

    with atomic(path) as partial:
        skops.io.dump(model, partial)
        _write_header(partial)


def save_failure(cause: str, path: str | Path) -> None:
    """A stand-in that says why there is no model."""
    with atomic(path) as partial:
        partial.unlink(missing_ok=True)
        _write_header(partial, failure=cause)


def find_model(location: str | Path) -> Path:
    """A model's file, from itself, its folder, or the folder of a study with one data set."""
    path = Path(location).expanduser()
    found = [each for each in (path, path / FILE_NAME) if each.is_file()]
    found = found or sorted([*path.glob(f"results/*/{FILE_NAME}"), *path.glob(f"*/{FILE_NAME}")])
    if not found:
        raise InputError(f"There is no model in {path}. Give the folder of a finished study.")
    if len(found) > 1:
        raise InputError(
            f"{path} has several models. Give one of: {', '.join(str(each.parent) for each in found)}."
        )
    return found[0]


def load(location: str | Path, trusted: Iterable[str] = ()) -> Any:
    """Load a study's winning model, or the one in `results/<dataset>/models/<model>`.

    Only a fixed list of types is built. Name any other, such as LightGBM's, in `trusted`.
    """
    import skops.io
    from skops.io.exceptions import UntrustedTypesFoundException

    path = find_model(location)
    try:
        with zipfile.ZipFile(path) as archive:
            header = json.loads(archive.read(_HEADER))
        if "failure" in header:
            raise InputError(
                f"{path} holds no model, because its training failed: {header['failure']}"
            )
        if header["format"] > FORMAT:
            raise InputError(
                f"{path} was saved by slicewise {header['slicewise']}, in a newer format. Upgrade."
            )
        allowed = TRUSTED_TYPES.union(trusted)
        return skops.io.load(path, trusted=sorted(allowed))
    except (zipfile.BadZipFile, KeyError) as error:
        raise InputError(
            f"{path} is damaged or no slicewise model ({error}). Run the study again."
        ) from None
    except UntrustedTypesFoundException:
        others = sorted(set(skops.io.get_untrusted_types(file=path)) - allowed)
        raise InputError(
            f"{path} holds types that are not trusted by default: {others}. If you trust the file, "
            "name them with --trust, `trusted=`, or SLICEWISE_TRUST for MLflow."
        ) from None


def load_own(path: str | Path) -> Any:
    """For a file that this workflow has just written, whatever learner the config named."""
    import skops.io

    return load(path, skops.io.get_untrusted_types(file=path))
