"""Opening what older versions saved. Nothing else in slicewise knows of old files.

Format 1 was one skops file, which named classes by the modules of slicewise 0.1.0. Its class
names became the tags of format 2. Configs import this module, so heavy imports wait until used.
"""

import json
import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any
from zipfile import ZipFile

from slicewise.models import stored_types
from slicewise.models.foreign import Node, load_foreign
from slicewise.models.stored_types import PATHS, State, public_state, tag_of

# The attributes that format 1 lacks, with values that predict as it did.
_ADDED_IN_2: dict[str, State] = {
    "Axes": {"usual": None},
    "AutoSliceClassifier AutoSliceRegressor": {
        "image_shape": None,
        "flat_rows": None,
        "settings": None,
        "settings_": None,
        "members_": [],
    },
    "BoostingClassifier BoostingRegressor": {"n_bags": None, "n_jobs": None},
    "BoostingRegressor": {"loss": None},
    "ClassTreeClassifier ClusteredClassifier ClusteredRegressor DiscriminantClassifier "
    "FlatClassifier FlatRegressor HybridClassifier OneVsOneClassifier OneVsRestClassifier "
    "SegmentedClassifier SegmentedRegressor KernelFeatures TreeLeaves": {"conditioner_": None},
    "Clustering": {"conditioner": None},
    "Column": {
        "code_page": "cp1252",
        "notation": "",
        "blanks": (),
        "has_words": False,
        "grouped_sizes": (),
        "dotted": False,
        "first_year": 1970,
        "offsets": (0,),
        "zone": "",
        "blank_level": None,
        "has_text": False,
        "hashes": None,
        "salt": "",
    },
    "KernelFeatures": {"floor_": None, "gains": None, "focus": 0.0, "columns_": None},
    "KMedoids MixedScaler": {"usual_": None},
    "SegmentedClassifier": {"calibrate": False},
    "SliceModel": {"sides": None},
    "StudyModel": {"intervals": None, "pictures": None},
    "TableEncoder": {
        "segment_columns": None,
        "random_state": None,
        "usual_ranges_": {},
        "target_means_": {},
        "crosses_": [],
        "texts_": {},
    },
}


def current_path(path: str) -> str:
    """Today's import path for a class that a config of 0.1.0 names. Any other path stays."""
    return PATHS.get(path.rpartition(".")[2], path) if path.startswith("slicewise.") else path


def _from_format_1(tag: str, state: State) -> State:
    from slicewise.core.trees import Trees
    from slicewise.decompositions.tree_leaves import numbered_leaves
    from slicewise.learners.boosting.losses import LOGISTIC, NAMES, SOFTMAX

    if "booster_" in state:
        baseline, *trees = state.pop("booster_")
        n_turns = baseline.size
        state |= {"baseline_": baseline.ravel(), "trees_": Trees.from_nodes(trees, n_turns)}
        state["loss_"] = (
            "squared"
            if tag == "BoostingRegressor"
            else NAMES[LOGISTIC if n_turns == 1 else SOFTMAX]
        )
        state |= {"n_iter_": len(trees) // n_turns, "feature_importances_": None}
    if tag == "TreeLeaves" and "tree_" in state:
        nodes = state["tree_"]
        state["tree_"] = numbered_leaves(
            nodes["left_child"], nodes["right_child"], nodes["feature"], nodes["threshold"]
        )
    added = {
        name: value
        for tags, attributes in _ADDED_IN_2.items()
        if tag in tags.split()
        for name, value in attributes.items()
    }
    # A learned attribute would make an estimator that was never fitted look fitted.
    fitted = any(name.endswith("_") for name in state)
    return {name: added[name] for name in added if fitted or not name.endswith("_")} | state


# The first step takes an object's state from format 1 to 2. A new format adds a step.
_STEPS: list[Callable[[str, State], State]] = [_from_format_1]
FORMAT = len(_STEPS) + 1


def restore(file_format: int, tag: str, state: State) -> Any:
    """Today's object for a stored one."""
    state = dict(public_state(tag, state))
    for step in _STEPS[file_format - 1 :]:
        state = step(tag, state)
    return stored_types.restore(tag, state)


def load_skops(data: bytes, file_format: int, trusted: Iterable[str] | None) -> Any:
    """A whole file of format 1, or the other libraries' objects in a later one."""
    if trusted is not None:
        calls = restore, _raw_scores, _sklearn_tree
        trusted = [*trusted, *(f"{__name__}.{call.__name__}" for call in calls)]
    return load_foreign(data, partial(_upgraded_node, file_format), trusted)


def format_1_libraries(archive: ZipFile) -> dict[str, str]:
    """The header recorded none, but scikit-learn's estimators carry its version."""
    version = re.search(
        rb'"_sklearn_version".*?\\"(.+?)\\"', archive.read("schema.json"), re.DOTALL
    )
    return {"sklearn": version[1].decode()} if version else {}


def _upgraded_node(file_format: int, node: Node) -> Node:
    """Make skops call `restore` for the types that have a tag, and never look for old modules."""
    module, name = node["__module__"], node["__class__"]
    if node["__loader__"] == "TreeNode":
        return _call(node, _sklearn_tree, node["__reduce__"]["args"], node["content"])
    if node["__loader__"] != "ObjectNode":
        return node
    if module.startswith("sklearn."):
        node = _for_sklearn_1_10(node)
    tag = name if module.partition(".")[0] == "slicewise" else tag_of(module, name)
    if tag not in PATHS:
        return node
    _keep_only_arrays(tag, _attributes(node))
    return _call(node, restore, _plain(file_format), _plain(tag), node["content"])


def _for_sklearn_1_10(node: Node) -> Node:
    """An object of an earlier scikit-learn, changed so that it predicts as it did."""
    module, name = node["__module__"], node["__class__"]
    if module in ("sklearn.tree._classes", "sklearn.ensemble._forest"):
        _add_none(node, "categorical_features")
        if "n_features_in_" in _attributes(node):
            _add_none(node, "is_categorical_")
    elif module == "sklearn.linear_model._passive_aggressive":  # Now a setting of SGD.
        return node | {
            "__module__": "sklearn.linear_model._stochastic_gradient",
            "__class__": name.replace("PassiveAggressive", "SGD"),
        }
    elif name == "CalibratedClassifierCV" and _sklearn_version(node) < (1, 10):
        for fold in _attributes(node).get("calibrated_classifiers_", {}).get("content", []):
            parts = _attributes(fold)
            parts["estimator"] = _call({}, _raw_scores, parts["estimator"], parts["method"])
    return node


def _sklearn_version(node: Node) -> tuple[int, ...]:
    version = json.loads(_attributes(node)["_sklearn_version"]["content"])
    return tuple(map(int, re.findall(r"\d+", version)[:2]))


def _raw_scores(estimator: Any, method: str) -> Any:
    return stored_types.restore("RawScores", {"estimator": estimator, "method": method})


def _keep_only_arrays(tag: str, attributes: dict[str, Node]) -> None:
    """Of scikit-learn's private objects, so that they need not load in the installed version."""
    if tag.startswith("Boosting") and "booster_" in attributes:
        booster = _attributes(attributes["booster_"])
        rounds = booster["_predictors"]["content"]
        trees = [_attributes(tree)["nodes"] for trees in rounds for tree in trees["content"]]
        attributes["booster_"] = _tuple(booster["_baseline_prediction"], *trees)
    elif tag == "TreeLeaves" and attributes.get("tree_", {}).get("__loader__") == "ObjectNode":
        _, state = _attributes(attributes["tree_"])["tree_"]["content"]["content"]
        attributes["tree_"] = state["content"]["nodes"]
    elif "_tree" in attributes:  # k-NN builds it again.
        attributes["_tree"] = _plain(None)


def _sklearn_tree(arguments: tuple[Any, ...], state: State) -> Any:
    """scikit-learn 1.10 gave trees categorical splits, and refuses trees from before."""
    import numpy as np
    from sklearn.tree._tree import NODE_DTYPE, Tree

    old = state["nodes"]
    if "split_kind" not in old.dtype.names:
        nodes = np.zeros(len(old), NODE_DTYPE)
        for field in old.dtype.names:
            nodes[field] = old[field]
        nodes["split_kind"] = np.where(old["left_child"] < 0, -1, 0)  # A leaf, or a numeric split.
        n_categories = np.full(arguments[0], -1, np.intp)
        arguments = (*arguments, n_categories)
        state = state | {"nodes": nodes}
    tree = Tree(*arguments)
    tree.__setstate__(state)
    return tree


def _attributes(node: Node) -> dict[str, Node]:
    return node["content"]["content"]


def _add_none(node: Node, name: str) -> None:
    if name not in _attributes(node):
        _attributes(node)[name] = _plain(None)
        node["content"]["key_types"]["content"].append(_builtin("str", "TypeNode", None))


def _call(node: Node, function: Callable[..., Any], *arguments: Node) -> Node:
    return {
        "__module__": __name__,
        "__class__": function.__name__,
        "__loader__": "ConstructorFromReduceNode",
        "content": _tuple(*arguments),
    } | {key: node[key] for key in ("__id__", "protocol") if key in node}


def _plain(value: Any) -> Node:
    return _builtin("str", "JsonNode", json.dumps(value))


def _tuple(*items: Node) -> Node:
    return _builtin("tuple", "TupleNode", list(items))


def _builtin(name: str, loader: str, content: Any) -> Node:
    return {"__module__": "builtins", "__class__": name, "__loader__": loader, "content": content}
