"""Verdicts on real tables with categories, text, dates and blanks, and the commands on each."""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from joblib import Parallel, delayed

from benchmarks.datasets import business_index, business_path, names_in
from benchmarks.measuring import command, row
from benchmarks.verdicts import default_study
from slicewise import load
from slicewise.files.writing import read_json

LARGE_ROWS = 5000
SAMPLE_ROWS = 3500


def tables():
    return [(entry, business_path(entry)) for entry in business_index()]


def outcome(entry, path):
    spec = {"table": str(path), "target": entry.target, "task": entry.task}
    verdict = default_study(spec | {"categories": names_in(entry.categorical_columns)})["verdict"]
    print(entry.name, verdict["title"], verdict["text"].splitlines()[0], flush=True)
    return verdict["outcome"]


def through_the_commands(entry, path):
    """What `run` and `predict` get wrong about a sample's rows and column types."""
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    table = table.sample(min(len(table), SAMPLE_ROWS), random_state=0)
    categories = names_in(entry.categorical_columns)
    codes = [name for name in categories if table[name].str.fullmatch(r"[\d.-]*").all()]
    options = ["--target", entry.target, "--task", entry.task, "--cores", 1]
    options += ["--categories", *codes] if codes else []
    with TemporaryDirectory() as folder:
        table.to_csv(Path(folder, "t.csv"), index=False)
        command("-m", "slicewise", "run", "t.csv", "--out", "study", *options, folder=folder)
        command("-m", "slicewise", "predict", "study", "t.csv", "--out", "p.csv", folder=folder)
        predictions = pd.read_csv(Path(folder, "p.csv"))
        about = read_json(Path(folder, "study/results/t/summary.json"))["about"]
        columns = load(Path(folder, "study")).columns
    kinds = dict.fromkeys(categories + names_in(entry.text_columns), ("category", "flag", "text"))
    kinds |= dict.fromkeys(names_in(entry.date_columns), ("date",))
    faults = [col.name for col in columns if col.kind not in kinds.get(col.name, ("number",))]
    if not about["rows"] == predictions.prediction.count() == len(table):
        faults.append("rows")
    print(entry.name, faults, [line for line in about["reading"] if "Left out" in line], flush=True)
    return faults


def rows():
    large = [pair for pair in tables() if pair[0].rows >= LARGE_ROWS]
    counts = Counter(Parallel(n_jobs=-1)(delayed(outcome)(*pair) for pair in large))
    yield row(
        'tables of 5,000 rows or more that get "Too few rows"',
        f"{counts['too few rows']} of {len(large)}",
        result=", ".join(f"{name}: {count}" for name, count in counts.most_common()),
        target="the exception",
        met=counts["too few rows"] <= len(large) / 4,
    )
    faults = Parallel(n_jobs=-1)(delayed(through_the_commands)(*pair) for pair in tables())
    yield row(
        "tables that `run` and `predict` read with the right rows and column types",
        f"{faults.count([])} of {len(faults)}",
        target="all",
        met=not any(faults),
    )
