"""ARFF, the format of Weka and OpenML."""

import re
from collections.abc import Iterator
from contextlib import suppress

import arff
import pandas as pd

from slicewise.data.tables.opening import choose_encoding, open_lines
from slicewise.data.tables.source import Source

_ATTRIBUTE = re.compile(r"""\s*@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(.*?)\s*""", re.IGNORECASE)
_JAVA_CODES = {
    "yyyy": "%Y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "dd": "%d",
    "HH": "%H",
    "mm": "%M",
    "ss": "%S",
    "'": "",
}


def read_arff(source: Source) -> Iterator[pd.DataFrame]:
    date_formats: dict[str, str] = {}
    with open_lines(source.path, choose_encoding(source)) as lines:
        try:
            content = arff.load(_simplified(line, date_formats) for line in lines)
        except arff.ArffException as error:
            raise ValueError(str(error)) from error
    frame = pd.DataFrame(content["data"], columns=[name for name, _ in content["attributes"]])
    for name, java in date_formats.items():
        codes = re.sub("|".join(_JAVA_CODES), lambda code: _JAVA_CODES[code[0]], java)
        with suppress(ValueError):  # Dates in another format stay text, and are read as in a CSV.
            frame[name] = pd.to_datetime(frame[name], format=codes or "ISO8601")
    nominal = {name: "category" for name, kind in content["attributes"] if isinstance(kind, list)}
    yield frame.astype(nominal)


def _simplified(line: str, date_formats: dict[str, str]) -> str:
    """liac-arff knows neither dates nor ranges, and cuts the fractions off an `integer`."""
    declared = _ATTRIBUTE.fullmatch(line)
    if declared is None:
        return line
    name, kind = declared.groups()
    if kind.lower().startswith("date"):
        date_formats[name.strip("'\"")] = kind[4:].strip().strip('"')
        kind = "string"
    elif kind.lower().startswith(("integer", "real", "numeric")):
        kind = "numeric"
    return f"@attribute {name} {kind}"
