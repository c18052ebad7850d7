"""Small fitted models of every stored type. Run this file to store those that have no file yet."""

import json
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from samples import blobs, mixed_table, strokes, write_pictures
from scipy import sparse
from sklearn.base import clone, is_regressor
from sklearn.cluster import KMeans
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from studies import in_process

import slicewise as sw
from slicewise.learners.svm import StandardisedSVR
from slicewise.models.saving import FORMAT, save

FORMAT_1 = Path(__file__).parent / "models/format-1"
NEWEST = FORMAT_1.with_name(f"format-{FORMAT}")
ROWS = pd.read_csv(FORMAT_1 / "table.csv", dtype=str, keep_default_na=False)

PUBLIC = {name: getattr(sw, name)() for name in sw.__all__ if name[0].isupper()}
SKLEARN_LEARNERS = [
    *(DummyClassifier(), GaussianNB(), KNeighborsClassifier(), LogisticRegression()),
    *(DummyRegressor(), KNeighborsRegressor(), Ridge(), RidgeCV()),
]
ESTIMATORS = (
    PUBLIC
    | {type(learner).__name__: learner for learner in [*SKLEARN_LEARNERS, StandardisedSVR()]}
    | {
        "BoostingClassifier": sw.BoostingClassifier(max_iter=3),
        "BoostingRegressor": sw.BoostingRegressor(max_iter=3),
        "ClusteredClassifier": sw.ClusteredClassifier(
            clusterer=make_pipeline(MinMaxScaler(), KMeans(2))
        ),
        "frame": sw.AutoSliceRegressor(
            settings={
                "members": ["boosting"],
                "boosting": {"max_iter": 2},
                "trend": True,
                "favourite": None,
            }
        ),
        "AutoPictureFeatures": sw.AutoPictureFeatures((2, 2)),
        "PictureFeatures": sw.PictureFeatures((2, 2), straighten="rows"),
        "rules": sw.ScorecardRegressor(2),
        "sparse": sw.AutoSliceClassifier(
            settings={"members": ["linear"], "trend": False, "favourite": None}
        ),
        "UMAPEmbedding": sw.UMAPEmbedding(n_epochs=20),
    }
)


def fitted(name):
    """The estimator, and rows to try it on."""
    X, y = blobs(60, 3, spread=3.0)
    X[:, 0] = np.arange(len(X)) % 2
    estimator = clone(ESTIMATORS[name])
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=0)
    if name in ("frame", "rules"):
        frame, score = mixed_table(900)
        score += 3 * frame["member"] * frame["amount"].fillna(0)
        return estimator.fit(frame, score), frame[:6].astype(str).to_dict("list")
    target = X[:, 1] + y if is_regressor(estimator) else np.array(["a", "b", "c"], object)[y]
    return estimator.fit(sparse.csr_array(X) if name == "sparse" else X, target), X[:6] * 1.1


def answers(model, rows):
    """From its most telling method."""
    rows = pd.DataFrame(rows) if isinstance(rows, dict) else rows
    names = ["predict_proba", "predict", "transform"]
    if getattr(model, "classes_", None) is None:
        names.remove("predict_proba")
    return getattr(model, next(name for name in names if hasattr(model, name)))(rows)


def run_stored_config(folder):
    """Each model's file, by the name that it has among the stored ones."""
    (folder / "table.csv").symlink_to(FORMAT_1 / "table.csv")
    config = yaml.safe_load((FORMAT_1 / "config.yaml").read_text())
    in_process(folder, config, skip=("track", "report"))
    paths = folder.glob("results/*/models/*/model.skops")
    return {f"{path.parents[2].name}-{path.parent.name}": path for path in paths}


def picture_model(folder):
    write_pictures(folder / "pictures", *strokes(30, (8, 8)))
    dataset = {
        "table": str(folder / "pictures"),
        "split": {"kind": "holdout", "selection_folds": 0},
    }
    features = [{"name": "slicewise.PictureFeatures", "grid": 2, "n_axes": 4}]
    config = {"name": "p", "baselines": False, "datasets": {"p": dataset}, "models": {"m": {}}}
    (folder / "study").mkdir()
    in_process(
        folder / "study",
        config | {"representations": {"pictures": features}},
        skip=("track", "report"),
    )
    return sw.load(folder / "study")


def attributes(models, folder):
    """The names that the objects of each of slicewise's types have, anywhere in the models."""
    save(list(models), folder / "all.skops")
    with zipfile.ZipFile(folder / "all.skops") as archive:
        objects = json.loads(archive.read("model.json"))["objects"]
    names = {}
    for entry in objects:
        if not entry["type"].startswith("sklearn."):
            names.setdefault(entry["type"], set()).update(entry["state"])
    if "StandardisedSVR" in names:  # The rest are scikit-learn's.
        names["StandardisedSVR"] = {name for name in names["StandardisedSVR"] if "target" in name}
    return names


def _store(name, model, rows):
    if not (path := NEWEST / f"{name}.skops").exists():
        save((model, rows, answers(model, rows)), path)


if __name__ == "__main__":
    for name in ESTIMATORS:
        _store(name, *fitted(name))
    with tempfile.TemporaryDirectory() as scratch:
        study = run_stored_config(Path(scratch))
        for name in ("classes-segments", "numbers-boosting"):
            _store(name, sw.load(study[name]), ROWS[:4].to_dict("list"))
        _store("pictures", picture_model(Path(scratch)), strokes(6, seed=1)[0])
