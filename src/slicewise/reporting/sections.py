"""From one data set's summary to what its part of the page shows."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

from slicewise.evaluation.metrics import METRICS
from slicewise.reporting import figures
from slicewise.reporting.slices import shown_slices
from slicewise.reporting.terms import terms

# More would not fit across a printed page.
_MAX_MATRIX_CLASSES = 15
_LISTED_CONFUSIONS = 10
_LISTED_COLUMNS = 12
_LEAST_SWEEP = 3
_MAX_TREES = 2
_PICTURED_SPLITS = 9
Summary = dict[str, Any]
Captioned = Iterator[tuple[str, str]]


def scored_rows(summary: Summary) -> list[dict[str, Any]]:
    return [row for row in summary["leaderboard"] if row["status"] == "ok"]


def classic_against_clustered(summary: Summary) -> list[dict[str, Any]]:
    """Siebers's Table 1: each clustered model beside the same learner on all rows."""
    rows = {row["model"]: row for row in scored_rows(summary)}
    metric = summary["metric"]
    pairs = []
    for name, row in sorted(rows.items()):
        silhouette = summary["models"][name]["silhouette"]
        if (
            row["method"] != "segmented"
            and silhouette is not None
            and (flat := rows.get(row["counterpart"]))
        ):
            scores = {"classic": flat[metric], "clustered": row[metric], "silhouette": silhouette}
            pairs.append(row | scores)
    return pairs


def section(summary: Summary, brief: bool) -> dict[str, Any]:
    """A `brief` section, one among many, has tables but no figures."""
    rows = scored_rows(summary)
    models = summary["models"]
    classes = summary["about"]["classes"]
    best = (summary["verdict"].get(key) for key in ("winner", "best_sliced", "best_flat"))
    featured = [name for name in dict.fromkeys(best) if name in models]
    return summary | {
        "metric": METRICS[summary["metric"]],
        "decision_metric": METRICS[summary["decision_metric"]],
        "table_one": classic_against_clustered(summary),
        "blends": {name: models[name]["members"] for name in featured if models[name]["members"]},
        "profiles": {
            name: shown_slices(models[name]["slices"], METRICS[summary["metric"]])
            for name in summary["profiled"]
        },
        "slice_pictures": {
            name: dict(
                zip((piece["id"] for piece in models[name]["slices"]), pictures, strict=False)
            )
            for name in summary["profiled"]
            if (pictures := summary["pictures"][name])
        },
        "class_pictures": _class_pictures(summary),
        "terms": terms(summary),
        "other_scores": _other_scores(summary),
        "importances": [
            entry
            for entry in (summary["saved"] or {}).get("importances", [])[:_LISTED_COLUMNS]
            if entry["importance"] > 0
        ],
        "confusions": {
            row["model"]: _confusions(models[row["model"]]["confusions"], classes)
            for row in rows
            if classes and row["model"] in featured
        },
        "figures": _figures(summary, featured) if rows and not brief else defaultdict(list),
    }


def _class_pictures(summary: Summary) -> dict[str, Any] | None:
    """The first splits of the best tree, with a typical picture of each class."""
    for name, pictures in summary["pictures"].items():
        if pictures and summary["models"][name]["tree"]:
            by_class = dict(zip(summary["about"]["classes"], pictures, strict=False))
            splits = sorted(
                summary["models"][name]["slices"], key=lambda split: -sum(map(len, split["sides"]))
            )
            return {"model": name, "splits": splits[:_PICTURED_SPLITS], "of": by_class}
    return None


def _other_scores(summary: Summary) -> dict[str, str]:
    """The leaderboard's further columns."""
    classes = summary["about"]["classes"]
    names = ["rmse", "mae", "r2"]
    if classes:
        names = [
            summary["decision_metric"],
            "roc_auc" if len(classes) == 2 else "accuracy",
            "log_loss",
        ]
    return {
        name: f"{METRICS[name].label}#" if name in METRICS else "R²#"
        for name in names
        if name != summary["metric"]
    }


def _confusions(cells: list[list[int]], classes: list[Any]) -> dict[str, Any]:
    errors = [(classes[true], classes[pred], n) for true, pred, n in cells if true != pred]
    worst = sorted(errors, key=lambda error: -error[2])[:_LISTED_CONFUSIONS]
    if len(classes) > _MAX_MATRIX_CLASSES:
        return {"worst": worst, "matrix": None}
    matrix, shades = figures.confusion_shades(cells, len(classes))
    rows = zip(matrix.tolist(), shades.tolist(), strict=True)
    return {"worst": worst, "matrix": [list(zip(*row, strict=True)) for row in rows]}


def _figures(summary: Summary, featured: list[str]) -> dict[str, list[tuple[str, str]]]:
    """Each figure, with its caption, under the heading where it belongs."""
    models = {name: summary["models"][name] for name in featured}
    two_classes = summary["saved"] and summary["saved"]["two_classes"]
    return {
        "curves": [*_curves(summary["readable"]["reading"])] if summary["readable"] else [],
        "two_classes": [*_two_classes(two_classes)] if two_classes else [],
        "cost": [*_costs(summary), *_calibration({} if two_classes else models), *_sweeps(summary)],
        "residuals": [*_residuals(models)] if summary["about"]["classes"] is None else [],
        "trees": [*islice(_trees(summary), _MAX_TREES)],
        "maps": [*_maps(summary)],
        "exploration": [*_exploration(summary)] if summary["exploration"] else [],
    }


def _two_classes(findings: dict[str, Any]) -> Captioned:
    curve, rate = findings["curve"], findings["rate"]
    (in_force,) = (row for row in findings["thresholds"] if row["in_force"])
    for x, y, guessing, caption in (
        ("recall", "precision", [rate, rate], "Precision against recall."),
        ("flagged", "recall", [0, 1], "What flagging the likeliest rows finds."),
    ):
        image = figures.share_curve(
            [(row[x], row[y]) for row in curve], (x, y), guessing, (in_force[x], in_force[y])
        )
        yield image, f"{caption} The dot is the threshold in force, and the grey line is guessing."
    labels = "predicted probability", "share that is"
    yield (
        figures.share_curve(findings["calibration"], labels, [0, 1], None),
        f"Calibration of the probability of {findings['positive']}. The grey line is the ideal.",
    )


def _curves(reading: dict[str, Any]) -> Captioned:
    for curve in reading["curves"]:
        toward = f", toward {curve['class']}" if curve["class"] is not None else ""
        image = figures.scorecard_curves(curve, len(reading["segments"]))
        yield image, f"Points for {curve['column']}{toward}."


def _costs(summary: Summary) -> Captioned:
    rows = scored_rows(summary)
    metric = METRICS[summary["metric"]]
    if rows[0][metric.name] is not None:
        sliced = {name for name, model in summary["models"].items() if model["sliced"]}
        yield (
            figures.score_against_cost(rows, sliced, metric),
            "Score against cost, with 95% intervals. Circles are sliced models, squares baselines.",
        )


def _calibration(models: dict[str, Any]) -> Captioned:
    if bands := {name: bins for name in models if (bins := models[name].get("calibration"))}:
        caption = "Calibration on test rows: the diagonal is honest. Area shows the number of rows."
        yield figures.calibration(bands), caption


def _sweeps(summary: Summary) -> Captioned:
    metric = METRICS[summary["metric"]]
    by_model: dict[str, dict[int, float]] = defaultdict(dict)
    for row in sorted(scored_rows(summary), key=lambda row: row["dimensions"]):
        by_model[f"{row['method']}, {row['learner']}"][row["dimensions"]] = row[metric.name]
    if sweeps := {name: scores for name, scores in by_model.items() if len(scores) >= _LEAST_SWEEP}:
        caption = "The score against the size of the representation."
        yield figures.lines(sweeps, "dimensions", metric.label, doubling=True), caption


def _residuals(models: dict[str, Any]) -> Captioned:
    for name, model in models.items():
        yield figures.residuals(*model["residuals"]), f"Residuals of {name} on test rows."


def _trees(summary: Summary) -> Captioned:
    for name in (row["model"] for row in scored_rows(summary)):
        model = summary["models"][name]
        if model["tree"] and (axes := figures.class_tree(model["tree"], model["slices"])):
            explanation = "Each split shows its accuracy on test rows of its classes."
            yield figures.image(axes), f"The tree of {name}. {explanation}"


def _maps(summary: Summary) -> Captioned:
    for number, projection in enumerate(summary["maps"]):
        name = projection["model"]
        positions = projection["positions"]
        if number and positions == summary["maps"][0]["positions"]:
            continue
        caption = f"The target, on the two leading axes of the rows as {name} sees them."
        yield figures.point_map(positions, projection["y"], summary["about"]["classes"]), caption
        if projection["slices"]:
            slice_ids = [details["id"] for details in summary["models"][name]["slices"]]
            caption = f"The slices of {name}, on the same axes."
            yield figures.point_map(positions, projection["slices"], slice_ids), caption


def _exploration(summary: Summary) -> Captioned:
    classes = summary["about"]["classes"]
    for measure in ("precision", "recall"):
        curves = zip(classes, summary["exploration"][f"{measure}_by_k"], strict=True)
        series = {label: dict(enumerate(curve, start=2)) for label, curve in curves}
        caption = f"Each class's {measure} in the k-means cluster that holds most of it."
        yield figures.lines(series, "clusters", measure), caption
