"""What a finished study says in the terminal."""

from pathlib import Path
from typing import Any

from slicewise.files.writing import read_json

_LISTED_SEGMENTS = 8


def conclusion(folder: Path, datasets: list[str]) -> str:
    lines = []
    for name in datasets:
        summary = read_json(folder / f"results/{name}/summary.json")
        about, verdict = summary["about"], summary["verdict"]
        lines += ["", f"== {name}"] if len(datasets) > 1 else [""]
        lines += about["reading"] if about["source"] in ("table", "pictures") else []
        lines += [f"Note: {note}" for note in about["notes"]]
        lines += ["", f"{verdict['title']}.", verdict["text"]]
        if summary["saved"] and summary["saved"]["lines"]:
            lines += ["", "The saved model.", *summary["saved"]["lines"]]
        if readable := summary["readable"]:
            lines += ["", f"{readable['title']}.", readable["text"], *_segments(readable)]
            lines += filter(None, [*readable["slice_by"], readable["cost"]])
            if readable["winner"]:
                lines.append(f"Its points are in {folder / 'results' / name / 'scorecard.csv'}.")
    return "\n".join(lines)


def _segments(readable: dict[str, Any]) -> list[str]:
    segments = readable["reading"]["segments"]
    if len(segments) < 2:
        return []
    lines = [
        f"  {segment['share']:4.0%} {segment['rule']} [found again in {count} of {readable['folds']} folds]"
        for segment, count in zip(segments, readable["came_back"], strict=True)
        if segment["share"]
    ]
    more = len(lines) - _LISTED_SEGMENTS
    return lines[:_LISTED_SEGMENTS] + [f"  and {more} more, in the report"] * (more > 0)
