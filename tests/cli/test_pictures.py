"""From a zip of pictures to a report, predictions and a served model."""

import base64
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from browser import new_page, overflowing
from PIL import Image
from samples import strokes, write_pictures
from studies import in_process

import slicewise as sw
from slicewise.cli.main import main

pytestmark = pytest.mark.xdist_group("pictures")
NEW, NEW_Y = strokes(12, seed=2)
IN_ORDER = sorted(NEW_Y)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("pictures")
    shutil.make_archive(home / "strokes", "zip", write_pictures(home / "train", *strokes(210)))
    pictures, labels = strokes(60, seed=1)
    labels[0] = "upright"
    write_pictures(home / "test", pictures, labels)
    write_pictures(home / "new", NEW, NEW_Y)
    assert (
        main(["run", f"{home}/strokes.zip", "--test", f"{home}/test", "--out", f"{home}/study"])
        == 0
    )
    return home


def test_the_report_shows_pictures_and_finds_the_wrong_label(home):
    with new_page() as page:
        page.goto((home / "study/results/report.html").as_uri())
        assert "upright/000.png" in page.locator(".mistakes figcaption").first.inner_text()
        for selector in (".mistakes img", "img.strip", ".splits img"):
            assert page.locator(selector).first.evaluate("image => image.naturalHeight") == 16
        assert not overflowing(page, 390)
    assert pd.read_csv(home / "study/results/strokes/predictions.csv").file[0] == "diagonal/002.png"


def test_predict_labels_a_folder_an_archive_and_one_file(home, tmp_path, capsys):
    np.savez(tmp_path / "new.npz", x=NEW, y=NEW_Y)
    for path, expected in (
        (home / "new", IN_ORDER),
        (tmp_path / "new.npz", list(NEW_Y)),
        (home / "new/flat/000.png", ["flat"]),
    ):
        assert main(["predict", f"{home}/study", str(path), "--out", f"{tmp_path}/p.csv"]) == 0
        table = pd.read_csv(tmp_path / "p.csv")
        assert table.prediction.tolist() == expected
        assert ("accuracy 100" in capsys.readouterr().out) == (len(expected) > 1)
    assert table.file.tolist() == ["000.png"]


def test_the_loaded_model_takes_paths_arrays_and_images(home):
    model, files = sw.load(home / "study"), sorted(home.glob("new/*/*"), key=lambda file: file.name)
    assert model.predict(home / "new").tolist() == IN_ORDER
    larger = NEW.repeat(2, axis=1).repeat(2, axis=2)
    for given in (NEW, NEW.reshape(12, -1), larger, files, list(map(Image.fromarray, NEW))):
        assert model.predict(given).tolist() == list(NEW_Y)


@pytest.mark.filterwarnings("ignore")
def test_the_served_model_takes_files_and_arrays_but_no_path_as_text(home):
    import mlflow
    from mlflow.pyfunc.scoring_server import invocations

    client = mlflow.MlflowClient(f"sqlite:///{home}/study/mlflow.db")
    served = mlflow.pyfunc.load_model(
        client.search_logged_models(["1"], "name = 'auto'")[0].artifact_location
    )
    files = sorted(home.glob("new/*/*"), key=lambda file: file.name)
    texts = [base64.b64encode(file.read_bytes()).decode() for file in files]

    def ask(body):
        answer = invocations(
            json.dumps(body), "application/json", served, served.metadata.get_input_schema()
        )
        return json.loads(answer.response)["predictions"]

    assert ask({"inputs": texts}) == ask({"inputs": NEW.tolist()}) == list(NEW_Y)
    records = [{"picture": text} for text in texts]
    assert (
        ask({"dataframe_records": records, "params": {"explain": True}})[0]["probability_flat"]
        > 0.5
    )
    assert served.predict(home / "new").tolist() == IN_ORDER
    with pytest.raises(mlflow.MlflowException) as refusal:
        ask({"inputs": [str(files[0])]})
    assert "base64" in str(refusal.value.__context__)


def test_flat_rows_are_still_read_as_a_table(home, tmp_path):
    flat = NEW.reshape(len(NEW), -1)
    np.save(tmp_path / "flat.npy", flat)
    pd.DataFrame(flat).to_csv(tmp_path / "flat.csv", index=False)
    for name in ("flat.npy", "flat.csv"):
        assert (
            main(["predict", f"{home}/study", f"{tmp_path}/{name}", "--out", f"{tmp_path}/p.csv"])
            == 0
        )
        assert pd.read_csv(tmp_path / "p.csv").prediction.tolist() == list(NEW_Y)


def test_a_study_of_numbers_from_an_archive_shows_its_largest_errors(tmp_path):
    pictures = strokes(90)[0]
    np.savez(
        tmp_path / "a.npz", x=pictures / 255, y=(pictures == 255).any(axis=2).argmax(axis=1) * 1.5
    )
    dataset = {
        "table": "a.npz",
        "task": "regression",
        "split": {"kind": "holdout", "selection_folds": 0},
    }
    in_process(tmp_path, {"datasets": {"a": dataset}, "models": {"auto": {"method": "auto"}}})
    assert (
        json.loads((tmp_path / "results/a/models/auto/profile.json").read_text())["pictures"] == []
    )
    assert "furthest off" in (tmp_path / "results/report.html").read_text()
