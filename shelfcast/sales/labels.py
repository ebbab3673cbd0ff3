"""Labels from sales: when each product launched, what it sold in its window, and whether it sold out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from shelfcast.columns import meanings
from shelfcast.columns.values import days
from shelfcast.data.catalog import Catalog, as_dates, has_status
from shelfcast.sales.calendar_days import day_number, monday_of
from shelfcast.sales.daily_totals import DailyTotals, Day, is_among
from shelfcast.sales.gaps import SHORTEST_GAP, Gaps
from shelfcast.sales.launches import first_days, is_old_stock, sales_dates
from shelfcast.sales.series import WeeklySeries
from shelfcast.sales.status import QUIET_WEEKS, statuses
from shelfcast.sales.stock_outs import are_flags
from shelfcast.sales.trade import Trade
from shelfcast.sales.windows import Deliveries, SalesBook, StockBook
from shelfcast.settings import ModelSettings

SOLD_OUT_FROM, OVERSOLD_FROM = 0.95, 1.05
"""Sell-throughs. Above the second, receipts are missing, and they say nothing of a sell-out."""
MOST_UNKNOWN = 0.15
"""Of a window's days, if it is to have a label."""
FEWEST_DELETED, DELETED_SHARE = 5, 0.02
DELETED_QUIET_DAYS = 14


class Stage(StrEnum):
    """Where a product stands. Each value but the last reads as the reason why it has no label."""

    UNLAUNCHED = "not launched yet"
    OLD_STOCK = "old stock, not a launch"
    BEFORE_HISTORY = "launched before the sales history begins"
    IN_SEASON = "selling window not ended"
    IN_A_GAP = "a gap in the sales hides part of the window"
    ENDED = "selling window ended"


@dataclass(frozen=True)
class Labels:
    columns: pd.DataFrame
    """The label columns, aligned with the catalog's products."""
    unusable: dict[str, np.ndarray]
    """By the reason: the products that have no label."""
    status: np.ndarray
    trading: pd.DataFrame | None = None
    deleted: pd.DataFrame | None = None
    series: WeeklySeries | None = None


def label_columns(model: ModelSettings) -> list[str]:
    if model.definition.by_week:
        return ["units"]
    return ["launched_on", "units", "available", "sell_through", "sold_out", *week_columns(model)]


def week_columns(model: ModelSettings) -> list[str]:
    return [f"units_week_{week + 1}" for week in range(model.known_weeks)]


def build_labels(trade: Trade, model: ModelSettings, catalog: Catalog) -> Labels:
    """Codes that sold and are not in the catalog are labelled alongside, in case they were deleted from it."""
    listed, codes = len(catalog.products), trade.sales.keys["id"]
    unlisted = pd.Index(codes[~is_among(codes, catalog.positions.index) & (not model.level)].unique())
    positions = pd.concat([catalog.positions, pd.Series(listed + np.arange(len(unlisted)), unlisted)])

    stated, is_draft = np.full(listed + len(unlisted), np.nan), np.zeros(listed + len(unlisted), bool)
    quiet_days = np.full(len(stated), 7 * model.quiet_weeks)
    is_draft[:listed] = has_status(catalog.products, meanings.DRAFT_STATUS)
    if model.time:
        stated[:listed] = days(catalog.products[model.time])
        # Launches with a stated date have labels from the history's first day, so deleted ones must have too.
        quiet_days[listed:] = np.minimum(quiet_days[listed:], DELETED_QUIET_DAYS)

    columns, trading = _follow_products(trade, model, positions, stated, is_draft, quiet_days)
    deleted = _deleted_launches(columns.assign(opening=trading["opening"]), trading["stage"], unlisted)
    trading = trading[:listed]
    stage = trading["stage"].to_numpy()
    is_active = (trading["days_unsold"] < 7 * QUIET_WEEKS) | (trading[["on_hand", "on_order"]] > 0).any(axis=1)
    return Labels(
        columns=columns[:listed],
        unusable={each.value: stage == each for each in Stage if each is not Stage.ENDED},
        status=statuses(stage == Stage.UNLAUNCHED, stage == Stage.IN_SEASON, ~is_active.to_numpy()),
        trading=trading,
        deleted=deleted,
    )


def _follow_products(
    trade: Trade,
    model: ModelSettings,
    positions: pd.Series,
    stated: np.ndarray,
    is_draft: np.ndarray,
    quiet_days: np.ndarray,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each product's labels, and its trade to date."""

    def by_product(totals: DailyTotals, moves: Iterable[Day] | None = None) -> Iterator[Day]:
        places = positions.reindex(totals.keys["id"], fill_value=-1).to_numpy(int)
        return (day.onto(places) for day in (totals if moves is None else moves))

    today, count = day_number(trade.now), len(stated)
    first_day, last_day = trade.span or (np.nan, np.nan)
    last_day = np.minimum(last_day, today - 1)

    sold = sales_dates(by_product(trade.sales), count)
    deliveries = Deliveries(by_product(trade.receipts), count)
    is_inferred = np.isnan(stated) & np.isnan(deliveries.first)
    launch = np.where(is_inferred, sold.take_off, np.where(np.isnan(stated), deliveries.first, stated))
    first_count = first_days(by_product(trade.stock), count)
    is_old = is_old_stock(stated, deliveries.first, first_count, sold, first_day, quiet_days, 7 * model.weeks)

    start = monday_of(launch) if trade.is_weekly else launch
    sales = SalesBook(start, model.weeks, sold.first_sale, deliveries, by_product(trade.sales.until(today - 1)))
    stock = StockBook(sales, by_product(trade.stock, trade.stock.changes()))
    is_waiting = (is_draft & np.isnan(sold.first_sale)) | (~(launch <= today) & ~(is_old & np.isnan(stated)))
    rules = {
        Stage.UNLAUNCHED: is_waiting,
        Stage.OLD_STOCK: is_old,
        Stage.BEFORE_HISTORY: start < first_day,
        Stage.IN_SEASON: ~(sales.end <= last_day),
        Stage.IN_A_GAP: _is_hidden(trade.gaps, sales, is_inferred),
    }
    stage = np.select(list(rules.values()), list(rules), Stage.ENDED)

    launch = np.where(stage == Stage.OLD_STOCK, np.fmin.reduce([launch, sold.first_line, first_count]), launch)
    launch[is_waiting & (launch <= today)] = np.nan  # a draft's date is only when it was written
    if are_flags(trade.stock):
        stock.on_hand[stock.on_hand > 0] = stock.at_end_of_window[stock.at_end_of_window > 0] = np.nan
    weeks = _known_weeks(stage, sales, trade.gaps, model.known_weeks, last_day)
    columns = [as_dates(launch), *_outcomes(stage == Stage.ENDED, sales, stock), *weeks]

    lately = np.zeros(count)
    for day in by_product(trade.sales, trade.sales.since(last_day - 6).until(last_day)):
        np.add.at(lately, day.series, day.units)
    trading = _to_date(sales, stock, today, last_day)
    trading = trading.assign(stage=stage, sold_last_7_days=_net(lately), days_unsold=last_day - sold.last_sale)
    return pd.DataFrame(dict(zip(label_columns(model), columns, strict=True))), trading


def _is_hidden(gaps: Gaps, sales: SalesBook, is_inferred: np.ndarray) -> np.ndarray:
    """A first sale soon after a long gap may not have been the first."""
    too_much = gaps.days_unknown(sales.start, sales.end) > MOST_UNKNOWN * (sales.end - sales.start + 1)
    return too_much | (is_inferred & (gaps.days_unknown(sales.start - 21, sales.start) > 14))


def _outcomes(ended: np.ndarray, sales: SalesBook, stock: StockBook) -> list[np.ndarray]:
    """`units`, `available`, `sell_through` and `sold_out`."""
    units = np.where(ended, _net(sales.by_week.sum(axis=1)), np.nan)
    received = _net(sales.deliveries.up_to(sales.end))
    counted = units + _net(stock.at_end_of_window)
    is_oversold = (received > 0) & (units > OVERSOLD_FROM * received)
    available = np.where(
        ended, np.where(((received > 0) & ~is_oversold) | np.isnan(counted), received, counted), np.nan
    )
    sell_through = units / np.where(available > 0, available, np.nan)

    ran_out = stock.ran_out | (np.isnan(counted) & sales.ran_out & ~is_oversold)
    nearly_all_sold = (sell_through >= SOLD_OUT_FROM) & (sell_through <= OVERSOLD_FROM)
    had_nothing_to_sell = (available == 0) & (units == 0)
    return [units, available, sell_through, ended & (ran_out | had_nothing_to_sell | nearly_all_sold)]


def _known_weeks(stage: np.ndarray, sales: SalesBook, gaps: Gaps, weeks: int, last_day: float) -> Iterator[np.ndarray]:
    """The units of each week that has ended, up to the first that a gap hides."""
    is_known = np.isin(stage, [Stage.IN_SEASON, Stage.IN_A_GAP, Stage.ENDED])
    for week in range(weeks):
        first = sales.start + 7 * week
        is_known &= (first + 6 <= last_day) & (gaps.days_unknown(first, first + 6) < SHORTEST_GAP)
        yield np.where(is_known, _net(sales.by_week[:, week]), np.nan)


def _to_date(sales: SalesBook, stock: StockBook, today: int, last_day: float) -> pd.DataFrame:
    deliveries, in_window = sales.deliveries, sales.by_week.sum(axis=1)
    received = _net(deliveries.up_to(today))
    # What had come in by the launch, or without receipts, what the window had to sell.
    opening = deliveries.up_to(np.fmax(sales.start, deliveries.first))
    return pd.DataFrame(
        {
            "days_live": np.maximum(last_day - sales.start + 1, 0),
            "sold": _net(in_window),
            "sold_ever": _net(sales.total),
            "takings": sales.takings,
            "first_price": sales.first_price,
            "on_hand": _net(np.where(np.isnan(stock.on_hand), received - sales.total, stock.on_hand)),
            "opening": _net(np.where(np.isnan(opening), in_window + stock.at_end_of_window, opening)),
            "received": received,
            "on_order": _net(deliveries.up_to(np.inf) - received),
        }
    )


def _deleted_launches(labels: pd.DataFrame, stage: pd.Series, unlisted: pd.Index) -> pd.DataFrame | None:
    """The labels of the unlisted codes, which come last, if leaving them out would flatter the catalog's launches.

    Codes that the model's query leaves out on purpose go on launching, whereas nobody deletes a product in its window.
    """
    is_unlisted = labels.index >= len(labels) - len(unlisted)
    kept = labels[(stage == Stage.ENDED) & ~is_unlisted]
    comparable = (stage == Stage.ENDED) & (labels["launched_on"] >= kept["launched_on"].min())
    gone = labels[is_unlisted].assign(id=unlisted)[comparable[is_unlisted]]
    if not max(FEWEST_DELETED, DELETED_SHARE * len(kept)) <= len(gone) <= 2 * len(kept):
        return None
    still_launching = is_unlisted[stage == Stage.IN_SEASON]
    if still_launching.sum() > len(still_launching) * is_unlisted[comparable].mean() / 4:
        return None
    return gone.reset_index(drop=True) if gone["units"].median() < kept["units"].median() else None


def _net(units: np.ndarray) -> np.ndarray:
    """Never below 0, and rounded so that units sold by weight add up alike in any order."""
    return np.maximum(units, 0).round(6)
