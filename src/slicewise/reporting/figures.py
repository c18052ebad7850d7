"""Figures of one data set, each returned as an image address with the picture inside it."""

import base64
import io
import warnings
from collections.abc import Iterable
from typing import Any

import matplotlib
import numpy as np
from matplotlib.dates import AutoDateLocator
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from slicewise.decompositions.mapping import leaves

SLICED, FLAT, FAINT = "#0b6bcb", "#6b7280", "#d1d5db"
MAX_LEGEND = 30
_MAX_TREE_CLASSES = 250
_LEAST_BAND_ROWS = 10
_NO_METADATA = dict.fromkeys(("Date", "Creator", "Type"))
STYLE = {
    "svg.fonttype": "none",  # The browser's fonts know more scripts.
    "svg.hashsalt": "slicewise",
    "text.parse_math": False,  # A user's $ is a dollar.
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


def canvas(width: float = 5.2, height: float = 3.6) -> Any:
    return Figure((width, height), dpi=130).add_subplot()


def svg(axes: Any) -> bytes:
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        axes.figure.savefig(file, format="svg", bbox_inches="tight", metadata=_NO_METADATA)
    return file.getvalue()


def image(axes: Any) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg(axes)).decode()


def _few_round_ticks(axes: Any) -> None:
    """Long numbers would overlap."""
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(4))
        axis.set_major_formatter("{x:,.10g}")


def short(label: Any, length: int = 28) -> str:
    text = "".join(char if char.isprintable() else " " for char in str(label))
    return text if len(text) <= length else text[: length - 1] + "…"


def colour(number: int, count: int) -> Any:
    if count <= 20:
        return matplotlib.colormaps["tab10" if count <= 10 else "tab20"](number)
    return matplotlib.colormaps["turbo"](number * 0.618 % 1)


def legend(axes: Any, handles: Any, names: Iterable[Any]) -> None:
    labels = [short(name) for name in names]
    n_columns = (len(labels) + 14) // 15
    axes.legend(handles, labels, loc="upper left", bbox_to_anchor=(1, 1), ncols=n_columns)


def score_against_cost(rows: list[dict[str, Any]], sliced: set[str], metric: Any) -> str:
    axes = canvas()
    shown = [row for row in rows if row["learner"] != "constant"] or rows
    handles = []
    for number, row in enumerate(shown):
        point = max(row["fit_seconds"], 1e-3), row[metric.name]
        axes.vlines(point[0], row["low"], row["high"], color=FAINT, zorder=1)
        marker = "o" if row["model"] in sliced else "s"
        color = colour(number, len(shown))
        handles.append(axes.scatter(*point, color=color, marker=marker, zorder=2))
    axes.set(xscale="log", xlabel="seconds to fit", ylabel=metric.label)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    low, high = axes.get_xlim()
    axes.set_xlim(10 ** np.floor(np.log10(low)), 10 ** np.ceil(np.log10(high)))
    legend(axes, handles, [row["model"] for row in shown])
    return image(axes)


def point_map(positions: list[list[float]], values: list[Any], names: list[Any] | None) -> str:
    """Coloured by class or slice, with `names`; without, by a number."""
    axes = canvas(4.6, 3.8)
    points = np.array(positions)
    numbers = np.array(values, dtype=float)
    known = ~np.isnan(numbers)
    dots = {"s": 7 if len(points) > 500 else 16, "linewidths": 0, "rasterized": True}
    axes.scatter(*points[~known].T, color=FAINT, **dots)
    if names is None:
        axes.figure.colorbar(axes.scatter(*points[known].T, c=numbers[known], **dots))
    else:
        colours = [colour(int(number), len(names)) for number in numbers[known]]
        axes.scatter(*points[known].T, c=colours, alpha=0.8, **dots)
        present = np.unique(numbers[known]).astype(int)
        if len(present) <= MAX_LEGEND:
            handles = [axes.scatter([], [], color=colour(number, len(names))) for number in present]
            legend(axes, handles, [names[number] for number in present])
    axes.set(xticks=[], yticks=[])
    return image(axes)


def class_tree(tree: Any, slices: list[dict[str, Any]]) -> Any:
    """The axes, or None for a tree too large to draw."""
    order = leaves(tree)
    if len(order) > _MAX_TREE_CLASSES or len(order) < 2:
        return None
    accuracy = {frozenset(map(frozenset, split["sides"])): split["accuracy"] for split in slices}
    axes = canvas(7, 0.5 + 0.25 * len(order))

    def draw(node: Any) -> tuple[float, float]:
        if not isinstance(node, list):
            axes.text(0.08, -order.index(node), short(node, 40), va="center", weight="bold")
            return 0, -order.index(node)
        (left_x, left_y), (right_x, right_y) = draw(node[0]), draw(node[1])
        x, y = min(left_x, right_x) - 1, (left_y + right_y) / 2
        axes.plot(
            [left_x, x, x, right_x], [left_y, left_y, right_y, right_y], color=FLAT, linewidth=1
        )
        if (score := accuracy.get(frozenset(frozenset(leaves(side)) for side in node))) is not None:
            box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": FAINT}
            axes.text(
                x, y, f"{score:.1%}", ha="center", va="center", color=SLICED, size=7.5, bbox=box
            )
        return x, y

    draw(tree)
    axes.set_axis_off()
    return axes


def calibration(bands: dict[str, list[list[float]]]) -> str:
    axes = canvas(4.2, 3.6)
    axes.plot([0, 1], [0, 1], color=FAINT)
    handles = []
    for number, bins in enumerate(bands.values()):
        large_bins = [band for band in bins if band[2] >= _LEAST_BAND_ROWS]
        confidence, accuracy, n_rows = np.array(large_bins or bins).T
        color = colour(number, 10)
        axes.plot(confidence, accuracy, color=color, linewidth=1)
        sizes = 8 + 90 * n_rows / n_rows.sum()
        handles.append(axes.scatter(confidence, accuracy, s=sizes, color=color))
    axes.set(xlabel="stated confidence", ylabel="share that is right")
    axes.legend(handles, [short(name) for name in bands], loc="upper left")
    return image(axes)


def share_curve(points: Any, labels: tuple[str, str], guessing: Any, dot: Any) -> str:
    axes = canvas(3.1, 2.7)
    axes.plot([0, 1], guessing, color=FAINT)
    axes.plot(*np.transpose(points), color=SLICED, marker="" if dot else "o", markersize=4)
    if dot and None not in dot:
        axes.scatter(*dot, color="black", zorder=3)
    axes.set(xlabel=labels[0], ylabel=labels[1], xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    return image(axes)


def confusion_shades(cells: list[list[int]], n_classes: int) -> tuple[Any, Any]:
    """The counts, true classes by predicted ones, and a shade for each."""
    matrix = np.zeros((n_classes, n_classes), int)
    for true, predicted, count in cells:
        matrix[true, predicted] = count
    return matrix, np.sqrt(matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1))


def confusion_matrix(cells: list[list[int]], classes: list[Any]) -> Any:
    side = min(2 + 0.35 * len(classes), 9)
    axes = canvas(side, side)
    axes.imshow(confusion_shades(cells, len(classes))[1], cmap="Blues", vmin=0, vmax=1.5)
    if len(classes) <= MAX_LEGEND:
        labels = [short(label) for label in classes]
        axes.set_xticks(range(len(classes)), labels, rotation=90)
        axes.set_yticks(range(len(classes)), labels)
        for true, predicted, count in cells:
            axes.text(predicted, true, count, ha="center", va="center", size=8)
    axes.set(xlabel="predicted class", ylabel="true class")
    return axes


def residuals(predicted: list[float], errors: list[float]) -> str:
    axes = canvas(4.6, 3.4)
    axes.axhline(0, color=FAINT)
    axes.scatter(predicted, errors, s=6, linewidths=0, alpha=0.6, color=SLICED, rasterized=True)
    axes.set(xlabel="prediction", ylabel="truth minus prediction")
    _few_round_ticks(axes)
    return image(axes)


def lines(
    series: dict[Any, dict[int, float]], x_label: str, y_label: str, doubling: bool = False
) -> str:
    axes = canvas(4.8, 3.4)
    handles = []
    for number, y_by_x in enumerate(series.values()):
        color = colour(number, len(series))
        handles += axes.plot([*y_by_x], [*y_by_x.values()], marker="o", markersize=3, color=color)
    if doubling:
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:g}")
    axes.set(xlabel=x_label, ylabel=y_label)
    if len(series) <= MAX_LEGEND:
        legend(axes, handles, series)
    return image(axes)


def scorecard_curves(curve: dict[str, Any], n_segments: int) -> str:
    """One line for each segment or, for a category, one dot for each segment and level."""
    levels = curve["levels"]
    axes = canvas(3, max(2.3, 0.22 * len(levels or ())))
    (axes.axvline if levels else axes.axhline)(0, color=FAINT, zorder=0)
    handles = []
    for number, (x, y) in curve["lines"].items():
        color = colour(int(number), n_segments)
        if levels:
            handles.append(axes.scatter(y, x, color=color, s=18, alpha=0.85))
        else:
            x = (np.array(x) * 86400).astype("datetime64[s]") if curve["is_date"] else x
            handles += axes.plot(x, y, color=color, linewidth=1.5)
    if levels:
        axes.set_yticks(range(len(levels)), [short(level, 22) for level in levels])
        axes.set(xlabel="points", ylim=(len(levels) - 0.5, -0.5))
    else:
        axes.set(xlabel=short(curve["column"], 45), ylabel="points")
        axes.yaxis.set_major_formatter("{x:,.10g}")
    if curve["is_date"]:
        axes.xaxis.set_major_locator(AutoDateLocator(minticks=2, maxticks=5))
        axes.figure.autofmt_xdate()
    else:
        axes.locator_params(axis="x", nbins=4)
    if n_segments > 1:
        labels = [str(int(number) + 1) for number in curve["lines"]]
        compact = {"ncols": 8, "handlelength": 0.7, "handletextpad": 0.2, "columnspacing": 0.6}
        axes.legend(handles, labels, loc="lower center", bbox_to_anchor=(0.5, 1), **compact)
    return image(axes)


def gain_against_distinctness(pairs: list[dict[str, Any]]) -> str:
    axes = canvas(6, 3.8)
    axes.axhline(0, color=FAINT)
    learners = sorted({pair["learner"] for pair in pairs})
    colours = {name: colour(number, len(learners)) for number, name in enumerate(learners)}
    for pair in pairs:
        x = pair["silhouette"]
        color = colours[pair["learner"]]
        marker = "^" if pair["generated"] else "o"
        axes.vlines(x, 100 * pair["gain_low"], 100 * pair["gain_high"], color=color, alpha=0.35)
        axes.scatter(x, 100 * pair["gain"], color=color, s=22, marker=marker)
    axes.set(xlabel="silhouette of the clusters", ylabel="gain over the flat model, points")
    handles = [axes.scatter([], [], color=color) for color in colours.values()]
    legend(axes, handles, learners)
    return image(axes)
