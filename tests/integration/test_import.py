"""`shelfcast import`, on files as people save them."""

import sqlite3
from contextlib import closing
from datetime import date, datetime
from decimal import Decimal

import orjson
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
import xlsxwriter
from csv_cases import BROKEN as BROKEN_CSV
from csv_cases import CLEAN, GERMAN, ROWS, SAVED_AS
from hypothesis import given, settings
from hypothesis import strategies as st

from shelfcast.database import connect
from shelfcast.files import Hints, delimited, open_file, typed_batches, write_file


@pytest.fixture
def load(shelfcast, tmp_path):
    """Imports a file's content, or a file that is already there, into the table "t" of the embedded database."""

    def run(content, *options, name="t.csv", **more):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return shelfcast("import", name, "--table", "t", *options, cwd=tmp_path, **more)

    return run


@pytest.fixture
def stored(tmp_path):
    def rows(columns="*"):
        with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
            return connection.execute(f"SELECT {columns} FROM t").fetchall()

    return rows


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "BATCH_BYTES", 40)


def read_file(path):
    table = open_file(path)
    return typed_batches(table, dict.fromkeys(table.columns, "any"), Hints())


def write_workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at + 2, 1, row)


def test_needs_no_settings_and_says_where_the_rows_went(load, stored, tmp_path):
    result = load(CLEAN)
    assert (result.status, result.err, stored()) == (0, "", ROWS)
    assert f'3 rows into table "t" of {tmp_path / "shop.db"}' in result.out
    assert "text: sku, name" in result.out
    assert "dates: launched_on" in result.out


def test_the_environment_comes_before_the_settings_which_come_before_the_default(load, tmp_path):
    (tmp_path / "etc").mkdir()
    assert load(CLEAN, "--config", "etc/shop.toml").status == 0
    (tmp_path / "etc/shop.toml").write_text('database = "sqlite:///named.db"')
    assert load(CLEAN, "--config", "etc/shop.toml").status == 0
    assert load(CLEAN, "--config", "etc/shop.toml", env={"SHELFCAST_DATABASE": "sqlite:///env.db"}).status == 0
    assert {path.name for path in tmp_path.glob("etc/*.db")} == {"shop.db", "named.db", "env.db"}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_form_gives_the_clean_rows(load, stored, small_blocks, form):
    assert load(SAVED_AS[form]).status == 0
    assert stored("sku, name, price, stock, launched_on") == stored() == ROWS


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("launch_date", ["45296", "20240217"], ["2024-01-05", "2024-02-17"]),
        ("sold_at", ["1704450600", "1704450600000"], ["2024-01-05 10:30:00"] * 2),
        ("InvoiceDate", ["12/13/10 8:26", "12/1/10 12:05 AM"], ["2010-12-13 08:26:00", "2010-12-01 00:05:00"]),
        ("paid", ["2024-01-05 23:30:00 -0500", "2024-01-05T01:00Z"], ["2024-01-05 23:30:00", "2024-01-05 01:00:00"]),
        ("revenue", ["1704450600", "45296"], [1704450600, 45296]),
        ("units_to_date", ["45296"], [45296]),
        ("active", ["TRUE", "false"], [1, 0]),
        ("item", ["9007199254740993", ""], [9007199254740993, None]),
        ("zip", ["98001.0", "98002.0"], [98001, 98002]),
        # These would not come back from a number or a date unchanged.
        ("item", ["123", "0123"], None),
        ("item", ["12345678901234567890", "1"], None),
        ("item", ["0x1F", "31"], None),
        ("amount", ["12€50", "1€500"], None),
        ("amount", ["50¢", "1.20"], None),
        ("mobile", ["+447700900123"], None),
        ("sku", ["1.10", "1.1"], None),
        ("sku", ["12E3", "14"], None),
        ("sizes", ["10/12/14", "8/10/12"], None),
        ("weight", ["2.5 pounds", "40 oz"], None),
        ("region", ["NA", "EU"], None),
        ("photo", ["photos/a 1.jpg", "..\\b.png"], None),
    ],
)
def test_a_column_becomes_what_all_its_cells_are(load, stored, name, cells, expected):
    assert load(f"line,{name}\n" + "".join(f'a,"{cell}"\n' for cell in cells)).status == 0
    found = [value[:19] if expected and isinstance(value, str) else value for (value,) in stored(name)]
    assert repr(found) == repr(expected or cells)


def test_the_last_rows_decide_how_the_first_are_read(load, stored, small_blocks):
    load("item;sold;price;size\n" + "1;01/02/2024;1.234;38\n" * 30 + "01;02/13/2024;1,5;XL\n")
    assert stored()[0] == ("1", "2024-01-02", 1234.0, "38")


@pytest.mark.parametrize(("options", "meaning"), [((), "2024-02-01"), (("--month-first",), "2024-01-02")])
def test_a_date_with_points_has_its_day_first_unless_an_option_says_otherwise(load, stored, options, meaning):
    load("name,day\nMug,01.02.2024\n", *options)
    assert stored("day") == [(meaning,)]


def test_one_column_settles_another(load, stored):
    load('ordered,shipped,units,price\n01/02/2024,13/02/2024,"1,200",2.5\n')
    assert stored() == [("2024-02-01", "2024-02-13", 1200, 2.5)]


@pytest.mark.parametrize(
    ("cell", "meanings"),
    [
        ("01/02/2024", {"--day-first": "2024-02-01", "--month-first": "2024-01-02"}),
        ("1,234", {"--decimal-comma": 1.234, "--decimal-point": 1234}),
        ("1.234", {"--decimal-comma": 1234, "--decimal-point": 1.234}),
    ],
)
def test_an_ambiguous_column_is_refused_until_an_option_settles_it(load, stored, tmp_path, cell, meanings):
    result = load(f"name;x\nMug;{cell}\n")
    assert (result.status, (tmp_path / "shop.db").exists()) == (2, False)
    assert all(word in result.err for word in ("t.csv", '"x", row 2', cell, *meanings))
    for option, meaning in meanings.items():
        assert load(None, option, "--replace").status == 0
        assert stored("x") == [(meaning,)]


def test_a_short_year_that_may_be_in_front_is_refused_however_few_the_rows(load, stored):
    result = load("name,sold_on\nMug,24-01-05\nCup,24-01-06\n")
    assert (result.status, '"24-01-05" may have a short year first' in result.err) == (2, True)
    assert load(None, "--day-first").status == 0
    assert stored("sold_on")[0] == ("2005-01-24",)


def test_another_column_may_show_that_the_year_comes_last(load, stored):
    load("sold_on,returned_on\n13/02/2024,14/02/24\n")
    assert stored() == [("2024-02-13", "2024-02-14")]


def test_a_line_that_is_cancelled_by_itself_spares_its_order(load, stored):
    load("order_id,sku,status\n1,a,cancelled\n1,b,\n2,a,\n2,b,cancelled\n")
    assert stored("status") == [("cancelled",), (None,), (None,), ("cancelled",)]


def test_a_zoned_time_keeps_its_offset_also_when_appended(load, stored):
    assert "dates with their offsets: paid" in load("sku,paid\na,2024-01-05 23:30:00 -0500\n").out
    load('sku,paid\nb,"Jan 6, 2024 11:00:00 PM PST"\nc,7 Jan 2024 1:00 am GMT+11\n', "--append")
    assert stored("paid") == [
        ("2024-01-05 23:30:00-05:00",),
        ("2024-01-06 23:00:00-08:00",),
        ("2024-01-07 01:00:00+11:00",),
    ]


@pytest.mark.parametrize(("zone", "clock"), [("", "2024-01-05 23:30"), ('timezone = "Asia/Tokyo"', "2024-01-06 13:30")])
def test_a_column_without_zones_takes_the_shops_clock(load, stored, tmp_path, zone, clock):
    (tmp_path / "shelfcast.toml").write_text(f'database = "sqlite:///shop.db"\n{zone}')
    load("sku,paid\na,2024-01-04 10:00\n")
    load("sku,paid\nb,2024-01-05 23:30:00 -0500\n", "--append")
    assert stored("paid")[1][0].startswith(clock)


@pytest.mark.parametrize(
    "content",
    [
        "sku,name,price,stock\na,Mug,1,2\nb,A very long name for a cup.,,\n",
        "text,stars\nIt works well.,5\nIt broke on the very first day of use.,\n",
        "name,price\nRed mug,1\nTall blue cup,\n",
        "sku,name,price,stock\na,Mug,1,2\n\nb,Tall cup,,\n",
    ],
)
def test_a_last_row_with_few_cells_is_no_note(load, stored, content):
    assert (load(content).err, len(stored())) == ("", 2)


def test_a_closing_note_is_named(load):
    assert 'row 5 holds a note, "Only the first 3' in load(SAVED_AS["closing note"]).err


def test_an_apostrophe_that_guards_nothing_stays(load, stored):
    load("sku,name\n'30000,'90s jacket\n'30001,'Tis the season\n")
    assert stored() == [(30000, "'90s jacket"), (30001, "'Tis the season")]


def test_long_headers_are_shortened_and_still_match(load, postgres_url, tmp_path):
    long = "Related products (product.metafields.shopify--discovery--product_recommendation."
    for options in ((), ("--append",)):
        assert load(f"sku,{long}a),{long}b)\nM-1,x,y\n", *options, env={"SHELFCAST_DATABASE": postgres_url}).status == 0
    with connect(postgres_url, tmp_path).connect() as connection:
        assert connection.exec_driver_sql("SELECT * FROM t").all() == [("M-1", "x", "y")] * 2


def test_photo_paths_come_to_start_at_the_settings(load, stored, tmp_path):
    (tmp_path / "export").mkdir()
    (tmp_path / "export" / "a.jpg").write_bytes(b"photo")
    load("sku,photo\na,a.jpg\nb,\n", name="export/t.csv")
    assert stored("photo") == [("export/a.jpg",), (None,)]


def test_a_workbook_with_dates_before_1900(load, stored, tmp_path):
    rows = [["sku", "made_on"], ["a", date(2024, 1, 5)], ["b", date(1850, 6, 1)], ["c", "1850-06-01"]]
    write_workbook(tmp_path / "t.xlsx", Range=rows)
    assert '"made_on" has dates before 1900' in load(None, name="t.xlsx").err
    assert stored("made_on") == [("2024-01-05",), (None,), ("1850-06-01",)]


@pytest.mark.parametrize(
    ("cells", "said"),
    [(["1", "2", "about 3"], 'row 4: "about 3"'), (["$1", "€2"], "currencies $ and €"), (["38,40"], "commas")],
)
def test_a_column_that_is_nearly_numbers_stays_text_and_says_why(load, stored, cells, said):
    result = load("price,x\n" + "".join(f'1.5,"{cell}"\n' for cell in cells))
    assert said in result.err
    assert [value for (value,) in stored("x")] == cells


BROKEN = {cause: ("t.csv", content) for cause, content in BROKEN_CSV.items()} | {
    "row 3 has 3 cells": ("t.csv", "sku,name\na,Cup\nb,Mug, red\n"),
    "row 3 has a stray": ("t.csv", 'sku,name,n\na,Cup,1\nb,"Big mug,2\nc,"Jug,3\n'),
    'two columns are named "SKU"': ("t.csv", "sku,SKU\na,b\n"),
    "Add a header row": ("t.csv", CLEAN.partition("\n")[2]),
    "not plain text": ("t.csv", b"PK\x03\x04\x14\x00\x00\x00\x08\x00\x81\x9d" * 20),
    "not utf-8 text": ("t.csv", CLEAN.encode() + b"1,a,1,1,\n" * 20_000 + b"2,caf\xe9,1,1,\n"),
    "line 2 is not JSON": ("t.jsonl", '{"a": 1}\n{"a": \n'),
    'line 2 has a number in "id" too long': ("t.jsonl", '{"id": 1}\n{"id": 12345678901234567890123}\n'),
    "line 1 is not a JSON object": ("t.jsonl", '[{"a": 1}]\n'),
    "cannot be read as Parquet": ("t.parquet", CLEAN),
    "cannot be read as a workbook": ("t.xlsx", CLEAN),
    "names no format": ("t.pdf", CLEAN),
    "no such file": ("absent.csv", None),
}


@pytest.mark.parametrize("cause", BROKEN)
def test_a_broken_file_gets_one_line_and_changes_nothing(load, stored, cause):
    load(CLEAN)
    name, content = BROKEN[cause]
    result = load(content, "--replace", name=name)
    assert (result.status, result.err.count("\n"), stored()) == (2, 1, ROWS)
    assert f"{name}: " in result.err
    assert cause in result.err


def test_replace_and_append_on_each_database(load, database_url, tmp_path):
    def rows():
        with connect(database_url, tmp_path).connect() as connection:
            found = connection.exec_driver_sql("SELECT * FROM t").all()
        return [(*row[:-1], row[-1] and str(row[-1])) for row in found]

    env = {"SHELFCAST_DATABASE": database_url}
    assert load(CLEAN, env=env).status == 0
    refused = load(CLEAN, env=env)
    assert (refused.status, "--replace" in refused.err, "--append" in refused.err) == (2, True, True)
    assert load("Launched On,SKU,name,price,stock\n45296,7,1.50,3,NULL\n", "--append", env=env).status == 0
    assert rows() == [*ROWS, ("7", "1.50", 3.0, None, "2024-01-05")]
    for wrong in ("sku,stock\na,many\n", "sku,stock\na,007\n", "sku,colour\na,red\n", "sku,launched_on\na,soon\n"):
        assert load(wrong, "--append", env=env).status == 2
    assert len(rows()) == 4
    assert load(GERMAN, "--replace", env=env).status == 0
    assert rows() == ROWS


def test_a_column_of_numbers_takes_no_dates_whatever_its_name(load, stored):
    load("name,day\nMug,3\n")
    assert load("name,day\nCup,20240131\n", "--append").status == 0
    assert load("name,day\nJug,2024-01-31\n", "--append").status == 2
    assert stored("day") == [(3,), (20240131,)]


def test_a_workbook_with_a_title_and_a_page_of_notes(load, stored, tmp_path):
    rows = [(*row[:-1], row[-1] and date.fromisoformat(row[-1])) for row in ROWS]
    header = CLEAN.partition("\n")[0].split(",")
    write_workbook(tmp_path / "t.xlsx", Notes=[["Read me"]], Range=[["Spring range"], [], header, *rows])
    result = load(None, name="t.xlsx")
    assert stored() == ROWS
    assert "header is in row 5" in result.err


def test_a_workbook_with_two_tables_needs_a_sheet(load, stored, tmp_path):
    write_workbook(tmp_path / "t.xlsx", Stock=[["a", "b"], [1, 2]], Sales=[["a", "b"], [3, True]])
    assert '"Stock", "Sales". Name one with --sheet' in load(None, name="t.xlsx").err
    assert 'Did you mean "Sales"' in load(None, "--sheet", "Sale", name="t.xlsx").err
    load(None, "--sheet", "sales", name="t.xlsx")
    assert stored() == [(3, 1)]


def test_a_workbook_keeps_its_numbers_beside_text_with_decimal_commas(load, stored, tmp_path):
    write_workbook(tmp_path / "t.xlsx", Range=[["weight", "price", "stock"], [1.234, "12,5", "1.200"]])
    load(None, name="t.xlsx")
    assert stored() == [(1.234, 12.5, 1200)]


def test_json_lines_with_late_keys_and_nested_values(load, stored):
    lines = [{"id": 2**53 + 1, "price": "12.50", "details": {"size": {"cm": 3}}}, {"price": 3, "tags": ["a", 1.0]}]
    load(b"\xef\xbb\xbf" + b"\r\n\n".join(map(orjson.dumps, lines)), name="t.jsonl")
    assert stored() == [(2**53 + 1, 12.5, '{"size":{"cm":3}}', None), (None, 3.0, None, "a, 1")]


def test_parquet_keeps_its_own_types(load, stored, tmp_path):
    columns = {
        "id": [2**53 + 1, None],
        "size": pa.array(["38", "40"]).dictionary_encode(),
        "price": [Decimal("12.50"), None],
        "day": [date(2024, 1, 5), None],
        "photo": [b"\xff\xd8", None],
        "details": pa.array([[("colour", "red")], None], pa.map_(pa.string(), pa.string())),
        "units": [[1, 2], None],
        "__index_level_0__": [7, 8],
    }
    pyarrow.parquet.write_table(pa.table(columns), tmp_path / "t.parquet")
    load(None, name="t.parquet")
    first = (2**53 + 1, "38", 12.5, "2024-01-05", b"\xff\xd8", '{"colour":"red"}', "1, 2")
    assert stored() == [first, (None, "40", None, None, None, None, None)]


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet", ".jsonl"])
def test_what_is_written_is_read_back(tmp_path, suffix):
    frame = pd.DataFrame(
        {
            "id": pd.array([2**53 + 1, None], "Int64"),
            "name": ['Lamp; "tall",\n😀', None],
            "price": [1e-7, 12.5],
            "sold_out": pd.array([True, False], "boolean"),
            "sold_at": [datetime(2024, 1, 5, 10, 30), None],
        }
    )
    assert write_file(tmp_path / f"t{suffix}", [frame[:1], frame[1:]]) == 2
    found = pd.concat(read_file(tmp_path / f"t{suffix}"), ignore_index=True)
    pd.testing.assert_frame_equal(found.astype(frame.dtypes), frame, check_exact=True)


def test_a_list_of_objects_is_written_as_json(tmp_path):
    write_file(tmp_path / "t.tsv", [pd.DataFrame({"parts": [[{"cm": 3}]], "tags": [["a", "b"]]})])
    assert pd.read_csv(tmp_path / "t.tsv", sep="\t").to_numpy().tolist() == [['[{"cm":3}]', "a, b"]]


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.text(',;"\t\r\n \\|\ufeffé😀a', max_size=12), min_size=1, max_size=12), st.integers(1, 60))
def test_no_text_is_lost_wherever_the_blocks_end(tmp_path_factory, texts, block):
    path = tmp_path_factory.getbasetemp() / "blocks.csv"
    frame = pd.DataFrame({"first": [f"{text.lstrip()}x" for text in texts], "last": [f"x{text}x" for text in texts]})
    write_file(path, [frame])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BATCH_BYTES", block)
        found = pd.concat(read_file(path))
    pd.testing.assert_frame_equal(found, frame.set_axis(range(2, len(texts) + 2)), check_index_type=False)
