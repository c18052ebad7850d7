"""What is known of where a data frame's cells came from, which helps to read them."""

from dataclasses import dataclass, field

from slicewise.columns.options import ReadOptions

_CONVERTERS = {"number": "pandas.to_numeric", "date": "pandas.to_datetime"}


@dataclass
class Origin:
    """As it is, for a frame in memory. A file adds what reading it has found out."""

    options: ReadOptions = field(default_factory=ReadOptions)
    separator: str = field(default="", init=False)
    # Columns whose text was made from stored numbers, so that a point is a decimal point.
    stored_numbers: set[str] = field(default_factory=set, init=False)
    # Columns that the format itself marks as no features, with the reason.
    left_out: dict[str, str] = field(default_factory=dict, init=False)

    def how_to_settle(self, kind: str) -> str:
        """The remedy for numbers or dates that read two ways."""
        return f"Convert it first, with {_CONVERTERS[kind]}."
