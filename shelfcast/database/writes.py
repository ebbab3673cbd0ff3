"""Bulk writes that land whole or not at all."""

import pickle
import secrets
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Column, Connection, Engine, FetchedValue, MetaData, Table, TableClause, inspect
from sqlalchemy import types as sql
from sqlalchemy.exc import DBAPIError

from shelfcast.columns.json_keys import cell_text
from shelfcast.columns.values import text_array
from shelfcast.database import duckdb, postgres
from shelfcast.database.column_types import (
    DATE,
    FLOAT,
    INTEGER,
    NULL,
    SQL_TYPES,
    TEXT,
    TIMESTAMP,
    ZONED,
    plain_array,
    widest,
)
from shelfcast.database.connections import FILE_DATABASES, MYSQL, explained, writing
from shelfcast.database.reads import BATCH_ROWS
from shelfcast.database.sources import ROW_NUMBER, table_columns
from shelfcast.database.table_names import TableName, find_table
from shelfcast.errors import InputError, suggestion

IfExists = Literal["fail", "replace", "append"]

MOST_COLUMNS = {"postgresql": 1600, **dict.fromkeys(MYSQL, 1016), "mssql": 1024, "oracle": 1000}
KEY_REQUIRED = "SHOW VARIABLES WHERE Variable_name IN ('sql_require_primary_key', 'innodb_force_primary_key')"


class _HiddenCounter(sql.UserDefinedType[int]):
    cache_ok = True

    def get_col_spec(self, **_: Any) -> str:
        return "BIGINT AUTO_INCREMENT INVISIBLE"


@dataclass(frozen=True)
class Load:
    """Rows that wait on disk, and the type that fits all of each column."""

    types: dict[str, pa.DataType]
    rows: int
    batches: Iterator[pa.Table]


def write_table(engine: Engine, name: str, batches: Iterable[pd.DataFrame], if_exists: IfExists) -> int:
    """Write the batches to a table, and count their rows. Any failure leaves the old table as it was."""
    place = f'Table "{name}"'
    with explained(place), engine.connect() as connection:
        existing = find_table(inspect(connection), name)
    if existing and if_exists == "fail":
        raise InputError(f"{place} already exists. Add --replace to overwrite it, or choose another name.")
    with spooled(batches) as load, explained(place), writing(engine) as connection:
        if existing and (if_exists == "append" or engine.name == "oracle"):
            table = _appendable(connection, existing, list(load.types))
            if if_exists == "replace":  # Oracle would commit a DROP at once
                connection.execute(table.delete())
            insert_spooled(connection, table, load)
        else:
            table = _new_table(connection, existing or TableName.parse(name), load.types)
            (_swap_in if engine.dialect.name in MYSQL else _rewrite)(connection, table, load, existing is not None)
    return load.rows


def insert_rows(connection: Connection, table: TableClause, frame: pd.DataFrame) -> None:
    """Add the frame's rows to a table, inside the caller's transaction."""
    for batch in _arrow_batches([frame]):
        _insert(connection, table, batch)


@contextmanager
def spooled(frames: Iterable[pd.DataFrame]) -> Iterator[Load]:
    """Park the rows in a temporary file.

    So a column's type fits its last batch too, locks are held only for the write itself, and a read that feeds the
    write has ended before it begins, as SQLite demands.
    """
    with tempfile.TemporaryFile() as spool:
        types: dict[str, pa.DataType] = {}
        rows = count = 0
        for batch in _arrow_batches(frames):
            pickle.dump(batch, spool)
            rows, count = rows + len(batch), count + 1
            for name, array in zip(batch.column_names, batch.columns, strict=True):
                types[name] = widest([types.get(name, NULL), array.type])
        spool.seek(0)
        yield Load(types, rows, (pickle.load(spool) for _ in range(count)))


def _arrow_batches(frames: Iterable[pd.DataFrame]) -> Iterator[pa.Table]:
    for frame in frames:
        for start in range(0, max(len(frame), 1), BATCH_ROWS):  # a frame without rows still has columns
            part = frame.iloc[start : start + BATCH_ROWS]
            yield pa.table([_storable(series) for _, series in part.items()], [str(name) for name in part.columns])


def _storable(series: pd.Series) -> pa.Array:
    with suppress(pa.ArrowException, OverflowError, UnicodeError):
        array = plain_array(pa.table([pa.array(series, from_pandas=True)], ["cells"])[0].combine_chunks())
        if array is not None:
            return pc.replace_substring(array, "\0", " ") if array.type == TEXT else array
    return pc.if_else(pa.array(series.isna()), None, text_array(map(cell_text, series)))


def _new_table(connection: Connection, name: TableName, types: dict[str, pa.DataType]) -> Table:
    if connection.dialect.name == "postgresql":  # it would cut a longer name short, without a word
        limit = connection.dialect.max_identifier_length
        if long := [word for word in (name.name, *types) if len(word.encode()) > limit]:
            raise InputError(
                f'The name "{long[0]}" is longer than the {limit} bytes that PostgreSQL keeps. Shorten it.'
            )
    if not all((name.name, *types)):
        raise InputError(f'Table "{name}": the table and each of its columns need a name.')
    if len(types) > (most := MOST_COLUMNS.get(connection.dialect.name, 2000)):
        raise InputError(
            f'Table "{name}" would have {len(types):,} columns, and the database takes {most:,}. Remove some.'
        )
    columns = [Column(column, SQL_TYPES[kind], quote=True) for column, kind in types.items()]
    if connection.dialect.name in MYSQL and any(on == "ON" for _, on in connection.exec_driver_sql(KEY_REQUIRED)):
        columns.append(Column(ROW_NUMBER, _HiddenCounter(), primary_key=True, server_default=FetchedValue()))
    return Table(name.name, MetaData(), *columns, schema=name.schema, quote=True)


def _appendable(connection: Connection, name: TableName, wanted: list[str]) -> Table:
    """The existing table, with its columns keyed by the batches' spelling of their names."""
    known = dict(table_columns(connection, name))
    folded = {column.casefold(): column for column in known}
    columns: dict[str, Column] = {}
    for key in wanted:
        column = key if key in known else folded.get(key.strip().casefold())
        if column is None:
            raise InputError(f'Table "{name}" has no column "{key}" to append to. {suggestion(key, known)}')
        if column in columns:
            raise InputError(f'Table "{name}": "{columns[column].key}" and "{key}" are one column there. Keep one.')
        columns[column] = Column(column, known[column], key=key, quote=True)
    return Table(name.name, MetaData(), *columns.values(), schema=name.schema, quote=True)


def _rewrite(connection: Connection, table: Table, load: Load, exists: bool) -> None:
    wanted = [(column.name, _in_sql(connection, column.type)) for column in table.c]
    if exists and _stored_types(connection, table) == wanted:
        # Views, grants and indexes stay. On a server, DELETE could cascade into other tables.
        empty = "DELETE FROM" if connection.dialect.name in FILE_DATABASES else "TRUNCATE TABLE"
        connection.exec_driver_sql(f"{empty} {connection.dialect.identifier_preparer.format_table(table)}", ())
    else:
        if exists:
            table.drop(connection)
        table.create(connection)
    insert_spooled(connection, table, load)


def _stored_types(connection: Connection, table: Table) -> list[tuple[str, str]]:
    """Each column's name and its type in SQL, as the database has them."""
    columns = table_columns(connection, TableName(table.schema, table.name))
    return [(name, _in_sql(connection, kind)) for name, kind in columns]


def _in_sql(connection: Connection, kind: sql.TypeEngine) -> str:
    """Some databases report a DOUBLE PRECISION as DOUBLE."""
    return "" if isinstance(kind, sql.NullType) else kind.compile(connection.dialect).removesuffix(" PRECISION")


def _swap_in(connection: Connection, table: Table, load: Load, exists: bool) -> None:
    """MySQL commits each CREATE and DROP at once. So fill a table on the side, and swap it in with one RENAME."""
    staged, parked = (table.to_metadata(MetaData(), name=f"shelfcast_{secrets.token_hex(6)}") for _ in range(2))
    live, side, spare = map(connection.dialect.identifier_preparer.format_table, (table, staged, parked))
    swap = f"RENAME TABLE {live} TO {spare}, {side} TO {live}, {spare} TO {side}"
    staged.create(connection)
    try:
        if exists and _stored_types(connection, staged) == _stored_types(connection, table):
            staged.drop(connection)
            connection.exec_driver_sql(f"CREATE TABLE {side} LIKE {live}", ())  # with its indexes
        insert_spooled(connection, staged, load)
        connection.exec_driver_sql(swap if exists else f"RENAME TABLE {side} TO {live}", ())
        if exists:
            try:
                staged.drop(connection)
            except DBAPIError:  # the old one is a view, or other tables refer to it
                connection.exec_driver_sql(swap, ())
                raise
    except BaseException:
        with suppress(DBAPIError):
            connection.exec_driver_sql(f"DROP TABLE IF EXISTS {side}", ())
        raise


def insert_spooled(connection: Connection, table: Table, load: Load) -> None:
    types = dict(load.types)
    if connection.dialect.name != "sqlite":  # most would round 9.99 into a column of integers, without a word
        types |= {key: INTEGER for key in types if types[key] == FLOAT and isinstance(table.c[key].type, sql.Integer)}
    for batch in load.batches:
        arrays = [_cast(batch[key], types[key], f'Table "{table.name}", column "{key}"') for key in batch.column_names]
        _insert(connection, table, pa.table(arrays, batch.column_names))


def _cast(array: pa.ChunkedArray, kind: pa.DataType, place: str) -> pa.ChunkedArray:
    try:
        return array.cast(kind)
    except pa.ArrowInvalid as error:
        raise InputError(f"{place}: a value does not fit the column's type ({error}). Correct it.") from None


def _insert(connection: Connection, table: TableClause, batch: pa.Table) -> None:
    if not len(batch):
        return
    columns = [table.c[key] for key in batch.column_names]
    arrays = [_in_utc(array, column.type) for array, column in zip(batch.columns, columns, strict=True)]
    names = [column.name for column in columns]
    if connection.dialect.driver == "psycopg2":
        postgres.copy_in(connection, table, pa.table(arrays, names))
    elif connection.dialect.name == "duckdb":
        duckdb.insert(connection, table, pa.table(arrays, names))
    elif connection.dialect.name == "sqlite":
        quoting = connection.dialect.identifier_preparer
        target = f"{quoting.format_table(table)} ({', '.join(map(quoting.quote_identifier, names))})"
        cells = [(array.cast(TEXT) if pa.types.is_temporal(array.type) else array).to_pylist() for array in arrays]
        insert = f"INSERT INTO {target} VALUES ({', '.join('?' * len(names))})"
        connection.exec_driver_sql(insert, list(zip(*cells, strict=True)))
    else:
        connection.execute(table.insert(), pa.table(arrays, batch.column_names).to_pylist())


def _in_utc(array: pa.ChunkedArray, declared: sql.TypeEngine) -> pa.ChunkedArray:
    if array.type not in (DATE, TIMESTAMP, ZONED):
        return array
    if isinstance(declared, sql.Date):
        return array.cast(DATE)
    return array.cast(TIMESTAMP) if array.type == ZONED or isinstance(declared, sql.DateTime) else array
