"""A user's whole table in memory, without the rows that are no cases."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from slicewise.columns.column import Column
from slicewise.columns.inference import infer_column
from slicewise.columns.notation import Notations
from slicewise.columns.options import option_hint
from slicewise.columns.parsing import parse_column
from slicewise.columns.reader import require_column
from slicewise.core.arrays import Array
from slicewise.core.errors import InputError
from slicewise.data.specs import DataSpec
from slicewise.data.tables.extra_rows import without_extra_rows
from slicewise.data.tables.formats import read_chunks
from slicewise.data.tables.source import Source


@dataclass
class Table:
    """`frame` is indexed by row number in the file, and `target` is spelled as it is there."""

    frame: pd.DataFrame
    target: str
    source: Source
    notations: Notations

    def cells(self, name: str) -> pd.Series:
        return self.frame[require_column(name, self.frame.columns, "column")]

    def infer(self, name: str) -> Column:
        """The column's kind. Its values also help to settle how the file writes others."""
        cells = self.cells(name)
        column = infer_column(str(cells.name), cells, self.source.options.blanks)
        self.notations.observe(self.frame, [column])
        return column

    def settled(self, column: Column) -> Column:
        column = replace(column, name=str(self.cells(column.name).name))
        self.notations.observe(self.frame, [column])
        return self.notations.settled(column)

    def values(self, column: Column) -> Array:
        """Of the target or the time, where a value that is not understood cannot be passed over."""
        column = self.settled(column)
        cells = self.frame[column.name]
        values, unparsed = parse_column(column, cells)
        if unparsed.any():
            raise unreadable(column, cells[unparsed])
        return values


def unreadable(column: Column, cells: pd.Series, other_remedy: str = "") -> InputError:
    example = str(cells.iloc[0])
    spelling = "inf" if example == "-inf" else example
    remedies = f"{option_hint('blanks', repr(spelling))} {other_remedy}".strip()
    return InputError(
        f"Column {column.name!r} holds {column.kind}s, but row {cells.index[0]} has {example!r}. "
        f"Mend it or, if it means a missing value, give {remedies}."
    )


def read_table(path: str | Path, spec: DataSpec) -> Table:
    """A wrong target or a table past the limits is refused at the first sign."""
    source = Source(spec, Path(path), [str(spec.target)], limited=True)
    chunks = []
    n_rows = 0
    for chunk in read_chunks(source):
        if spec.target in source.embeddings:
            raise InputError(f"The target {spec.target!r} is made of lists. Choose another column.")
        target = _target_among(chunk.columns, str(spec.target))
        chunks.append(chunk)
        n_rows += len(chunk)
        source.check_size(n_rows, chunk.shape[1])
    if not n_rows:
        raise InputError(f"{Path(path).name} has no rows below its header. Save the table again.")
    # Chunks with different categories would otherwise lose the mark.
    marked = dict.fromkeys(chunks[0].select_dtypes("category").columns, "category")
    frame = pd.concat(chunks)
    frame, notes = without_extra_rows(frame.astype(marked) if marked else frame, target)
    if frame.empty:
        raise InputError(f"{Path(path).name} has only empty rows. Save the table again.")
    source.notes += notes
    return Table(_without_margins(frame), target, source, Notations(source))


def _target_among(names: pd.Index, target: str) -> str:
    if len(names) == 1 and target != names[0] and target in names[0]:
        raise InputError(
            f"The table seems to have one column, {names[0][:60]!r}. "
            f"Give {option_hint('separator', 'CHARACTER')}."
        )
    return require_column(target, names, "target")


def _without_margins(frame: pd.DataFrame) -> pd.DataFrame:
    """Columns with neither a name nor a value are not part of the table."""
    unnamed = [name for n, name in enumerate(frame.columns, 1) if name == f"column {n}"]
    return frame.drop(columns=[name for name in unnamed if frame[name].isin([""]).all()])
