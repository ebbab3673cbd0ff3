"""PostgreSQL's COPY, in and out. Rows travel as CSV that Arrow reads and writes, and never become Python objects."""

import atexit
import io
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from queue import Empty, Queue
from threading import Thread
from typing import Any

import orjson
import pyarrow as pa
from pyarrow import csv
from sqlalchemy import ClauseElement, Connection, TableClause
from sqlalchemy import types as sql
from sqlalchemy.dialects.postgresql import MONEY

from shelfcast.database.column_types import BYTES, TEXT, as_declared, from_driver
from shelfcast.database.connections import driver_errors

FINITE = "CASE WHEN isfinite({0}) THEN {0} END"
# By the name in pg_type: the type that a column is read as, and the SQL that spells it for Arrow. All else is text.
READ_AS: dict[str, tuple[sql.TypeEngine, str]] = {
    "bool": (sql.Boolean(), "{0}::int"),
    **dict.fromkeys(("int2", "int4", "int8"), (sql.BigInteger(), "{0}")),
    **dict.fromkeys(("float4", "float8"), (sql.Double(), "{0}")),
    "numeric": (sql.Numeric(), "{0}"),
    "money": (MONEY(), "{0}::numeric"),
    "date": (sql.Date(), FINITE),
    "timestamp": (sql.DateTime(), FINITE),
    "timestamptz": (sql.DateTime(timezone=True), f"{FINITE} AT TIME ZONE 'UTC'"),
    "bpchar": (sql.Text(), "{0}::text"),
    "uuid": (sql.Uuid(), "{0}"),
    "bytea": (sql.LargeBinary(), "encode({0}, 'hex')"),
    "array": (sql.ARRAY(sql.Text()), "to_json({0})"),
}


@dataclass(frozen=True)
class ResultColumn:
    name: str
    type: sql.TypeEngine
    spelling: str


def describe(connection: Connection, statement: ClauseElement) -> list[ResultColumn]:
    with _cursor(connection) as cursor:
        cursor.execute(f"SELECT * FROM ({_render(connection, cursor, statement)}\n) AS source LIMIT 0")
        fields = cursor.description
        cursor.execute(
            "SELECT oid, CASE typcategory WHEN 'A' THEN 'array' ELSE typname END FROM pg_type WHERE oid IN %s",
            [tuple(field.type_code for field in fields)],
        )
        type_names = dict(cursor.fetchall())
    return [
        ResultColumn(field.name, *READ_AS.get(type_names[field.type_code], (sql.Text(), "{0}"))) for field in fields
    ]


def copy_out(connection: Connection, statement: ClauseElement, rows: int, size: int) -> Iterator[pa.Table]:
    """The statement's rows, at most `rows` and about `size` bytes at a time. The next batch arrives meanwhile."""
    columns = describe(connection, statement)
    aliases = [f"c{position}" for position in range(len(columns))]
    spelled = ", ".join(column.spelling.format(alias) for column, alias in zip(columns, aliases, strict=True))
    with _cursor(connection) as cursor:
        source = f"({_render(connection, cursor, statement)}\n) AS source({', '.join(aliases)})"
        copy = _CopyOut(cursor, f"COPY (SELECT {spelled} FROM {source}) TO STDOUT (FORMAT csv)", aliases, rows, size)
        with closing(copy.chunks()) as chunks:
            for chunk in chunks:
                yield _parse(chunk, aliases, columns)


def copy_in(connection: Connection, table: TableClause, batch: pa.Table) -> None:
    arrays = [
        pa.array([None if cell is None else f"\\x{cell.hex()}" for cell in array.to_pylist()], TEXT)
        if array.type == BYTES
        else array
        for array in batch.columns
    ]
    lines = io.BytesIO()
    csv.write_csv(pa.table(arrays, batch.column_names), lines, csv.WriteOptions(include_header=False))
    lines.seek(0)
    quoting = connection.dialect.identifier_preparer
    target = f"{quoting.format_table(table)} ({', '.join(map(quoting.quote_identifier, batch.column_names))})"
    with _cursor(connection) as cursor:
        # Quoting doubles each "%" for the driver's parameters, which COPY does not take.
        cursor.copy_expert(f"COPY {target.replace('%%', '%')} FROM STDIN (FORMAT csv)", lines, size=1 << 20)


class _CopyOut:
    """The driver pushes rows, and readers pull them. So a thread takes the rows, and hands on small CSV files."""

    def __init__(self, cursor: Any, copy: str, names: list[str], rows: int, size: int) -> None:
        self._cursor, self._copy, self._rows, self._size = cursor, copy, rows, size
        self._lines, self._filled = [f"{','.join(names)}\n".encode()], 0
        self._ready: Queue[bytes | Exception | None] = Queue(maxsize=1)
        self._thread = Thread(target=self._run, daemon=True)
        self._abandoned = False

    def chunks(self) -> Generator[bytes]:
        self._thread.start()
        atexit.register(self._abandon)  # a traceback can keep a reader alive until threads no longer run
        try:
            while isinstance(chunk := self._ready.get(), bytes):
                yield chunk
            self._thread.join()
        finally:
            atexit.unregister(self._abandon)
            self._abandon()
        if chunk:
            raise chunk

    def write(self, line: bytes) -> None:
        if len(self._lines) > self._rows or self._filled > self._size:
            self._hand_on()
        self._lines.append(line)
        self._filled += len(line)

    def _run(self) -> None:
        try:
            self._cursor.copy_expert(self._copy, self)
            self._hand_on()
        except Exception as error:
            self._ready.put(error)
        else:
            self._ready.put(None)

    def _hand_on(self) -> None:
        if not self._abandoned:
            self._ready.put(b"".join(self._lines))
        self._lines, self._filled = self._lines[:1], 0

    def _abandon(self) -> None:
        self._abandoned = True
        while self._thread.is_alive():
            with suppress(self._cursor.connection.Error):
                self._cursor.connection.cancel()
            with suppress(Empty):
                self._ready.get_nowait()
            self._thread.join(0.05)


@contextmanager
def _cursor(connection: Connection) -> Iterator[Any]:
    """The driver's own cursor."""
    driver: Any = connection.connection.driver_connection
    if not connection.in_transaction():
        connection.begin()
    with driver_errors(connection):
        yield driver.cursor()


def _render(connection: Connection, cursor: Any, statement: ClauseElement) -> str:
    compiled = statement.compile(connection, compile_kwargs={"render_postcompile": True})
    return cursor.mogrify(str(compiled), compiled.params).decode()


def _parse(chunk: bytes, aliases: list[str], columns: list[ResultColumn]) -> pa.Table:
    spelled = csv.read_csv(
        pa.BufferReader(chunk),
        csv.ReadOptions(block_size=len(chunk) + 1, use_threads=False),
        csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        csv.ConvertOptions(
            column_types=dict.fromkeys(aliases, TEXT),
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    )
    arrays = [_typed(array.combine_chunks(), column.type) for array, column in zip(spelled, columns, strict=True)]
    return pa.table(arrays, [column.name for column in columns])


def _typed(array: pa.Array, declared: sql.TypeEngine) -> pa.Array:
    if isinstance(declared, sql.LargeBinary):
        return pa.array([None if cell is None else bytes.fromhex(cell) for cell in array.to_pylist()], BYTES)
    if isinstance(declared, sql.ARRAY):
        return from_driver([None if cell is None else orjson.loads(cell) for cell in array.to_pylist()])
    return as_declared(array, sql.Double() if isinstance(declared, MONEY) else declared)
