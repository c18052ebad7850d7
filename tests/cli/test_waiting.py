"""What `slicewise run` does to be quick, and what it says meanwhile."""

import numpy as np
import pytest
from studies import AFTER_PREPARE, in_process, write_table

from slicewise.cli.forecast import forecast
from slicewise.cli.progress import run_snakemake
from slicewise.cli.proposing import proposal
from slicewise.data.dataset import Dataset
from slicewise.data.folds import make_folds
from slicewise.data.specs import Split
from slicewise.files.store import fetch
from slicewise.workflow.handover import open_handover
from slicewise.workflow.stages import prepare

SNAKEFILE = """
rule all:
    input: "a", "b"

rule train:
    output: touch("a")
    log: "logs/t/train/my-model-0.log"

rule plan:
    output: touch("b")
    log: "logs/t/decompose/searchedsettings-0123abcd.log"
"""


def test_the_bar_names_the_models_at_work(tmp_path, capsys):
    (tmp_path / "Snakefile").write_text(SNAKEFILE)
    assert run_snakemake(tmp_path, ["--cores", "1"]) == 0
    bars = capsys.readouterr().err
    assert "train my-model" in bars
    assert "decompose auto" in bars


def test_only_a_long_study_gets_a_forecast_and_more_rows_a_longer_one():
    def sentence(n_rows):
        dataset = Dataset.from_arrays(np.zeros((n_rows, 10)), np.arange(n_rows) % 2)
        return forecast(dataset, make_folds(dataset, Split(), 0), "1")

    assert sentence(1000) is None
    assert 1 <= int(sentence(150_000).split()[-4]) < int(sentence(600_000).split()[-4])


@pytest.mark.parametrize(("n_rows_then", "n_readings"), [(150, 0), (120, 1)])
def test_a_table_is_parsed_again_only_if_it_has_changed(
    tmp_path, monkeypatch, n_rows_then, n_readings
):
    readings, load = [], prepare.load_dataset
    monkeypatch.setattr(prepare, "load_dataset", lambda *given: readings.append(1) or load(*given))
    write_table(table := tmp_path / "t.csv")
    asked = {
        "dataset": {"table": str(table), "target": "label"},
        "seed": 0,
        "slice_by": [],
        "cluster_on": [],
    }
    with open_handover():
        config = proposal(asked, None, tmp_path, "1")
        write_table(table, n_rows_then)
        in_process(tmp_path, config, skip=AFTER_PREPARE)
    assert len(readings) == n_readings
    assert fetch(tmp_path / "results/t/prepared.zip", "about")["rows"] == n_rows_then
