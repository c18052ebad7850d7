"""`slicewise suggest`: the unlabelled rows most worth labelling next."""

import sys
from argparse import Namespace
from pathlib import Path

import numpy as np

from slicewise.cli.arguments import given, local_file, read_options
from slicewise.cli.output_file import check_output
from slicewise.cli.study_folder import CONFIG, read_config
from slicewise.config.loading import load_study
from slicewise.core.errors import InputError
from slicewise.data.features import read_features
from slicewise.data.locations import file_name, is_url
from slicewise.data.specs import DataSpec
from slicewise.data.table import read_table
from slicewise.data.target import read_target
from slicewise.estimators.suggesting import suggest
from slicewise.files.writing import write_csv, write_rows
from slicewise.representations.encoding import TableEncoder
from slicewise.representations.scaling import MixedScaler


def _spec(arguments: Namespace) -> tuple[DataSpec, Path]:
    folder = Path(arguments.source)
    holds_parts = arguments.target and not (folder / CONFIG).exists()
    if folder.is_dir() and not holds_parts:
        datasets = load_study(read_config(folder)).datasets
        tables = [name for name, spec in datasets.items() if spec.source == "table"]
        if len(tables) != 1:
            raise InputError(f"The study has {len(tables)} tables. Name one, with --target.")
        return _with_its_download(datasets[tables[0]], folder, tables[0]), folder
    if not arguments.target:
        raise InputError("Name the column of the labels, with --target COLUMN.")
    options = read_options(arguments).model_dump() | given(arguments, "target", "task")
    return DataSpec(table=arguments.source, **options), Path()


def _with_its_download(spec: DataSpec, folder: Path, name: str) -> DataSpec:
    """The config does not keep a URL's secrets, so such a table cannot be fetched again."""
    url = str(spec.table)
    download = Path("results", name, "download", f"table-{file_name(url)}")
    if is_url(url) and "${" in url and (folder / download).exists():
        return spec.model_copy(update={"table": str(download)})
    return spec


def command(arguments: Namespace) -> int:
    """The table is read afresh, so that labels added since the study count."""
    if arguments.count < 1:
        raise InputError("--count must be at least 1.")
    spec, folder = _spec(arguments)
    with local_file(str(spec.table), folder) as path:
        if arguments.out:
            check_output(arguments.out, path, study=folder)
        table = read_table(path, spec)
    features = read_features(table, spec)
    _, y, labelled = read_target([table], spec)
    if labelled.all():
        raise InputError(f"Every row has a {table.target!r}. Add rows with it left blank.")
    for note in table.source.notes + features.notes:
        print(f"Note: {note}", file=sys.stderr)
    encoder = TableEncoder([column.kind for column in features.columns])
    X = MixedScaler().fit_transform(encoder.fit_transform(features.parsed))
    y = np.where(labelled, y, np.nan)
    chosen = table.frame.iloc[suggest(X, y, arguments.count, regression=spec.task == "regression")]
    cells = chosen.astype(object).where(chosen.notna(), None)
    rows = [["row", *cells.columns], *cells.itertuples()]
    if arguments.out:
        write_csv(arguments.out, rows)
        print(f"{len(chosen)} rows to label, best first, are in {arguments.out}.")
    else:
        write_rows(sys.stdout, rows)
    return 0
