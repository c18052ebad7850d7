import csv

import pytest

from slicewise.core.errors import redact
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
