"""New rows are read as the training rows were, and get one answer through every interface."""

import shutil
import zipfile
from contextlib import chdir
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import yaml
from studies import in_process

import slicewise as sw
from slicewise.cli.main import main
from slicewise.columns.column import Column
from slicewise.columns.notation import with_calendar
from slicewise.columns.reader import RowReader
from slicewise.core.errors import InputError
from slicewise.data.specs import DataSpec
from slicewise.data.user_table import load_table
from slicewise.files import ledger
from slicewise.models.pyfunc import _load_pyfunc

pytestmark = pytest.mark.xdist_group("predicting")

N = 120
RANDOM = np.random.default_rng(0)
BORN = pd.Timestamp("1950-01-01") + pd.to_timedelta(RANDOM.integers(0, 18_000, N), "D")
SEEN = pd.Timestamp("2024-03-01") + pd.to_timedelta(RANDOM.integers(0, 3000, N), "h")
INCOME = np.r_[2000, RANDOM.integers(1000, 9000, N - 1)]
TABLE = pd.DataFrame(
    {
        "income": [f"{amount:,}".replace(",", ".") for amount in INCOME],
        "born": BORN.strftime("%d/%m/%Y"),
        "seen": SEEN.strftime("%Y-%m-%dT%H:%M+09:00"),
        "plan": RANDOM.choice(["None", "", "gold", "NA"], N),
        "zip": RANDOM.choice(["01067", "10115"], N),
        "town": ["Łódź", "Kraków"] * (N // 2),
        "email": [f"person{n // 2}@example.org" for n in range(N)],
        "age": ["-999", *map(str, RANDOM.integers(20, 70, N - 1))],
        "cost": (INCOME // 10 + BORN.year + 9 * SEEN.hour) % 1000,
    }
)
OPTIONS = {"task": "regression", "decimal": ",", "encoding": "cp1250", "blanks": ["-999"]}


def save(table, path, encoding="cp1250"):
    table.to_csv(path, index=False, sep=";", encoding=encoding)
    return path


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("predicting")
    dataset = {"table": "train.csv", "test": "test.csv", "target": "cost", **OPTIONS}
    config = {
        "baselines": False,
        "datasets": {"t": dataset | {"split": {"selection_folds": 0}}},
        "representations": {"few": {"columns": ["income", "town"], "steps": ["scale"]}},
        "models": {
            "all": {"learner": "linear"},
            "constant": {"learner": "constant"},
            "few": {
                "method": "segmented",
                "by": "zip",
                "learner": "linear",
                "representation": "few",
            },
        },
    }
    save(TABLE, folder / "train.csv")
    save(TABLE[:30].assign(cost=TABLE.cost + 1), folder / "test.csv")
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    in_process(folder, config, skip=("track", "report"))
    return folder


@pytest.fixture(scope="module")
def model_folder(study):
    return study / "results/t/models/all"


@pytest.fixture(scope="module")
def expected(study, model_folder):
    """From the values that training itself read."""
    dataset = load_table(DataSpec(table="t", target="cost", **OPTIONS), study / "train.csv", None)
    return sw.load(model_folder).outputs(dataset.X)[:, 0]


def predict(model_folder, path):
    out = path.with_name("out.csv")
    assert main(["predict", str(model_folder), str(path), "--out", str(out)]) == 0
    return pd.read_csv(out)


NEW_FILES = {
    "as in training": TABLE,
    "two-digit years": TABLE.assign(born=BORN.strftime("%d/%m/%y")),
    "month first": TABLE.assign(born=BORN.strftime("%m/%d/%Y")),
    "no time zone": TABLE.assign(seen=SEEN.strftime("%Y-%m-%d %H:%M")),
    "in UTC": TABLE.assign(seen=(SEEN - pd.Timedelta(hours=9)).strftime("%Y-%m-%dT%H:%M:%SZ")),
    "the target alone shows a new decimal mark": TABLE.assign(
        income=[f"{amount:,}" for amount in INCOME], cost=TABLE.cost + 0.5
    ),
    "only ambiguous dates": TABLE[(BORN.day <= 12) & (BORN.day != BORN.month)][:1],
}


@pytest.mark.parametrize("name", NEW_FILES)
def test_what_a_file_leaves_open_is_settled_as_in_training(model_folder, expected, tmp_path, name):
    table = NEW_FILES[name]
    answers = predict(model_folder, save(table, tmp_path / "new.csv"))
    np.testing.assert_allclose(answers.prediction, expected[table.index])


def test_a_unicode_file_needs_no_option_either(model_folder, expected, tmp_path, capsys):
    answers = predict(model_folder, save(TABLE, tmp_path / "new.csv", "utf-8"))
    np.testing.assert_allclose(answers.prediction, expected)
    assert "unseen" not in capsys.readouterr().err


@pytest.mark.parametrize("reading", [{}, {"dtype": str}, {"dtype": str, "keep_default_na": False}])
def test_python_and_mlflow_answer_like_the_command(study, model_folder, expected, reading):
    rows = pd.read_csv(study / "train.csv", sep=";", encoding="cp1250", **reading)
    np.testing.assert_allclose(sw.load(model_folder).predict(rows), expected)
    served = _load_pyfunc(str(model_folder))
    np.testing.assert_allclose(served.predict(rows), expected)
    np.testing.assert_allclose(served.predict(rows[:1]), expected[:1])
    assert list(served.predict(rows, {"explain": True}))[:2] == ["row", "prediction"]


def test_typed_time_stamps_are_put_on_the_training_clock(model_folder, expected):
    seen = SEEN.tz_localize("Asia/Tokyo")
    for stamps in (SEEN, seen, seen.tz_convert("UTC")):
        np.testing.assert_allclose(
            sw.load(model_folder).predict(TABLE.assign(seen=stamps)), expected
        )


@pytest.mark.parametrize("as_text", [False, True])
def test_summer_time_is_followed_from_utc(as_text):
    local = pd.Series(pd.date_range("2024-01-01 09:00", periods=50, freq="7D"))
    stamps = local.dt.tz_localize("Europe/Berlin")
    column = with_calendar(Column("seen", "date"), stamps.astype(str) if as_text else stamps)
    for cells in (local, stamps.astype(str), stamps.dt.tz_convert("UTC").astype(str)):
        days = RowReader([column]).read(pd.DataFrame({"seen": cells}))
        np.testing.assert_allclose(days.values % 1 * 24, 9)


def test_a_model_from_before_reads_times_in_utc():
    rows = pd.DataFrame({"seen": ["1970-01-01T21:00+09:00", "02.01.69"]})
    assert RowReader([Column("seen", "date")]).read(rows).values[:, 0].tolist() == [0.5, 36161]


def test_a_later_chunk_may_not_contradict_what_was_assumed():
    reader = RowReader([replace(Column("day", "date"), notation="day-first")])
    reader.read(pd.DataFrame({"day": ["01/02/2024"]}))
    with pytest.raises(InputError, match="later ones contradict"):
        reader.read(pd.DataFrame({"day": ["01/31/2024"]}))


def test_each_input_row_gets_an_output_row_with_its_number(model_folder, tmp_path, capsys):
    table = TABLE[:4].assign(cost="")[["town", *TABLE.columns.drop("town")]]
    table.loc[1] = ""
    table.loc[3, "town"] = "Total Fitness"
    path = save(table, tmp_path / "new.csv")
    path.write_bytes(b"New customers\n\n" + path.read_bytes() + b"Exported today\n")
    assert predict(model_folder, path).row.tolist() == [4, 5, 6, 7]
    assert "left out: row 8" in capsys.readouterr().err


@pytest.mark.parametrize("command", ["predict", "suggest"])
@pytest.mark.parametrize(
    "name",
    ["train.csv", "test.csv", "config.yaml", "results/t/model.skops", "results/t/predictions.csv"],
)
def test_out_never_overwrites_the_study(study, model_folder, tmp_path, capsys, command, name):
    before = (study / name).read_bytes()
    (tmp_path / "link.csv").symlink_to(study / name)
    (tmp_path / "hard.csv").hardlink_to(study / name)
    new = save(TABLE, tmp_path / "new.csv")
    inputs = [str(model_folder), str(new)] if command == "predict" else [str(study)]
    for out in (study / name, tmp_path / "link.csv", tmp_path / "hard.csv"):
        assert main([command, *inputs, "--out", str(out)]) == 1
        assert "--out would overwrite" in capsys.readouterr().err
    assert (study / name).read_bytes() == before


def test_out_is_a_file_and_may_replace_an_earlier_output(study, capsys):
    call = ["predict", str(study), str(study / "test.csv"), "--out"]
    for out in (".", str(study), str(study / "new") + "/"):
        assert main([*call, out]) == 1
        assert "is a folder" in capsys.readouterr().err
    assert [main([*call, str(study / "mine.csv")]) for _ in range(2)] == [0, 0]


def test_an_earlier_model_is_named_as_such(study, tmp_path, capsys):
    shutil.copytree(study / "results", tmp_path / "results")
    with chdir(tmp_path):
        ledger.expect("t", "the version of a run that was interrupted", {})
    predict(tmp_path, save(TABLE, tmp_path / "new.csv"))
    assert "this is the earlier model" in capsys.readouterr().err


def test_no_model_holds_a_category_as_text_unless_it_names_a_slice(study):
    for path in study.glob("results/t/models/*/model.skops"):
        with zipfile.ZipFile(path) as archive:
            content = b"".join(map(archive.read, archive.namelist()))
        assert b"example.org" not in content
        assert b"gold" not in content
    explained = sw.load(study / "results/t/models/few").explain(TABLE)
    assert set(explained.decided_by) == {"zip = 01067", "zip = 10115"}


def test_a_model_keeps_levels_only_for_the_columns_that_it_reads(study):
    def with_levels(model):
        return [c.name for c in model.columns if c.kind == "category" and len(c.hashes)]

    assert with_levels(sw.load(study / "results/t/models/few")) == ["zip", "town"]
    constant = sw.load(study / "results/t/models/constant")
    assert with_levels(constant) == []
    assert constant.explain(TABLE).far_from_training.mean() < 0.05


@pytest.mark.parametrize(
    ("extra", "what"),
    [
        ({"income": "Total", "cost": TABLE.cost.sum()}, "totals of other rows"),
        ({name: name for name in TABLE}, "the header again"),
    ],
)
def test_a_row_that_is_no_case_is_predicted_but_not_scored(
    model_folder, tmp_path, capsys, extra, what
):
    predict(model_folder, save(TABLE, tmp_path / "new.csv"))
    score = capsys.readouterr().out.splitlines()[-1]
    table = pd.concat([TABLE.astype(object), pd.DataFrame([extra])])
    assert len(predict(model_folder, save(table, tmp_path / "new.csv"))) == N + 1
    printed = capsys.readouterr()
    assert printed.out.splitlines()[-1] == score
    assert f"not scored, as {what}: row {N + 2}" in printed.err


def test_rows_explained_in_blocks_get_the_same_answers(model_folder, monkeypatch):
    model, rows = sw.load(model_folder), TABLE.set_axis(TABLE.index[::-1])
    whole = model.explain(rows)
    monkeypatch.setattr("slicewise.models.study_model._BLOCK_ROWS", 37)
    pd.testing.assert_frame_equal(model.explain(rows), whole)


def test_only_the_last_chunk_can_end_in_a_summary(model_folder, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("slicewise.data.tables.grid._CHUNK_CELLS", 1)  # Chunks of 100 rows.
    table = TABLE.assign(name=[f"n{row}" for row in range(N)])[["name", *TABLE]]
    table.loc[[99, N - 1], "name"] = "Average"
    predict(model_folder, save(table, tmp_path / "new.csv"))
    assert f"totals of other rows: row {N + 1}\n" in capsys.readouterr().err
