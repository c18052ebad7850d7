"""Find the structure in labelled data, train one model per slice, and test whether that pays."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names load on first use, so that importing the package costs nothing.
PUBLIC_MODULES = {
    "estimators.flat": "FlatClassifier FlatRegressor",
    "estimators.class_subsets": "OneVsOneClassifier OneVsRestClassifier",
    "estimators.clustered": "ClusteredClassifier ClusteredRegressor SegmentedClassifier SegmentedRegressor",
    "estimators.class_tree": "ClassTreeClassifier",
    "estimators.composed": "DiscriminantClassifier HybridClassifier",
    "estimators.costs": "CostSensitiveClassifier",
    "estimators.auto.estimators": "AutoSliceClassifier AutoSliceRegressor",
    "estimators.auto.pictures": "AutoPictureFeatures",
    "estimators.scorecard.estimators": "ScorecardClassifier ScorecardRegressor",
    "estimators.suggesting": "suggest",
    "learners.additive.estimators": "AdditiveClassifier AdditiveRegressor",
    "learners.boosting.estimators": "BoostingClassifier BoostingRegressor",
    "learners.c45": "C45Classifier",
    "learners.kernel": "KernelClassifier KernelRegressor",
    "learners.logistic": "LogisticClassifier",
    "decompositions.kmedoids": "KMedoids",
    "decompositions.tree_leaves": "TreeLeaves",
    "representations.pictures.features": "PictureFeatures",
    "representations.scaling": "MixedScaler",
    "representations.umap_embedding": "UMAPEmbedding",
    "models.saving": "load",
}
_HOMES = {name: module for module, names in PUBLIC_MODULES.items() for name in names.split()}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'slicewise' has no attribute {name!r}")
    return getattr(import_module(f"slicewise.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
