"""Streamed reads that give the same frame on every database."""

import math
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import partial
from typing import Any

import pandas as pd
import pyarrow as pa
from sqlalchemy import Connection, Engine
from sqlalchemy.types import NullType

from shelfcast.database import duckdb, postgres
from shelfcast.database.column_types import as_declared, from_driver, to_frame, widest
from shelfcast.database.connections import FILE_DATABASES, driver_errors, reading

BATCH_ROWS = 50_000
BATCH_BYTES = 32 << 20  # rows that hold photos fill a batch long before BATCH_ROWS
FETCH_ROWS = 500

type Fetch = Callable[[int], pa.Table | None]


def read_batches(engine: Engine, statement: Any, rows: int = BATCH_ROWS) -> Iterator[pd.DataFrame]:
    """The rows of a SQLAlchemy statement: at least one batch, each of at most `rows`."""
    with closing(_batches(engine, statement, rows)) as batches:
        yield from map(to_frame, batches)


def read_frame(engine: Engine, statement: Any) -> pd.DataFrame:
    return to_frame(_joined(list(_batches(engine, statement, BATCH_ROWS))))


def _batches(engine: Engine, statement: Any, rows: int) -> Generator[pa.Table]:
    with reading(engine) as connection:
        if engine.dialect.driver == "psycopg2":
            yield from postgres.copy_out(connection, statement, rows, BATCH_BYTES)
        else:
            yield from _fetch(connection, statement, rows)


def _fetch(connection: Connection, statement: Any, rows: int) -> Iterator[pa.Table]:
    sqlite = connection.dialect.name == "sqlite"
    options = {"stream_results": connection.dialect.name not in FILE_DATABASES}  # their own cursors stream
    with connection.execute(statement, execution_options=options) as result, driver_errors(connection):
        names = list(map(str, result.keys()))
        declared = [column.type for column in getattr(statement, "selected_columns", ())] or [NullType()] * len(names)
        # SQLAlchemy's cursor would parse SQLite's dates one by one, and fail on any other spelling.
        fetch: Fetch = partial(_fetch_piece, result.cursor if sqlite else result, names)
        if connection.dialect.name == "duckdb":
            fetch = duckdb.fetcher(result.cursor, math.gcd(rows, FETCH_ROWS))
        started = False
        while (pieces := _fill_batch(fetch, rows)) or not started:
            batch = _joined(pieces or [pa.table([pa.nulls(0)] * len(names), names)])
            arrays = [as_declared(array.combine_chunks(), kind) for array, kind in zip(batch, declared, strict=True)]
            yield pa.table(arrays, names)
            started = True


def _fetch_piece(cursor: Any, names: list[str], rows: int) -> pa.Table | None:
    fetched = cursor.fetchmany(rows)
    return pa.table([from_driver(cells) for cells in zip(*fetched, strict=True)], names) if fetched else None


def _fill_batch(fetch: Fetch, rows: int) -> list[pa.Table]:
    pieces, size = [], 0
    while rows and size < BATCH_BYTES and (piece := fetch(min(rows, FETCH_ROWS))) is not None:
        pieces.append(piece)
        rows, size = rows - len(piece), size + piece.get_total_buffer_size()
    return pieces


def _joined(batches: list[pa.Table]) -> pa.Table:
    columns = []
    for position in range(batches[0].num_columns):
        chunks = [chunk for batch in batches for chunk in batch.column(position).chunks]
        kind = widest(chunk.type for chunk in chunks)
        try:
            columns.append(pa.chunked_array([chunk.cast(kind) for chunk in chunks], kind))
        except pa.ArrowException:  # long ids beside fractions, or lists of two types
            columns.append(from_driver([cell for chunk in chunks for cell in chunk.to_pylist()]))
    return pa.table(columns, batches[0].column_names)
