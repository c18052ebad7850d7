"""Whole commands: starting up, `snakemake`, `slicewise run` and `slicewise predict`."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import yaml

from benchmarks.datasets import mirror
from benchmarks.measuring import ROOT, command, row, seconds, speed

PAPER_MODELS = ["softmax", "one-vs-rest", "graph", "hybrid", "discriminant"]


def snakemake(folder, *arguments):
    return command("-m", "snakemake", *arguments, "--snakefile", ROOT / "Snakefile", folder=folder)[
        0
    ]


def plain(folder, *arguments):
    return command("-m", "benchmarks.plain_scripts", *arguments, folder=folder)


def start_up():
    def least(*arguments):
        return min(command(*arguments)[0] for _ in range(3))

    base = least("-c", "import sklearn")
    for what, arguments in {
        "`import slicewise`": ("-c", "import slicewise"),
        "`slicewise --help`": ("-m", "slicewise", "--help"),
        "`from slicewise import ClusteredClassifier`": (
            "-c",
            "from slicewise import ClusteredClassifier",
        ),
    }.items():
        own = least(*arguments)
        yield row(
            f"{what}, against `import sklearn`",
            seconds(own),
            seconds(base),
            f"{own - base:+.2f} s",
            "+0.2 s",
            own - base <= 0.2,
        )


def default_study():
    with TemporaryDirectory() as folder, TemporaryDirectory() as other:
        eight, idle, two = (
            snakemake(folder, "--cores", 8),
            snakemake(folder, "--cores", 8),
            snakemake(other, "--cores", 2),
        )
    yield row("the default study", seconds(eight), target="under 60 s", met=eight < 60)
    yield row("the same, with nothing to do", seconds(idle), target="under 3 s", met=idle < 3)
    yield row(
        "`--cores 8`, against `--cores 2`",
        seconds(eight),
        seconds(two),
        f"{eight / two - 1:+.0%}",
        "+10%",
        eight <= 1.1 * two,
    )


def spil_on_mnist():
    config = yaml.safe_load((ROOT / "config/mnist.yaml").read_text()) | {"baselines": False}
    config["datasets"]["mnist"] = {
        "source": "mnist",
        "models": PAPER_MODELS,
        "split": {"selection_folds": 0},
    }
    with TemporaryDirectory() as folder:
        Path(folder, "paper.yaml").write_text(yaml.safe_dump(config))
        own = snakemake(folder, "--cores", 8, "--configfile", "paper.yaml")
        score = pd.read_csv(
            Path(folder, "results/mnist/leaderboard.csv"), index_col="model"
        ).accuracy["hybrid"]
        peer, _, output = plain(folder, "spil_on_mnist")
    yield speed(
        "Spil's five models on MNIST with tracking and report, against a plain script",
        own,
        peer,
        2,
        (score, float(output.split()[-1])),
    )


def own_table():
    table = mirror() / "tables/penguins.csv"
    with TemporaryDirectory() as folder:
        own = command(
            "-m", "slicewise", "run", table, "--target", "species", "--out", "study", folder=folder
        )[0]
        yield speed(
            "`slicewise run` on penguins, against a plain script without report or tracking",
            own,
            plain(folder, "study_table", table, "species")[0],
            2,
        )
        pd.read_csv(table).sample(300_000, replace=True, random_state=0).to_csv(
            Path(folder, "many.csv"), index=False
        )
        for size, path in (("344", table), ("300,000", "many.csv")):
            own = command(
                "-m", "slicewise", "predict", "study", path, "--out", "own.csv", folder=folder
            )[0]
            yield speed(
                f"`slicewise predict` on {size} rows, against pandas and a pickled pipeline",
                own,
                plain(folder, "predict_table", "plain.joblib", path)[0],
                2,
            )


def rows():
    os.environ |= {"PYTHONPATH": str(ROOT), "SLICEWISE_DATA_MIRROR": str(mirror())}
    for part in (start_up, default_study, spil_on_mnist, own_table):
        yield from part()
