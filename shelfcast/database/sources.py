"""A `table` or `query` of the settings, as something to select from."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable
from typing import Any

from sqlalchemy import ColumnClause, Connection, Dialect, Engine, FromClause, TextClause, inspect, quoted_name
from sqlalchemy import types as sql
from sqlalchemy.dialects import mysql, postgresql
from sqlalchemy.exc import SAWarning
from sqlalchemy.sql import cast, column, select, table, text

from shelfcast.database import postgres
from shelfcast.database.connections import MYSQL, explained, reading
from shelfcast.database.table_names import TableName, all_tables, find_table
from shelfcast.errors import InputError, suggestion
from shelfcast.settings import Source

Columns = list[tuple[str, sql.TypeEngine]]

ROW_NUMBER = "shelfcast_row"
"""The hidden key of a table that was imported into a server that refuses tables without one."""

COMMENT = r"--[^\n]*|/\*.*?\*/"
QUOTED = r"""\b[eE]'(?:[^'\\]|\\.)*'|'[^']*'|"[^"]*"|`[^`]*`|\$(?P<tag>\w*)\$.*?\$(?P=tag)\$"""
MYSQL_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`|#[^\n]*"""

# Types that SQL cannot compare with a plain number.
CASTS: dict[type, sql.TypeEngine] = {postgresql.MONEY: sql.Numeric(), mysql.BIT: sql.Integer()}


def selectable(engine: Engine, source: Source, place: str) -> FromClause:
    """The source's rows, with its columns' names and, as far as the database tells, their types."""
    with explained(place):
        clause = _query(engine, source.query, place) if source.query else _table(engine, source.table or "", place)
    if not any(type(field.type) in CASTS for field in clause.c):
        return clause
    fields = [cast(field, CASTS[type(field.type)]) if type(field.type) in CASTS else field for field in clause.c]
    return select(*(field.label(old.name) for field, old in zip(fields, clause.c, strict=True))).subquery()


def require_columns(
    clause: FromClause | Iterable[str], source: Source, place: str, wanted: Iterable[str | None]
) -> None:
    """Refuse the first of `wanted` that the source lacks. None stands for a setting that is not given."""
    names = list(clause.c.keys() if isinstance(clause, FromClause) else clause)
    for name in wanted:
        if name is not None and name not in names:
            origin = f'table "{source.table}"' if source.table else "the query"
            raise InputError(f'{place}: {origin} has no column "{name}". {suggestion(name, names)}')


def table_columns(connection: Connection, name: TableName) -> Columns:
    # A type that SQLAlchemy does not know, such as a geometry, is still read as text.
    with warnings.catch_warnings(action="ignore", category=SAWarning):
        fields = inspect(connection).get_columns(name.name, name.schema)
    return [(field["name"], field["type"]) for field in fields if field["name"] != ROW_NUMBER]


def _table(engine: Engine, written: str, place: str) -> FromClause:
    with reading(engine) as connection:
        inspector = inspect(connection)
        name = find_table(inspector, written)
        if name is None:
            known = all_tables(inspector)
            elsewhere = [other for other in known if other.name.casefold() == written.casefold()]
            advice = f'Did you mean "{elsewhere[0]}"?' if elsewhere else suggestion(written, map(str, known))
            raise InputError(f'{place}: the database has no table "{written}". {advice}')
        columns = table_columns(connection, name)
    return table(_exact(engine, name.name), *_clauses(engine, columns), schema=name.schema)


def _query(engine: Engine, written: str, place: str) -> FromClause:
    query = _single_select(written, engine.dialect, place)
    verbatim = text(query.replace(":", r"\:"))  # or ":name" would be a parameter
    columns = _sqlite_columns(engine, query) if engine.dialect.name == "sqlite" else _server_columns(engine, verbatim)
    # SQLite calls a second "sku" column "sku:1".
    name, count = Counter(re.sub(r":\d+$", "", name) for name, _ in columns).most_common(1)[0]
    if count > 1:
        raise InputError(f'{place}: the query has {count} columns named "{name}". Keep one, or rename them with AS.')
    return verbatim.columns(*_clauses(engine, columns)).subquery()


def _clauses(engine: Engine, columns: Columns) -> list[ColumnClause[Any]]:
    # SQLAlchemy would round MySQL's own kind of double to ten decimals.
    return [
        column(_exact(engine, name), sql.Double() if isinstance(kind, sql.Float) else kind) for name, kind in columns
    ]


def _exact(engine: Engine, name: str) -> str:
    """In quotes, since SQLAlchemy does not know every reserved word. Not where it has folded the name's case."""
    return name if getattr(engine.dialect, "requires_name_normalize", False) else quoted_name(name, quote=True)


def _single_select(query: str, dialect: Dialect, place: str) -> str:
    """The query, ready to stand in brackets. This check is for a clear message: `reading` is what stops writes."""
    quoted = MYSQL_QUOTED if dialect.name in MYSQL else QUOTED
    code = re.sub(f"{COMMENT}|{quoted}", lambda match: " " * len(match[0]), query, flags=re.DOTALL)
    first, _, rest = code.partition(";")
    if rest.replace(";", "").strip() or not re.match(r"[\s(]*(select|with|values|table)\b", first, re.IGNORECASE):
        raise InputError(f"{place}: the query must be one SELECT statement. Shelfcast only reads from it.")
    query = query[: len(first)] + "\n"  # ends a last comment
    if dialect.name in MYSQL and re.search(r"(?is)\border\s+by\b(?!.*\b(limit|fetch)\b)", first):
        return f"{query}LIMIT {2**63 - 1}"  # in brackets, MariaDB drops an ORDER BY that has no LIMIT
    return query


def _sqlite_columns(engine: Engine, query: str) -> Columns:
    """SQLite tells a query's types only through a view. This one is private to the connection, and rolled back."""
    with engine.connect() as connection:
        connection.exec_driver_sql(f"CREATE TEMP VIEW shelfcast_query AS {query}")
        connection.exec_driver_sql("SELECT * FROM shelfcast_query LIMIT 0")
        return table_columns(connection, TableName("temp", "shelfcast_query"))


def _server_columns(engine: Engine, query: TextClause) -> Columns:
    with reading(engine) as connection:
        if engine.dialect.driver == "psycopg2":
            return [(field.name, field.type) for field in postgres.describe(connection, query)]
        if engine.name == "duckdb":  # in brackets, it would rename a second "sku"
            return [(name, sql.NullType()) for name in connection.scalars(text(f"DESCRIBE {query.text}"))]
        with connection.execute(select(text("*")).select_from(query.columns().subquery()).limit(0)) as no_rows:
            fields = no_rows.cursor.description
    if engine.dialect.name not in MYSQL:
        return [(name, sql.NullType()) for name, *_ in fields]
    return [(name, _mysql_type(code, width, scale)) for name, code, _, width, _, scale, *_ in fields]


def _mysql_type(code: Any, width: int | None, scale: int | None) -> sql.TypeEngine:
    """The type behind a field code of MySQL's protocol."""
    types: dict[int, sql.TypeEngine] = {
        1: mysql.TINYINT(width),
        **dict.fromkeys((2, 3, 8, 9, 13), sql.BigInteger()),
        **dict.fromkeys((4, 5), sql.Double()),
        7: mysql.TIMESTAMP(),
        10: sql.Date(),
        12: sql.DateTime(),
        16: mysql.BIT(),
        246: sql.Numeric(scale=scale),
    }
    return types.get(code, sql.Text())
