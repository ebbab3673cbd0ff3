"""Reads and writes on real servers. What a command can show is tested in test_real_databases.py."""

import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from datetime import date, datetime
from pathlib import Path
from threading import Timer

import pandas as pd
import pymysql
import pytest
from retail_schemas import execute, load
from servers import PostgreSQL
from sqlalchemy import inspect, select, text

from shelfcast.database import connect, explained, read_batches, read_frame, reads, selectable, write_table
from shelfcast.errors import InputError, ShelfcastError
from shelfcast.settings import Source

AWKWARD = pd.DataFrame(
    {
        "id": pd.array([2**60 + 1, None, 3], "Int64"),
        "Margin %": [1 / 3e12, None, 2.0],
        'a:b "c"': pd.array(['\ufeffline\r\n\\.\n"😀",', "", None], "str"),
        "flag": pd.array([True, None, False], "boolean"),
        "day": pd.array([date(2024, 2, 29), None, date(1900, 1, 1)], "date32[pyarrow]"),
        "moment": pd.array([datetime(2024, 1, 1, 23, 59, 59, 999_999), None, None], "datetime64[us]"),
        "photo": [b"\0\xff" * 50_000, None, b""],
        "nothing": pd.array([None] * 3, "str"),
    }
)


@pytest.fixture(params=["sqlite", "postgres", "mariadb", "duckdb"])
def any_database_url(request, tmp_path):
    if request.param != "duckdb":
        return request.getfixturevalue(f"{request.param}_url")
    connect(url := f"duckdb:///{tmp_path / 'shop.duckdb'}", Path(), create=True)
    return url


def engine_of(url):
    return connect(url, Path())


def read(url, **source):
    engine = engine_of(url)
    return read_frame(engine, select(selectable(engine, Source(**source), "test")))


def numbered(rows):
    return pd.DataFrame({"n": range(rows)})


@pytest.mark.parametrize("source", [{"table": "things"}, {"query": "SELECT * FROM things"}], ids=["table", "query"])
def test_values_and_dtypes_come_back_as_written(any_database_url, source):
    load(any_database_url, things=AWKWARD)
    pd.testing.assert_frame_equal(read(any_database_url, **source), AWKWARD, check_exact=True)


def test_no_rows_give_one_batch_with_the_same_dtypes(any_database_url):
    load(any_database_url, things=AWKWARD.iloc[:0].drop(columns="photo"))
    engine = engine_of(any_database_url)
    [batch] = read_batches(engine, select(selectable(engine, Source(table="things"), "test")))
    assert batch.dtypes.to_dict() == AWKWARD.drop(columns="photo").dtypes.to_dict()


def test_batches_are_bounded_by_rows_and_by_bytes(any_database_url, monkeypatch):
    load(any_database_url, numbers=numbered(2_500))
    engine, statement = engine_of(any_database_url), text("SELECT n FROM numbers ORDER BY n")
    batches = list(read_batches(engine, statement, rows=1_000))
    assert [len(batch) for batch in batches] == [1_000, 1_000, 500]
    assert pd.concat(batches)["n"].tolist() == list(range(2_500))
    monkeypatch.setattr(reads, "BATCH_BYTES", 1_000)
    assert max(map(len, read_batches(engine, statement))) <= 500


@pytest.mark.parametrize("ending", ["", ";", " ; -- the end; really", " -- no line end"])
def test_a_query_stays_as_written(any_database_url, ending):
    spelled = "10:30 :name ::x 100% %s %(x)s ? ;"
    frame = read(any_database_url, query=f"/* a; b */ SELECT '{spelled}' AS words, 7 % 4 AS rest{ending}")
    assert frame.to_dict("records") == [{"words": spelled, "rest": 3}]


def test_a_backslash_in_a_query_means_what_it_means_to_the_database(any_database_url):
    expected = "a\\:b" if any_database_url.startswith("mariadb") else "a\\\\:b"
    assert read(any_database_url, query=r"SELECT 'a\\:b' AS words")["words"].tolist() == [expected]


def test_a_query_keeps_its_order(any_database_url):
    load(any_database_url, numbers=numbered(5))
    assert read(any_database_url, query="SELECT n FROM numbers ORDER BY n DESC")["n"].tolist() == [4, 3, 2, 1, 0]


def test_the_database_itself_refuses_to_write_while_reading(any_database_url):
    load(any_database_url, numbers=numbered(3))
    with pytest.raises(InputError), explained("test"):
        read_frame(engine_of(any_database_url), text("DELETE FROM numbers RETURNING n"))
    assert len(read(any_database_url, table="numbers")) == 3


def test_a_table_can_be_replaced_by_a_read_of_itself(any_database_url):
    load(any_database_url, numbers=numbered(3_000))
    engine = engine_of(any_database_url)
    doubled = (batch * 2 for batch in read_batches(engine, text("SELECT n FROM numbers"), rows=100))
    assert write_table(engine, "numbers", doubled, "replace") == 3_000
    assert read(any_database_url, table="numbers")["n"].max() == 5_998


def test_a_column_takes_the_type_that_fits_every_batch(any_database_url):
    batches = [pd.DataFrame({"a": [1], "b": [None], "c": [7]}), pd.DataFrame({"a": [1.5], "b": [2], "c": ["x"]})]
    write_table(engine_of(any_database_url), "mixed", batches, "fail")
    assert read(any_database_url, table="mixed").to_dict("list") == {"a": [1, 1.5], "b": [None, 2], "c": ["7", "x"]}


def test_objects_lists_and_zoned_times_are_stored_as_models_read_them(any_database_url):
    zoned = pd.to_datetime(["2024-01-01 01:00+03:00"])
    load(any_database_url, rich=pd.DataFrame({"j": [{"a": 1}], "tags": [["x", "y"]], "nul": ["a\0b"], "at": zoned}))
    assert read(any_database_url, table="rich").iloc[0].tolist() == [
        '{"a":1}',
        "x, y",
        "a b",
        datetime(2023, 12, 31, 22),
    ]


def test_a_write_that_the_database_refuses_changes_nothing(any_database_url):
    execute(
        any_database_url, "CREATE TABLE numbers (n INTEGER PRIMARY KEY);\nCREATE VIEW seen AS SELECT * FROM numbers"
    )
    engine = engine_of(any_database_url)
    write_table(engine, "numbers", [numbered(2)], "append")
    refused = [
        ("numbers", [pd.DataFrame({"N": [5]}), pd.DataFrame({"N": [1]})], "append"),
        ("numbers", [pd.DataFrame({f"c{n}": [1] for n in range(5_000)})], "replace"),
        ("numbers", [pd.DataFrame({"n": [5], "N": [6]})], "append"),
        ("numbers", [numbered(1)], "fail"),
        ("seen", [numbered(1)], "replace"),
    ]
    for write in refused:
        with pytest.raises(ShelfcastError):
            write_table(engine, *write)
        assert read(any_database_url, table="seen")["n"].tolist() == [0, 1]
        assert inspect(engine).get_table_names() == ["numbers"]


def test_a_fraction_is_never_rounded_into_a_column_of_integers(any_database_url):
    load(any_database_url, numbers=numbered(1))
    with suppress(InputError):
        write_table(engine_of(any_database_url), "numbers", [pd.DataFrame({"n": [9.99]})], "append")
    assert read(any_database_url, table="numbers")["n"].tolist() in ([0], [0, 9.99])


def test_replacing_keeps_the_views_on_a_table(any_database_url):
    load(any_database_url, **{"100% new": numbered(1)})
    execute(any_database_url, 'CREATE VIEW seen AS SELECT * FROM "100% new"')
    write_table(engine_of(any_database_url), "100% new", [numbered(3)], "replace")
    assert len(read(any_database_url, table="seen")) == 3


def test_replacing_with_the_same_columns_keeps_the_indexes(any_database_url):
    url = any_database_url
    load(url, things=AWKWARD)
    execute(url, "CREATE INDEX by_id ON things (id)")
    write_table(engine_of(url), "things", [AWKWARD[::2]], "replace")
    assert [index["name"] for index in inspect(engine_of(url)).get_indexes("things")] == ["by_id"]
    assert len(read(url, table="things")) == 2


def test_replacing_never_cascades_into_other_tables(any_database_url):
    cascade = "" if any_database_url.startswith("duckdb") else "ON DELETE CASCADE"
    execute(
        any_database_url,
        f"""CREATE TABLE numbers (n BIGINT PRIMARY KEY);
        CREATE TABLE sold (n BIGINT, FOREIGN KEY (n) REFERENCES numbers (n) {cascade});
        INSERT INTO numbers VALUES (7);
        INSERT INTO sold VALUES (7)""",
    )
    try:
        write_table(engine_of(any_database_url), "numbers", [numbered(1)], "replace")
    except ShelfcastError:
        assert read(any_database_url, table="numbers")["n"].tolist() == [7]
    assert read(any_database_url, table="sold")["n"].tolist() == [7]


def test_sqlite_columns_that_break_their_declared_type_lose_nothing(sqlite_url):
    execute(
        sqlite_url,
        """CREATE TABLE loose (blank INTEGER, word REAL, day DATE, flag BOOLEAN, long NUMERIC);
        INSERT INTO loose VALUES (1, 1.5, '2024-01-31', 1, 9007199254740993), ('', 'n/a', '31/01/2024', 2, 0.5)""",
    )
    assert read(sqlite_url, table="loose").to_dict("list") == {
        "blank": [1, None],
        "word": ["1.5", "n/a"],
        "day": ["2024-01-31", "31/01/2024"],
        "flag": [1, 2],
        "long": ["9007199254740993", "0.5"],
    }


def test_a_server_that_stops_mid_read_is_a_failure_and_not_a_short_table(require):
    require("initdb")
    with PostgreSQL() as server:
        batches = read_batches(engine_of(server.create_database()), text("SELECT generate_series(1, 1e9::int)"))
        next(batches)
        server.stop()
        with pytest.raises(ShelfcastError, match="sales: the database failed") as caught, explained("sales"):
            list(batches)
    assert caught.value.exit_status == 1


def test_a_process_ends_though_a_read_is_unfinished(postgres_url):
    program = f"""
from sqlalchemy import text
from shelfcast.database import connect, read_batches
batches = read_batches(connect({postgres_url!r}, None), text("SELECT generate_series(1, 1e9::int)"), 10)
print(len(next(batches)))"""
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120)
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "10\n", "")


def test_a_query_with_two_columns_of_one_name_is_refused(any_database_url):
    with pytest.raises(InputError, match="sku"):
        read(any_database_url, query="SELECT 1 AS sku, 2 AS sku")


def test_appending_to_sqlite_waits_for_another_writer(sqlite_url, tmp_path):
    load(sqlite_url, numbers=numbered(1))
    with closing(sqlite3.connect(tmp_path / "shop.db", check_same_thread=False)) as other:
        other.execute("INSERT INTO numbers VALUES (7)")
        Timer(0.5, other.commit).start()
        write_table(engine_of(sqlite_url), "numbers", [numbered(1)], "append")
    assert read(sqlite_url, table="numbers")["n"].tolist() == [0, 7, 0]


def test_a_postgres_servers_time_limit_and_rounding_do_not_reach_a_read(postgres_url):
    name = postgres_url.rpartition("/")[2]
    for setting in ("extra_float_digits = -12", "statement_timeout = 200"):
        execute(postgres_url, f"ALTER DATABASE {name} SET {setting}")
    slow = "SELECT 1 / 3::float8 AS third FROM pg_sleep(0.3)"
    assert read(postgres_url, query=slow)["third"].tolist() == [1 / 3]
    with pytest.raises(ShelfcastError, match="statement timeout"), explained("test"):
        read(f"{postgres_url}?options=-cstatement_timeout%3D200", query=slow)


def test_a_strict_mariadb_takes_an_import_and_a_slow_read(mariadb, mariadb_url):
    mariadb.execute("SET GLOBAL innodb_force_primary_key = ON, GLOBAL max_statement_time = 0.2")
    try:
        for how in ("fail", "replace", "append"):
            write_table(engine_of(mariadb_url), "numbers", [numbered(2)], how)
        assert read(mariadb_url, query="SELECT SLEEP(0.3) AS cut_short")["cut_short"].tolist() == [0]
    finally:
        mariadb.execute("SET GLOBAL innodb_force_primary_key = OFF, GLOBAL max_statement_time = 0")
    assert read(mariadb_url, table="numbers").to_dict("list") == {"n": [0, 1, 0, 1]}


@pytest.mark.parametrize("server", ["postgres_url", "mariadb_url"])
def test_a_table_is_as_wide_as_the_server_takes_and_no_wider(server, request):
    url = request.getfixturevalue(server)

    def write(columns, cell):
        write_table(engine_of(url), "wide", [pd.DataFrame({f"c{n}": [cell] for n in range(columns)})], "replace")

    write(500, "x")
    for columns, cell in ((1700, "x"), (500, "twenty letters or so")):
        with pytest.raises(InputError, match="Remove some"):
            write(columns, cell)


def test_a_login_that_needs_another_package_names_it(mariadb_url, monkeypatch):
    monkeypatch.setattr("pymysql._auth._have_cryptography", False)
    # MySQL 8's default login comes to this step, and MariaDB's does not.
    monkeypatch.setattr("pymysql.connect", lambda **_: pymysql._auth.sha2_rsa_encrypt(b"", b"", b""))
    with pytest.raises(InputError, match='pip install "cryptography"'):
        engine_of(mariadb_url)
