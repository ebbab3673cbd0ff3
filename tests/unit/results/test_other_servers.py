"""The statements for SQL Server and Oracle, compiled. No such server is tried."""

import re
from pathlib import Path

import pandas as pd
import pytest
from sqlalchemy import event
from sqlalchemy.dialects import mssql, oracle
from sqlalchemy.schema import CreateTable

from shelfcast.database import connect
from shelfcast.database.column_types import SQL_TYPES
from shelfcast.results.migrations import migrate, view_queries
from shelfcast.results.reads import read_rows
from shelfcast.results.tables import LOCATION, PREDICTIONS, TABLES
from shelfcast.results.write_back import Run, utc_now, write_run

DIALECTS = {"mssql": mssql.dialect(), "oracle": oracle.dialect()}
BYTES_A_LETTER, KEY_BYTES = {"mssql": 2, "oracle": 4}, {"mssql": 900, "oracle": 6398}
DIALECTS["mssql"].server_version_info, DIALECTS["mssql"]._supports_offset_fetch = (16,), True  # as on connecting


@pytest.mark.parametrize("name", DIALECTS)
def test_keys_are_bounded_and_types_lose_nothing(name):
    dialect = DIALECTS[name]
    for table in TABLES.tables.values():
        key = " ".join(column.type.compile(dialect) for column in table.primary_key)
        assert not re.search("max|CLOB|TEXT", key)
        assert sum(map(int, re.findall(r"\((\d+)", key))) * BYTES_A_LETTER[name] + 32 <= KEY_BYTES[name]
    made = [*map(CreateTable, TABLES.tables.values()), *SQL_TYPES.values()]
    lossy = r"\b(VARCHAR|TEXT|DATETIME|IDENTITY)\b"
    assert [sql for each in made if re.search(lossy, sql := str(each.compile(dialect=dialect)))] == []


@pytest.mark.parametrize("name", DIALECTS)
def test_a_nights_statements_compile(sqlite_url, name):
    engine, statements = connect(sqlite_url, Path()), []
    migrate(engine)
    event.listen(engine, "before_execute", lambda _, statement, *rest: statements.append(statement))
    run = Run("price", "run", utc_now(), utc_now(), "promoted", "v1", None, False, 1, "")
    write_run(engine, run, ["v1"], tables={PREDICTIONS: pd.DataFrame({"id": ["a"], "scored_at": utc_now()})})
    read_rows(engine, PREDICTIONS, "price")
    compiled = " ".join(str(each.compile(dialect=DIALECTS[name])) for each in statements)
    assert all(word in compiled for word in ("DELETE", "ORDER BY", "FETCH FIRST"))
    assert not re.search(r"\b(LIMIT|true|false)\b", compiled)


def test_views_use_no_bare_flag_and_no_as_before_a_tables_alias():
    assert not re.search(r"WHEN [\w.]+ (THEN|AND)|(FROM|JOIN) \w+ AS |\bLIMIT\b", " ".join(view_queries().values()))


def test_an_empty_location_is_a_key_on_oracle():
    dialect = DIALECTS["oracle"]
    kind = LOCATION.dialect_impl(dialect)
    stored = kind.bind_processor(dialect)("")
    assert stored
    assert kind.result_processor(dialect, None)(stored) == ""
