"""The SQL that sums sales, deliveries and stock by product and day, alike on SQLite, PostgreSQL and MariaDB."""

from dataclasses import dataclass
from datetime import date
from enum import IntEnum
from typing import Any

import pandas as pd
import sqlalchemy as sa
from sqlalchemy import ColumnElement, Engine, Select, SelectBase, func

from shelfcast.database import reading, require_columns, selectable
from shelfcast.database.connections import MYSQL
from shelfcast.errors import InputError
from shelfcast.settings import Movements, Stock

SECONDS_A_DAY = 86_400


class Flaw(IntEnum):
    NONE = 0
    NO_UNITS = 1
    WRITE_OFF = 2
    RIVAL_COUNT = 3


@dataclass(frozen=True)
class Lines:
    """The columns of a source of movements, as expressions that mean the same on each database."""

    code: ColumnElement[Any]
    time: ColumnElement[Any]
    day: ColumnElement[Any]
    units: ColumnElement[Any]
    price: ColumnElement[Any] | None
    location: ColumnElement[Any] | None

    @property
    def flaw(self) -> ColumnElement[int]:
        write_off = [] if self.price is None else [(self.price <= 0, Flaw.WRITE_OFF.value)]
        return sa.case((self.units.is_(None), Flaw.NO_UNITS.value), *write_off, else_=Flaw.NONE.value)


def daily_totals(engine: Engine, source: Movements, place: str) -> SelectBase:
    """Rows of code, day, flaw, lines, units, gross and takings, ordered by day."""
    lines = lines_of(engine, source, place)
    units, flaw = _stock_change(engine, lines) if isinstance(source, Stock) else (lines.units, lines.flaw)
    figures = [
        lines.code.label("code"),
        lines.day.label("day"),
        flaw.label("flaw"),
        units.label("units"),
        (sa.literal_column("0") if lines.price is None else lines.price).label("price"),
    ]
    line = sa.select(*figures).subquery("line").c
    gross = sa.case((line.units > 0, line.units))
    return (
        sa.select(
            line.code,
            line.day,
            line.flaw,
            func.count().label("lines"),
            sa.cast(func.sum(line.units), sa.Double).label("units"),
            sa.cast(func.sum(gross), sa.Double).label("gross"),
            sa.cast(func.sum(gross * line.price), sa.Double).label("takings"),
        )
        .group_by(line.day, *exactly(engine, line.code), line.flaw)
        .order_by(line.day)
    )


def lines_of(engine: Engine, source: Movements, place: str) -> Lines:
    rows = selectable(engine, source, place)
    price, location = getattr(source, "price", None), getattr(source, "location", None)
    require_columns(rows, source, place, (source.product, source.time, source.units, price, location))

    def column(name: str) -> ColumnElement[Any]:
        return sa.type_coerce(rows.c[name], sa.types.NullType())

    return Lines(
        code=column(source.product),
        time=column(source.time),
        day=_day(engine, column(source.time)),
        units=_number(engine, column(source.units), f'{place}: column "{source.units}"'),
        price=_number(engine, column(price), f'{place}: column "{price}"') if price else None,
        location=column(location) if location else None,
    )


def exactly(engine: Engine, code: ColumnElement[Any]) -> list[ColumnElement[Any]]:
    """What to group by, so that "85123a" and "85123A" stay two products where the collation ignores case."""
    return [code, sa.cast(code, sa.LargeBinary)] if engine.name in MYSQL else [code]


def _stock_change(engine: Engine, counts: Lines) -> tuple[ColumnElement[Any], ColumnElement[int]]:
    """Each count less its location's count before. These add up to the sum of every location's latest count."""
    location = [] if counts.location is None else [counts.location]
    shelf = [*exactly(engine, counts.code), *location, counts.units.is_(None), counts.day.is_(None)]
    units_before, time_before = (
        func.lag(column).over(partition_by=shelf, order_by=[counts.day, counts.time, counts.units])
        for column in (counts.units, counts.time)
    )
    change = counts.units - func.coalesce(units_before, 0)
    if location:
        return change, counts.flaw
    return change, sa.case(((time_before == counts.time) & (change != 0), Flaw.RIVAL_COUNT.value), else_=counts.flaw)


def _day(engine: Engine, time: ColumnElement[Any]) -> ColumnElement[Any]:
    """A time cut down to its day. What the database cannot read as a time goes through whole, for `values.days`."""
    example = _example(engine, time)
    if isinstance(example, (int, float)) and example > 99_991_231:
        seconds = sa.cast(time, sa.BigInteger)
        return seconds - seconds % SECONDS_A_DAY
    if engine.name == "sqlite":
        return func.coalesce(sa.case((time.op("GLOB")("????-*"), func.date(time))), func.nullif(time, ""))
    return sa.cast(time, sa.Date) if isinstance(example, date) else time


def _number(engine: Engine, column: ColumnElement[Any], place: str) -> ColumnElement[Any]:
    from_text = sa.cast(func.nullif(func.trim(column), ""), sa.Double)
    if engine.name == "sqlite":
        _refuse_words(engine, sa.select(column).where(func.typeof(column) == "text"), place)
        return sa.case((func.typeof(column) == "text", from_text), else_=column)
    if isinstance(_example(engine, column), str):
        _refuse_words(engine, sa.select(column), place)
        return from_text
    return column


def _refuse_words(engine: Engine, spellings: Select[Any], place: str) -> None:
    """SQLite and MariaDB would sum "n/a" as 0 and "1,5" as 1, without a word."""
    with reading(engine) as connection:
        cells = pd.Series(connection.scalars(spellings.distinct()).all(), dtype="str").dropna().str.strip()
    if len(words := cells[(cells != "") & ~(pd.to_numeric(cells, errors="coerce").abs() < float("inf"))]):
        raise InputError(f"{place} holds {words.iloc[0][:40]!r}, which is not a number. Correct it, or leave it empty.")


def _example(engine: Engine, column: ColumnElement[Any]) -> Any:
    with reading(engine) as connection:
        return connection.scalar(sa.select(column).where(column.is_not(None)).limit(1))
