"""A table as people save it gives what the clean one gives, or a message that names the cause."""

import bz2
import csv
import gzip
import io
import unicodedata
import zipfile
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slicewise.columns.dates import parse_dates
from slicewise.columns.numbers import parse_numbers
from slicewise.core.errors import InputError
from slicewise.data.specs import DataSpec
from slicewise.data.tables import delimited
from slicewise.data.tables.formats import read_chunks
from slicewise.data.tables.source import Source
from slicewise.data.user_table import load_table

N = 30
TABLE = pd.DataFrame(
    {
        "amount": np.arange(N) * 137.25,
        "joined": pd.date_range("2024-01-05", periods=N, freq="11D"),
        "town": ["Köln", "São Paulo, SP", "NA"] * 10,
        "active": [True, False] * 15,
        "label": ["NA", "None", "007"] * 10,
    }
)
EXPECTED = np.column_stack([TABLE.amount, 19727 + 11 * np.arange(N), [0, 2, 1] * 10, TABLE.active])


def text(table=TABLE, **options):
    return table.to_csv(index=False, **options)


def amounts(spell):
    return TABLE.assign(amount=TABLE.amount.map(spell))


def zipped(content):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("table.csv", content)
    return file.getvalue()


def saved(write):
    write(file := io.BytesIO())
    return file.getvalue()


def load(tmp_path, content, name="table.csv", **options):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return load_table(
        DataSpec(**{"table": name, "target": "label"} | options), tmp_path / name, None
    )


VARIANTS = {
    "clean.csv": text(),
    "tabs.tsv": text(sep="\t"),
    "semicolons and decimal commas.csv": text(sep=";", decimal=","),
    "byte-order mark.csv": text().encode("utf-8-sig"),
    "windows.csv": text(lineterminator="\r\n").encode("cp1252"),
    "utf-16.txt": text(sep="\t").encode("utf-16"),
    "old mac.CSV": text(lineterminator="\r"),
    "decomposed accents.csv": unicodedata.normalize("NFD", text()),
    "title.csv": "Customers, 2024\n\n" + text(),
    "padded title.csv": "Customers,,,,\n,,,,\n" + text(),
    "empty rows.csv": text().replace("007\n", "007\n\n,,,,\n  \n"),
    "footer.csv": text() + "Total,,,,\nExported by someone\n",
    "stray spaces.csv": text(quoting=csv.QUOTE_ALL).replace('","', ' ", "'),
    "trailing separator.csv": text().replace("\n", ",\n"),
    "index column.csv": TABLE.to_csv(),
    "thousands.csv": text(amounts("{:,.2f}".format)),
    "thousands points.csv": text(
        amounts(lambda x: f"{x:,.2f}".translate({44: 46, 46: 44})), sep=";"
    ),
    "currency.csv": text(amounts("${:,.2f}".format)),
    "units.csv": text(amounts("{} kg".format)),
    "yes and no.csv": text(TABLE.assign(active=["Yes", "no"] * 15)),
    **{
        f"dates {n}.csv": text(date_format=each)
        for n, each in enumerate(
            [
                "%d/%m/%Y",
                "%m/%d/%y",
                "%d.%m.%Y",
                "%Y/%m/%d",
                "%d %b %Y",
                "%B %d, %Y",
                "%d-%b-%y",
                "%Y-%m-%dT%H:%M:%SZ",
            ]
        )
    },
    "packed.csv.gz": gzip.compress(text().encode()),
    "packed.csv.bz2": bz2.compress(text().encode()),
    "packed.zip": zipped(text()),
    "typed.parquet": saved(TABLE.to_parquet),
    "workbook.xlsx": saved(lambda file: TABLE.to_excel(file, index=False, startrow=2, startcol=1)),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_reads_like_the_clean_table(tmp_path, name):
    dataset = load(tmp_path, VARIANTS[name], name)
    assert [(each.name, each.kind) for each in dataset.columns] == [
        ("amount", "number"),
        ("joined", "date"),
        ("town", "category"),
        ("active", "flag"),
    ]
    assert dataset.columns[2].categories == ["Köln", "NA", "São Paulo, SP"]
    np.testing.assert_array_equal(dataset.X, EXPECTED)
    assert dataset.classes[dataset.y].tolist() == TABLE.label.tolist()


def test_arff_keeps_numbered_categories_and_blanks(tmp_path):
    rows = "".join(
        f"{n / 2 if n else '?'},{n % 2 + 1},{'ab'[n % 2] if n > 1 else '?'}\n" for n in range(N)
    )
    dataset = load(
        tmp_path,
        f"@relation r\n@attribute x real\n@attribute code {{1,2}}\n@attribute label {{a,b}}\n@data\n{rows}",
        "t.arff",
    )
    assert [each.kind for each in dataset.columns] == ["number", "category"]
    assert np.isnan(dataset.X[0, 0])
    assert dataset.labelled.sum() == N - 2


def test_numpy_files(tmp_path):
    X, y = np.random.default_rng(0).normal(size=(N, 3)), np.arange(N) % 2 * 2 - 1
    for name, content, target in (
        ("t.npz", saved(lambda file: np.savez(file, X=X, y=y)), "y"),
        ("t.npy", saved(lambda file: np.save(file, np.c_[X, y])), "3"),
    ):
        dataset = load(tmp_path, content, name, target=target)
        np.testing.assert_array_equal(dataset.X, X)
        assert dataset.classes.tolist() == [-1, 1]


EARLY_DAYS = TABLE.assign(joined=[f"0{n % 9 + 1}/11/2024" for n in range(N)])
THOUSANDS = TABLE.assign(amount=[f"{n % 7 + 1},250" for n in range(N)])


def two_sheets(file):
    with pd.ExcelWriter(file) as book:
        for sheet in ("2023", "2024"):
            TABLE.to_excel(book, sheet_name=sheet, index=False)


REFUSALS = {
    "dates.csv": (text(EARLY_DAYS), "'01/11/2024', which read two ways.*--dates day-first"),
    "comma.csv": (text(THOUSANDS), "'1,250', which read two ways.*--decimal"),
    "point.csv": (text(THOUSANDS, sep=";").replace(",250", ".250"), "read two ways.*--decimal"),
    "stray.csv": (
        text().replace("274.5", "about 5"),
        "'amount' holds numbers, but row 4 has 'about 5'.*--blanks",
    ),
    "infinite.csv": (text().replace("274.5", "inf"), "row 4 has 'inf'"),
    "no such day.csv": (
        text(date_format="%d/%m/%Y").replace("05/01/2024", "05/13/2024"),
        "row 2 has '05/13/2024'",
    ),
    "short row.csv": (text().replace("274.5,", ""), "Row 4 has 4 fields, but the header has 5"),
    "long row.csv": (text().replace("274.5,", "274,5,"), "Row 4 has 6 fields"),
    "twice.csv": (text().replace("town", "amount"), "Two columns are named 'amount'"),
    "empty.csv": ("", "The file is empty"),
    "header.csv": (text(TABLE[:0]), "no rows below its header"),
    "cut.csv.gz": (gzip.compress(text().encode())[:200], "cannot be read"),
    "not a.xlsx": (text(), "cannot be read"),
    "not a.parquet": (text(), "cannot be read"),
    "sheets.xlsx": (saved(two_sheets), "--sheet"),
    "misspelt.csv": (
        text().replace("label", "lable"),
        "target 'label' is not a column.*Did you mean 'lable'",
    ),
    "one class.csv": (text(TABLE.assign(label="a")), "only one class"),
    "continuous.csv": (
        text(TABLE.assign(label=TABLE.amount)),
        "looks continuous.*--task regression",
    ),
    "all rare.csv": (
        text(TABLE.assign(label=[f"c{n // 2}" for n in range(N)])),
        "too few to split",
    ),
    "few rows.csv": (text(TABLE[:9]), "Only 9 rows"),
    "no features.csv": (text(TABLE[["label"]].assign(same=1)), "No column is left"),
    "wide.csv": (
        ",".join(f"c{n}" for n in range(20_001)) + ",label\n" + "1," * 20_001 + "a\n",
        "more than 20,000 columns",
    ),
    "classes.csv": (
        "x,label\n" + "".join(f"{n % 3},c{n}\n" for n in range(1001)),
        "1,001 classes, and the limit is 1,000",
    ),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_a_refusal_names_the_cause(tmp_path, name):
    with pytest.raises(InputError, match=REFUSALS[name][1]):
        load(tmp_path, REFUSALS[name][0], name)


def test_the_named_options_settle_it(tmp_path):
    assert load(tmp_path, text(EARLY_DAYS), dates="day-first").X[0, 1] == 20028
    assert load(tmp_path, text(EARLY_DAYS), dates="month-first").X[0, 1] == 19733
    assert [load(tmp_path, text(THOUSANDS), decimal=mark).X[0, 0] for mark in ".,"] == [1250, 1.25]
    assert np.isnan(load(tmp_path, REFUSALS["stray.csv"][0], blanks=["about 5"]).X[2, 0])
    assert len(load(tmp_path, saved(two_sheets), "t.xlsx", sheet="2024").y) == N


def test_another_column_settles_the_decimal_mark(tmp_path):
    assert load(tmp_path, text(THOUSANDS.assign(rate=["0,5", "1,5"] * 15), sep=";")).X[0, 0] == 1.25


def test_identifiers_and_constants_are_left_out_and_noted(tmp_path):
    extra = {
        "id": np.arange(N) + 100,
        "name": [f"person-{n}" for n in range(N)],
        "planet": "Earth",
        "zip": ["01234", "99999"] * 15,
    }
    dataset = load(tmp_path, text(TABLE.assign(**extra)))
    assert [each.name for each in dataset.columns][4:] == ["zip"]
    assert dataset.columns[4].categories == ["01234", "99999"]
    assert [note.split("'")[1] for note in dataset.notes] == ["id", "name", "planet"]
    assert len(load(tmp_path, text(TABLE.assign(**extra)), keep=["id"]).columns) == 6


@given(
    st.integers(-(10**11), 10**11),
    st.sampled_from([(".", ","), (",", "."), (",", "\u202f"), (".", "'"), (".", "")]),
)
def test_any_grouped_number_is_read_back(cents, marks):
    spelled = f"{cents / 100:,.2f}".translate({46: marks[0], 44: marks[1]})
    assert parse_numbers(pd.Series([spelled]), marks[0], "")[0] == cents / 100


@given(
    st.dates(pd.Timestamp("1600-01-01").date(), pd.Timestamp("2999-01-01").date()),
    st.sampled_from(
        [
            ("%d/%m/%Y", "day-first"),
            ("%m-%d-%Y", "month-first"),
            ("%Y-%m-%d", "day-first"),
            ("%d %B %Y", ""),
        ]
    ),
)
def test_any_date_is_read_back(day, style):
    assert parse_dates(pd.Series([day.strftime(style[0])]), style[1])[0] == day.toordinal() - 719163


def test_a_test_table_may_spell_the_labels_differently(tmp_path):
    (tmp_path / "test.csv").write_text(text(TABLE.assign(label=[1.0, 0.0] * 15)))
    (tmp_path / "train.csv").write_text(text(TABLE.assign(label=[1, 0] * 15)))
    dataset = load_table(
        DataSpec(table="t", target="label"), tmp_path / "train.csv", tmp_path / "test.csv"
    )
    assert dataset.classes[dataset.y].tolist() == [1, 0] * N


def test_too_many_rows_are_refused_before_they_are_parsed(tmp_path):
    # The broken row would be the complaint, if parsing got that far.
    content = b"x,label\n" + b"1,a\n" * 600_000 + b"1,a,extra\n" + b"1,a\n" * 20_000_000
    with pytest.raises(InputError, match="more than 20,000,000 rows"):
        load(tmp_path, content)


CELL = st.sampled_from(
    ["a", " 1", "", '"x,y"', '"', 'a"b', '"a""b"', ' "p,q"', '"l\nm"', '"a"b', "é"]
)


@settings(max_examples=150)
@given(
    st.lists(st.lists(CELL, min_size=3, max_size=3) | st.lists(CELL, max_size=4), max_size=6),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.integers(1, 4),
)
def test_arrow_reads_a_run_of_lines_as_the_line_parser_does(
    tmp_path_factory, rows, ending, n_lines
):
    path = tmp_path_factory.getbasetemp() / "runs.csv"
    lines = ["p,q,r", *["1,2,3"] * 201, *map(",".join, rows), "4,5,6"]
    path.write_bytes(ending.join(lines).encode())

    def outcome():
        source = Source(path=path, limited=True)
        try:
            return pd.concat(read_chunks(source)).to_dict("split"), source.notes
        except InputError as error:
            return str(error)

    with patch.object(delimited, "_BLOCK_LINES", n_lines):
        quick = outcome()
    with patch.object(delimited, "_plain_table", return_value=None):
        assert quick == outcome()
