"""Labels from sales: when each product launched, what it sold in its window, and whether it sold out."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta
from enum import StrEnum

import numpy as np
import pandas as pd
from sqlalchemy import Engine

from shelfcast.columns.values import days
from shelfcast.data.catalog import Catalog, as_dates
from shelfcast.sales.movements import Feed
from shelfcast.sales.windows import Deliveries, SalesBook, StockBook
from shelfcast.settings import ModelSettings, Settings

SOLD_OUT_FROM = 0.95
STRAY_DAYS, STRAY_SHARE = 365, 0.05
EPOCH = date(1970, 1, 1)


class Stage(StrEnum):
    """Where a product stands. Each value but the last reads as the reason why it has no label."""

    UNLAUNCHED = "not launched yet"
    OLD_STOCK = "old stock, not a launch"
    BEFORE_HISTORY = "launched before the sales history begins"
    IN_SEASON = "selling window not ended"
    ENDED = "selling window ended"

    @classmethod
    def without_label(cls) -> list[Stage]:
        return [stage for stage in cls if stage is not cls.ENDED]


@dataclass(frozen=True)
class SalesHistory:
    first_day: date
    last_day: date
    lines: int
    weekly_lines: tuple[int, ...]
    """The lines in each of the last nine whole weeks, the latest first."""
    last_other_day: date | None
    """The latest delivery or stock count up to today."""


@dataclass(frozen=True)
class Labels:
    columns: pd.DataFrame
    """The label columns, aligned with the catalog's products."""
    trading: pd.DataFrame
    history: SalesHistory | None
    notes: tuple[str, ...]


def label_columns(model: ModelSettings) -> list[str]:
    return ["launched_on", "units", "available", "sell_through", "sold_out", *week_columns(model)]


def week_columns(model: ModelSettings) -> list[str]:
    return [f"units_week_{week + 1}" for week in range(model.known_weeks)]


def day_number(day: date | None) -> int:
    """Days since 1970. None is today."""
    return ((day or date.today()) - EPOCH).days


def read_labels(engine: Engine, settings: Settings, model: ModelSettings, catalog: Catalog, on: date | None) -> Labels:
    today = day_number(on)
    feeds = {
        place: Feed(engine, source, place, catalog.positions, np.inf if place == "receipts" else today)
        for place in ("sales", "receipts", "stock")
        if (source := getattr(settings, place))
    }
    moved = {place: feeds[place].days() if place in feeds else () for place in ("sales", "receipts", "stock")}
    dated = days(catalog.products[model.time]) if model.time else np.full(len(catalog.products), np.nan)

    deliveries = Deliveries.of(moved["receipts"], len(dated))
    sales = SalesBook(np.where(np.isnan(dated), deliveries.first, dated), model, deliveries, today)
    for day in moved["sales"]:
        sales.enter(day)
    stock = StockBook(sales)
    for day in moved["stock"]:
        stock.enter(day)

    history = _history(feeds, today)
    first_day = day_number(history.first_day) if history else np.nan
    last_whole_day = min(day_number(history.last_day), today - 1) if history else np.nan
    stage = _stages(sales, ~np.isnan(dated), model, first_day, last_whole_day)
    return Labels(
        columns=_label(stage, sales, stock, model, last_whole_day),
        trading=_trading(stage, sales, stock, last_whole_day),
        history=history,
        notes=tuple(note for feed in feeds.values() for note in feed.notes()),
    )


def _stages(sales: SalesBook, dated: np.ndarray, model: ModelSettings, first_day: float, last_day: float) -> np.ndarray:
    was_there = np.fmin(sales.launch, sales.first_line) < first_day + 7 * model.quiet_weeks
    first_receipt_was_a_restock = sales.first_sale + sales.window <= sales.launch
    rules = {
        Stage.OLD_STOCK: ~dated & (was_there | first_receipt_was_a_restock),
        Stage.UNLAUNCHED: ~(sales.launch <= sales.today),
        Stage.BEFORE_HISTORY: sales.launch < first_day,
        Stage.ENDED: sales.last_day_of_window <= last_day,
    }
    return np.select(list(rules.values()), list(rules), Stage.IN_SEASON)


def _label(
    stage: np.ndarray, sales: SalesBook, stock: StockBook, model: ModelSettings, last_day: float
) -> pd.DataFrame:
    ended = stage == Stage.ENDED
    units = np.where(ended, _net(sales.by_week.sum(axis=1)), np.nan)
    received = _net(sales.deliveries.up_to(sales.last_day_of_window))
    counted = units + _net(stock.at_end_of_window)
    available = np.where(ended, np.where((received > 0) | np.isnan(counted), received, counted), np.nan)
    sell_through = units / np.where(available > 0, available, np.nan)

    ran_out = np.where(np.isnan(counted), sales.ran_out, stock.ran_out)
    had_nothing_to_sell = (available == 0) & (units == 0)
    sold_out = ended & (ran_out | had_nothing_to_sell | (sell_through >= SOLD_OUT_FROM))

    watched = ended | (stage == Stage.IN_SEASON)
    weeks = [
        np.where(watched & (sales.launch + 7 * week + 6 <= last_day), _net(sales.by_week[:, week]), np.nan)
        for week in range(model.known_weeks)
    ]
    launch = np.where(stage == Stage.OLD_STOCK, np.fmin(sales.launch, sales.first_line), sales.launch)
    columns = [as_dates(launch), units, available, sell_through, sold_out, *weeks]
    return pd.DataFrame(dict(zip(label_columns(model), columns, strict=True)))


def _trading(stage: np.ndarray, sales: SalesBook, stock: StockBook, last_day: float) -> pd.DataFrame:
    received = _net(sales.deliveries.up_to(sales.today))
    sold_lately, recent_price = sales.last_week(last_day)
    return pd.DataFrame(
        {
            "stage": stage,
            "days_live": np.maximum(last_day - sales.launch + 1, 0),
            "sold": _net(sales.by_week.sum(axis=1)),
            "sold_last_7_days": _net(sold_lately),
            "sold_ever": _net(sales.total),
            "takings": sales.takings,
            "recent_price": recent_price,
            "first_price": sales.first_price,
            "on_hand": _net(np.where(np.isnan(stock.on_hand), received - sales.total, stock.on_hand)),
            "opening": _opening(sales, stock),
            "received": received,
            "on_order": _net(sales.deliveries.up_to(np.inf) - received),
        }
    )


def _opening(sales: SalesBook, stock: StockBook) -> np.ndarray:
    """What had come in by the launch, or without receipts, what the window had to sell."""
    received = sales.deliveries.up_to(np.fmax(sales.launch, sales.deliveries.first))
    return _net(np.where(np.isnan(received), sales.by_week.sum(axis=1) + stock.at_end_of_window, received))


def _net(units: np.ndarray) -> np.ndarray:
    """Never below 0, and rounded so that units sold by weight add up alike in any order."""
    return np.maximum(units, 0).round(6)


def _history(feeds: dict[str, Feed], today: int) -> SalesHistory | None:
    lines = feeds["sales"].lines_by_day
    if not lines:
        return None
    first, last = _span(lines)
    week_ends = range(last, first + 5, -7)[:9]
    others = [day for place, feed in feeds.items() if place != "sales" for day in feed.lines_by_day if day <= today]
    return SalesHistory(
        first_day=EPOCH + timedelta(first),
        last_day=EPOCH + timedelta(last),
        lines=lines.total(),
        weekly_lines=tuple(sum(lines[end - back] for back in range(7)) for end in week_ends),
        last_other_day=EPOCH + timedelta(max(others)) if others else None,
    )


def _span(lines: Counter[float]) -> tuple[int, int]:
    """A few lines that lie over a year from the rest, such as placeholders dated 1970, do not stretch the history."""
    by_day = pd.Series(lines).sort_index()
    stretch = np.cumsum(np.diff(by_day.index, prepend=-np.inf) > STRAY_DAYS)
    lines_of_stretch = by_day.groupby(stretch).transform("sum")
    covered = by_day.index[lines_of_stretch >= STRAY_SHARE * lines_of_stretch.max()]
    return int(covered[0]), int(covered[-1])
