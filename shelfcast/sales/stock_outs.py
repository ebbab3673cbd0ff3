"""The weeks in which a series ran out of stock, from its counts, receipts and sales."""

import numpy as np
import pandas as pd

from shelfcast.sales.daily_totals import DailyTotals, rows_in
from shelfcast.sales.trade import Trade

NONE_LEFT = 1e-6
"""Units sold by weight do not cancel exactly."""
UNTRACKED_WEEKS = 4
"""A series that sold in this many weeks without ever having stock is made to order, or its stock is not kept."""


def are_flags(counts: DailyTotals) -> bool:
    """Whether the counts only say 1 for in stock and 0 for out of it."""
    return bool(counts) and all(((day.units == 0) | (day.units == 1)).all() for day in counts.stored)


def find_stock_outs(
    trade: Trade, keys: pd.DataFrame, mondays: range, sold: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Two masks like `sold`, `[series, weeks]`: where a day closed with none left, and where one closed with some."""
    source = trade.stock or trade.receipts
    if not source:
        return np.zeros(sold.shape, bool), np.zeros(sold.shape, bool)
    # Unless stock and sales both name locations, a product has one shelf.
    by_location = (source.keys["location"] != "").any() and (keys["location"] != "").any()

    def shelf_keys(rows: pd.DataFrame) -> pd.DataFrame:
        return rows if by_location else rows.assign(location="")

    shelves = shelf_keys(keys).drop_duplicates()
    places = [rows_in(shelves, shelf_keys(each.keys)) for each in (trade.receipts, trade.sales, trade.stock)]
    shelf_of = rows_in(shelves, shelf_keys(keys))
    empty, stocked = (mask.T[shelf_of] for mask in _follow_shelves(trade, len(shelves), places, mondays))
    untracked = ~stocked.any(axis=1) & ((empty & sold).sum(axis=1) >= UNTRACKED_WEEKS)
    empty[untracked] = False
    return empty, stocked


def _follow_shelves(
    trade: Trade, shelves: int, places: list[np.ndarray], mondays: range
) -> tuple[np.ndarray, np.ndarray]:
    """A count sets the level, and receipts and sales roll it on. NaN is a level that is not known."""
    receipts, sales, counts = (
        {day.number: day for day in each.stored} for each in (trade.receipts, trade.sales, trade.stock)
    )
    level, standing = np.full(shelves, np.nan), np.zeros(len(trade.stock.keys))
    has_moved = np.zeros(shelves, bool)
    rolls = np.zeros(shelves, bool)
    rolls[places[0][places[0] >= 0]] = not are_flags(trade.stock)
    empty, stocked = np.zeros((2, len(mondays), shelves), bool)

    for number in sorted({*receipts, *sales, *counts, *range(mondays.start, mondays.stop)}):
        if number >= mondays.stop:
            break
        if number in receipts:
            day = receipts[number].onto(places[0])
            level[day.series[~has_moved[day.series]]] = 0
            np.add.at(level, day.series, day.units.astype(float))
            has_moved[day.series] = True
        if number in sales:
            day = sales[number].onto(places[1])
            # Without receipts to roll it, a count stands until a sale shows that an empty shelf was filled.
            level[day.series[~rolls[day.series] & (day.gross > 0) & (level[day.series] == 0)]] = np.nan
            np.add.at(level, day.series, -day.units.astype(float) * rolls[day.series])
            has_moved[day.series] = True
        if number in counts:
            standing[counts[number].series] = np.maximum(counts[number].units, 0)
            counted = counts[number].onto(places[2]).series
            level[counted] = np.bincount(places[2] + 1, standing, shelves + 1)[counted + 1]
            has_moved[counted] = True
        week, weekday = divmod(number - mondays.start, 7)
        if week >= 0 and (weekday == 6 or not trade.is_weekly):
            # A level below 0 means that a delivery was booked late, not that the shelf was empty.
            empty[week] |= np.abs(level) < NONE_LEFT
            stocked[week] |= level >= NONE_LEFT
    return empty, stocked
