"""The workflow's models are the estimators', and learn nothing from test rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from studies import in_process, write_table

import slicewise as sw
from slicewise.files.store import fetch

PAIRS = {
    "flat": ({"learner": "naive_bayes"}, sw.FlatClassifier(GaussianNB())),
    "clustered": (
        {
            "method": "clustered",
            "clusterer": {"name": "kmeans", "n_clusters": 5},
            "overlap": 2,
            "combine": "reliability",
            "calibrate": True,
        },
        sw.ClusteredClassifier(
            clusterer=KMeans(5), overlap=2, combine="reliability", calibrate=True
        ),
    ),
    "graph": ({"method": "class_tree", "split": "kmeans"}, sw.ClassTreeClassifier(split="kmeans")),
    "forest": ({"method": "class_tree", "n_trees": 2}, sw.ClassTreeClassifier(n_trees=2)),
    "rest": ({"method": "one_vs_rest"}, sw.OneVsRestClassifier()),
    "pairs": ({"method": "one_vs_one"}, sw.OneVsOneClassifier()),
    "hybrid": ({"method": "hybrid", "of": ["graph", "rest"]}, sw.HybridClassifier()),
    "discriminant": ({"method": "discriminant", "of": ["rest"]}, sw.DiscriminantClassifier()),
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("same")
    config = {
        "baselines": False,
        "shards": 2,
        "datasets": {
            "digits": {
                "source": "digits",
                "split": {"kind": "holdout", "selection_folds": 0},
                "explore": "axes",
            }
        },
        "representations": {"axes": [{"name": "pca", "n_components": 12}]},
        "models": {name: spec | {"representation": "axes"} for name, (spec, _) in PAIRS.items()},
    }
    in_process(folder, config)
    return folder / "results/digits"


@pytest.mark.xdist_group("same")
@pytest.mark.parametrize("name", PAIRS)
def test_it_predicts_the_same_as_the_estimator(study, name):
    X, y = load_digits(return_X_y=True)
    test, final = fetch(study / "prepared.zip", "folds")
    held_out = pd.read_parquet(study / f"models/{name}/predictions.parquet")
    assert held_out.label.tolist() == y[held_out.position].tolist()
    stored = held_out.filter(like="probability_").to_numpy()
    for fold, found in (
        (test, stored),
        (final, sw.load(study / "models" / name).predict_proba(X[test.test])),
    ):
        model = make_pipeline(PCA(12), PAIRS[name][1].set_params(random_state=fold.seed))
        np.testing.assert_allclose(
            found, model.fit(X[fold.train], y[fold.train]).predict_proba(X[test.test]), atol=1e-5
        )


@pytest.mark.xdist_group("same")
def test_the_exploration_reaches_the_report(study):
    page = (study.parent / "report.html").read_text()
    assert "along the graph" in page
    assert "10-means" in page


def test_test_rows_change_no_model(tmp_path):
    config = {
        "datasets": {"shop": {"table": "table.csv", "test": "test.csv", "target": "label"}},
        "models": {
            "clustered": {"method": "clustered", "representation": "pca"},
            "tree": {"method": "class_tree"},
            "auto": {"method": "auto", "try_flat": False},
        },
    }
    write_table(tmp_path / "table.csv")
    table, found = pd.read_csv(tmp_path / "table.csv", keep_default_na=False), []
    for test in (table.assign(a=-table.a), table.assign(a=table.a * 50, shop="new", label="no")):
        test.to_csv(tmp_path / "test.csv", index=False)
        in_process(tmp_path, config, skip=("track", "report"))
        found.append(
            [
                sw.load(path).predict_proba(table)
                for path in sorted(tmp_path.glob("results/shop/models/*"))
            ]
        )
    assert len(found[0]) == 11
    np.testing.assert_array_equal(*found)
