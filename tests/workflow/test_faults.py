"""What happens to long runs: nothing finished is lost, and the same command completes them."""

import os
import random
import resource
import signal
import socket
import sqlite3
import time
from contextlib import closing, suppress
from unittest.mock import patch

import pandas as pd
import pytest
from studies import FRAGILE, Project, QuietHandler, free_port, jobs_in, mlflow_server, serving

from slicewise.cli.main import main
from slicewise.files.writing import read_json

pytestmark = pytest.mark.xdist_group("faults")


def wait_for(condition, process):
    deadline = time.time() + 200
    while not condition():
        assert process.poll() is None and time.time() < deadline
        time.sleep(0.01)


def kill(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    return process.communicate()[0]


def finished_runs(database_path):
    with closing(sqlite3.connect(database_path)) as database:
        return sorted(
            database.execute("select name, status from runs where lifecycle_stage = 'active'")
        )


def assert_like(project, clean):
    pd.testing.assert_frame_equal(project.leaderboard(), clean.leaderboard())
    assert finished_runs(project.folder / "mlflow.db") == [
        ("clustered", "FINISHED"),
        ("flat", "FINISHED"),
    ]
    assert (project.folder / "results/report.html").read_text().endswith("</html>")


def test_kill_9_in_each_stage(fresh, clean):
    for stage in (
        "shop/prepare",
        "shop/embed/*",
        "shop/decompose/*",
        "shop/train/*",
        "shop/predict/*",
        "shop/compare",
        "track",
    ):
        process = fresh.start()
        wait_for(
            lambda: any(log.stat().st_size for log in fresh.folder.glob(f"logs/{stage}.log")),
            process,
        )
        kill(process)
    assert jobs_in(fresh.run()) <= {"track", "report", "shop/collect"}
    assert_like(fresh, clean)


@pytest.mark.slow
def test_kill_9_halfway_through_logging_a_run(finished, clean):
    (finished.folder / "mlflow.db").unlink()
    process = finished.start()
    wait_for(
        lambda: (
            (finished.folder / "mlflow.db").exists()
            and finished_runs(finished.folder / "mlflow.db")
        ),
        process,
    )
    kill(process)
    finished.run()
    assert_like(finished, clean)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(20))
def test_kill_9_at_a_random_moment(fresh, clean, seed):
    process = fresh.start()
    time.sleep(random.Random(seed).uniform(1.5, 14))
    kill(process)
    fresh.run()
    assert_like(fresh, clean)


@pytest.mark.slow
def test_a_full_disk(fresh, clean):
    def limit_file_size():  # Writes past this fail, as they do on a full disk.
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    assert "Free some disk space" in fresh.run(fails=True, preexec_fn=limit_file_size)
    assert not list(fresh.folder.glob("results/**/*.partial"))
    assert "shop/prepare" not in jobs_in(fresh.run())
    assert_like(fresh, clean)


def test_a_corrupt_artifact_is_noticed_and_made_again(finished, clean):
    shard = finished.folder / "results/shop/train/flat/shard-0.zip"
    content = bytearray(shard.read_bytes())
    content[500] ^= 1
    shard.write_bytes(content)
    assert "shard-0.zip is damaged" in finished.run(
        "--forcerun", "results/shop/models/flat/predictions.parquet", fails=True
    )
    finished.run()
    assert_like(finished, clean)


def test_a_second_run_in_one_folder_is_refused(fresh, clean):
    first = fresh.start()
    wait_for(lambda: (fresh.folder / "logs/shop/prepare.log").exists(), first)
    assert "Another run is at work in this folder" in fresh.run(fails=True)
    first.communicate()
    assert first.returncode == 0
    assert_like(fresh, clean)


@pytest.mark.slow
def test_two_studies_on_one_store(clean, tmp_path):
    projects = [clean.copy(tmp_path / name) for name in ("one", "two")]
    with projects[1].editing() as config:
        config["models"]["clustered"]["clusterer"]["n_clusters"] = 2
    projects[1].run("report")
    for project in projects:
        project.environment["MLFLOW_TRACKING_URI"] = f"sqlite:///{tmp_path}/shared.db"
    for process in [project.start() for project in projects]:
        output = process.communicate()[0]
        assert process.returncode == 0, output
    assert [name for name, _ in finished_runs(tmp_path / "shared.db")] == [
        "clustered",
        "clustered",
        "flat",
    ]


@pytest.mark.filterwarnings("ignore")
def test_a_moved_folder_reruns_only_tracking_and_its_models_load(finished):
    import mlflow

    assert jobs_in(finished.run()) == {"track"}
    client = mlflow.MlflowClient(f"sqlite:///{finished.folder}/mlflow.db")
    experiment = [client.get_experiment_by_name("shop").experiment_id]
    locations = [run.info.artifact_uri for run in client.search_runs(experiment)]
    locations += [model.artifact_location for model in client.search_logged_models(experiment)]
    assert len(locations) == 4
    assert all(location.startswith(str(finished.folder)) for location in locations)
    assert (
        len(
            mlflow.pyfunc.load_model(locations[-1]).predict(
                pd.read_csv(finished.folder / "table.csv")
            )
        )
        == 150
    )


def test_a_failing_model_stops_no_other_and_is_tried_again(finished):
    (finished.folder / "fragile.py").write_text(FRAGILE)
    with finished.editing() as config:
        config["models"]["odd"] = {"learner": "fragile.Fragile"}
    for switch, cause in (("raise", "RuntimeError: out of <luck>"), ("die", "ended by signal 9")):
        (finished.folder / switch).touch()
        assert cause in finished.run(fails=True)
        board = finished.leaderboard().set_index("model")
        assert board.status.to_dict() == {"flat": "ok", "clustered": "ok", "odd": "failed"}
        assert cause in board.note["odd"]
        verdict = read_json(finished.folder / "results/shop/summary.json")["verdict"]
        assert verdict["outcome"] == "none"
        assert (
            cause.replace("<luck>", "&lt;luck&gt;")
            in (finished.folder / "results/report.html").read_text()
        )
        (finished.folder / switch).unlink()
    assert "shop/train/odd-0" in jobs_in(finished.run("evaluate"))
    assert set(finished.leaderboard().status) == {"ok"}
    assert finished.pending("evaluate") == set()


def assert_nowhere(secret, output, *folders):
    assert secret not in output
    for path in (path for folder in folders for path in folder.rglob("*")):
        assert (
            path.is_dir() or path.name == "config.yaml" or secret.encode() not in path.read_bytes()
        ), path


@pytest.mark.filterwarnings("ignore")
@pytest.mark.slow
def test_a_server_that_is_down_then_up_and_its_password(finished, tmp_path):
    import mlflow

    port = free_port()
    finished.environment["MLFLOW_TRACKING_URI"] = f"http://ada:hunter2@127.0.0.1:{port}"
    (finished.folder / "results/report.html").unlink()
    output = finished.run(fails=True)
    assert "Start the server or mend MLFLOW_TRACKING_URI" in output
    assert (finished.folder / "results/report.html").exists()
    (remote := tmp_path / "remote").mkdir()
    with mlflow_server(remote, "server", port=port) as uri:
        output += (again := finished.run())
        client = mlflow.MlflowClient(uri)
        runs = client.search_runs([client.get_experiment_by_name("shop").experiment_id])
        assert finished.pending() == set()
        client.delete_run(runs[0].info.run_id)
        assert finished.pending() == {"track"}
    assert jobs_in(again) == {"track"}
    assert sorted(run.info.run_name for run in runs) == ["clustered", "flat"]
    assert len(list(remote.rglob("model.skops"))) == 2
    assert_nowhere("hunter2", output, finished.folder, remote)


@pytest.mark.slow
def test_a_server_that_never_answers_is_given_up_on(finished):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        finished.environment["MLFLOW_TRACKING_URI"] = f"http://127.0.0.1:{silent.getsockname()[1]}"
        assert "Start the server" in finished.run(fails=True)


class Guarded(QuietHandler):
    is_open = True

    def do_GET(self):
        known = self.headers["Authorization"] == "Basic aHVudGVyMjo=" and "=hunter2" in self.path
        return super().do_GET() if known and Guarded.is_open else self.send_error(403)


def test_a_refused_download_and_its_secrets(fresh, clean, monkeypatch):
    with serving(clean.folder, Guarded) as address:
        with fresh.editing() as config:
            config["datasets"]["shop"]["table"] = f"http://hunter2@{address}/table.csv?t=hunter2"
        monkeypatch.setattr(Guarded, "is_open", False)
        output = fresh.run(fails=True)
        assert f"Could not fetch http://***@{address}/table.csv?***: 403" in output
        assert not list(fresh.folder.glob("results/shop/download/*"))
        monkeypatch.undo()
        output += fresh.run()
    assert_like(fresh, clean)
    assert_nowhere("hunter2", output, fresh.folder)
    with fresh.editing() as config:
        config["datasets"]["shop"]["table"] += "&sheet=2"
    assert "shop/download/table-table.csv" in fresh.pending()


def test_the_command_stores_no_token(clean, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("slicewise.cli.run.run_workflow", lambda folder, cores: 1)
    with serving(clean.folder, Guarded) as address, patch.dict(os.environ):
        url = f"http://hunter2@{address}/table.csv?token=hunter2"
        main(["run", url, "--test", url, "--target", "label", "--out", str(tmp_path)])
        output = Project(tmp_path).run("download")
    assert len(jobs_in(output)) == 2
    assert_nowhere("hunter2", output + (tmp_path / "config.yaml").read_text(), tmp_path)
    assert Project(tmp_path).pending("download") == set()
    assert main(["suggest", str(tmp_path)]) == 1
    assert "Every row has a 'label'" in capsys.readouterr().err  # So it could read the table.


def test_a_bad_config_stops_before_any_job(tmp_path, clean):
    project = Project(tmp_path, clean.config | {"sead": 1})
    output = project.run(fails=True)
    assert "Config key sead: unknown key. Did you mean 'seed'?" in output
    assert "Traceback" not in output
    assert not (tmp_path / "results").exists()
