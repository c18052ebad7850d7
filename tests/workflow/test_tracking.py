"""MLflow stores that are shared, moved, tidied up or busy."""

import json
import os
import time
from contextlib import chdir
from http.server import BaseHTTPRequestHandler
from unittest.mock import patch

import pytest
from studies import serving

from benchmarks.in_process import jobs_of
from slicewise.reporting.tracking.experiments import STUDY_TAG
from slicewise.reporting.tracking.parameters import flatten
from slicewise.reporting.tracking.receipts import runs_are_lost
from slicewise.reporting.tracking.store import open_store
from slicewise.workflow.stages import track

pytestmark = [pytest.mark.xdist_group("faults"), pytest.mark.filterwarnings("ignore")]

RECEIPT = "results/tracked/mini.json"


@pytest.fixture(autouse=True)
def environment():
    with patch.dict(os.environ):
        yield


@pytest.fixture
def client(finished):
    import mlflow

    os.environ["MLFLOW_TRACKING_URI"] = f"sqlite:///{finished.folder}/mlflow.db?timeout=30"
    with chdir(finished.folder):
        yield mlflow.MlflowClient(os.environ["MLFLOW_TRACKING_URI"])
    mlflow.set_tracking_uri(None)


def log(project):
    track.run(next(job for job in jobs_of(project.config) if job.stage == "track"))
    return json.loads((project.folder / RECEIPT).read_text())["shop"]


def test_a_move_touches_only_our_local_paths(client, finished, clean):
    locations = {
        "served": ("mlflow-artifacts:/7", {STUDY_TAG: "other"}),
        "on another disk": ("/mnt/shared/mlruns/8", {STUDY_TAG: "other"}),
        "a colleague's, served": ("mlflow-artifacts:/9", {}),
        "a colleague's": (f"{clean.folder}/mlruns/10", {}),
    }
    runs = [
        client.create_run(client.create_experiment(name, *given)).info
        for name, given in locations.items()
    ]
    with open_store():
        pass
    for run, (location, _) in zip(runs, locations.values(), strict=True):
        assert client.get_experiment(run.experiment_id).artifact_location == location
        assert client.get_run(run.run_id).info.artifact_uri == run.artifact_uri
    assert client.get_experiment("1").artifact_location == f"{finished.folder}/mlruns/shop"


def test_an_experiment_made_through_a_server_gets_a_local_stand_in(client, finished):
    client.rename_experiment("1", "earlier")
    served = client.create_experiment("shop", "mlflow-artifacts:/2", {STUDY_TAG: "mini"})
    colleagues = client.create_run(served, tags={"winner": "True"}).info.run_id
    runs = log(finished)
    assert log(finished) == runs
    assert client.get_experiment(client.get_run(runs["flat"]).info.experiment_id).name == "shop (2)"
    assert client.list_artifacts(runs["flat"])
    assert client.get_run(colleagues).data.tags["winner"] == "True"


def test_a_deleted_run_or_experiment_is_logged_again(client, finished):
    runs = log(finished)
    assert not runs_are_lost(RECEIPT)
    client.delete_run(runs["flat"])
    assert runs_are_lost(RECEIPT)
    assert log(finished)["flat"] != runs["flat"]
    client.delete_experiment("1")
    assert runs_are_lost(RECEIPT)
    log(finished)
    assert not runs_are_lost(RECEIPT)


def test_a_kept_model_keeps_its_winner_tag(client, finished):
    runs = log(finished)
    path = finished.folder / "results/shop/summary.json"
    summary = json.loads(path.read_text())
    winner = summary["verdict"]["winner"]
    summary["verdict"]["kept_earlier_model"] = True
    next(row for row in summary["leaderboard"] if row["model"] == winner)["status"] = "failed"
    path.write_text(json.dumps(summary))
    log(finished)
    assert client.get_run(runs[winner]).data.tags["winner"] == "True"


def test_a_new_database_with_options(tmp_path):
    os.environ["MLFLOW_TRACKING_URI"] = "sqlite:///new.db?timeout=30"
    with chdir(tmp_path), open_store() as client:
        assert client.search_experiments()
    assert [path.name for path in tmp_path.glob("[!.]*.db*")] == ["new.db"]


@pytest.mark.parametrize(
    "names", [("<5", ">5"), ("x" * 300 + "a", "x" * 300 + "b"), ("Yes", "yes"), ("a", "a.a")]
)
def test_costs_that_look_alike_keep_their_own_keys(names):
    first, second = names
    parameters = flatten({"seed": 0, "costs": {first: {second: 2.0}, second: {first: 7.0}}})
    assert parameters.pop("seed") == "0"
    assert list(parameters.values()) == [
        f"2.0 (costs / {first} / {second})",
        f"7.0 (costs / {second} / {first})",
    ]
    assert max(map(len, parameters)) <= 250


class Busy(BaseHTTPRequestHandler):
    """Answers 503 for a second after its first request, and then that it has no experiments."""

    since = None

    def __init__(self, *arguments, directory):
        super().__init__(*arguments)

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"] or 0))
        Busy.since = Busy.since or time.time()
        self.send_response(503 if time.time() < Busy.since + 1 else 200)
        self.end_headers()
        self.wfile.write(b"{}")

    do_GET = do_POST

    def log_message(self, *arguments):
        pass


def test_a_server_that_is_busy_for_a_second(tmp_path):
    os.environ["MLFLOW_HTTP_REQUEST_BACKOFF_JITTER"] = "0"
    with serving(tmp_path, Busy) as address:
        os.environ["MLFLOW_TRACKING_URI"] = f"http://{address}"
        with open_store() as client:
            assert client.search_experiments() == []
