"""Find the structure in labelled data, train one model per slice, and test whether that pays."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names load on first use, so that importing the package costs nothing.
_HOMES = {
    "AutoSliceClassifier": "auto.estimators",
    "AutoSliceRegressor": "auto.estimators",
    "BoostingClassifier": "learners.boosting",
    "BoostingRegressor": "learners.boosting",
    "C45Classifier": "learners.c45",
    "ClassTreeClassifier": "estimators.class_tree",
    "ClusteredClassifier": "estimators.clustered",
    "ClusteredRegressor": "estimators.clustered",
    "CostSensitiveClassifier": "estimators.costs",
    "DiscriminantClassifier": "estimators.composed",
    "FlatClassifier": "estimators.flat",
    "FlatRegressor": "estimators.flat",
    "HybridClassifier": "estimators.composed",
    "KMedoids": "decompositions.kmedoids",
    "KernelClassifier": "learners.kernel",
    "KernelRegressor": "learners.kernel",
    "LogisticClassifier": "learners.logistic",
    "MixedScaler": "representations.scaling",
    "OneVsOneClassifier": "estimators.class_subsets",
    "OneVsRestClassifier": "estimators.class_subsets",
    "SegmentedClassifier": "estimators.clustered",
    "SegmentedRegressor": "estimators.clustered",
    "TreeLeaves": "decompositions.tree_leaves",
    "UMAPEmbedding": "representations.umap_embedding",
    "load": "models.saving",
    "suggest": "suggesting.spread",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'slicewise' has no attribute {name!r}")
    return getattr(import_module(f"slicewise.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
