"""From a file to a report to predictions, as a user does it."""

import csv
import json
import os
import subprocess
import sys
import urllib.request

import numpy as np
import pandas as pd
import pytest
from browser import new_page
from samples import ROOT
from studies import jobs_in, mlflow_server, write_table

import slicewise as sw
from slicewise.cli.main import main
from slicewise.cli.study_folder import read_config, write_config
from slicewise.core.errors import InputError

pytestmark = pytest.mark.xdist_group("commands")

MARKUP, FORMULA = "<img src=x onerror=alert(1)> $a$", "=1+2"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Run from a built wheel, under a path with spaces and accents."""
    home = tmp_path_factory.mktemp("commands") / "mes données {1}"
    home.mkdir()
    install = [
        sys.executable,
        "-m",
        "uv",
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--compile-bytecode",
        "--python",
        sys.executable,
    ]
    subprocess.run([*install, "--target", home / "site", ROOT], check=True)
    write_table(home / "my shop.csv", 240)
    table = pd.read_csv(home / "my shop.csv", keep_default_na=False)
    table["label"] = table.label.replace({"yes": MARKUP, "no": FORMULA})
    table.loc[:11, "label"] = ""
    table.assign(id=range(240)).to_csv(home / "my shop.csv", index=False)
    call = [
        sys.executable,
        home / "site/bin/slicewise",
        "run",
        "my shop.csv",
        "--target",
        "label",
        "--out",
        "étude",
        "--slice-by",
        "shop",
        "--cluster-on",
        "a,b",
        "--group",
        "id",
    ]

    def run():
        done = subprocess.run(
            call,
            cwd=home,
            env=os.environ | {"PYTHONPATH": str(home / "site")},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return type(
        "Study", (), {"folder": home / "étude", "table": table, "output": run(), "run": run}
    )


@pytest.fixture
def page():
    with new_page() as page:
        yield page


def predict(study, tmp_path, table, model="", **saving):
    table.to_csv(tmp_path / "new.csv", index=False, **saving)
    status = main(
        [
            "predict",
            str(study.folder / model),
            str(tmp_path / "new.csv"),
            "--out",
            str(tmp_path / "out.csv"),
        ]
    )
    return pd.read_csv(tmp_path / "out.csv", keep_default_na=False) if status == 0 else None


def test_the_terminal_ends_with_the_verdict_and_where_to_look(study):
    assert "Rows: 240, 12 of them without a label." in study.output
    assert "sliced model" in study.output
    assert "Report:   étude/results/report.html" in study.output
    assert "site/slicewise/_workflow/profiles" in (study.folder / "logs/snakemake.log").read_text()


def test_the_report_in_a_browser(study, page):
    requests, dialogs = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("dialog", dialogs.append)
    page.goto((study.folder / "results/report.html").as_uri())
    assert "sliced model" in page.locator(".verdict").inner_text()
    assert page.locator(".leaderboard tbody tr").count() == len(
        pd.read_csv(study.folder / "results/my-shop/leaderboard.csv")
    )
    assert "12 rows have no label" in page.locator(".notes").inner_text()
    assert "shop = north" in page.locator("body").inner_text()
    assert MARKUP in page.locator(".matrix").first.inner_text()
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) >= 5
    assert min(widths) > 0
    assert not dialogs
    assert len([url for url in requests if not url.startswith("data:")]) == 1


def test_the_runs_in_the_mlflow_ui(study, page):
    with mlflow_server(study.folder, "ui") as address:
        page.route(
            "**/*",
            lambda route: (
                route.continue_() if route.request.url.startswith(address) else route.abort()
            ),
        )
        page.goto(f"{address}/#/experiments/1/runs")
        page.get_by_text("clustered-linear").first.click(timeout=60_000)
        page.get_by_text("log_loss").first.wait_for()
        assert "sklearn.cluster.KMeans" in page.locator("body").inner_text()
        page.goto(f"{address}/#/experiments/1/models")
        page.get_by_role("link", name="clustered-linear").first.click(timeout=60_000)
        page.get_by_text("a: number, b: number, shop: category").wait_for()
        page.get_by_text(f"row, prediction, probability_{MARKUP}").wait_for()


@pytest.mark.filterwarnings("ignore")
def test_a_run_holds_everything_and_its_model_is_served(study):
    import mlflow

    client = mlflow.MlflowClient(f"sqlite:///{study.folder}/mlflow.db")
    (run,) = client.search_runs(["1"], "run_name = 'clustered-linear'")
    assert {
        "accuracy",
        "macro_f1",
        "log_loss",
        "fit_seconds",
        "predict_seconds",
        "slice_rows_max",
    } <= set(run.data.metrics)
    assert {
        "seed",
        "data.digest",
        "versions.scikit-learn",
        "clusterer.n_clusters",
        "clusterer.max_iter",
        "learner.C",
    } <= set(run.data.params)
    assert len(client.get_metric_history(run.info.run_id, "fold_accuracy")) == 5
    assert {each.path for each in client.list_artifacts(run.info.run_id)} >= {
        "confusion_matrix.csv",
        "confusion_matrix.svg",
        "model",
        "decomposition.yaml",
        "folds.csv",
        "slices.csv",
    }
    assert not {"data.separation", "data.split.test_size"} & set(run.data.params)
    (winner,) = client.search_runs(["1"], "tags.winner = 'True'")
    assert "my-shop.html" in {each.path for each in client.list_artifacts(winner.info.run_id)}
    logged = client.get_logged_model(run.outputs.model_outputs[0].model_id)
    assert (logged.name, "log_loss" in {each.key for each in logged.metrics}) == (
        "clustered-linear",
        True,
    )
    location = logged.artifact_location
    rows = study.table[["shop", "b", "a"]]
    expected = (
        sw.load(study.folder / "results/my-shop/models/clustered-linear").predict(rows).tolist()
    )
    with mlflow_server(
        study.folder, "models", "serve", "-m", location, "--env-manager", "local", health="ping"
    ) as address:
        for kind, body in {
            "application/json": json.dumps({"dataframe_records": rows.to_dict("records")}),
            "text/csv": rows.to_csv(index=False),
        }.items():
            request = urllib.request.Request(
                f"{address}/invocations", body.encode(), {"Content-Type": kind}
            )
            with urllib.request.urlopen(request) as response:
                assert json.load(response)["predictions"] == expected


def test_predictions_ignore_column_order_extras_and_style(study, tmp_path, capsys):
    plain = predict(study, tmp_path, study.table)
    assert "On the 228 rows where label is given: accuracy" in capsys.readouterr().out
    assert list(plain)[:5] == [
        "row",
        "prediction",
        f"probability_{MARKUP}",
        f"probability_{FORMULA}",
        "probability_NA",
    ]
    assert set(plain.prediction) == {MARKUP, f"'{FORMULA}", "NA"}
    np.testing.assert_allclose(plain.iloc[:, 2:5], sw.load(study.folder).predict_proba(study.table))
    other = study.table[["shop", "b", "a"]].assign(extra="x").rename(columns=str.upper)
    pd.testing.assert_frame_equal(
        predict(study, tmp_path, other, sep=";", decimal=",", encoding="utf-16"), plain
    )


def test_surprises_are_counted_and_each_row_is_answered(study, tmp_path, capsys):
    table = study.table[:40].astype(object)
    table.loc[0, "shop"], table.loc[1, "a"], table.loc[2, "b"] = "west", None, "ten"
    table.loc[20:, "a"] = 1000
    found = predict(study, tmp_path, table, "results/my-shop/models/by-shop-boosting")
    assert found.decided_by[:2].tolist() == ["flat", "shop = south"]
    assert found.far_from_training[20:].tolist() == [True] * 20
    warnings = capsys.readouterr().err
    for expected in (
        "unseen categories in 'shop': 1",
        "new blanks in 'a': 1",
        "unparsed values in 'b': 1",
        "far from all training rows",
    ):
        assert expected in warnings


def test_a_class_tree_says_its_path(study, tmp_path):
    assert set(
        predict(study, tmp_path, study.table, "results/my-shop/models/class-tree").decided_by
    ) == {"node-0", "node-0 > node-1"}


def test_a_failed_prediction_names_the_cause_and_keeps_the_old_file(study, tmp_path, capsys):
    (tmp_path / "out.csv").write_text("earlier")
    assert predict(study, tmp_path, study.table.drop(columns="b")) is None
    assert "lacks the columns ['b']" in capsys.readouterr().err
    assert (tmp_path / "out.csv").read_text() == "earlier"
    assert (
        main(
            [
                "predict",
                str(study.folder),
                str(tmp_path / "new.csv"),
                "--out",
                str(tmp_path / "new.csv"),
            ]
        )
        == 1
    )
    assert "would overwrite" in capsys.readouterr().err


def test_suggest_lists_unlabelled_rows_by_their_place_in_the_file(study, capsys):
    assert main(["suggest", str(study.folder), "--count", "4"]) == 0
    rows = list(csv.DictReader(capsys.readouterr().out.splitlines()))
    assert len(rows) == 4
    assert all(row["label"] == "" and int(row["row"]) == int(row["id"]) + 2 for row in rows)


def test_running_again_keeps_the_users_edits(study):
    config, log = study.folder / "config.yaml", study.folder / "logs/snakemake.log"
    config.write_text(edited := config.read_text() + "  mine: {learner: knn}  # Worth a try.\n")
    log.unlink()
    study.run()
    assert config.read_text() == edited
    assert jobs_in(log.read_text()) == {
        "my-shop/train/mine-0",
        "my-shop/assemble/mine",
        "my-shop/predict/mine",
        "my-shop/select",
        "my-shop/collect",
        "my-shop/examine",
        "my-shop/scorecard",
        "my-shop/compare",
        "report",
        "track",
    }


def test_a_changed_command_is_merged_with_the_edits(tmp_path):
    write_config(tmp_path, {}, {"seed": 0, "data": {"target": "no", "drop": ["x"]}})
    config = tmp_path / "config.yaml"
    config.write_text(config.read_text().replace("seed: 0", "seed: 7  # Mine."))
    write_config(tmp_path, {}, {"seed": 0, "data": {"target": "yes"}})
    assert read_config(tmp_path) == {"seed": 7, "data": {"target": "yes"}}
    assert "# Mine." in config.read_text()
    with pytest.raises(InputError, match="changes seed, which you have edited"):
        write_config(tmp_path, {}, {"seed": 1, "data": {"target": "yes"}})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--target", "lable"], "Did you mean 'label'?"),
        (["--target", "a"], "--task regression"),
        (["--target", "label", "--slice-by", "shp"], "Did you mean 'shop'?"),
        (["--target", "label", "--cost", "yes", "nope", "5"], "name the class 'nope'"),
        (["--target", "label", "--metric", "auc"], "metric"),
        (["--target", "label", "--group", "shop"], "3 groups cannot fill 5 folds"),
        ([], "--target"),
    ],
)
def test_a_mistake_is_explained_before_anything_is_written(tmp_path, capsys, arguments, message):
    write_table(tmp_path / "t.csv")
    assert main(["run", str(tmp_path / "t.csv"), "--out", str(tmp_path / "study"), *arguments]) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "study").exists()
