"""Which calendar day a time falls on. Days are numbered from 1970, and weeks run Monday to Sunday.

A time that names an instant counts in the settings' `timezone`. Without one it counts by the offset that it was
written with, else in the database's zone. A time without a zone always counts as written.
"""

from datetime import date, timedelta
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa
from sqlalchemy import ColumnElement, Engine, func

from shelfcast.columns.values import days, texts
from shelfcast.database import reading
from shelfcast.database.connections import MYSQL

EPOCH = date(1970, 1, 1)
SECONDS_A_DAY, QUARTER_HOUR = 86_400, 900
WITH_OFFSET = r"^(\d{4}-\d\d-\d\d[T ][\d:.]+) ?(Z|UTC|[+-]\d\d(?::?\d\d)?)$"
UNIX_SECONDS = r"\d{9,10}(?:\.\d+)?"


def day_number(day: date) -> int:
    return (day - EPOCH).days


def date_of(number: float) -> date:
    return EPOCH + timedelta(int(number))


def monday_of[Days: (int, np.ndarray)](day: Days) -> Days:
    return day - (day + EPOCH.weekday()) % 7


def cut_to_day(engine: Engine, column: ColumnElement[Any], zone: str | None) -> ColumnElement[Any]:
    """A time cut down as far as the database can. `day_numbers` finishes the job."""
    time = sa.type_coerce(column, sa.types.NullType())
    example = first_value(engine, time)
    if isinstance(example, (int, float)) and example > 99_991_231:
        return _whole_seconds(time, zone)
    if engine.name == "sqlite" or isinstance(example, str):
        return _date_of_text(engine, time, zone)
    if engine.name in MYSQL and isinstance(column.type, sa.TIMESTAMP):
        if zone:  # few of these servers have loaded the zones' names
            return _whole_seconds(func.unix_timestamp(time), zone)
        return sa.cast(func.convert_tz(time, "+00:00", sa.literal_column("@@global.time_zone")), sa.Date)
    if getattr(example, "tzinfo", None) and engine.name in ("postgresql", "duckdb"):
        return sa.cast(func.timezone(zone or _database_zone(engine), time), sa.Date)
    return sa.cast(time, sa.Date) if isinstance(example, date) else time


def day_numbers(moments: pd.Series, zone: str | None) -> np.ndarray:
    """The days of what `cut_to_day` gave, NaN where missing."""
    if moments.dtype.kind == "M":
        return days(moments)
    spelled = pd.Series(texts(moments), moments.index, "str", moments.name)
    as_written = days(spelled.str.replace(WITH_OFFSET, r"\1", regex=True))
    if zone is None:
        return as_written
    zoned = spelled.where(spelled.str.fullmatch(WITH_OFFSET)).str.replace("UTC", "Z")
    seconds = pd.to_numeric(spelled.where(spelled.str.fullmatch(UNIX_SECONDS)))
    for instants in (pd.to_datetime(zoned, format="ISO8601", utc=True), pd.to_datetime(seconds, unit="s", utc=True)):
        as_written = np.where(instants.isna(), as_written, days(instants.dt.tz_convert(zone).dt.tz_localize(None)))
    return as_written


def first_value(engine: Engine, column: ColumnElement[Any]) -> Any:
    with reading(engine) as connection:
        return connection.scalar(sa.select(column).where(column.is_not(None)).limit(1))


def _whole_seconds(time: ColumnElement[Any], zone: str | None) -> ColumnElement[Any]:
    """Every zone's midnight falls on a quarter of an hour."""
    seconds = sa.cast(time, sa.BigInteger)
    return seconds - seconds % (QUARTER_HOUR if zone else SECONDS_A_DAY)


def _date_of_text(engine: Engine, time: ColumnElement[Any], zone: str | None) -> ColumnElement[Any]:
    is_final: ColumnElement[bool] = time.like("____-__-__%")
    if zone:
        is_final &= ~sa.or_(*(time.like(offset) for offset in ("%Z", "%UTC", "%+%", "__________%-%")))
    substring = func.substring if engine.name == "mssql" else func.substr
    return sa.case((is_final, substring(time, 1, 10)), else_=func.nullif(time, ""))


def _database_zone(engine: Engine) -> ColumnElement[Any]:
    """Shelfcast sets its own sessions to UTC, so this asks for the zone that they started with."""
    if engine.name == "postgresql":
        return sa.literal_column("(SELECT reset_val FROM pg_settings WHERE name = 'TimeZone')")
    return func.current_setting("TimeZone")
