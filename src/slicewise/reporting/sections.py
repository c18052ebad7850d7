"""From one data set's summary to what its part of the page shows."""

from collections import defaultdict
from typing import Any

import numpy as np

from slicewise.evaluation.metrics import METRICS
from slicewise.reporting import figures

_MAX_MATRIX_CLASSES = 30
_LISTED_CONFUSIONS = 20
_LEAST_SWEEP = 3
Summary = dict[str, Any]


def scored_rows(summary: Summary) -> list[dict[str, Any]]:
    return [row for row in summary["leaderboard"] if row["status"] == "ok"]


def classic_against_clustered(summary: Summary) -> list[dict[str, Any]]:
    """Siebers's Table 1: each clustered model beside the same learner on all rows."""
    rows, metric = {row["model"]: row for row in scored_rows(summary)}, summary["metric"]
    return [
        row
        | {
            "classic": flat[metric],
            "clustered": row[metric],
            "silhouette": summary["models"][name]["silhouette"],
        }
        for name, row in sorted(rows.items())
        if summary["models"][name]["silhouette"] is not None
        and (flat := rows.get(row["counterpart"]))
    ]


def section(summary: Summary, brief: bool) -> dict[str, Any]:
    """A `brief` section, one among many, has tables but no figures."""
    rows, verdict, models = scored_rows(summary), summary["verdict"], summary["models"]
    metric, classes = METRICS[summary["metric"]], summary["about"]["classes"]
    featured = [
        name
        for name in dict.fromkeys(
            verdict.get(key) for key in ("winner", "best_sliced", "best_flat")
        )
        if name in models
    ]
    shown: dict[str, Any] = summary | {
        "metric": metric,
        "decision_metric": METRICS[summary["decision_metric"]],
        "table_one": classic_against_clustered(summary),
        "profiles": {name: models[name]["slices"] for name in summary["profiled"]},
        "featured": featured,
        "confusions": {
            row["model"]: _confusions(models[row["model"]]["confusions"], classes)
            for row in rows
            if classes and (not brief or row["model"] in featured)
        },
        "figures": defaultdict(list),
    }
    if rows and not brief:
        _draw(summary, featured, shown["figures"])
    return shown


def _confusions(cells: list[list[int]], classes: list[Any]) -> dict[str, Any]:
    if len(classes) > _MAX_MATRIX_CLASSES:
        worst = sorted((cell for cell in cells if cell[0] != cell[1]), key=lambda cell: -cell[2])
        return {
            "worst": [
                (classes[true], classes[guess], n) for true, guess, n in worst[:_LISTED_CONFUSIONS]
            ]
        }
    matrix = np.zeros((len(classes), len(classes)), int)
    for true, guess, count in cells:
        matrix[true, guess] = count
    shade = np.sqrt(matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1))
    return {
        "matrix": [
            list(zip(*row, strict=True))
            for row in zip(matrix.tolist(), shade.tolist(), strict=True)
        ]
    }


def _draw(summary: Summary, featured: list[str], drawn: dict[str, list[tuple[str, str]]]) -> None:
    """Add each figure, with its caption, under the heading where it belongs."""
    rows, models, metric = scored_rows(summary), summary["models"], METRICS[summary["metric"]]
    sliced = {name for name, own in models.items() if own["sliced"]}
    caption = (
        "Score against cost, with 95% intervals. Circles are sliced models, squares baselines."
    )
    if rows[0][metric.name] is not None:
        drawn["cost"].append((figures.score_against_cost(rows, sliced, metric), caption))
    if bands := {
        name: models[name]["calibration"] for name in featured if models[name].get("calibration")
    }:
        caption = "Calibration on test rows: the diagonal is honest. Area shows the number of rows."
        drawn["cost"].append((figures.calibration(bands), caption))
    for name in featured if summary["about"]["classes"] is None else ():
        drawn["residuals"].append(
            (figures.residuals(*models[name]["residuals"]), f"Residuals of {name} on test rows.")
        )
    for name in (row["model"] for row in rows if models[row["model"]]["tree"]):
        if len(drawn["trees"]) < 2 and (
            picture := figures.class_tree(models[name]["tree"], models[name]["slices"])
        ):
            drawn["trees"].append(
                (
                    picture,
                    f"The tree of {name}. Each split shows its accuracy on test rows of its classes.",
                )
            )
    for number, each in enumerate(summary["maps"]):
        if number and each["positions"] == summary["maps"][0]["positions"]:
            continue
        where = f"on the two leading axes of the rows as {each['model']} sees them"
        drawn["maps"].append(
            (
                figures.point_map(each["positions"], each["y"], summary["about"]["classes"]),
                f"The target, {where}.",
            )
        )
        if each["slices"]:
            names = [piece["id"] for piece in models[each["model"]]["slices"]]
            drawn["maps"].append(
                (
                    figures.point_map(each["positions"], each["slices"], names),
                    f"The slices of {each['model']}, on the same axes.",
                )
            )
    _draw_papers(summary, drawn)


def _draw_papers(summary: Summary, drawn: dict[str, list[tuple[str, str]]]) -> None:
    metric, sizes = METRICS[summary["metric"]], defaultdict(dict)  # type: ignore[var-annotated]
    for row in sorted(scored_rows(summary), key=lambda row: row["dimensions"]):
        sizes[f"{row['method']}, {row['learner']}"][row["dimensions"]] = row[metric.name]
    if sweeps := {
        name: (list(own), list(own.values()))
        for name, own in sizes.items()
        if len(own) >= _LEAST_SWEEP
    }:
        drawn["cost"].append(
            (
                figures.lines(sweeps, "dimensions", metric.label, doubling=True),
                "The score against the size of the representation.",
            )
        )
    for measure in ("precision", "recall") if summary["exploration"] else ():
        curves = zip(
            summary["about"]["classes"], summary["exploration"][f"{measure}_by_k"], strict=True
        )
        series = {label: (range(2, len(curve) + 2), curve) for label, curve in curves}
        caption = f"Each class's {measure} in the k-means cluster that holds most of it."
        drawn["exploration"].append((figures.lines(series, "clusters", measure), caption))
