"""A model as MLflow stores it: with its signature, an example, its code and its requirements."""

import io
import shutil
import textwrap
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd

from slicewise.columns.column import Column, given_columns
from slicewise.columns.reader import RowReader
from slicewise.reporting.tracking import shipped_loader
from slicewise.representations.coding import encoder_of

_LOADER = "slicewise_loader"
_MAX_LIST_CHARACTERS = 2000


@dataclass(frozen=True)
class Environment:
    """`sources` has the files to ship, by their names in the archive."""

    requirements: list[str]
    sources: dict[str, Path]


def description_of(model: Any) -> str:
    """For the model's page, which does not show a signature. As code, so that names stay text."""
    inputs = [
        f"{name}: {model.columns[own[0]].kind}"
        for name, own in given_columns(model.columns or []).items()
    ]
    heading = "**Inputs**, as raw cells; any may be blank:" if inputs else "**Inputs**:"
    if model.pictures:
        inputs = [
            "pictures, each a file in base64",
            f"or an array of the shape {model.pictures.shape}",
        ]
    inputs = inputs or [f"{model.n_features_in_} numbers a row"]
    explained = model.explain_values(
        model.read(example := _example(model), RowReader(model.columns or [])), example
    )
    return "\n\n".join(
        [
            heading,
            _as_code(inputs),
            '**Outputs**: the prediction or, with `params={"explain": true}`, these columns:',
            _as_code(["row", *explained]),
        ]
    )


def _as_code(entries: list[str]) -> str:
    text = textwrap.shorten(", ".join(entries), _MAX_LIST_CHARACTERS, placeholder=" ...")
    return textwrap.indent(textwrap.fill(text, 90), "    ")


def save_model(
    folder: Path, model: Any, model_file: str, environment: Environment, **about: Any
) -> None:
    """`about` has the ids of the run and of the logged model."""
    import mlflow

    description = mlflow.models.Model(**about)
    description.signature = _signature(model)
    with TemporaryDirectory() as scratch:
        loader = shutil.copy(shipped_loader.__file__, Path(scratch, f"{_LOADER}.py"))
        packages = Path(scratch, "packages.zip")
        packages.write_bytes(_zipped(tuple(environment.sources.items())))
        mlflow.pyfunc.save_model(
            folder,
            loader_module=_LOADER,
            data_path=model_file,
            code_paths=[str(loader), str(packages)],
            pip_requirements=environment.requirements,
            mlflow_model=description,
            signature=description.signature,
            input_example=_example(model),
        )


@lru_cache(maxsize=1)
def _zipped(sources: tuple[tuple[str, Path], ...]) -> bytes:
    """A study's models mostly ship the same files."""
    with ZipFile(content := io.BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, source in sources:
            archive.write(source, name)
    return content.getvalue()


def _signature(model: Any) -> Any:
    """Inputs may have any type: the model reads cells itself, and MLflow's checks would refuse blanks."""
    from mlflow.models import ModelSignature
    from mlflow.types.schema import AnyType, ColSpec, ParamSchema, ParamSpec, Schema

    inputs = [
        ColSpec(AnyType(), name, required=False) for name in given_columns(model.columns or [])
    ]
    inputs = inputs or [ColSpec(AnyType()) for _ in range(model.n_features_in_)]
    kind = "f" if model.classes_ is None else model.classes_.dtype.kind
    output = ColSpec({"f": "double", "i": "long", "b": "boolean"}.get(kind, "string"), "prediction")
    explain = ParamSpec("explain", "boolean", False)
    # No schema admits both files and arrays.
    return ModelSignature(
        None if model.pictures else Schema(inputs), Schema([output]), ParamSchema([explain])
    )


def _example(model: Any) -> Any:
    """Made up, since a real row would tell what the model file keeps to itself."""
    if model.columns is None:
        return np.zeros((1, model.n_features_in_))
    features = encoder_of(model.representation[0]).features_
    means = {feature.column: feature.fill for feature in features if feature.part == "value"}
    row = {}
    for name, positions in given_columns(model.columns).items():
        cells = [_cell(model.columns[n], means.get(n, 0.0)) for n in positions]
        row[name] = cells if model.columns[positions[0]].kind == "embedding" else cells[0]
    return pd.DataFrame([row])


def _cell(column: Column, mean: float) -> Any:
    if column.kind in ("number", "embedding"):
        return float(f"{mean:.3g}")
    return column.show(round(mean)) if column.kind in ("date", "flag") else f"a {column.kind}"
