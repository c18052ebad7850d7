"""No row vanishes, and no column changes its type or is left out, without the true reason."""

import csv
import io
import zipfile
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from slicewise.core.errors import InputError
from slicewise.data import builtin
from slicewise.data.reading_summary import describe_reading
from slicewise.data.specs import DataSpec
from slicewise.data.user_table import load_table

N = 60
X = np.random.default_rng(0).normal(size=N).round(4)
AMOUNTS = np.random.default_rng(1).integers(100, 9000, N)
TABLE = pd.DataFrame({"shop": ["north", "south", "east"] * 20, "x": X, "y": ["a", "b"] * 30})


@pytest.fixture
def load(tmp_path):
    def load(content, name="t.csv", **options):
        path = tmp_path / name
        if isinstance(content, pd.DataFrame) and name.endswith(".parquet"):
            content.to_parquet(path)
        elif isinstance(content, pd.DataFrame):
            content.to_csv(path, index=False)
        elif isinstance(content, pa.Table):
            pq.write_table(content, path)
        elif isinstance(content, openpyxl.Workbook):
            content.save(path)
        elif content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_table(DataSpec(**{"table": name, "target": "y"} | options), path, None)

    return load


def values(dataset, name):
    return dataset.X[:, [column.name for column in dataset.columns].index(name)]


def notes(dataset):
    return " ".join(dataset.notes)


def workbook(table):
    book = openpyxl.Workbook()
    for row in [list(table), *table.to_numpy().tolist()]:
        book.active.append(row)
    return book


@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize(
    "strays", [{30: '"12 inch'}, {30: '"urgent', 40: '"late'}, {30: '"urgent', 31: '12"'}]
)
@pytest.mark.parametrize("order", [["shop", "x", "y"], ["x", "y", "shop"]])
def test_a_stray_quote_swallows_no_row(load, separator, strays, order):
    table = TABLE.assign(shop=[strays.get(n, shop) for n, shop in enumerate(TABLE.shop)])[order]
    lines = [order, *table.astype(str).to_numpy()]
    dataset = load("".join(separator.join(line) + "\n" for line in lines))
    np.testing.assert_array_equal(values(dataset, "x"), X)
    assert "never closed was read as text: row 32" in notes(dataset)


def test_a_stray_quote_in_a_long_file_swallows_no_row(load):
    rows = [f"{n % 7}.5,{'ab'[n % 2]},ok\n" for n in range(30_000)]
    assert len(load("".join(["x,y,note\n", '1.5,a,"oh\n', *rows])).y) == 30_001


def test_a_quoted_line_break_stays_in_its_cell(load):
    dataset = load(TABLE.replace({"east": "1 Main St, Apt 2\nTown, ST"}))
    assert len(dataset.y) == N
    assert "1 Main St, Apt 2\nTown, ST" in dataset.columns[0].categories


@pytest.mark.parametrize("words", [["unknown"], ["<0.5"], ["<0.5", "> 100", "not measured", "90+"]])
@pytest.mark.parametrize("n_words", [4, 15, 40])
def test_numbers_stay_numbers_beside_words(load, words, n_words):
    dataset = load(TABLE.assign(x=[*(words * N)[:n_words], *X[n_words:]]))
    np.testing.assert_array_equal(values(dataset, "x"), np.r_[[np.nan] * n_words, X[n_words:]])
    assert "'x' holds numbers, but has" in notes(dataset)
    assert repr(words[0]) in notes(dataset)


def test_numbers_that_become_categories_are_noted(load):
    dataset = load(TABLE.assign(doors=["2", "3", "4", "5more"] * 15))
    assert dataset.columns[2].kind == "category"
    assert "'doors' is read as categories" in notes(dataset)


SALES = TABLE.assign(staff=AMOUNTS % 17 + 1, y=AMOUNTS)
HEADER, *LINES = SALES.to_csv(index=False).splitlines()


def total(label, rows=SALES):
    return f"{label},,{rows.y.sum()},{rows.staff.sum()}"


EXTRA_ROWS = {
    "units": ([",m2,$,", *LINES], "units or descriptions of the columns: row 2"),
    "questions and units": (["Where?,Size?,Sold?,Who?", ",m2,$,", *LINES], "columns: rows 2, 3"),
    "total": ([*LINES, total("Total")], "totals of other rows: row 62"),
    "total without a name": ([*LINES, total("")], "totals of other rows: row 62"),
    "total on top": ([total("Grand total"), *LINES], "totals of other rows: row 2"),
    "total and mean": ([*LINES, total("Summe"), "Average,0.1,4500,9"], "rows 62, 63"),
    "subtotals": (
        [*LINES[:9], total("A total", SALES[:9]), *LINES[9:], total("B total", SALES[9:])],
        "totals of other rows: rows 11, 63",
    ),
    "header again": ([*LINES[:9], HEADER, *LINES[9:]], "the header again: row 11"),
    "empty": ([*LINES[:9], ",,,", *LINES[9:]], "empty: row 11"),
    "remark": ([*LINES, "Source: our books,,,"], "remarks below the table: row 62"),
    "cut off": ([*LINES, "nor"], "below the table was left out: row 62"),
}


@pytest.mark.parametrize("name", EXTRA_ROWS)
def test_a_row_that_is_no_case_is_left_out_with_a_note(load, name):
    lines, note = EXTRA_ROWS[name]
    dataset = load("\n".join([HEADER, *lines]), task="regression")
    np.testing.assert_array_equal(dataset.y, AMOUNTS)
    assert note in notes(dataset)


@pytest.mark.parametrize(
    "shops", [["Shell", "Total"] * 30, ["Gym"] * 59 + ["Total Fitness"], ["Ann"] * 59 + ["Max"]]
)
def test_a_case_that_is_called_total_stays(load, shops):
    assert len(load(SALES.assign(shop=shops), task="regression").y) == N


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
@pytest.mark.parametrize(("value", "blank"), [(-999.0, "-999"), (-np.inf, "inf"), (-99.9, "-99.9")])
def test_blanks_apply_to_numbers_in_any_format(load, name, value, blank):
    dataset = load(TABLE.assign(x=np.float32([value, *X[1:]])), name, blanks=[blank])
    assert np.isnan(values(dataset, "x")).tolist() == [True] + [False] * (N - 1)


@pytest.mark.parametrize("index", [pd.Index(AMOUNTS), pd.Index(X, name="position")])
def test_a_stored_index_is_no_feature(load, index):
    dataset = load(TABLE.set_axis(index), "t.parquet")
    assert [column.name for column in dataset.columns] == ["shop", "x"]
    assert "row index" in notes(dataset)


def test_a_csv_index_is_no_feature_even_if_it_repeats(load):
    assert load(TABLE.set_axis(list(range(30)) * 2).to_csv()).left_out == {
        "column 1": "a row index"
    }


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_long_identifiers_are_not_rounded(load, name):
    table = TABLE.assign(g=pd.array([None] + [2**60 + n // 2 for n in range(1, N)], "Int64"))
    dataset = load(table, name, split={"group": "g"})
    assert len(set(dataset.groups[1:])) == 30
    assert "'g' groups the rows of the split, and is no feature" in notes(dataset)
    assert len(load(table, name).columns[2].categories) == 31


def test_parquet_columns_without_single_values_are_left_out(load):
    extra = {
        "tags": [["a", "b"]] * N,
        "address": [{"town": "x"}] * N,
        "photo": [b"\xff\xfe"] * N,
        "price": [Decimal("1.250"), Decimal("2.500")] * 30,
    }
    dataset = load(pa.table(TABLE.to_dict("list") | extra), "t.parquet", decimal=",")
    assert list(dataset.left_out) == ["tags", "address", "photo"]
    assert values(dataset, "price")[0] == 1.25


def test_parquet_keeps_the_types_that_pandas_gave(load):
    months = pd.period_range("1970-01", periods=N, freq="M")
    dataset = load(TABLE.assign(code=pd.Categorical([7, 9] * 30), month=months), "t.parquet")
    assert dataset.columns[2].categories == ["7", "9"]
    assert values(dataset, "month")[:2].tolist() == [0, 31]


def test_dates_that_may_be_serial_numbers_are_pointed_out(load):
    assert "spreadsheet's dates" in notes(load(TABLE.assign(x=45_000 + AMOUNTS % 300)))


def test_a_folder_of_parquet_parts(load, tmp_path):
    TABLE.to_parquet(tmp_path / "parts", partition_cols=["shop"])
    (tmp_path / "parts/_SUCCESS").touch()
    dataset = load(None, "parts")
    assert sorted(values(dataset, "x")) == sorted(X)
    assert dataset.columns[1].categories == ["east", "north", "south"]


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def test_an_archive_must_hold_one_table(load):
    text = TABLE.to_csv(index=False)
    with pytest.raises(InputError, match=r"2 files \('old\.csv', 'new\.csv'\).*Unpack"):
        load(zipped({"old.csv": text, "new.csv": text}), "t.csv.zip")
    others = {"__MACOSX/._t.parquet": "", "README.txt": "Hello"}
    assert len(load(zipped(others | {"t.parquet": TABLE.to_parquet()}), "t.zip").y) == N


def test_merged_cells_all_have_the_value(load):
    book = workbook(TABLE.assign(shop=np.repeat(["a", "b", "c"], 20)))
    book.active.append(["Made by us"])
    for cells in ("A2:A21", "A22:A41", "A42:A61", "A62:C62"):
        book.active.merge_cells(cells)
    assert values(load(book, "t.xlsx"), "shop").tolist() == np.repeat([0, 1, 2], 20).tolist()


def test_formulas_without_values_are_named(load):
    book = workbook(TABLE.assign(twice=[f"=B{n + 2}*2" for n in range(N)]))
    assert load(book, "t.xlsx").left_out == {"twice": "made of formulas without stored values"}
    with pytest.raises(InputError, match="target 'twice' has formulas without stored values"):
        load(book, "t.xlsx", target="twice", task="regression")


def test_a_workbooks_own_numbers_need_no_decimal_mark(load):
    dataset = load(workbook(TABLE.assign(x=[1.125, 2.375] * 30)), "t.xlsx", decimal=",")
    assert values(dataset, "x")[0] == 1.125


def day(text):
    return (pd.Timestamp(text) - pd.Timestamp(0)) / pd.Timedelta(days=1)


SPELLINGS = [
    (["1960-01", "1961-12"], [day("1960-01-01"), day("1961-12-01")]),
    (["01/1960", "12/1961"], [day("1960-01-01"), day("1961-12-01")]),
    (["2024Q1", "Q3 2024"], [day("2024-01-01"), day("2024-07-01")]),
    (["2024-W01", "2024-W10"], [day("2024-01-01"), day("2024-03-04")]),
    (["Jan-24", "Mar-25"], [day("2024-01-01"), day("2025-03-01")]),
    (["20141013T000000", "20150225T120000"], [day("2014-10-13"), day("2015-02-25 12:00")]),
    ([20141013, 20150225], [day("2014-10-13"), day("2015-02-25")]),
    (["14/01/63", "05/03/04"], [day("1963-01-14"), day("2004-03-05")]),
    (
        ["1/31/2024, 3:00 PM", "2/1/2024, 6:00 AM"],
        [day("2024-01-31 15:00"), day("2024-02-01 6:00")],
    ),
    (
        ["2024-01-05T09:00+01:00", "2024-07-05T09:00+02:00"],
        [day("2024-01-05 09:00"), day("2024-07-05 09:00")],
    ),
    (["14:30", "0:15:00"], [14.5, 0.25]),
    (["2:30 PM", "12:15 am"], [14.5, 0.25]),
    (["1h 30min", "PT15M"], [1.5, 0.25]),
    (pd.to_timedelta(["26h", "-90min"]).tolist(), [26, -1.5]),
    (["(1,200.00)", "3,400.50"], [-1200, 3400.5]),
    (["($1,200.00)", "$(5.50)"], [-1200, -5.5]),
    (["12.5-", "7.25"], [-12.5, 7.25]),
    (["CHF 1'200.50", "CHF 3.00"], [1200.5, 3]),
    (["12,5 €", "-3,25 €"], [12.5, -3.25]),
    (["50 km/h", "7.5 km/h"], [50, 7.5]),
]


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
@pytest.mark.parametrize(("cells", "expected"), SPELLINGS, ids=lambda cells: str(cells[0]))
def test_months_times_and_amounts_are_read(load, name, cells, expected):
    np.testing.assert_allclose(values(load(TABLE.assign(x=cells * 30), name), "x")[:2], expected)


@pytest.mark.parametrize("cells", [["2011-12", "2012-13"], ["Market 12", "Junior 2020"]])
def test_what_only_resembles_a_date_is_a_category(load, cells):
    assert load(TABLE.assign(x=cells * 30)).columns[1].kind == "category"


@pytest.mark.parametrize("mean", [6, 50])
def test_a_count_as_the_target_asks_for_the_task(load, mean):
    table = pd.concat([TABLE] * 10).assign(y=np.random.default_rng(0).poisson(mean, 600))
    with pytest.raises(InputError, match="--task regression or"):
        load(table)
    assert len(load(table.assign(y=np.arange(600) % 26)).classes) == 26


def test_arff_with_dates_and_ranges(load):
    head = '@relation r\n@attribute d date "dd/MM/yyyy"\n@attribute\tn integer [1,10]\n'
    rows = "".join(f"0{n % 9 + 1}/02/2024,{n % 9 + 1},{'ab'[n % 2]}\n" for n in range(N))
    dataset = load(f"{head}@attribute y {{a,b}}\n@data\n{rows}", "t.arff")
    assert dataset.X[0].tolist() == [day("2024-02-01"), 1]


def test_an_encoding_other_than_unicode_is_named(load):
    text = TABLE.replace({"east": "łąka"}).to_csv(index=False, quoting=csv.QUOTE_ALL)
    assert "read as cp1252. If letters look wrong, give --encoding" in notes(
        load(text.encode("cp1250"))
    )
    for content, options in (
        (text.encode("cp1250"), {"encoding": "cp1250"}),
        (text.encode("utf-8-sig"), {"encoding": "utf-8"}),
        (text.encode("utf-16"), {}),
    ):
        dataset = load(content, **options)
        assert (dataset.columns[0].name, dataset.columns[0].categories[2]) == ("shop", "łąka")
        assert not dataset.notes
    with pytest.raises(InputError, match="--encoding"):
        load(TABLE.to_csv().encode("utf-16-le"))


def test_the_summary_says_how_the_table_was_read(load):
    extra = {
        "day": pd.date_range("2024-01-01", periods=N),
        "email": [f"p{n}@example.org" for n in range(N)],
        "comment": [f"It came {n} days late" for n in range(N)],
        "fax": "",
    }
    dataset = load(TABLE.assign(**extra), split={"time": "day"})
    assert describe_reading(dataset) == [
        "Rows: 60.",
        "Target: y, with 2 classes ('a', 'b').",
        "Numbers (1): x.",
        "Categories (1): shop (3 values).",
        "Text (1): comment.",
        "Left out, an identifier (1): email.",
        "Left out, empty (1): fax.",
        "Left out, the split's time column (1): day.",
    ]
    assert "Column 'day' orders the split, and is no feature." in dataset.notes


def test_the_summary_is_short_for_any_data_set(load):
    wide = pd.DataFrame({f"c{n}": X if n % 2 else 1 for n in range(200)})
    dataset = load(wide.assign(y=TABLE.y))
    assert len("".join(describe_reading(dataset) + dataset.notes)) < 1000
    assert describe_reading(builtin.digits())[2] == "Pictures: 8 by 8 pixels, grey."
