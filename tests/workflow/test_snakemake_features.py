"""What people who know Snakemake expect of any workflow."""

import json
import os
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from samples import ROOT
from studies import FRAGILE, jobs_in

pytestmark = pytest.mark.xdist_group("faults")

HOST = f"""
configfile: "config.yaml"

module slicewise:
    snakefile: {str(ROOT / "Snakefile")!r}
    config: config
    prefix: "inner"

use rule * from slicewise as study_*
"""


def snakemake(project, *arguments):
    """On the Snakefile in the project's folder."""
    call = [sys.executable, "-m", "snakemake", "--cores", "2", *arguments]
    environment = os.environ | {"PYTHONPATH": str(project.folder / "src")}
    done = subprocess.run(call, cwd=project.folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stderr


def test_lint_asks_only_for_conda_environments(fresh):
    titles = set(re.findall(r"^    \* (.*):$", fresh.run("--lint", fails=True), re.MULTILINE))
    assert titles == {"Specify a conda environment or container for each rule."}


def test_its_own_report_has_the_page_and_the_leaderboard(finished):
    finished.run("report", "--report", "bundle.html")
    page = (finished.folder / "bundle.html").read_text()
    assert "leaderboard.csv" in page
    assert "report.html" in page


def test_each_job_leaves_a_benchmark(clean):
    logs = set(clean.folder.glob("logs/**/*.log"))
    assert len(logs) > 10
    assert all(pd.read_table(log.with_suffix(".benchmark.tsv")).s[0] > 0 for log in logs)


def test_retries_get_past_a_passing_fault(finished):
    (finished.folder / "fragile.py").write_text(FRAGILE)
    with finished.editing() as config:
        config["models"]["odd"] = {"learner": "fragile.Fragile"}
    (finished.folder / "raise once").touch()
    assert "a passing fault" in finished.run("evaluate", "--retries", "1")
    assert set(finished.leaderboard().status) == {"ok"}


def test_as_a_module_under_a_prefix_and_without_the_launcher(fresh):
    (fresh.folder / "inner").mkdir()
    (fresh.folder / "table.csv").rename(fresh.folder / "inner/table.csv")
    with fresh.editing() as config:
        config["datasets"]["shop"]["table"] = str(fresh.folder / "inner/table.csv")
    (fresh.folder / "Snakefile").write_text(HOST)
    snakemake(fresh, "inner/results/shop/models/flat/scores.json")
    scores = json.loads((fresh.folder / "inner/results/shop/models/flat/scores.json").read_text())
    assert scores["scores"]["accuracy"] > 0.6


def test_the_manuals_rule_of_ones_own(finished):
    (example,) = re.findall(
        "```snakemake\n(.*?)```", (ROOT / "docs/workflow.md").read_text(), re.DOTALL
    )
    (finished.folder / "Snakefile").write_text(example.replace("path/to/slicewise", str(ROOT)))
    output = snakemake(
        finished, "--configfile", "config.yaml", "--", "mistakes/shop/flat-scaled.csv"
    )
    assert jobs_in(output) == set()
    mistakes = pd.read_csv(finished.folder / "mistakes/shop/flat-scaled.csv", keep_default_na=False)
    accuracy = finished.leaderboard().set_index("model").accuracy["flat"]
    assert len(mistakes) == round(45 * (1 - accuracy)) > 0
    table = pd.read_csv(finished.folder / "table.csv")
    assert np.corrcoef(mistakes["0"], table.a[mistakes.position])[0, 1] == pytest.approx(1)
