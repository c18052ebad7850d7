import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from slicewise.core.errors import redact
from slicewise.files.arrays import new_arrays, read_array
from slicewise.files.frames import write_frames
from slicewise.files.writing import atomic, write_csv


def test_text_cannot_become_a_formula_and_numbers_stay(tmp_path):
    write_csv(
        tmp_path / "t.csv",
        [["=A1", "@x", "+cmd", "-1+1", " =2", "-1", "+1.5e3", -2.5, "a=b", None, float("nan")]],
    )
    written = next(csv.reader((tmp_path / "t.csv").read_text().splitlines()))
    assert written == [
        "'=A1",
        "'@x",
        "'+cmd",
        "'-1+1",
        "' =2",
        "-1",
        "+1.5e3",
        "-2.5",
        "a=b",
        "",
        "",
    ]


def test_an_interrupted_write_keeps_the_old_file(tmp_path):
    (tmp_path / "file").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic(tmp_path / "file") as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_passwords_are_hidden_and_ports_are_not():
    assert (
        redact("at postgresql://ada:p@ss:w@db:5432/x and http://host:80/a@b")
        == "at postgresql://ada:***@db:5432/x and http://host:80/a@b"
    )


@given(
    st.lists(
        st.tuples(st.text(' =+-@,"\n\r\t1aé'), st.floats(allow_infinity=False), st.booleans()),
        min_size=1,
    )
)
def test_a_frame_is_written_as_its_rows_would_be(tmp_path_factory, rows):
    folder, frame = tmp_path_factory.getbasetemp(), pd.DataFrame(rows, columns=["=a", "b,", "c"])
    write_frames(folder / "frame.csv", [frame[:1], frame[1:]])
    write_csv(folder / "rows.csv", [frame.columns, *rows])
    ours, expected = (
        pd.read_csv(folder / name, converters={0: str}) for name in ("frame.csv", "rows.csv")
    )
    pd.testing.assert_frame_equal(ours, expected, check_exact=True)


def test_one_hot_rows_are_stored_small_and_come_back_the_same(tmp_path):
    generator = np.random.default_rng(0)
    arrays = {
        "one-hot": np.eye(40)[generator.integers(40, size=3000)],
        "noise": generator.random((9, 4)),
    }
    with new_arrays(path := tmp_path / "a.npz") as put:
        for name, array in arrays.items():
            put(name, array)
    assert path.stat().st_size < arrays["one-hot"].nbytes / 10
    for name, array in arrays.items():
        np.testing.assert_array_equal(read_array(path, name), array)
