"""A logged model in an environment that is built from it alone."""

import json
import subprocess
import sys
import urllib.request
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import mixed_table
from studies import Project, mlflow_server

from slicewise.cli.main import main

OWN_LEARNER = """
from lightgbm import LGBMClassifier


class Own(LGBMClassifier):
    pass
"""
TRUSTED = ["own.Own", "lightgbm.basic.Booster", "collections.OrderedDict"]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "model", [{"method": "auto"}, {"learner": {"name": "own.Own", "verbose": -1}}]
)
def test_a_new_environment_serves_the_probabilities_of_predict(tmp_path, monkeypatch, model):
    import mlflow

    dataset = {
        "table": "mixed.csv",
        "target": "y",
        "split": {"kind": "holdout", "selection_folds": 0},
    }
    project = Project(
        tmp_path / "study", {"baselines": False, "datasets": {"t": dataset}, "models": {"m": model}}
    )
    frame, score = mixed_table(800)
    frame.assign(y=np.where(score > 1, "yes", "no")).to_csv(
        project.folder / "mixed.csv", index=False
    )
    (project.folder / "own.py").write_text(OWN_LEARNER)
    project.run()

    new = mixed_table(30, seed=1)[0].astype(object)
    for number in range(new.shape[1]):
        new.iloc[number, number] = None
    new.to_csv(tmp_path / "new.csv", index=False)
    monkeypatch.syspath_prepend(project.folder)
    call = [
        "predict",
        project.folder,
        tmp_path / "new.csv",
        "--out",
        tmp_path / "p.csv",
        "--trust",
        *TRUSTED,
    ]
    assert main(list(map(str, call))) == 0

    client = mlflow.MlflowClient(f"sqlite:///{project.folder}/mlflow.db")
    (logged,) = client.search_logged_models(["1"], "name = 'm'")
    requirements = Path(logged.artifact_location, "requirements.txt")
    assert "slicewise" not in requirements.read_text()
    uv, python = [sys.executable, "-m", "uv", "--quiet"], tmp_path / "env/bin/python"
    subprocess.run([*uv, "venv", "--python", sys.executable, tmp_path / "env"], check=True)
    subprocess.run([*uv, "pip", "install", "--python", python, "-r", requirements], check=True)
    assert subprocess.run(
        [python, "-c", "import slicewise"], cwd=tmp_path, capture_output=True
    ).returncode
    monkeypatch.setenv("SLICEWISE_TRUST", ",".join(TRUSTED))
    serve = ["models", "serve", "-m", logged.artifact_location, "--env-manager", "local"]
    records = json.loads(
        pd.read_csv(tmp_path / "new.csv").to_json(orient="records", double_precision=15)
    )
    body = json.dumps({"dataframe_records": records, "params": {"explain": True}}).encode()
    with mlflow_server(tmp_path, *serve, health="ping", python=python) as address:
        request = urllib.request.Request(
            f"{address}/invocations", body, {"Content-Type": "application/json"}
        )
        with urllib.request.urlopen(request) as response:
            served = pd.DataFrame(json.load(response)["predictions"])
    expected = pd.read_csv(tmp_path / "p.csv")
    assert list(served) == list(expected)
    np.testing.assert_allclose(served.probability_yes, expected.probability_yes, atol=1e-5)
