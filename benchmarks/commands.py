"""Whole commands, beside release 0.1.0 and beside plain scripts; and the served model."""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pandas as pd

from benchmarks.datasets import mirror
from benchmarks.measuring import ROOT, command, row, seconds, speed, timed
from slicewise.workflow.warming import warm_up

FIRST_RELEASE = "8a0a752"
ITS_OTHER_PACKAGES = ("fsspec==2026.9.0", "pooch==1.9.0")
# The target, the repeats, and how many times as fast as the first release.
TABLES = {"titanic": ("Survived", 3, 1.5), "adult": ("income", 1, 2.5)}


def least(folder, *arguments, repeats=3):
    return min(command(*arguments, folder=folder)[0] for _ in range(repeats))


def install_first_release(folder):
    """Gives the path under which Python finds it."""
    archive = subprocess.check_output(["git", "archive", FIRST_RELEASE], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    install = ["-m", "uv", "pip", "install", "--quiet", "--no-deps", "--python", sys.executable]
    command(*install, "--target", folder / "src", *ITS_OTHER_PACKAGES)
    # It would lose seconds in each job to PyTorch, which only the benchmarks install.
    (folder / "src/torch.py").write_text("raise ModuleNotFoundError")
    command("-m", "compileall", "-q", folder / "src")
    return str(folder / "src")


def run(folder, table, target, out):
    """The seconds, and the megabytes left behind."""
    spent = command(
        "-m", "slicewise", "run", table, "--target", target, "--out", out, folder=folder
    )[0]
    return spent, sum(
        file.stat().st_size for file in (folder / out).rglob("*") if file.is_file()
    ) / 1e6


def against_first_release(folder):
    (folder / "old").mkdir()
    old_path = install_first_release(folder / "old")
    for name, (target, repeats, factor) in TABLES.items():
        table, own, old = mirror() / f"business/{name}.csv.gz", [], []
        for turn in range(repeats):
            own.append(run(folder, table, target, f"{name}-{turn}"))
            with patch.dict(os.environ, PYTHONPATH=old_path):
                old.append(run(folder, table, target, f"old-{name}-{turn}"))
        (own_seconds, own_size), (old_seconds, old_size) = min(own), min(old)
        yield speed(f"`slicewise run` on {name}, against 0.1.0", own_seconds, old_seconds, factor)
    sizes = f"{own_size:.0f} MB", f"{old_size:.0f} MB", f"{own_size / old_size:.0%}"
    yield row("its files on adult", *sizes, "a fifth", 5 * own_size <= old_size)


def against_plain_scripts(folder):
    table = mirror() / "tables/penguins.csv"
    own = run(folder, table, "species", "penguins")[0]
    peer = command(
        "-m", "benchmarks.plain_scripts", "study_table", table, "species", folder=folder
    )[0]
    yield speed(
        "`slicewise run` on penguins, against a script without report or tracking", own, peer, 2
    )
    adult = pd.read_csv(mirror() / "business/adult.csv.gz")
    adult.sample(300_000, replace=True, random_state=0).to_csv(folder / "many.csv", index=False)
    adult[:300].to_csv(folder / "few.csv", index=False)
    saved = json.loads((folder / "adult-0/results/adult/choice.json").read_text())["winner"]
    for what, model, path in (
        (f"300,000 rows, with the saved model (`{saved}`)", saved, "many.csv"),
        ("300,000 rows, with `auto`", "auto", "many.csv"),
        ("300 rows, with the saved model", saved, "few.csv"),
    ):
        study = f"adult-0/results/adult/models/{model}"
        own = least(folder, "-m", "slicewise", "predict", study, path, "--out", "own.csv")
        peer = least(folder, "-m", "benchmarks.plain_scripts", "predict_table", study, path)
        yield speed(f"`slicewise predict` on {what}, against pandas", own, peer, 1.5)


def served(folder):
    """MLflow's handler of a request, without the network."""
    import mlflow
    from mlflow.pyfunc.scoring_server import invocations

    client = mlflow.MlflowClient(f"sqlite:///{folder}/adult-0/mlflow.db")
    model = mlflow.pyfunc.load_model(
        client.search_logged_models(["1"], "name = 'auto'")[0].artifact_location
    )
    records = pd.read_csv(folder / "many.csv", nrows=1000).drop(columns="income").to_dict("records")
    spent = [
        timed(
            invocations,
            json.dumps({"dataframe_records": part}),
            "application/json",
            model,
            model.metadata.get_input_schema(),
            repeats=5,
        )[1]
        for part in (records[:1], records)
    ]
    yield row(
        "`auto` served by MLflow: a request of 1 row, and of 1,000", ", ".join(map(seconds, spent))
    )


def default_study(folder):
    call = "-m", "snakemake", "--cores", 8, "--snakefile", ROOT / "Snakefile"
    for name in ("warming", "default"):
        (folder / name).mkdir()
        spent = least(folder / name, *call, repeats=1)
    idle = least(folder / "default", *call)
    yield row("the default study", seconds(spent), target="under 40 s", met=spent < 40)
    yield row("the same, with nothing to do", seconds(idle), target="under 3 s", met=idle < 3)


def rows():
    os.environ |= {"PYTHONPATH": str(ROOT), "SLICEWISE_DATA_MIRROR": str(mirror())}
    warm_up()
    with TemporaryDirectory() as folder:
        for part in (against_first_release, against_plain_scripts, served, default_study):
            yield from part(Path(folder))
