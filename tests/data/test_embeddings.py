import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet
from studies import in_process

import slicewise as sw
from slicewise.cli.main import main
from slicewise.core.errors import InputError
from slicewise.data.specs import DataSpec
from slicewise.data.user_table import load_table
from slicewise.reporting.tracking.model import description_of


def reviews(n_rows=300, length=12, seed=0):
    generator = np.random.default_rng(seed)
    vectors, plan = generator.normal(size=(n_rows, length)), generator.integers(2, size=n_rows)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    labels = np.where(vectors.sum(axis=1) + plan > 0.5, "yes", "no")
    columns = {"vector": list(vectors.astype(np.float32)), "plan": np.array(["a", "b"])[plan]}
    return pd.DataFrame(columns | {"y": labels})


def load(path, **options):
    return load_table(DataSpec(table=str(path), **{"target": "y"} | options), path, None)


@pytest.mark.parametrize(
    "kind", [pa.list_(pa.float32()), pa.large_list(pa.float64()), pa.list_(pa.float32(), 12)]
)
def test_lists_of_one_length_are_numbers_and_a_missing_one_is_blank(tmp_path, kind):
    frame = reviews()
    lists = pa.array([*(cell.tolist() for cell in frame.vector[:-1]), None], kind)
    parquet.write_table(
        pa.table({"vector": lists, "y": frame.y}), tmp_path / "t.parquet", row_group_size=70
    )
    dataset = load(tmp_path / "t.parquet")
    np.testing.assert_array_equal(dataset.X, [*frame.vector[:-1], np.full(12, np.nan)])


def test_an_embedding_is_named_whole_and_ragged_lists_are_left_out(tmp_path):
    reviews().assign(tags=[[1], [2, 3]] * 150).to_parquet(path := tmp_path / "t.parquet")
    dataset = load(path, drop=["vector"])
    assert [column.name for column in dataset.columns] == ["plan"]
    assert "different lengths (1 and 2)" in dataset.left_out["tags"]
    with pytest.raises(InputError, match="made of lists"):
        load(path, target="vector")


@pytest.mark.parametrize("columns", [["vector"], ["vector", "plan"]])
def test_estimators_take_a_frame_with_lists(columns):
    train, test = reviews(400, 120), reviews(400, 120, seed=1)
    model = sw.AutoSliceClassifier().fit(train[columns], train.y)
    assert model.score(test[columns], test.y) > 0.7


@pytest.mark.parametrize("drop", [[], ["plan"]])
def test_a_study_reports_it_as_one_column_and_predicts_from_lists(tmp_path, capsys, drop):
    reviews().to_parquet(tmp_path / "t.parquet")
    dataset = {
        "table": "t.parquet",
        "target": "y",
        "drop": drop,
        "split": {"kind": "holdout", "selection_folds": 0},
    }
    in_process(tmp_path, {"datasets": {"t": dataset}, "models": {"c": {"method": "clustered"}}})
    summary = json.loads((tmp_path / "results/t/summary.json").read_text())
    assert "Embeddings (1): vector (12 numbers)." in summary["about"]["reading"]
    assert summary["saved"]["importances"][0]["column"] == "vector"
    assert "vector[" not in (tmp_path / "results/report.html").read_text()

    new, model = reviews(50, seed=1), sw.load(tmp_path)
    assert "vector: embedding" in description_of(model)
    new.to_parquet(tmp_path / "new.parquet")
    call = ["predict", str(tmp_path), f"{tmp_path}/new.parquet", "--out", f"{tmp_path}/p.csv"]
    assert main(call) == 0
    predictions = pd.read_csv(tmp_path / "p.csv").prediction
    assert (predictions == new.y).mean() > 0.75
    assert (model.predict(json.loads(new.to_json(orient="records"))) == predictions).all()
    for length in (11, 13):
        reviews(5, length).to_parquet(tmp_path / "new.parquet")
        assert main(call) == 1
        assert "lists of 12 numbers" in capsys.readouterr().err
        with pytest.raises(InputError, match="lists of 12 numbers"):
            model.predict(reviews(5, length))
