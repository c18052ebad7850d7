"""The second answer of a study, and the readable model through the commands."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest
import spreadsheet
from studies import in_process

import slicewise as sw
from slicewise.cli.main import main
from slicewise.workflow.conclusion import conclusion

pytestmark = pytest.mark.xdist_group("readable")
BY_SHOP = {"method": "segmented", "by": "shop", "learner": "additive"}


def study(folder, slopes, models=None):
    generator = np.random.default_rng(0)
    plan, x = generator.integers(3, size=900), generator.normal(size=900).round(3)
    shop = generator.choice(["north", "south", "secret"], 900)
    y = np.array(slopes)[plan] * x + (shop == "north") + generator.normal(0, 0.5, 900)
    table = pd.DataFrame(
        {"plan": np.array(["pro", "free", "team"])[plan], "shop": shop, "x": x, "y": y}
    )
    table.to_csv(folder / "t.csv", index=False)
    dataset = {"table": "t.csv", "target": "y", "task": "regression", "readable": True}
    dataset["split"] = {"kind": "holdout"}
    in_process(folder, {"datasets": {"t": dataset}, "models": models or {"by-shop": BY_SHOP}})
    return json.loads((folder / "results/t/summary.json").read_text())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("readable")
    study(folder, [2, -1, -1])
    return folder


def test_the_answer_names_the_rules_and_judges_the_users_column(folder):
    summary = json.loads((folder / "results/t/summary.json").read_text())
    assert summary["readable"]["outcome"] == "gain"
    assert summary["readable"]["segments"] == ["plan is pro", "plan is not pro"]
    assert summary["verdict"]["winner"] == "scorecard"
    text = conclusion(folder, ["t"])
    assert "plan is pro [found again in 4 of 4 folds]" in text
    assert "; keep one scorecard" in next(
        line for line in text.splitlines() if line.startswith("shop: ")
    )
    page = (folder / "results/report.html").read_text()
    assert all(part in page for part in ("plan is pro", "more lowers it", "Points for x."))


def test_predict_gives_rules_and_reasons_and_the_csv_reproduces_it(folder, tmp_path):
    assert (
        main(["predict", str(folder), str(folder / "t.csv"), "--out", str(tmp_path / "p.csv")]) == 0
    )
    rows, predicted = (
        pd.read_csv(folder / "t.csv", dtype=str)[:20],
        pd.read_csv(tmp_path / "p.csv")[:20],
    )
    assert (predicted.decided_by == "plan is pro").tolist() == (rows.plan == "pro").tolist()
    extreme = rows.x.astype(float).abs().idxmax()
    assert predicted.reasons[extreme].startswith(f"x is {rows.x[extreme]} (")
    sums = spreadsheet.scores(folder / "results/t/scorecard.csv", rows)
    np.testing.assert_allclose(sums.iloc[:, 0], predicted.prediction, atol=1e-8)
    np.testing.assert_allclose(
        sw.load(folder).contributions(rows).sum(axis=1), predicted.prediction
    )


def test_the_model_file_names_only_the_levels_in_its_rules(folder):
    with zipfile.ZipFile(folder / "results/t/model.skops") as archive:
        text = archive.read("model.json")
    assert b'"pro"' in text
    assert b"secret" not in text


def test_additive_data_keep_one_scorecard(tmp_path):
    readable = study(tmp_path, [1, 1, 1])["readable"]
    assert (readable["outcome"], readable["segments"]) == ("no useful gain", ["all rows"])
    assert set(sw.load(tmp_path).explain(pd.read_csv(tmp_path / "t.csv")).decided_by) == {
        "all rows"
    }


def test_the_users_segments_can_be_the_readable_model(tmp_path):
    models = {
        "scorecard": {"method": "scorecard", "max_segments": 1},
        "own": BY_SHOP | {"by": "plan"},
    }
    readable = study(tmp_path, [2, -1, 0], models)["readable"]
    assert (readable["outcome"], readable["winner"]) == ("gain", "own")
    assert readable["slice_by"][0].endswith("a scorecard for each value is better")
    assert "plan is team" in readable["segments"]
