"""A Parquet file, or a folder of parts as Spark, Dask and pyarrow write it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds
from pyarrow import types

from slicewise.columns.embeddings import as_matrix, is_list_of_numbers, lengths_of, part_names
from slicewise.core.errors import InputError
from slicewise.data.tables.opening import open_bytes
from slicewise.data.tables.source import Source
from slicewise.files.folders import files_in

ENDINGS = (".parquet", ".pq")
_BATCH_ROWS = 50_000
_BATCH_CELLS = 10_000_000
# One null would otherwise turn these into floats, which round large identifiers.
_NULLABLE = {
    pa.int64(): pd.Int64Dtype(),
    pa.uint64(): pd.UInt64Dtype(),
    pa.bool_(): pd.BooleanDtype(),
}


def read_parquet(source: Source) -> Iterator[pd.DataFrame]:
    dataset = _dataset(source.path)
    source.check_size(dataset.count_rows(), len(dataset.schema))
    from_pandas = dataset.schema.pandas_metadata or {}
    for name in from_pandas.get("index_columns", []):
        if isinstance(name, str):  # A plain range is described, not stored.
            source.left_out[name] = "the row index that pandas stored"
    _find_embeddings(dataset, source)
    n_columns = len(dataset.schema) + sum(len(parts) - 1 for parts in source.embeddings.values())
    source.check_size(dataset.count_rows(), n_columns)
    n_rows = min(_BATCH_ROWS, max(_BATCH_CELLS // n_columns, 1))
    for batch in dataset.to_batches(batch_size=n_rows, batch_readahead=1, fragment_readahead=1):
        names = [name for name in batch.schema.names if name not in source.embeddings]
        table = pa.table([_readable(name, batch[name], source) for name in names], names)
        frame = _with_pandas_types(
            table.to_pandas(types_mapper=_NULLABLE.get), from_pandas.get("columns", [])
        )
        unfolded = [
            pd.DataFrame(as_matrix(name, batch[name], len(parts)), columns=parts, copy=False)
            for name, parts in source.embeddings.items()
        ]
        yield pd.concat([frame, *unfolded], axis=1) if unfolded else frame


def _find_embeddings(dataset: Any, source: Source) -> None:
    for name in (field.name for field in dataset.schema if is_list_of_numbers(field.type)):
        lengths: set[int] = set()
        for batch in dataset.to_batches(columns=[name], batch_size=_BATCH_ROWS, batch_readahead=1):
            if len(lengths := lengths | lengths_of(batch[name])) > 1:
                source.left_out[name] = (
                    f"made of lists of different lengths ({min(lengths):,} and {max(lengths):,})"
                )
                break
        if len(lengths) == 1:
            source.embeddings[name] = part_names(name, lengths.pop())


def _with_pandas_types(frame: pd.DataFrame, descriptions: list[dict[str, Any]]) -> pd.DataFrame:
    """Parquet itself stores periods, and categories that are numbers, as plain integers."""
    for column in descriptions:
        name = column.get("field_name")
        if name not in frame or frame[name].dtype.kind not in "iuf":
            continue
        if column["pandas_type"] == "categorical":
            frame[name] = frame[name].astype("category")
        elif column["numpy_type"].startswith("period["):
            ordinals = frame[name].to_numpy("int64", na_value=pd.NaT.value)
            frequency = pd.api.types.pandas_dtype(column["numpy_type"]).freq
            frame[name] = pd.PeriodIndex.from_ordinals(ordinals, freq=frequency)
    return frame


def _dataset(path: Path) -> Any:
    if path.is_dir():
        return _parts(path)
    if path.suffix.lower() in ENDINGS:
        return ds.dataset(path)
    with open_bytes(path) as file:
        fragment = ds.ParquetFileFormat().make_fragment(pa.py_buffer(file.read()))
    return ds.dataset(fragment.to_table())


def _parts(folder: Path) -> Any:
    parts = [str(path) for path in files_in(folder) if path.suffix.lower() in ENDINGS]
    if not parts:
        raise InputError("It is a folder without Parquet parts. Give the table's file.")
    layout = {"partitioning": "hive", "partition_base_dir": str(folder)}
    dataset = ds.dataset(parts, **layout)
    # By itself, pyarrow takes the first part's columns for all.
    schemas = [dataset.schema, *(part.physical_schema for part in dataset.get_fragments())]
    return ds.dataset(parts, pa.unify_schemas(schemas, promote_options="permissive"), **layout)


def _readable(name: str, values: Any, source: Source) -> Any:
    kind = getattr(values.type, "storage_type", values.type)
    if types.is_nested(kind):
        source.left_out.setdefault(name, "made of lists or records, not of single values")
        return pa.nulls(len(values), pa.string())
    if types.is_decimal(kind):
        return values.cast(pa.float64() if kind.scale else pa.string())
    if types.is_binary(kind) or types.is_large_binary(kind) or types.is_fixed_size_binary(kind):
        values = getattr(values, "storage", values)
        try:
            return values.cast(pa.string())
        except pa.ArrowInvalid:
            source.left_out[name] = "binary data"
            # As text, it can still name the groups of a split.
            return pa.array([(value or b"").hex() for value in values.to_pylist()], pa.string())
    return values
