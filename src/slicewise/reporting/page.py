"""The whole page."""

import os
import platform
from typing import Any

import matplotlib
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.colors import to_hex

from slicewise.evaluation.metrics import METRICS
from slicewise.reporting import figures
from slicewise.reporting.sections import Summary, classic_against_clustered, section

# A study with more data sets compares them; figures for each would bury that.
_MAX_ILLUSTRATED = 4


def _across_datasets(summaries: dict[str, Summary]) -> dict[str, Any] | None:
    pairs: list[dict[str, Any]] = [
        pair | {"dataset": name, "generated": summary["about"]["source"] == "blobs"}
        for name, summary in summaries.items()
        if METRICS[summary["metric"]].share
        for pair in classic_against_clustered(summary)
    ]
    if len({pair["dataset"] for pair in pairs}) < 3:
        return None
    table: dict[str, dict[str, Any]] = {}
    for pair in sorted(pairs, key=lambda pair: (pair["generated"], -pair["silhouette"])):
        table.setdefault(pair["dataset"], {})[pair["model"]] = pair
    models = sorted({pair["model"] for pair in pairs})
    return {
        "models": models,
        "columns": [f"{model}#" for model in models],
        "table": table,
        "figure": figures.gain_against_distinctness(pairs),
    }


def render(study: dict[str, Any], summaries: dict[str, Summary]) -> str:
    templates = Environment(
        loader=PackageLoader("slicewise.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals["METRICS"] = METRICS
    templates.globals["segment_colour"] = lambda *place: to_hex(figures.colour(*place))
    brief = len(summaries) > _MAX_ILLUSTRATED
    with matplotlib.rc_context(figures.STYLE):
        sections = {name: section(summary, brief) for name, summary in summaries.items()}
        across = _across_datasets(summaries)
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    return templates.get_template("page.html").render(
        study, sections=sections, across=across, brief=brief, machine=machine
    )
