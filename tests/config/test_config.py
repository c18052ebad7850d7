import pytest
import yaml
from samples import ROOT

from benchmarks.in_process import jobs_of
from slicewise.config.components import build
from slicewise.config.loading import ConfigError, load_study
from slicewise.config.methods import estimator_recipe
from slicewise.config.resolving import Resolver


def resolved(text):
    config = {"datasets": {"d": {"source": "digits"}}} | yaml.safe_load(text)
    return Resolver(load_study(config), "d").models


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("modles: {}", "modles: unknown key. Did you mean 'models'"),
        ("seed: -1", "seed: Input should be greater"),
        ("datasets: {d: {sorce: digits}}", "datasets.d.sorce: unknown key. Did you mean 'source'"),
        ("datasets: {d: {source: digits, split: {fold: 3}}}", "datasets.d.split.fold: .*'folds'"),
        (
            "datasets: {d: {source: digits, split: {kind: given}}}",
            "datasets.d: .*needs a `test` table",
        ),
        (
            "datasets: {d: {source: digits, metric: rmse}}",
            "datasets.d: the metric rmse does not fit",
        ),
        (
            "datasets: {d: {source: digits, models: [linaer]}}",
            "datasets.d.models: .*Did you mean 'linear'",
        ),
        ("models: {../m: {}}", "a name takes only"),
        ("models: {m: {method: clusterd}}", "models.m.method: .*'clustered'"),
        ("models: {m: {lerner: svm}}", "models.m.lerner: .*'learner'"),
        ("models: {m: {learner: svn}}", "models.m.learner: 'svn' is unknown. Did you mean 'svm'"),
        ("models: {m: {learner: sklearn.svm.SVCC}}", "models.m.learner: .*Did you mean 'SVC'"),
        ("models: {m: {learner: nowhere.Model}}", "models.m.learner: cannot import nowhere"),
        ("models: {m: {learner: {name: svm, gama: 1}}}", "models.m.learner.gama: .*'gamma'"),
        ("models: {m: {learner: {name: svm, C: -1}}}", "models.m.learner: The 'C' parameter"),
        ("models: {m: {learner: {name: c45, confidence: 2}}}", "models.m.learner: confidence"),
        (
            "models: {m: {learner: sklearn.linear_model.Ridge}}",
            "models.m: The learner must be a scikit-learn classifier",
        ),
        ("models: {m: {method: class_tree, split: kmean}}", "models.m: split must be one of"),
        ("models: {m: {method: class_tree, tree: absent.yaml}}", "models.m.tree: cannot read"),
        ("models: {m: {method: clustered, overlap: 0}}", "models.m: overlap"),
        ("models: {m: {method: clustered, fuzzy: maybe}}", "models.m: fuzzy"),
        (
            "models: {m: {method: clustered, clusterer: {name: kmeans, k: 3}}}",
            "models.m.clusterer.k: unknown",
        ),
        (
            "models: {m: {method: discriminant, of: [m]}}",
            "models.m.of: 'm' would be built on itself",
        ),
        ("models: {m: {method: hybrid, of: [linear]}}", "models.m.of: hybrid builds on 2"),
        ("models: {m: {representation: upam}}", "models.m.representation: 'upam' is not defined"),
        (
            "{representations: {r: [knn]}, models: {m: {representation: r}}}",
            "representations.r.steps.0: .*no `transform`",
        ),
        (
            "{representations: {r: [{name: umap, n_components: 0}]}, models: {m: {representation: r}}}",
            "representations.r.steps.0: n_components",
        ),
    ],
)
def test_a_mistake_is_refused_by_its_key(text, message):
    with pytest.raises(ConfigError, match=message):
        resolved(text)


def test_any_learner_with_its_parameters_as_yaml_delivers_them():
    text = """
    models:
      net:
        learner: {name: sklearn.neural_network.MLPClassifier, alpha: 1e-3,
                  hidden_layer_sizes: [8, 4], shuffle: "false"}
      bag:
        learner:
          name: sklearn.ensemble.BaggingClassifier
          estimator: {name: svm, class_weight: {0: 2}}
    """
    models = resolved(text)
    net, bag = (build(estimator_recipe(models[name])).estimator for name in ("net", "bag"))
    assert (net.alpha, net.hidden_layer_sizes, net.shuffle) == (0.001, (8, 4), False)
    assert bag.estimator.class_weight == {0: 2}


@pytest.mark.parametrize(
    ("model", "others", "twin"),
    [
        ("{method: clustered, learner: linear}", "", "linear"),
        ("{method: clustered, learner: knn}", "", "m-flat"),
        ("{method: clustered}", "same: {learner: {name: logistic, C: 1.0}}", "same"),
        ("{method: clustered, calibrate: true}", "uncalibrated: {}", "m-flat"),
        ("{method: class_tree}", "sampled: {max_rows: 100}", "m-flat"),
        ("{method: clustered}", "m-flat: {learner: knn}", "m-flat-twin"),
        ("{method: auto}", "kernel: {method: auto, flat_rows: 15000}", "kernel"),
        ("{learner: auto}", "", "m-flat"),
        ("{method: one_vs_one}", "", None),
    ],
)
def test_a_twin_differs_in_nothing_but_its_slices(model, others, twin):
    assert resolved(f"models: {{m: {model}, {others}}}")["m"]["twin"] == twin


def test_a_twin_sees_the_columns_that_pick_the_slice():
    text = """
    datasets: {d: {table: t.csv, target: y}}
    representations: {few: {columns: [a]}}
    models: {m: {method: segmented, by: shop, representation: few, twin_rows: 500}}
    """
    twin = resolved(text)["m-flat"]
    assert twin["representation"]["columns"] == ["a", "shop"]
    assert twin["settings"] == {"max_rows": 500}


def test_a_class_by_its_path_in_the_first_release():
    text = """
    representations: {r: [slicewise.auto.features.KernelFeatures]}
    models: {m: {representation: r}}
    """
    (step,) = resolved(text)["m"]["representation"]["steps"]
    assert type(build(step)).__name__ == "KernelFeatures"


def test_a_tree_file_keeps_labels_as_text(tmp_path):
    (tmp_path / "tree.yaml").write_text("tree: [[007, no], c]")
    assert resolved(f"models: {{m: {{method: class_tree, tree: {tmp_path}/tree.yaml}}}}")["m"][
        "settings"
    ] == {"tree": [["007", "no"], "c"]}


def test_the_shipped_studies_are_valid_and_share_no_data_set(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SLICEWISE_DATA_MIRROR", "http://127.0.0.1")
    studies = [yaml.safe_load(path.read_text()) for path in ROOT.glob("config/*.yaml")]
    names = [name for study in studies for name in study["datasets"]]
    assert len(names) == len(set(names)) > len(studies)
    assert all("report" in {job.stage for job in jobs_of(study)} for study in studies)
