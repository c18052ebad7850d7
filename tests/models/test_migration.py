import json
import subprocess
import sys
import zipfile
from pkgutil import resolve_name

import numpy as np
import pytest
from samples import blobs
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from stored import FORMAT_1, ROWS, answers

import slicewise as sw
from slicewise.core.errors import InputError
from slicewise.estimators.auto.features import KernelFeatures
from slicewise.models import saving
from slicewise.models.migration import current_path, restore

EXPECTED = json.loads((FORMAT_1 / "expected.json").read_text())
CHANGED = FORMAT_1.with_name("format-1-changed-learners")
FOREST = FORMAT_1.with_name("format-1-forest")


@pytest.mark.parametrize("name", EXPECTED)
def test_a_model_stored_in_format_1_predicts_as_it_did(name, tmp_path):
    model = sw.load(FORMAT_1 / f"{name}.skops")
    np.testing.assert_allclose(answers(model, ROWS[:4]), EXPECTED[name], atol=1e-4)
    saving.save(model, tmp_path / "model.skops")
    assert sw.load(tmp_path).explain(ROWS).equals(model.explain(ROWS))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_a_users_forest_from_an_older_scikit_learn_predicts_as_it_did():
    expected = json.loads((FOREST / "expected.json").read_text())
    np.testing.assert_allclose(answers(sw.load(FOREST), ROWS[:8]), expected, atol=1e-9)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_calibrated_and_passive_aggressive_learners_of_scikit_learn_1_9_predict_as_they_did(
    tmp_path,
):
    expected = json.loads((CHANGED / "expected.json").read_text())
    saving.save(sw.load(CHANGED), tmp_path / "model.skops")
    for models in (sw.load(CHANGED), sw.load(tmp_path)):
        for model, old in zip(models, expected["answers"], strict=True):
            np.testing.assert_allclose(answers(model, expected["rows"]), old, atol=1e-7)


def test_a_learner_that_cannot_load_names_the_scikit_learn_that_saved_it(monkeypatch):
    monkeypatch.setattr("sklearn.ensemble.RandomForestClassifier.__setstate__", None)
    monkeypatch.setattr("sklearn.base.__version__", "1.9.1")
    with pytest.raises(InputError, match=r"saved with slicewise 0\.1\.0, sklearn 1\.9\.1"):
        sw.load(FOREST)


def test_loading_with_skops_imports_no_pytorch(tmp_path):
    (tmp_path / "torch.py").write_text("raise SystemExit('imported')")
    code = "import sys, slicewise; slicewise.load(sys.argv[1])"
    subprocess.run([sys.executable, "-c", code, FOREST], cwd=tmp_path, check=True)


def test_old_module_names_are_never_imported(tmp_path):
    with (
        zipfile.ZipFile(FORMAT_1 / "classes-leaves.skops") as source,
        zipfile.ZipFile(tmp_path / "model.skops", "w") as target,
    ):
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b'"slicewise.', b'"slicewise.gone.'))
    proba = sw.load(tmp_path).predict_proba(ROWS[:4])
    np.testing.assert_allclose(proba, EXPECTED["classes-leaves"], atol=1e-4)


def test_a_class_that_an_old_config_names_is_found():
    assert resolve_name(current_path("slicewise.gone.KernelFeatures")) is KernelFeatures
    assert resolve_name(current_path("slicewise.gone.C45Classifier")) is sw.C45Classifier
    assert current_path("my_package.KernelFeatures") == "my_package.KernelFeatures"


def test_a_logistic_regression_from_before_alpha_refits_with_its_penalty():
    stored = restore(
        1, "sklearn.linear_model.LogisticRegression", {"C": 0.1, "intercept_scaling": 1}
    )
    X, y = blobs(60)
    expected = LogisticRegression(alpha=10).fit(X, y).coef_
    np.testing.assert_array_equal(clone(stored).fit(X, y).coef_, expected)
