"""What a finished study says in the terminal."""

from pathlib import Path

from slicewise.files.writing import read_json


def conclusion(folder: Path, datasets: list[str]) -> str:
    lines = []
    for name in datasets:
        summary = read_json(folder / f"results/{name}/summary.json")
        about, verdict = summary["about"], summary["verdict"]
        lines += ["", f"== {name}"] if len(datasets) > 1 else [""]
        lines += about["reading"] if about["source"] == "table" else []
        lines += [f"Note: {note}" for note in about["notes"]]
        lines += ["", f"{verdict['title']}.", verdict["text"]]
    return "\n".join(lines)
