"""The stock on hand now and the orders still to come, from counts, receipts and sales."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from shelfcast.data.catalog import as_dates
from shelfcast.decisions.status import Status, first_that_applies
from shelfcast.errors import InputError, suggestion
from shelfcast.sales.calendar_days import day_number
from shelfcast.sales.daily_totals import DailyTotals, rows_in
from shelfcast.sales.stock_outs import are_flags
from shelfcast.sales.successors import generations, inherited_keys
from shelfcast.sales.trade import Trade

KEYS = ["id", "location"]
FRESH_DAYS = 14
"""An older count is used only if every delivery and sale since is known."""
OVERDUE_DAYS = 56
MISSING_SHARE = 0.9
"""A delivery did not come if the next count is short by this much of it."""


@dataclass(frozen=True)
class Stock:
    levels: pd.DataFrame
    """By `id` and `location`: `on_hand`, `counted_on`, `delivered_on`, and the `doubt` that leaves `on_hand` NaN."""
    open_orders: pd.DataFrame
    """`id`, `location`, `due`, `units` and `overdue`."""
    by_location: bool
    """Unless stock and sales both name locations, a product has one shelf, whose location is empty."""
    warehouse: str | None
    is_known: bool
    """Whether the shop has counts or past receipts at all."""
    has_open_orders: bool
    """Whether the shop has a source of them."""

    def handed_over(self, replaces: Mapping[str, str]) -> Self:
        """With each predecessor's stock and open orders passed to its successors, in equal parts."""
        levels, orders = self.levels, self.open_orders
        for pairs in generations(replaces):
            part = 1 / pd.Series(list(pairs.values())).value_counts()
            held, coming = inherited_keys(levels, pairs), inherited_keys(orders, pairs)
            held["on_hand"] = held["on_hand"].fillna(0) * part[held["old"]].to_numpy()
            coming["units"] *= part[coming["old"]].to_numpy()
            # A successor's own doubt stands, but a dead product's old count must not stop its orders.
            both = pd.concat([levels, held.drop(columns=["old", "doubt"])]).groupby(KEYS)
            levels = both.first().assign(on_hand=both["on_hand"].sum(skipna=False)).reset_index()
            orders = pd.concat([orders, coming.drop(columns="old")], ignore_index=True)
        return replace(self, levels=levels, open_orders=orders)


def read_stock(trade: Trade) -> Stock:
    now, report = day_number(trade.now), trade.settings.report
    # Ones that recur say only that a product is in stock.
    has_counts = not (are_flags(trade.stock) and trade.stock.total().sum() > len(trade.stock.keys))
    counts, received = trade.stock if has_counts else DailyTotals(), trade.receipts.until(now)
    locations = (counts or trade.receipts or trade.sales).keys["location"]
    by_location = bool((locations != "").any() and (trade.sales.keys["location"] != "").any())
    is_known = bool(counts or received)
    warehouse = report.warehouse if by_location and is_known else None
    if warehouse and warehouse not in (known := {*locations, *trade.receipts.keys["location"]} - {""}):
        raise InputError(f'report.warehouse: no stock is at "{warehouse}". {suggestion(warehouse, sorted(known))}')

    sold_in = trade.sales.keys["location"].unique()
    unplaced = warehouse or (sold_in[0] if by_location and len(sold_in) == 1 else "")

    def shelved(keys: pd.DataFrame) -> pd.DataFrame:
        return keys.assign(location=keys["location"].replace("", unplaced) if by_location else "")

    ledger = _Ledger(counts, received, trade.sales, [shelved(each.keys) for each in (counts, received, trade.sales)])
    levels = _levels(ledger, trade, warehouse)
    coming = shelved(trade.receipts.since(now + 1).frame())
    orders = pd.concat([coming, _overdue(ledger, levels, now, warehouse)])
    orders = orders.groupby([*KEYS, "day"], as_index=False)["units"].sum().query("units > 0")
    return Stock(
        levels=levels.assign(**{name: as_dates(levels[name].to_numpy()) for name in ("counted_on", "delivered_on")}),
        open_orders=orders.assign(due=as_dates(orders["day"].to_numpy(float)), overdue=orders["day"] < now),
        by_location=by_location,
        warehouse=warehouse,
        is_known=is_known,
        has_open_orders=bool(trade.settings.receipts or report.on_order),
    )


class _Ledger:
    """Counts, receipts and sales by shelf. Days and figures are arrays with a place for each shelf."""

    def __init__(
        self, counts: DailyTotals, receipts: DailyTotals, sales: DailyTotals, keys: list[pd.DataFrame]
    ) -> None:
        self.shelves = pd.concat(keys).drop_duplicates(ignore_index=True)
        places = (rows_in(self.shelves, each) for each in keys)
        self.counts, self.receipts, self.sales = zip((counts, receipts, sales), places, strict=True)

    def latest(self, source: tuple[DailyTotals, np.ndarray], until: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The day of the last row up to a day, or NaN, and the sum of the last rows of the shelf's locations."""
        totals, shelf = source
        days, units = np.full(len(shelf), np.nan), np.zeros(len(shelf))
        for whole in totals.stored:
            day = whole.take(whole.number <= until[shelf[whole.series]])
            days[day.series], units[day.series] = day.number, day.units
        last = np.full(len(self.shelves), np.nan)
        np.fmax.at(last, shelf, days)
        return last, np.bincount(shelf, units, len(last))

    def moved(self, after: np.ndarray) -> np.ndarray:
        """Receipts less sales since a day."""
        received, sold = (
            np.bincount(shelf, totals.since(after.min(initial=np.inf)).total(after=after[shelf]), len(after))
            for totals, shelf in (self.receipts, self.sales)
        )
        return received - sold


def _levels(ledger: _Ledger, trade: Trade, warehouse: str | None) -> pd.DataFrame:
    now, location = day_number(trade.now), ledger.shelves["location"]
    ever = np.full(len(location), np.inf)
    (counted_on, count), (delivered_on, _) = ledger.latest(ledger.counts, ever), ledger.latest(ledger.receipts, ever)
    on_hand = (count + ledger.moved(np.nan_to_num(counted_on, nan=-np.inf))).round(6)

    # What leaves a warehouse for the stores is in no source, and nor is what was sold before the history begins.
    rolls = location.isin(location[~np.isnan(delivered_on)]) & (location != warehouse)
    rolls &= counted_on >= (trade.span[0] - 1 if trade.span else np.inf)
    doubts = {
        Status.NO_COUNT: np.isnan(counted_on) & (np.isnan(delivered_on) | (location == warehouse)),
        Status.OLD_COUNT: (now - counted_on > FRESH_DAYS) & ~rolls,
        Status.NEGATIVE_STOCK: on_hand < 0,
    }
    doubt = first_that_applies(doubts)
    figures = {"on_hand": np.where(doubt.isna(), on_hand, np.nan), "counted_on": counted_on}
    return ledger.shelves.assign(**figures, delivered_on=delivered_on, doubt=doubt)


def _overdue(ledger: _Ledger, levels: pd.DataFrame, now: int, warehouse: str | None) -> pd.DataFrame:
    """The last delivery before each count, if the count shows that it did not come."""
    due, units = ledger.latest(ledger.receipts, levels["counted_on"].to_numpy())
    recent = (now - due <= OVERDUE_DAYS) & (units > 0) & (levels["location"] != warehouse).to_numpy()
    day_before = np.where(recent, due - 1, np.nan)
    counted_on, count = ledger.latest(ledger.counts, day_before)
    missing = count + ledger.moved(np.fmin(np.fmin(counted_on, day_before), now)) - levels["on_hand"]
    return ledger.shelves.assign(day=due, units=units)[recent & (missing >= MISSING_SHARE * units)]
