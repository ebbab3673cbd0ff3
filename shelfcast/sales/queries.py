"""The SQL that sums sales, deliveries and stock by code, location and day, alike on every database."""

from enum import IntEnum
from typing import Any

import pandas as pd
import sqlalchemy as sa
from sqlalchemy import ColumnElement, Engine, Select, SelectBase, func

from shelfcast.database import reading, require_columns, selectable
from shelfcast.database.connections import MYSQL
from shelfcast.errors import InputError
from shelfcast.sales.calendar_days import cut_to_day, first_value
from shelfcast.settings import Movements, Stock


class Flaw(IntEnum):
    NONE = 0
    NO_UNITS = 1
    WRITE_OFF = 2


def totals_query(engine: Engine, source: Movements, place: str, zone: str | None) -> SelectBase:
    """Rows in order of day. Stock has a row for each time of counting, with its greatest and its `least` count."""
    line = _lines(engine, source, place, zone).subquery("line").c
    names = [line.code, line.location] if source.location else [line.code]
    exact_names = [part for name in names for part in _exactly(engine, name)]
    figures: dict[str, ColumnElement[Any]]
    if isinstance(source, Stock):
        order = [line.day, line.moment]
        figures = {"units": func.max(line.units), "least": func.min(line.units)}
    else:
        order, gross = [line.day], sa.case((line.units > 0, line.units))
        figures = {"units": func.sum(line.units), "gross": func.sum(gross)}
        if "price" in line:
            # A line without a price is taken to have sold at the price of the day's other lines.
            priced = sa.cast(func.sum(sa.case((line.price.is_not(None), gross))), sa.Double)
            figures["takings"] = sa.cast(func.sum(gross * line.price), sa.Double) * (func.sum(gross) / priced)
    sums = [sa.cast(figure, sa.Double).label(name) for name, figure in figures.items()]
    totals = sa.select(*names, line.day, line.flaw, func.count().label("lines"), *sums)
    return totals.group_by(*order, *exact_names, line.flaw).order_by(*order)


def _lines(engine: Engine, source: Movements, place: str, zone: str | None) -> Select[Any]:
    """The source's columns, as expressions that mean the same on each database."""
    rows, price = selectable(engine, source, place), getattr(source, "price", None)
    require_columns(rows, source, place, (source.product, source.time, source.units, price, source.location))

    def column(name: str) -> ColumnElement[Any]:
        return sa.type_coerce(rows.c[name], sa.types.NullType())

    units = _number(engine, column(source.units), f'{place}: column "{source.units}"')
    day = cut_to_day(engine, rows.c[source.time], zone)
    columns = {"code": column(source.product), "moment": column(source.time), "day": day, "units": units}
    flaws: list[tuple[ColumnElement[bool], int]] = [(units.is_(None), Flaw.NO_UNITS.value)]
    if source.location:
        columns["location"] = column(source.location)
    if price:
        columns["price"] = _number(engine, column(price), f'{place}: column "{price}"')
        flaws.append(((columns["price"] <= 0) & (units != 0), Flaw.WRITE_OFF.value))
    columns["flaw"] = sa.case(*flaws, else_=Flaw.NONE.value)
    return sa.select(*(expression.label(name) for name, expression in columns.items()))


def _exactly(engine: Engine, code: ColumnElement[Any]) -> list[ColumnElement[Any]]:
    """What to group by, so that "85123a" and "85123A" stay two products where the collation ignores case."""
    return [code, sa.cast(code, sa.LargeBinary)] if engine.name in MYSQL else [code]


def _number(engine: Engine, column: ColumnElement[Any], place: str) -> ColumnElement[Any]:
    from_text = sa.cast(func.nullif(func.trim(column), ""), sa.Double)
    if engine.name == "sqlite":
        _refuse_words(engine, sa.select(column).where(func.typeof(column) == "text"), place)
        return sa.case((func.typeof(column) == "text", from_text), else_=column)
    if isinstance(first_value(engine, column), str):
        _refuse_words(engine, sa.select(column), place)
        return from_text
    return column


def _refuse_words(engine: Engine, spellings: Select[Any], place: str) -> None:
    """SQLite and MariaDB would sum "n/a" as 0 and "1,5" as 1, without a word."""
    with reading(engine) as connection:
        cells = pd.Series(connection.scalars(spellings.distinct()).all(), dtype="str").dropna().str.strip()
    if len(words := cells[(cells != "") & ~(pd.to_numeric(cells, errors="coerce").abs() < float("inf"))]):
        raise InputError(f"{place} holds {words.iloc[0][:40]!r}, which is not a number. Correct it, or leave it empty.")
