"""What a study says of its saved model: threshold, drivers, intervals and each row's prediction."""

import numpy as np
import pandas as pd
import pytest
from samples import mixed_table
from sklearn.metrics import roc_auc_score
from verdicts import one_logistic_model, study

import slicewise as sw
from slicewise.core.errors import InputError
from slicewise.models.saving import save

FLAT = {"flat": {}}


def campaign(folder, labels=("no", "yes"), **settings):
    X, y = one_logistic_model(1500, offset=-3)
    summary = study(folder, X, np.array(labels)[y], FLAT, **settings)
    return summary, pd.read_csv(folder / "results/t/predictions.csv")


@pytest.mark.parametrize(
    ("settings", "labels", "threshold"),
    [
        ({}, ("no", "yes"), None),
        ({"metric": "roc_auc"}, ("no", "yes"), None),
        ({"metric": "accuracy"}, ("no", "yes"), 0.5),
        ({"threshold": 0.3}, ("no", "yes"), 0.3),
        ({"threshold": 0.3}, ("good", "bad"), 0.3),
        ({"costs": {"bad": {"good": 4}}}, ("good", "bad"), 0.2),
    ],
)
def test_the_stated_threshold_is_the_one_in_force(tmp_path, settings, labels, threshold):
    summary, rows = campaign(tmp_path, labels, **settings)
    found, model = summary["saved"]["two_classes"], sw.load(tmp_path)
    assert found["positive"] == labels[1]
    assert found["threshold"] == pytest.approx(threshold or (rows.label == labels[1]).mean())
    table = model.explain(pd.read_csv(tmp_path / "t.csv"))
    flagged = table[f"probability_{labels[1]}"] > found["threshold"]
    assert (table.prediction == labels[1]).equals(flagged)
    tested = rows[rows.fold == "test-0"]
    auc = roc_auc_score(tested.label == labels[1], tested[f"probability_{labels[1]}"])
    assert found["roc_auc"] == pytest.approx(auc, abs=1e-4)
    assert f"flags {(tested.prediction == labels[1]).mean():.1%} of rows" in found["text"]


def test_a_threshold_needs_two_classes(tmp_path):
    X, y = one_logistic_model(90)
    with pytest.raises(InputError, match="need two classes, not 3"):
        study(tmp_path, X, y + np.arange(90) % 2, FLAT, threshold=0.3)


def test_importance_is_in_the_users_columns_and_from_held_out_rows(tmp_path):
    generator = np.random.default_rng(0)
    X = pd.DataFrame({"x": generator.normal(size=900), "shop": generator.choice(list("abc"), 900)})
    X["noise"] = generator.normal(size=900)
    y = X.x + 4 * (X.shop == "a") + generator.normal(size=900)
    # A forest leans on the noise in its training rows.
    models = {
        "forest": {"learner": {"name": "sklearn.ensemble.ExtraTreesRegressor", "n_estimators": 20}}
    }
    found = study(tmp_path, X, y, models, task="regression")["saved"]["importances"]
    assert [entry["column"] for entry in found] == ["shop", "x", "noise"]
    assert found[1]["low"] > 0 > found[2]["low"]


def test_intervals_cover_new_rows_and_widen_with_the_noise(tmp_path):
    generator = np.random.default_rng(0)
    X = pd.DataFrame(generator.normal(size=(8000, 2)), columns=["x", "risk"])
    y = X.x + generator.normal(size=8000) * np.where(X.risk > 0, 3, 1)
    study(tmp_path, X[:3000], y[:3000], FLAT, task="regression")
    table = sw.load(tmp_path).explain(X[3000:])
    by_risk = table.assign(
        inside=y[3000:].between(table.lower, table.upper), width=table.upper - table.lower
    )
    assert by_risk.inside.mean() == pytest.approx(0.9, abs=0.03)
    calm, risky = by_risk.groupby(X.risk[3000:] > 0).width.mean()
    assert risky > 2 * calm


def test_given_test_rows_have_no_say_in_the_intervals(tmp_path):
    X, _ = one_logistic_model(600)
    table = pd.DataFrame(X).add_prefix("x").assign(y=X[:, 0] + np.sin(40 * X[:, 1]))
    ends = []
    for shift in (0, 5):
        table[400:].assign(y=table.y + shift).to_csv(tmp_path / "test.csv", index=False)
        study(
            tmp_path,
            table[:400].drop(columns="y"),
            table.y[:400],
            FLAT,
            "given",
            task="regression",
            test="test.csv",
        )
        ends.append(sw.load(tmp_path).explain(table)[["lower", "upper"]])
    pd.testing.assert_frame_equal(*ends)


def test_a_blank_prediction_says_why(tmp_path):
    X, y = one_logistic_model(300)
    study(
        tmp_path,
        pd.DataFrame(X).add_prefix("x").assign(day=range(300)),
        y,
        FLAT,
        split={"time": "day"},
    )
    rows = pd.read_csv(tmp_path / "results/t/predictions.csv")
    assert rows.prediction.isna().equals(rows.why_blank.notna())
    assert rows.prediction.isna().equals(rows.fold.isna())
    assert set(rows.why_blank.dropna()) == {"among the earliest rows, which only train"}


def test_a_model_that_cannot_be_saved_has_failed(tmp_path, monkeypatch):
    def save_unless_best(model, path):
        if model.name == "flat":
            raise TypeError("it holds a socket")
        save(model, path)

    monkeypatch.setattr("slicewise.workflow.stages.assemble.save", save_unless_best)
    summary = study(
        tmp_path, *one_logistic_model(300), FLAT | {"constant": {"learner": "constant"}}
    )
    assert (summary["rows"]["flat"]["status"], summary["verdict"]["winner"]) == (
        "failed",
        "constant",
    )


def test_a_table_of_text_alone_is_learned_from(tmp_path):
    notes = mixed_table(300)[0][["note"]]
    models = {"linear": {"learner": "linear"}, "scorecard": {"method": "scorecard"}}
    summary = study(tmp_path, notes, notes.note.str.contains("awful") * 1, models)
    assert summary["rows"]["linear"]["accuracy"] > 0.95
    assert summary["readable"]["segments"] == ["all rows"]


def test_every_model_predicts_a_table_whose_categories_are_read_as_text(tmp_path):
    number = np.random.default_rng(0).integers(400, size=900)
    titles = pd.DataFrame({"title": [f"{('junior', 'senior')[n % 2]} clerk {n}" for n in number]})
    study(tmp_path, titles, number % 2, FLAT | {"constant": {"learner": "constant"}})
    for name in ("flat", "constant"):
        model = sw.load(tmp_path / f"results/t/models/{name}")
        assert model.representation[0].texts_
        assert len(model.explain(titles)) == 900


def test_intervals_hold_where_a_level_has_only_a_row_or_two(tmp_path):
    generator = np.random.default_rng(0)
    titles = pd.DataFrame({"title": [f"t{n}" for n in generator.integers(4000, size=4000)]})
    y = pd.Series(generator.lognormal(size=4000))
    study(tmp_path, titles[:2000], y[:2000], FLAT, task="regression")
    with pytest.warns(UserWarning, match="unseen categories"):
        table = sw.load(tmp_path).explain(titles[2000:])
    assert y[2000:].between(table.lower, table.upper).mean() == pytest.approx(0.9, abs=0.03)
