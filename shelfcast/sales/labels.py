"""Labels from sales: when each product launched, what it sold in its window, and whether it sold out."""

import logging
from dataclasses import dataclass
from datetime import date
from enum import StrEnum

import numpy as np
import pandas as pd

from shelfcast.columns.values import days
from shelfcast.data.catalog import Catalog, as_dates
from shelfcast.sales.calendar_days import date_of, day_number
from shelfcast.sales.daily_totals import DailyTotals
from shelfcast.sales.series import WeeklySeries
from shelfcast.sales.status import QUIET_WEEKS, statuses
from shelfcast.sales.trade import Trade
from shelfcast.sales.windows import Deliveries, SalesBook, StockBook
from shelfcast.settings import ModelSettings

SOLD_OUT_FROM = 0.95

log = logging.getLogger(__name__)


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
    unusable: dict[str, np.ndarray]
    """By the reason: the products that have no label."""
    status: np.ndarray
    notes: tuple[str, ...]
    trading: pd.DataFrame | None = None
    series: WeeklySeries | None = None


def label_columns(model: ModelSettings) -> list[str]:
    if model.definition.by_week:
        return ["units"]
    return ["launched_on", "units", "available", "sell_through", "sold_out", *week_columns(model)]


def week_columns(model: ModelSettings) -> list[str]:
    return [f"units_week_{week + 1}" for week in range(model.known_weeks)]


def build_labels(trade: Trade, model: ModelSettings, catalog: Catalog) -> Labels:
    today = day_number(trade.now)
    places = {name: _catalog_rows(totals, catalog) for name, totals in trade.sources.items()}
    dated = days(catalog.products[model.time]) if model.time else np.full(len(catalog.products), np.nan)

    deliveries = Deliveries.of((day.onto(places["receipts"]) for day in trade.receipts), len(dated))
    sales = SalesBook(np.where(np.isnan(dated), deliveries.first, dated), model, deliveries, today)
    for day in trade.sales:
        sales.enter(day.onto(places["sales"]))
    stock = StockBook(sales)
    for day in trade.stock.changes():
        stock.enter(day.onto(places["stock"]))

    first_day, last_day = trade.span or (np.nan, np.nan)
    last_whole_day = np.minimum(last_day, today - 1)
    stage = _stages(sales, ~np.isnan(dated), model, first_day, last_whole_day)
    trading = _trading(stage, sales, stock, last_whole_day)
    quiet = ~(sales.last_sale > today - 7 * QUIET_WEEKS) & ~(trading[["on_hand", "on_order"]] > 0).any(axis=1)
    return Labels(
        columns=_label(stage, sales, stock, model, last_whole_day),
        unusable={each.value: stage == each for each in Stage.without_label()},
        status=statuses(stage == Stage.UNLAUNCHED, stage == Stage.IN_SEASON, np.asarray(quiet)),
        notes=notes_on(trade, catalog),
        trading=trading,
    )


def notes_on(trade: Trade, catalog: Catalog) -> tuple[str, ...]:
    """What a reader of the labels should know about the trade behind them."""
    notes = [note for place, totals in trade.sources.items() for note in _left_out(place, totals, catalog)]
    if trade.is_archive:
        notes.append(f"The sales end on {trade.last_day}, so they are an archive, and {trade.now} counts as today.")
    return tuple(notes)


def _catalog_rows(totals: DailyTotals, catalog: Catalog) -> np.ndarray:
    return catalog.positions.reindex(totals.keys["id"], fill_value=-1).to_numpy(int)


def _left_out(place: str, totals: DailyTotals, catalog: Catalog) -> list[str]:
    rows = _catalog_rows(totals, catalog)
    left_out, unknown = dict(totals.left_out), totals.keys["id"][rows < 0]
    if len(unknown):
        reason = f"with a code that is not in the catalog ({unknown.nunique():,} different)"
        left_out[reason] = int(totals.total("lines")[rows < 0].sum())
        if len(unknown) == len(rows) and len(catalog.positions):
            message = "%s: none of its codes is in the catalog. They look like %r, and its ids like %r."
            log.warning(message, place, unknown.min(), catalog.positions.index[0])
    return [f"[{place}] left out {lines:,} line{'s' * (lines > 1)} {why}." for why, lines in sorted(left_out.items())]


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


def sales_history(trade: Trade) -> SalesHistory | None:
    if trade.span is None:
        return None
    (first, last), lines = trade.span, trade.sales.lines_by_day
    week_ends = range(last, first + 5, -7)[:9]
    others = [
        day for each in (trade.receipts, trade.stock) for day in each.lines_by_day if day <= day_number(trade.today)
    ]
    return SalesHistory(
        first_day=date_of(first),
        last_day=date_of(last),
        lines=sum(lines.values()),
        weekly_lines=tuple(sum(lines.get(end - back, 0) for back in range(7)) for end in week_ends),
        last_other_day=date_of(max(others)) if others else None,
    )
