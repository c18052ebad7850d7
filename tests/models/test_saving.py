import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from studies import in_process

import slicewise as sw
from slicewise.files.errors import InputError
from slicewise.models import saving

STORED = Path(__file__).with_name("format-1")
ROWS = pd.read_csv(STORED / "table.csv", dtype=str, keep_default_na=False)
EXPECTED = json.loads((STORED / "expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_a_model_stored_in_format_1_predicts_as_it_did(name):
    model = sw.load(STORED / f"{name}.skops")
    found = model.predict(ROWS[:4]) if model.classes_ is None else model.predict_proba(ROWS[:4])
    np.testing.assert_allclose(found, EXPECTED[name], atol=1e-4)


def test_a_stored_config_runs_and_every_model_of_it_loads(tmp_path):
    (tmp_path / "table.csv").symlink_to(STORED / "table.csv")
    in_process(
        tmp_path, yaml.safe_load((STORED / "config.yaml").read_text()), skip=("track", "report")
    )
    saved = list(tmp_path.glob("results/*/models/*"))
    assert len(saved) == len(EXPECTED)
    assert all(len(sw.load(path).explain(ROWS)) == len(ROWS) for path in saved)


def test_another_librarys_types_must_be_named(tmp_path):
    learner = {"name": "lightgbm.LGBMClassifier", "n_estimators": 3, "verbose": -1}
    config = {
        "baselines": False,
        "datasets": {"t": {"table": str(STORED / "table.csv"), "target": "label"}},
        "models": {"m": {"learner": learner}},
    }
    in_process(tmp_path, config, skip=("track", "report"))
    with pytest.raises(InputError, match=r"lightgbm\.sklearn\.LGBMClassifier.*--trust"):
        sw.load(tmp_path)
    trusted = [
        "lightgbm.sklearn.LGBMClassifier",
        "lightgbm.basic.Booster",
        "collections.OrderedDict",
    ]
    assert set(sw.load(tmp_path, trusted).predict(ROWS)) <= set(ROWS.label)


def test_files_that_hold_no_usable_model_say_why(tmp_path):
    with pytest.raises(InputError, match="There is no model"):
        sw.load(tmp_path)
    path = tmp_path / "model.skops"
    path.write_bytes(next(STORED.glob("*.skops")).read_bytes()[:500])
    with pytest.raises(InputError, match="is damaged"):
        sw.load(tmp_path)
    saving.save_failure("no luck", path)
    with pytest.raises(InputError, match="training failed: no luck"):
        sw.load(tmp_path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(
            "slicewise.json", json.dumps({"format": saving.FORMAT + 1, "slicewise": "9"})
        )
    with pytest.raises(InputError, match="slicewise 9, in a newer format"):
        sw.load(tmp_path)
