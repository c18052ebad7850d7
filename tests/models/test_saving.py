import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from samples import blobs
from sklearn.ensemble import BaggingClassifier
from stored import (
    ESTIMATORS,
    FORMAT_1,
    NEWEST,
    ROWS,
    answers,
    attributes,
    fitted,
    picture_model,
    run_stored_config,
)
from studies import in_process

import slicewise as sw
from slicewise.core.errors import InputError
from slicewise.files.failures import mark_failure
from slicewise.models import saving
from slicewise.models.stored_types import PATHS, SKLEARN_TAGS

pytestmark = pytest.mark.xdist_group("stored models")
STORED = sorted(FORMAT_1.parent.glob("format-[2-9]/*.skops"))
LIGHTGBM = ["lightgbm.sklearn.LGBMClassifier", "lightgbm.basic.Booster", "collections.OrderedDict"]


@pytest.fixture(scope="module")
def estimators():
    return {name: fitted(name) for name in ESTIMATORS}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return run_stored_config(tmp_path_factory.mktemp("study"))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.skops"


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite(path, name, old, new):
    contents = members(path)
    assert old in contents[name]
    with zipfile.ZipFile(path, "w") as archive:
        for member, data in (contents | {name: contents[name].replace(old, new)}).items():
            archive.writestr(member, data)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_an_estimator_round_trips_without_skops_or_a_module_name(name, estimators, path):
    model, rows = estimators[name]
    saving.save(model, path)
    loaded = sw.load(path)
    assert repr(loaded) == repr(model)
    np.testing.assert_array_equal(answers(loaded, rows), answers(model, rows))
    assert "foreign.skops" not in members(path)
    assert b"slicewise" not in members(path)["model.json"]


def test_values_come_back_as_they_were_and_shared_ones_stay_shared(path):
    shared = np.asfortranarray(np.eye(3, dtype=np.float32))
    values = [-np.inf, np.float32(0.1), np.str_("a"), np.True_, (1, [2.0]), {1: {"array": None}}]
    cells = np.array([["a", None], [1, (2,)]], object)
    saving.save([values, cells, shared, shared], path)
    loaded = sw.load(path)
    assert repr(loaded) == repr([values, cells, shared, shared])
    assert loaded[2] is loaded[3]
    assert b"Infinity" not in members(path)["model.json"]


@pytest.mark.parametrize("file", STORED, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_a_stored_model_predicts_as_it_did(file):
    model, rows, expected = sw.load(file)
    np.testing.assert_allclose(answers(model, rows), expected, atol=1e-5)


def test_no_stored_type_changes_its_attributes_without_a_migration(estimators, study, tmp_path):
    """After a release, add a step to `migration`. Before it, delete the stale file.

    Either way, `python tests/stored.py` then stores the files that are missing.
    """
    models = [model for model, _ in estimators.values()] + [*map(sw.load, study.values())]
    today = attributes([*models, picture_model(tmp_path)], tmp_path)
    assert today.keys() == PATHS.keys() - SKLEARN_TAGS - {"RawScores"}  # Only a migration makes it.
    assert attributes([sw.load(file)[0] for file in NEWEST.iterdir()], tmp_path) == today
    assert attributes([sw.load(file)[0] for file in STORED], tmp_path) == today


def test_the_migration_leaves_the_attributes_of_a_new_model(estimators, study, tmp_path):
    files = sorted(FORMAT_1.glob("*.skops"))
    today = attributes([model for model, _ in estimators.values()], tmp_path)
    today |= attributes([sw.load(study[file.stem]) for file in files], tmp_path)
    migrated = attributes(map(sw.load, files), tmp_path)
    assert migrated == {tag: today[tag] for tag in migrated}


def test_every_model_of_a_stored_config_loads_without_skops(study):
    assert all(len(sw.load(path).explain(ROWS)) == len(ROWS) for path in study.values())
    assert not [name for name, path in study.items() if "foreign.skops" in members(path)]
    code = "import sys, slicewise; slicewise.load(sys.argv[1]); assert 'skops' not in sys.modules"
    subprocess.run([sys.executable, "-c", code, study["classes-boosting"]], check=True)


def test_our_learner_inside_another_librarys_is_stored_by_its_tag(path):
    X, y = blobs(60)
    model = BaggingClassifier(sw.BoostingClassifier(max_iter=2), 2, random_state=0).fit(X, y)
    saving.save(model, path)
    assert b"slicewise." not in members(path)["foreign.skops"]
    np.testing.assert_array_equal(sw.load(path).predict_proba(X), model.predict_proba(X))


def test_another_librarys_types_must_be_named(tmp_path):
    learner = {"name": "lightgbm.LGBMClassifier", "n_estimators": 3, "verbose": -1}
    config = {
        "baselines": False,
        "datasets": {"t": {"table": str(FORMAT_1 / "table.csv"), "target": "label"}},
        "models": {"m": {"learner": learner}},
    }
    in_process(tmp_path, config, skip=("track", "report"))
    with pytest.raises(InputError, match=r"lightgbm\.sklearn\.LGBMClassifier.*--trust"):
        sw.load(tmp_path)
    assert set(sw.load(tmp_path, LIGHTGBM).predict(ROWS)) <= set(ROWS.label)


def test_a_learner_that_cannot_load_names_the_version_that_saved_it(path, monkeypatch):
    monkeypatch.setattr("lightgbm.__version__", "0.7")
    saving.save(sw.FlatClassifier(LGBMClassifier()), path)
    monkeypatch.delattr("lightgbm.sklearn.LGBMClassifier")
    with pytest.raises(InputError, match=r"cannot be loaded here \(AttributeError.*lightgbm 0\.7"):
        sw.load(path, LIGHTGBM)


@pytest.mark.parametrize("tag", ["load", "os.system", "sklearn.svm.SVC"])
def test_only_known_tags_are_built(tag, path):
    saving.save(sw.MixedScaler(), path)
    rewrite(path, "model.json", b"MixedScaler", tag.encode())
    with pytest.raises(InputError, match=f"holds a {tag}, which this slicewise does not know"):
        sw.load(path)


def test_a_changed_byte_is_reported_or_harmless(estimators, path):
    model, rows = estimators["LogisticClassifier"]
    saving.save(model, path)
    whole = path.read_bytes()
    for place in range(0, len(whole), 3):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            np.testing.assert_array_equal(answers(sw.load(path), rows), answers(model, rows))
        except InputError as error:
            assert "is damaged" in str(error)


def test_files_that_hold_no_usable_model_say_why(tmp_path, path):
    with pytest.raises(InputError, match="There is no model"):
        sw.load(tmp_path)
    path.write_bytes(next(FORMAT_1.glob("*.skops")).read_bytes()[:500])
    with pytest.raises(InputError, match="is damaged"):
        sw.load(tmp_path)
    mark_failure(path, "no luck")
    with pytest.raises(InputError, match="training failed: no luck"):
        sw.load(tmp_path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(
            "slicewise.json", json.dumps({"format": saving.FORMAT + 1, "slicewise": "9"})
        )
    with pytest.raises(InputError, match="slicewise 9, in a newer format"):
        sw.load(tmp_path)
