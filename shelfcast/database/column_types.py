"""One small set of column types, whatever a driver or a file delivers."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import types as sql
from sqlalchemy.dialects import mysql

from shelfcast.columns.json_keys import json_text
from shelfcast.columns.values import TEXT
from shelfcast.database.connections import MYSQL
from shelfcast.database.portable_types import IMPORTED_TEXT, TIME

NULL, BOOLEAN, INTEGER, FLOAT = pa.null(), pa.bool_(), pa.int64(), pa.float64()
DATE, TIMESTAMP, ZONED = pa.date32(), pa.timestamp("us"), pa.timestamp("us", "UTC")
BYTES = pa.large_binary()

PANDAS_TYPES = {BOOLEAN: pd.BooleanDtype(), INTEGER: pd.Int64Dtype(), DATE: pd.ArrowDtype(DATE)}

SQL_TYPES: dict[pa.DataType, sql.TypeEngine] = {
    BOOLEAN: sql.Boolean(),
    INTEGER: sql.BigInteger(),
    FLOAT: sql.Double(),
    DATE: sql.Date(),
    TIMESTAMP: TIME,
    ZONED: TIME.with_variant(sql.DateTime(timezone=True), "postgresql", "duckdb"),
    BYTES: sql.LargeBinary().with_variant(mysql.LONGBLOB(), *MYSQL),  # a plain one ends at 64 kB
    **dict.fromkeys((TEXT, NULL), IMPORTED_TEXT),
}


def from_driver(cells: Sequence[Any]) -> pa.Array:
    """A column of a driver's Python values. SQLite lets a column mix types, and such a one becomes text."""
    with suppress(pa.ArrowException, OverflowError):
        array = pa.array(cells)
        if pa.types.is_list(array.type):
            return array
        if (plain := plain_array(array)) is not None:
            return plain
    return pa.array([None if cell is None else _spelled(cell) for cell in cells], TEXT)


def plain_array(array: pa.Array) -> pa.Array | None:
    """The same values in one of our types, if there is one for them."""
    kind = array.type
    if pa.types.is_dictionary(kind):
        return plain_array(array.dictionary_decode())
    if pa.types.is_decimal(kind) or kind == pa.uint64():
        return as_declared(array.cast(TEXT), sql.Numeric())
    if pa.types.is_timestamp(kind):
        return array.cast(ZONED if kind.tz else TIMESTAMP, safe=False)
    families = {
        NULL: pa.types.is_null(kind),
        BOOLEAN: pa.types.is_boolean(kind),
        INTEGER: pa.types.is_integer(kind),
        FLOAT: pa.types.is_floating(kind),
        DATE: pa.types.is_date(kind),
        TEXT: kind in (pa.string(), TEXT, pa.string_view()),
        BYTES: kind in (pa.binary(), BYTES, pa.binary_view()),
    }
    return next((array.cast(plain) for plain, fits in families.items() if fits), None)


def as_declared(array: pa.Array, declared: sql.TypeEngine) -> pa.Array:
    """The values in the column's declared type where all of them fit it, else as they are. Times are in UTC."""
    for candidate in _candidates(declared):
        with suppress(pa.ArrowInvalid):
            if (cast := _exact_cast(array, candidate)) is not None:
                array = cast
                break
    return array.cast(TIMESTAMP) if array.type == ZONED else array


def widest(types: Iterable[pa.DataType]) -> pa.DataType:
    """The type that holds the values of all these batches."""
    seen = set(types) - {NULL}
    if len(seen) <= 1:
        return seen.pop() if seen else NULL
    for ladder in ((BOOLEAN, INTEGER, FLOAT), (DATE, TIMESTAMP, ZONED), (TEXT, BYTES)):
        if seen <= set(ladder):
            return max(seen, key=ladder.index)
    return TEXT


def to_frame(batch: pa.Table) -> pd.DataFrame:
    frame = batch.to_pandas(types_mapper=PANDAS_TYPES.get, split_blocks=True)
    for field in batch.schema:
        if pa.types.is_list(field.type):  # pandas would make floats of a list's integers
            frame[field.name] = pd.Series(batch[field.name].to_pylist(), dtype=object)
    return frame


def _candidates(declared: sql.TypeEngine) -> tuple[pa.DataType, ...]:
    if isinstance(declared, sql.Boolean) or getattr(declared, "display_width", None) == 1:  # MySQL's BOOLEAN
        return (BOOLEAN,)
    if isinstance(declared, sql.Float) or getattr(declared, "scale", None):
        return (FLOAT,)
    if isinstance(declared, sql.Integer | sql.Numeric):
        return INTEGER, FLOAT
    if isinstance(declared, sql.Date):
        return DATE, TIMESTAMP, ZONED
    if isinstance(declared, sql.DateTime):
        return TIMESTAMP, ZONED
    if isinstance(declared, sql.LargeBinary | mysql.LONGBLOB | mysql.MEDIUMBLOB):
        return (BYTES,)
    return (TEXT,) if isinstance(declared, sql.String | sql.JSON | sql.Uuid) else ()


def _exact_cast(array: pa.Array, target: pa.DataType) -> pa.Array | None:
    if array.type in (target, NULL):
        return array.cast(target)
    if array.type == INTEGER and target in (BOOLEAN, FLOAT):
        cast = array.cast(target)
        return cast if cast.cast(INTEGER).equals(array) else None
    if array.type != TEXT or target == BYTES:
        return None
    # SQLite's own CSV import stores a missing value as "", and MySQL a missing date as zeros.
    blank = pc.or_(pc.equal(array, ""), pc.starts_with(array, "0000-00-00"))
    array = pc.if_else(blank, None, array) if blank.true_count else array
    cast = array.cast(target)
    if (
        target == FLOAT
        and pc.match_substring_regex(array.filter(pc.greater_equal(pc.abs(cast), 2.0**53)), r"^\d+$").true_count
    ):
        return None  # a long id, which a float would round
    return cast


def _spelled(cell: Any) -> str:
    return json_text(cell) if isinstance(cell, dict | list) else str(cell)
