"""The manual's commands and examples run."""

import gzip
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml
from samples import ROOT, public
from studies import in_process, write_table

pytestmark = pytest.mark.xdist_group("docs")
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md")]


def examples(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def run(folder, *call):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(call, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs")
    write_table(folder / "customers.csv")
    table = pd.read_csv(folder / "customers.csv", keep_default_na=False).rename(
        columns={"label": "churned"}
    )
    table.assign(churned=table.churned.mask(table.index < 30)).to_csv(
        folder / "customers.csv", index=False
    )
    run(folder, "bash", "-ec", "".join(examples("docs/your-data.md", "sh")))
    return folder


def test_your_own_data(folder):
    assert len(pd.read_csv(folder / "predictions.csv")) == 150
    assert len(pd.read_csv(folder / "to-label.csv")) == 20


def test_the_pictures_example(tmp_path):
    output = run(tmp_path, sys.executable, "-c", *examples("docs/pictures.md", "python"))
    assert float(output.split()[0]) > 0.95


@pytest.mark.slow
def test_the_readme_shows_what_its_commands_print(tmp_path):
    table = gzip.decompress(public("business/online_shoppers.csv.gz").read_bytes())
    (tmp_path / "shoppers.csv").write_bytes(table)
    printed = run(tmp_path, "bash", "-ec", *examples("README.md", "sh"))
    shown = examples("README.md", "text")[0].splitlines()
    assert [line for line in shown if line.removesuffix(" ...").strip(".") not in printed] == []


@pytest.mark.parametrize("page", ["docs/python.md", "docs/mlflow.md"])
def test_python_examples(folder, page):
    assert "'yes'" in run(folder, sys.executable, "-c", "\n".join(examples(page, "python")))


def test_the_reruns_on_one_model_of_the_default_study(tmp_path):
    for name in ("Snakefile", "rules", "profiles"):
        (tmp_path / name).symlink_to(ROOT / name)
    config = yaml.safe_load((ROOT / "config/config.yaml").read_text())
    digits = config["datasets"]["digits"] | {"models": ["graph"]}
    (tmp_path / "config").mkdir()
    (tmp_path / "config/config.yaml").write_text(
        yaml.safe_dump(config | {"baselines": False, "datasets": {"digits": digits}})
    )
    run(tmp_path, "bash", "-ec", "".join(examples("docs/reruns.md", "sh")))
    board = pd.read_csv(tmp_path / "results/digits/leaderboard.csv", index_col="model")
    assert board.accuracy["graph"] > 0.9


@pytest.mark.slow
def test_the_default_study(tmp_path):
    run(tmp_path, "snakemake", "--cores", "8", "--snakefile", ROOT / "Snakefile")
    board = pd.read_csv(tmp_path / "results/digits/leaderboard.csv", index_col="model")
    assert board.accuracy.drop("constant").min() > 0.9
    assert "Classic against clustered" in (tmp_path / "results/report.html").read_text()


def test_the_config_reference_is_current_and_its_example_runs(tmp_path):
    assert (ROOT / "docs/config.md").read_text() == runpy.run_path(
        ROOT / "docs/make_config_reference.py"
    )["page"]()
    in_process(
        tmp_path,
        yaml.safe_load(examples("docs/config.md", "yaml")[0]) | {"baselines": False},
        skip=("track", "report"),
    )
    assert pd.read_csv(tmp_path / "results/digits/leaderboard.csv").status.tolist() == ["ok"] * 3


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
