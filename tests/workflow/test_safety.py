"""Looking changes nothing, a run costs the user no file, and an earlier model is known as such."""

import shutil
from contextlib import chdir

import pandas as pd
import pytest
from studies import AFTER_PREPARE, FRAGILE, in_process, jobs_in, write_table

from slicewise.cli.main import main
from slicewise.cli.study_folder import read_config
from slicewise.files import locks
from slicewise.files.digests import path_digest
from slicewise.files.ledger import staleness
from slicewise.files.store import fetch

pytestmark = pytest.mark.xdist_group("faults")

LEARNER = """
from sklearn.naive_bayes import GaussianNB


class Mine(GaussianNB):
    def fit(self, X, y):
        import helpers.smoothing

        return super().fit(X, y)
"""


def snapshot(folder):
    paths = (path for path in folder.rglob("*") if not {".snakemake", "src"} & set(path.parts))
    return {path: path.is_file() and path.read_bytes() for path in paths}


def change_a_setting(project):
    with project.editing() as config:
        config["models"]["clustered"]["overlap"] = 2


def run(table, out, *options):
    return main(["run", str(table), "--target", "label", "--out", str(out), *options])


def test_looking_changes_no_file_and_stale_results_are_still_due(finished):
    shutil.rmtree(finished.folder / ".snakemake")
    change_a_setting(finished)
    before = snapshot(finished.folder)
    assert "shop/train/clustered-0" in finished.pending("evaluate")
    finished.run("--summary")
    assert finished.run("--dag").count("train_shard") == 2
    assert snapshot(finished.folder) == before


def test_a_model_that_a_run_has_not_replaced_yet_is_an_earlier_one(finished):
    change_a_setting(finished)
    winner, flat, clustered = (
        finished.folder / "results/shop" / folder / "model.skops"
        for folder in ("", "models/flat", "models/clustered")
    )
    assert staleness(winner) is None
    assert jobs_in(finished.run("train")) == {"shop/decompose/clusters", "shop/train/clustered-0"}
    assert "has not finished, so this is the earlier model" in staleness(winner)
    assert staleness(clustered) == staleness(winner)
    assert staleness(flat) is None
    shutil.copy(winner, finished.folder)
    assert staleness(finished.folder / winner.name) is None
    finished.run("evaluate")
    assert staleness(winner) is staleness(clustered) is None


def test_a_failed_rerun_leaves_an_earlier_model(finished):
    (finished.folder / "table.csv").write_text("a,label\n1,yes\n")
    finished.run(fails=True)
    assert "earlier model" in staleness(finished.folder / "results/shop/model.skops")


def test_a_killed_winner_stays_as_the_earlier_model(finished):
    saved = finished.folder / "results/shop/model.skops"
    with finished.editing() as config:
        config["models"] = {"good": {"learner": "fragile.Fragile"}, "poor": {"learner": "constant"}}
    (finished.folder / "fragile.py").write_text(FRAGILE)
    finished.run("evaluate")
    good = saved.read_bytes()
    (finished.folder / "die").touch()
    assert "ended by signal 9" in finished.run("evaluate", "--forcerun", "train", fails=True)
    assert saved.read_bytes() == good
    assert "The winner failed" in staleness(saved)


@pytest.mark.parametrize(
    "name",
    [
        "config.yaml",
        "results",
        "results/report.html",
        "results/reports/shop.html",
        "results/shop/predictions.csv",
        "results/shop/models/linear/model.skops",
        "logs",
        "logs/report.log",
        "logs/snakemake.log",
    ],
)
def test_a_users_file_is_not_overwritten(tmp_path, capsys, name):
    write_table(tmp_path / "shop.csv")
    path = tmp_path / "out" / name
    path.parent.mkdir(parents=True)
    path.write_text("Mine.")
    before = snapshot(tmp_path)
    assert run(tmp_path / "shop.csv", tmp_path / "out") == 1
    assert str(path) in capsys.readouterr().err
    assert snapshot(tmp_path) == before


def test_a_finished_study_spares_a_new_report_and_its_table(finished, capsys):
    (finished.folder / "results/report.html").write_text("Mine.")
    assert "report.html, which is not from slicewise" in finished.run(fails=True)
    with finished.editing() as config:
        config["datasets"]["shop"]["table"] = "results/shop/predictions.csv"
    before = snapshot(finished.folder)
    assert main(["run", "--out", str(finished.folder)]) == 1
    assert "would overwrite its table" in capsys.readouterr().err
    assert snapshot(finished.folder) == before


@pytest.mark.parametrize("lock", [locks.hold_run_lock, locks.hold_job_lock, "command"])
def test_a_run_refused_for_the_lock_changes_nothing(tmp_path, capsys, lock):
    write_table(tmp_path / "shop.csv")
    with chdir(tmp_path):
        locks.hold_run_lock().close()
        before = snapshot(tmp_path)
        with locks.command_lock(tmp_path) if lock == "command" else lock():
            assert run("shop.csv", ".") == 1
    assert "Another run is at work" in capsys.readouterr().err
    assert snapshot(tmp_path) == before


def test_a_job_too_long_for_an_argument(fresh):
    with fresh.editing() as config:
        config["datasets"]["shop"]["blanks"] = [f"it's missing {n}" for n in range(10_000)]
    assert jobs_in(fresh.run("prepare")) == {"shop/prepare"}


def test_a_class_beside_the_config_and_what_it_imports(finished):
    (home := finished.folder / "some/where").mkdir(parents=True)
    (home / "helpers").mkdir()
    (home / "mine.py").write_text(LEARNER)
    (home / "helpers/smoothing.py").write_text("import constants\n")
    (home / "constants.py").write_text("SMOOTHING = 1\n")
    with finished.editing() as config:
        config["models"]["mine"] = {"learner": "mine.Mine"}
    finished.config_file = (finished.folder / "config.yaml").rename(home / "config.yaml")
    assert jobs_in(finished.run("train")) == {"shop/train/mine-0"}
    (home / "unrelated.py").write_text("")
    assert finished.pending("train") == set()
    (home / "constants.py").write_text("SMOOTHING = 2\n")
    assert finished.pending("train") == {"shop/train/mine-0"}


def test_a_folder_of_parts_is_known_by_its_data(tmp_path):
    (tmp_path / "year=1").mkdir()
    (tmp_path / "year=1/part.parquet").write_bytes(b"one")
    digests = [path_digest(tmp_path)]
    (tmp_path / "_SUCCESS").touch()
    assert path_digest(tmp_path) == digests[0]
    (tmp_path / "year=1/part.parquet").write_bytes(b"two")
    digests.append(path_digest(tmp_path))
    (tmp_path / "year=1").rename(tmp_path / "year=2")
    digests.append(path_digest(tmp_path))
    (tmp_path / "_DSC0001.JPG").touch()
    assert len({*digests, path_digest(tmp_path)}) == 4


def test_a_folder_of_parts_is_a_table_but_no_place_for_its_study(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("slicewise.cli.run.run_workflow", lambda folder, cores: 1)
    write_table(tmp_path / "shop.csv")
    table = pd.read_csv(tmp_path / "shop.csv", keep_default_na=False)
    table.to_parquet(parts := tmp_path / "parts", partition_cols=["shop"], index=False)
    run(parts, parts / "study")
    assert "would write into its table" in capsys.readouterr().err
    assert not (parts / "study").exists()
    run(parts, study := tmp_path / "study")
    in_process(study, read_config(study), skip=AFTER_PREPARE)
    assert fetch(study / "results/parts/prepared.zip", "values").values.shape == (150, 3)
