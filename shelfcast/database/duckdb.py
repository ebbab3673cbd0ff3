"""DuckDB takes and gives Arrow, so rows never become Python objects."""

from collections.abc import Callable
from typing import Any

import pyarrow as pa
import sqlalchemy as sa
from sqlalchemy import Connection, TableClause

from shelfcast.database.column_types import TIMESTAMP, ZONED, from_driver, plain_array

BATCH = "shelfcast_batch"


def fetcher(cursor: Any, rows: int) -> Callable[[int], pa.Table | None]:
    """Gives the cursor's next `rows` rows at each call, and None at their end."""
    batches = map(_in_our_types, cursor.to_arrow_reader(rows))
    return lambda _: next(batches, None)


def insert(connection: Connection, table: TableClause, batch: pa.Table) -> None:
    by_name = {each.name: each for each in table.c}
    columns = [by_name[name] for name in batch.column_names]
    # A time without a zone is in UTC, and DuckDB would take it for the machine's.
    arrays = [
        array.cast(ZONED) if array.type == TIMESTAMP and _has_zone(connection, column.type) else array
        for array, column in zip(batch.columns, columns, strict=True)
    ]
    rows = sa.table(BATCH, *(sa.column(f"c{place}") for place in range(len(arrays))))
    driver: Any = connection.connection.driver_connection
    driver.register(BATCH, pa.table(arrays, rows.c.keys()))
    connection.execute(table.insert().from_select(columns, sa.select(rows)))


def _has_zone(connection: Connection, kind: sa.types.TypeEngine) -> bool:
    return getattr(kind.dialect_impl(connection.dialect), "timezone", False)


def _in_our_types(batch: pa.RecordBatch) -> pa.Table:
    arrays = [
        from_driver(each.to_pylist()) if (plain := plain_array(each)) is None else plain for each in batch.columns
    ]
    return pa.table(arrays, batch.schema.names)
