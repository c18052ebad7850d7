"""The few slices that a report shows, and what it may say of their rules."""

from typing import Any

from slicewise.evaluation.metrics import Metric

_SHOWN = 10
_LARGEST = 4
_WORST = 3
# Of a rule's precision and of its recall.
_EXACT = 0.97
_FAIR = 0.7
_LEAST_ROWS_TO_JUDGE = 20


def shown_slices(slices: list[dict[str, Any]], metric: Metric) -> dict[str, Any]:
    """The largest, the worst, and those with a significant gain or loss; largest first."""
    by_size = sorted(
        (piece for piece in slices if piece["share"] or piece["test_rows"]),
        key=lambda piece: -piece["share"],
    )
    scored = [
        piece
        for piece in by_size
        if piece["test_rows"] >= _LEAST_ROWS_TO_JUDGE and piece[metric.name] is not None
    ]
    worst = sorted(scored, key=lambda piece: piece[metric.name] * (1 if metric.share else -1))
    significant = [piece for piece in by_size if piece.get("verdict") in ("better", "worse")]
    by_interest = [*by_size[:_LARGEST], *worst[:_WORST], *significant, *by_size]
    chosen = list(dict.fromkeys(piece["id"] for piece in by_interest))[:_SHOWN]
    notes: dict[str, list[str]] = {}
    for piece in by_size:
        if piece["id"] in chosen and piece.get("note"):
            notes.setdefault(piece["note"], []).append(piece["id"])
    return {
        "slices": [
            piece | {"description": _description(piece)}
            for piece in by_size
            if piece["id"] in chosen
        ],
        "notes": [f"{', '.join(names)}: {note}" for note, names in notes.items()],
        "total": len(by_size),
    }


def _description(piece: dict[str, Any]) -> str | None:
    if not piece.get("rule"):
        return None
    precision, recall = piece.get("precision", 1), piece.get("recall", 1)
    if min(precision, recall) >= _EXACT:
        return piece["rule"]
    if min(precision, recall) >= _FAIR:
        return f"roughly {piece['rule']} ({recall:.0%} of the slice; {precision:.0%} of such rows are in it)"
    return None
