"""A run's tables and pictures."""

from pathlib import Path
from typing import Any

import matplotlib

from slicewise.files.writing import write_csv, write_records
from slicewise.reporting import figures


def write_artifacts(folder: Path, summary: dict[str, Any], details: dict[str, Any]) -> None:
    write_records(folder / "folds.csv", details["folds"])
    if details["slices"]:
        write_records(folder / "slices.csv", details["slices"])
    if not (classes := summary["about"]["classes"]):
        return
    counts = figures.confusion_shades(details["confusions"], len(classes))[0].tolist()
    rows = ([label, *row] for label, row in zip(classes, counts, strict=True))
    write_csv(folder / "confusion_matrix.csv", [["true \\ predicted", *classes], *rows])
    with matplotlib.rc_context(figures.STYLE):
        pictures = {
            "confusion_matrix": figures.confusion_matrix(details["confusions"], classes),
            "tree": details["tree"] and figures.class_tree(details["tree"], details["slices"]),
        }
        for name, axes in pictures.items():
            if axes:
                (folder / f"{name}.svg").write_bytes(figures.svg(axes))
