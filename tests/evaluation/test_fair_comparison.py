"""Ways in which a verdict could be false, each under a hold-out and under cross-validation."""

import numpy as np
import pandas as pd
import pytest
from samples import local_rules
from sklearn.linear_model import Ridge
from verdicts import one_logistic_model, study

import slicewise as sw

pytestmark = pytest.mark.parametrize("kind", ["holdout", "cv"])

LINEAR = {"learner": "linear"}
LEAVES = {"method": "clustered", "clusterer": "tree_leaves", **LINEAR}
ONE_CLUSTER = {"method": "clustered", "clusterer": {"name": "kmeans", "n_clusters": 1}}
REGRESSION = {"task": "regression"}


class Fragile(Ridge):
    broken = False

    def fit(self, X, y):
        if Fragile.broken:
            raise MemoryError("out of memory")
        return super().fit(X, y)


@pytest.fixture
def fragile(monkeypatch):
    """A learner that can be broken between two runs."""
    monkeypatch.setattr("verdicts.Fragile", Fragile, raising=False)
    monkeypatch.setattr(Fragile, "__module__", "verdicts")
    monkeypatch.setattr(Fragile, "broken", False)
    return {"learner": "verdicts.Fragile"}


def planted(n_rows=800):
    generator = np.random.default_rng(0)
    segment, X = generator.integers(4, size=n_rows), generator.normal(size=(n_rows, 4))
    y = (X * generator.normal(size=(4, 4))[segment]).sum(axis=1) + generator.normal(size=n_rows)
    return pd.DataFrame(X).add_prefix("x").assign(segment=np.array(list("ABCD"))[segment]), y


@pytest.mark.parametrize("names", ["S{}", "{}"], ids=["names", "numbers"])
def test_additive_effects_of_100_stores_are_no_gain(tmp_path, kind, names):
    generator = np.random.default_rng(0)
    store, X = generator.integers(100, size=3000), generator.normal(size=(3000, 3))
    y = X.sum(axis=1) + generator.normal(0, 2, 100)[store] + generator.normal(size=3000)
    table = pd.DataFrame(X).add_prefix("x").assign(store=list(map(names.format, store)))
    models = {"linear": LINEAR, "by-store": {"method": "segmented", "by": "store", **LINEAR}}
    found = study(tmp_path, table, y, models, kind, **REGRESSION)
    assert (found["verdict"]["outcome"], found["verdict"]["winner"]) == ("no useful gain", "linear")
    assert found["rows"]["linear"]["rmse"] < 1.06


def test_real_segments_are_found(tmp_path, kind):
    models = {"by-segment": {"method": "segmented", "by": "segment", **LINEAR}}
    found = study(
        tmp_path, *planted(), models | {"boosting": {"learner": "boosting"}}, kind, **REGRESSION
    )
    assert (found["verdict"]["outcome"], found["verdict"]["winner"]) == ("gain", "by-segment")
    assert found["rows"]["by-segment"]["counterpart"] == "by-segment-flat"
    assert len(found["verdict"]["text"].splitlines()) == 3


def test_a_gain_over_the_twin_is_told_where_a_flat_model_comes_close(tmp_path, kind):
    products = {"products": ["sklearn.preprocessing.PolynomialFeatures"]}
    models = {
        "by-segment": {"method": "segmented", "by": "segment", **LINEAR},
        "close": {"representation": "products", **LINEAR},
    }
    verdict = study(tmp_path, *planted(), models, kind, representations=products, **REGRESSION)[
        "verdict"
    ]
    assert verdict["outcome"] != "gain"
    assert "Slicing does improve on by-segment-flat" in verdict["text"]


def test_a_smooth_surface_is_no_gain_over_a_kernel_with_the_same_tuning(tmp_path, kind):
    generator = np.random.default_rng(0)
    X = generator.normal(size=(600, 5))
    y = X[:, :3].prod(axis=1) + generator.normal(0, 0.5, 600)
    models = {"sliced": {"method": "auto", "try_flat": False, "max_slice_size": 300}}
    found = study(
        tmp_path, X, y, models, kind, split={"folds": 3, "selection_folds": 0}, **REGRESSION
    )
    assert found["rows"]["sliced"]["role"] == "sliced"
    assert found["verdict"]["outcome"] in ("no useful gain", "too few rows")
    assert found["rows"]["sliced-flat"]["rmse"] < 1.03 * found["rows"]["sliced"]["rmse"]


def test_a_gain_from_averaging_is_not_owed_to_structure(tmp_path, kind):
    generator = np.random.default_rng(0)
    X = generator.normal(size=(1500, 6))
    tree = {"name": "sklearn.tree.DecisionTreeRegressor"}
    models = {"many": {"method": "clustered", "learner": tree, "overlap": 4, "n_clusterings": 2}}
    found = study(tmp_path, X, generator.normal(size=1500), models, kind, **REGRESSION)
    assert found["rows"]["many"]["gain_low"] > 0
    assert found["rows"]["many"]["verdict"] == found["verdict"]["outcome"] == "as random slices"


def test_a_twin_on_a_sample_makes_it_a_matter_of_scale(tmp_path, kind):
    models = {"clustered": {"method": "clustered", "twin_rows": 100}}
    verdict = study(tmp_path, *local_rules()[:2], models, kind)["verdict"]
    assert (verdict["outcome"], verdict["title"]) == ("scale", "Slicing buys scale")
    assert "can learn from only 100 rows" in verdict["text"]


def test_a_missing_rival_withholds_the_verdict(tmp_path, kind, fragile):
    Fragile.broken = True
    models = {"by-segment": {"method": "segmented", "by": "segment"}, "rival": fragile}
    verdict = study(tmp_path, *planted(), models, kind, report=True, **REGRESSION)["verdict"]
    assert (verdict["outcome"], verdict["title"]) == ("none", "No verdict")
    assert "rival failed, and a verdict needs every rival" in verdict["text"]


def test_a_failed_rerun_keeps_the_good_model(tmp_path, kind, fragile):
    X = np.random.default_rng(0).normal(size=(200, 2))
    models = {"good": fragile, "poor": {"learner": "constant"}}
    study(tmp_path, X, X[:, 0], models, kind, **REGRESSION)
    saved = (tmp_path / "results/t/model.skops").read_bytes()
    Fragile.broken = True
    for _ in range(2):
        (tmp_path / "results/t/model.skops").unlink()  # As Snakemake does.
        verdict = study(tmp_path, X, X[:, 0], models, kind, report=True, **REGRESSION)["verdict"]
        assert "Kept good from an earlier run" in verdict["text"]
        assert (tmp_path / "results/t/model.skops").read_bytes() == saved


def test_a_trend_by_time_saves_no_model_that_is_worse(tmp_path, kind):
    generator = np.random.default_rng(0)
    price = 100 + np.arange(900) / 20 + generator.normal(size=900)
    table = pd.DataFrame({"x": generator.normal(size=900), "price": price})
    table["day"] = pd.date_range("2020-01-01", periods=900)
    y = price / 2 + np.sin(3 * table.x) + generator.normal(size=900)
    models = {"linear": LINEAR, "leaves": LEAVES}
    found = study(tmp_path, table, y, models, kind, split={"time": "day"}, **REGRESSION)
    assert found["verdict"]["winner"] == "linear"
    cut_off = {"holdout": "2021-09-22", "cv": "2021-03-26"}[kind]
    assert f"'day' from {cut_off} on" in found["verdict"]["text"]
    assert any("'day'" in note and "no feature" in note for note in found["about"]["notes"])


def test_copies_of_coin_flips_score_one_half(tmp_path, kind):
    generator = np.random.default_rng(0)
    X, y = generator.normal(size=(400, 5)).round(2), generator.integers(2, size=400)
    rows = generator.permutation(1200) % 400
    found = study(tmp_path, X[rows], y[rows], {"knn": {"learner": "knn"}}, kind)
    assert found["rows"]["knn"]["accuracy"] == pytest.approx(0.5, abs=0.1)
    assert "800 rows are copies" in found["verdict"]["text"]


def test_honest_repeats_are_tested_as_repeats(tmp_path, kind):
    X = np.random.default_rng(0).integers(2, size=(400, 3))
    found = study(tmp_path, X, X.sum(axis=1) % 2, {"knn": {"learner": "knn"}}, kind)
    assert (found["rows"]["knn"]["accuracy"], found["about"]["copies"]) == (1, 0)


def test_one_outlier_is_named_and_decides_nothing(tmp_path, kind):
    generator = np.random.default_rng(0)
    X = generator.normal(20, 5, size=(200, 2))
    y = 5 * X[:, 0] + generator.normal(0, 2, 200)
    for row in (17, 40, 99):  # Some of these fall among the test rows of a hold-out.
        outlying = X.copy()
        outlying[row, 0] = -9999
        found = study(tmp_path, outlying, y, {"leaves": LEAVES}, kind, **REGRESSION)
        assert found["verdict"]["winner_score"] < 2.5
        assert f"an outlier: -9999 in row {row + 2}" in found["about"]["notes"][0]


@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 1, 1: 9}])
def test_every_learner_is_balanced_exactly_once(tmp_path, kind, class_weight):
    ridge = {"learner": {"name": "ridge", "class_weight": class_weight}}
    models = {"ridge": ridge, "one": ridge | ONE_CLUSTER | {"calibrate": True}}
    X, y = one_logistic_model(3000, 0.7, offset=-2.7)
    rows = study(tmp_path, X, y, models, kind, metric="balanced_accuracy")["rows"]
    assert rows["ridge"]["balanced_accuracy"] > 0.67
    assert rows["one"]["balanced_accuracy"] == pytest.approx(
        rows["ridge"]["balanced_accuracy"], abs=0.005
    )
    assert rows["one"]["verdict"] is None


def test_the_unit_of_cost_changes_no_p_value(tmp_path, kind):
    X, y, _ = local_rules(300)
    first, second = (
        study(tmp_path, X, y, kind=kind, costs={0: {1: unit}, 1: {0: unit}}) for unit in (1, 0.01)
    )
    assert first["verdict"]["outcome"] == second["verdict"]["outcome"] == "gain"
    assert first["rows"]["clustered"]["p_value"] == pytest.approx(
        second["rows"]["clustered"]["p_value"]
    )


def test_what_is_saved_is_the_kind_of_model_that_was_scored(tmp_path, kind):
    X, y = one_logistic_model(120)  # Only the final model has more rows than a slice holds.
    models = {"auto": {"method": "auto", "try_flat": False, "max_slice_size": 100}}
    found = study(tmp_path, X, y, models, kind, split={"selection_folds": 0})
    assert [(row["model"], row["role"]) for row in found["leaderboard"]] == [("auto", "flat")]
    assert sw.load(tmp_path).slice_names() == []


def test_no_model_with_slices_is_called_flat(tmp_path, kind):
    X, y, cluster = local_rules(300)
    models = {
        "pairs": {"method": "one_vs_one"},
        "tree": {"method": "class_tree", "split": "random"},
        "hidden": {"learner": "slicewise.ClusteredClassifier"},
    }
    found = study(tmp_path, X, 2 * cluster + y, models, kind)
    roles = {name: row["role"] for name, row in found["rows"].items()}
    assert roles == {
        "pairs": "reduction",
        "tree": "sliced",
        "hidden": "sliced",
        "tree-flat": "flat",
    }
    assert found["verdict"]["best_flat"] == "tree-flat"
    assert "flat model, pairs" not in found["verdict"]["text"]


def test_auc_in_a_slice_of_one_class_is_undefined(tmp_path, kind):
    X, y, cluster = local_rules(300)
    found = study(tmp_path, X, y * (cluster > 0), kind=kind, metric="roc_auc", report=True)
    scores = [piece["roc_auc"] for piece in found["models"]["clustered"]["slices"]]
    assert scores.count(None) == 1


def test_a_target_encoder_in_a_representation_is_cross_fitted(tmp_path, kind):
    generator = np.random.default_rng(0)
    X = generator.normal(size=(600, 2))  # To a target encoder, each value is a level of its own.
    models = {"knn": {"learner": "knn", "representation": "encoded"}}
    representations = {"encoded": ["sklearn.preprocessing.TargetEncoder"]}
    y = np.where(np.arange(600) % 6, generator.normal(size=600), np.nan)
    study(tmp_path, X, y, models, kind, representations=representations, **REGRESSION)
    with np.load(tmp_path / "results/t/embed/encoded.npz") as arrays:
        encoded = arrays["final/train"]
    assert abs(np.corrcoef(encoded[~np.isnan(y), 0], y[~np.isnan(y)])[0, 1]) < 0.2
