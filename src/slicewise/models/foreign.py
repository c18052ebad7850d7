"""Other libraries' objects, which skops stores. It builds only the types that it is told to trust."""

import io
import json
import sys
from collections.abc import Callable, Iterable
from typing import Any
from zipfile import ZipFile

from slicewise.models.stored_types import tag_of

# An object in skops's schema.
Node = dict[str, Any]

_SCHEMA = "schema.json"
_TORCH_ADAPTER = "sklearn.externals.array_api_compat.torch"
# Beyond scikit-learn's estimators, which skops trusts by itself.
TRUSTED_TYPES = frozenset(
    {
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


class UntrustedTypes(Exception):
    """Its argument is their names."""


class UnloadableObject(Exception):
    """The file is whole, but the installed libraries cannot build what it holds."""


def _skops() -> Any:
    """Its import walks all of scikit-learn, which would load an installed PyTorch for seconds."""
    hidden = "skops.io" not in sys.modules and _TORCH_ADAPTER not in sys.modules
    if hidden:
        sys.modules[_TORCH_ADAPTER] = None  # type: ignore[assignment]
    try:
        import skops.io
    finally:
        if hidden:
            sys.modules.pop(_TORCH_ADAPTER, None)
    return skops.io


def dump_foreign(parts: list[Any]) -> tuple[bytes, dict[str, str]]:
    """A skops file, and the versions of the libraries that it needs."""
    packages = set()

    def tagged(node: Node) -> Node:
        """Such as slicewise's learner inside the user's BaggingClassifier."""
        package = node["__module__"].partition(".")[0]
        packages.add(package)
        if package == "slicewise" and (tag := tag_of(node["__module__"], node["__class__"])):
            return node | {"__module__": package, "__class__": tag}
        return node

    data = _edited(_skops().dumps(parts), tagged)
    packages -= {"slicewise", *sys.stdlib_module_names}
    versions = {name: getattr(sys.modules.get(name), "__version__", "unknown") for name in packages}
    return data, {name: str(versions[name]) for name in sorted(packages)}


def load_foreign(data: bytes, edit: Callable[[Node], Node], trusted: Iterable[str] | None) -> Any:
    """Each node passes through `edit` first. With None for `trusted`, any type is built."""
    skops = _skops()
    data = _edited(data, edit)
    if trusted is None:
        trusted = skops.get_untrusted_types(data=data)
    allowed = TRUSTED_TYPES.union(trusted)
    try:
        return skops.loads(data, trusted=sorted(allowed))
    except skops.exceptions.UntrustedTypesFoundException:
        others = set(skops.get_untrusted_types(data=data)) - allowed
        raise UntrustedTypes(sorted(others)) from None
    except Exception as error:
        raise UnloadableObject(f"{type(error).__name__}: {error}") from error


def _edited(data: bytes, edit: Callable[[Node], Node]) -> bytes:
    """A node's children are edited before it is."""
    edited = io.BytesIO()
    with ZipFile(io.BytesIO(data)) as source, ZipFile(edited, "w") as target:
        schema = json.loads(
            source.read(_SCHEMA),
            object_hook=lambda item: edit(item) if "__loader__" in item else item,
        )
        target.writestr(_SCHEMA, json.dumps(schema, separators=(",", ":")))
        for name in source.namelist():
            if name != _SCHEMA:
                target.writestr(name, source.read(name))
    return edited.getvalue()
