"""A few lines that tell the user how their table was read."""

from collections import defaultdict

from slicewise.columns.column import CLOCK, Column, given_columns
from slicewise.columns.text import and_more, listed
from slicewise.data.dataset import Dataset

_KINDS = {
    "number": "Numbers",
    "clock": "Times and durations, in hours",
    "flag": "Yes or no",
    "date": "Dates",
    "category": "Categories",
    "text": "Text",
    "embedding": "Embeddings",
}
_SHOWN = 12


def describe_reading(dataset: Dataset) -> list[str]:
    """The rows, the target, each kind of column, and the columns left out, by reason."""
    lines = [_rows(dataset), _target(dataset)]
    if dataset.pictures:
        n_rows, n_columns, n_channels = dataset.pictures.shape
        return [
            *lines,
            f"Pictures: {n_columns} by {n_rows} pixels, {'grey' if n_channels == 1 else 'in colour'}.",
        ]
    by_kind, columns = defaultdict(list), dataset.columns or []
    for name, positions in given_columns(columns).items():
        column = columns[positions[0]]
        text = (
            f"{name[:60]} ({len(positions):,} numbers)"
            if column.kind == "embedding"
            else _described(column)
        )
        by_kind["clock" if column.unit == CLOCK else column.kind].append(text)
    lines += [_line(title, by_kind[kind]) for kind, title in _KINDS.items() if kind in by_kind]
    by_reason = defaultdict(list)
    for name, reason in dataset.left_out.items():
        by_reason[reason].append(name[:60])
    return lines + [_line(f"Left out, {reason}", names) for reason, names in by_reason.items()]


def _rows(dataset: Dataset) -> str:
    parts = [f"{len(dataset.y):,}"]
    if n_test := int(dataset.given_test.sum()):
        parts.append(f"{n_test:,} of them given for testing")
    if n_unlabelled := int((~dataset.labelled).sum()):
        parts.append(f"{n_unlabelled:,} of them without a label")
    return f"Rows: {', '.join(parts)}."


def _target(dataset: Dataset) -> str:
    if dataset.classes is None:
        y = dataset.y[dataset.labelled]
        return f"Target: {dataset.target}, a number from {y.min():,.10g} to {y.max():,.10g}."
    classes = dataset.classes.tolist()
    return f"Target: {dataset.target}, with {len(classes):,} classes ({listed(classes, 5)})."


def _described(column: Column) -> str:
    details = []
    if column.kind == "category":
        details.append(f"{len(column.categories):,} values")
    if column.unit not in ("", CLOCK):
        details.append(column.unit)
    if column.notation not in ("", "."):
        details.append("decimal comma" if column.notation == "," else column.notation)
    if column.has_blanks:
        details.append("with blanks")
    return f"{column.name[:60]} ({', '.join(details)})" if details else column.name[:60]


def _line(title: str, items: list[str]) -> str:
    return f"{title} ({len(items):,}): {', '.join(items[:_SHOWN])}{and_more(len(items), _SHOWN)}."
