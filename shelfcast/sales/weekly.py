"""From trade to weekly series: which series there are, and what each of their weeks shows of demand."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from shelfcast.errors import InputError
from shelfcast.sales.calendar_days import date_of, day_number, monday_of
from shelfcast.sales.daily_totals import is_among, rows_in
from shelfcast.sales.reading import is_excluded
from shelfcast.sales.series import WeeklySeries
from shelfcast.sales.stock_outs import find_stock_outs
from shelfcast.sales.successors import generations, hand_over, inherited_keys
from shelfcast.sales.trade import Trade

RETURN_WEEKS = 13
PLENTY, MOST_MISSING = 8, 0.2
"""A series always sells plenty if nine in ten of its rows have this many units, and few of its weeks lack a row."""
LATE_WEEKS = 2
"""After this many weeks without a row, even such a series has ended."""


def weekly_series(
    trade: Trade, weeks: int, ids: Iterable[str] | None = None, replaces: Mapping[str, str] | None = None
) -> WeeklySeries:
    """The series in order of id and location, with `weeks` coming weeks of plans.

    With `ids`, only those products, and every one of them. `replaces` maps a successor to its predecessor, whose
    series it takes over.
    """
    _refuse_months(trade)
    week_1 = monday_of(day_number(trade.now))
    past = range(min(_first_whole_week(trade), week_1), week_1, 7)
    planned, batches = range(past.start, week_1 + 7 * weeks, 7), generations(replaces or {})
    predecessors = [old for pairs in batches for old in pairs.values()]
    keys = _keys(trade, planned, None if ids is None else pd.Series(list(ids), dtype="str"), batches, predecessors)

    units, prices, recorded = _sum_weeks(trade, keys, past)
    out_of_stock, stocked = find_stock_outs(trade, keys, past, units > 0)
    begun = np.logical_or.accumulate((units > 0) | stocked | (recorded & ~out_of_stock), axis=1)
    unknown = ~begun | _closed_weeks(trade, keys, past)
    if trade.is_weekly:
        unknown |= _unrecorded_weeks(units, recorded, ~unknown & ~out_of_stock)
    units[unknown], out_of_stock[unknown] = np.nan, False

    plans = trade.plans
    series = WeeklySeries(
        keys=keys,
        first_week=date_of(week_1),
        units=units,
        out_of_stock=out_of_stock,
        prices=prices,
        planned_prices=None if plans.price is None else plans.spread(plans.price, keys, planned, np.nan),
        drivers={name: plans.spread(figures, keys, planned, 0) for name, figures in plans.drivers.items()},
    )
    return hand_over(series, batches).take(np.flatnonzero(~is_among(keys["id"], predecessors))) if batches else series


def _refuse_months(trade: Trade) -> None:
    steps = np.diff(trade.sales.days)
    if len(steps) >= 5 and steps.min() >= 14 and np.ptp(steps) <= 7:
        raise InputError(
            f"sales: its dates are {np.median(steps):.0f} days apart, so it says nothing of single weeks. "
            "Give order lines, daily totals or weekly totals."
        )


def _first_whole_week(trade: Trade) -> int:
    """A history that starts in the middle of a week shows only part of that week."""
    if trade.span is None:
        return day_number(trade.now)
    first_day, monday = trade.span[0], monday_of(trade.span[0])
    by_weekday = [trade.gaps.activity[-1, (day - first_day) % 7 :: 7] for day in range(monday, first_day)]
    return monday + 7 * any(len(days) > 1 and np.median(days) > 0 for days in by_weekday)


def _keys(
    trade: Trade, planned: range, ids: pd.Series | None, batches: list[dict[str, str]], predecessors: list[str]
) -> pd.DataFrame:
    plans, locations = trade.plans, trade.sales.keys["location"].unique()
    in_plans = plans.keys.take(np.unique(plans.key[plans.monday < planned.stop]))
    others = pd.concat([trade.stock.keys, in_plans[in_plans["id"] != ""]])
    if not any(locations):
        others = others.assign(location="")
    keys = pd.concat([trade.sales.keys, others[others["location"] != ""]]).drop_duplicates()
    if ids is not None:
        keys = keys[is_among(keys["id"], ids) | is_among(keys["id"], predecessors)]

    named = others["id"] if ids is None else pd.concat([ids, others["id"][is_among(others["id"], predecessors)]])
    for pairs in batches:
        keys = pd.concat([keys, inherited_keys(keys, pairs)[["id", "location"]]]).drop_duplicates()
    nowhere = pd.DataFrame({"id": named[~is_among(named, keys["id"])].unique()}, dtype="str")
    keys = pd.concat([keys, nowhere.assign(location=locations[0] if len(locations) == 1 else "")])
    for pairs in batches:  # a predecessor that never sold hands over its one empty series
        keys = pd.concat([keys, inherited_keys(keys, pairs)[["id", "location"]]]).drop_duplicates()
    return keys[~is_excluded(keys["id"], trade.settings)].sort_values(["id", "location"], ignore_index=True)


def _sum_weeks(trade: Trade, keys: pd.DataFrame, past: range) -> tuple[np.ndarray, np.ndarray | None, np.ndarray]:
    """`[series, weeks]`: net units, mean prices, and whether there was a row."""
    place = rows_in(keys, trade.sales.keys)
    units, prices = np.zeros((2, len(past), len(keys)), np.float32)
    recorded = np.zeros(units.shape, bool)
    for week, monday in enumerate(past):
        gross, returned, priced, takings = np.zeros((4, len(keys)))
        for whole in trade.sales.since(monday).until(monday + 6):
            day = whole.onto(place)
            gross[day.series] += day.gross
            returned[day.series] += day.gross - day.units
            priced[day.series] += day.gross * (day.takings > 0)
            takings[day.series] += day.takings
            recorded[week, day.series] |= day.units >= 0
        units[week], prices[week] = gross, takings / np.where(priced > 0, priced, np.nan)
        _take_back(units[max(week - RETURN_WEEKS, 0) : week + 1], returned)
    has_prices = trade.settings.sales and trade.settings.sales.price
    return units.T.copy(), prices.T.copy() if has_prices else None, recorded.T


def _take_back(weeks: np.ndarray, returned: np.ndarray) -> None:
    """Takes returns off the last of `[weeks, series]`. Those of over half its units undo the largest recent week."""
    ordinary = returned <= weeks[-1] / 2
    weeks[-1, ordinary] -= returned[ordinary]
    rows = np.flatnonzero(~ordinary)
    left = returned[rows]
    while len(rows):
        largest = len(weeks) - 1 - weeks[::-1, rows].argmax(axis=0)
        taken = np.minimum(weeks[largest, rows], left)
        weeks[largest, rows] -= taken
        more = (taken > 0) & (taken < left)
        rows, left = rows[more], (left - taken)[more]


def _closed_weeks(trade: Trade, keys: pd.DataFrame, past: range) -> np.ndarray:
    gaps = trade.gaps
    closed = np.zeros((len(gaps.unknown), len(past)), bool)
    row, day = np.nonzero(gaps.unknown)
    week = (day + gaps.first_day - past.start) // 7
    inside = (week >= 0) & (week < len(past))
    closed[row[inside], week[inside]] = True
    if trade.span:  # however little a shop sells, the weeks after its last line are not known to be empty
        closed[:, np.array(past) > trade.span[1]] = True
    return closed[gaps.of(keys["location"])]


def _unrecorded_weeks(units: np.ndarray, recorded: np.ndarray, on_sale: np.ndarray) -> np.ndarray:
    """Many tables have no row for a week without a sale. But where a series always sells plenty, a row was lost."""
    has_later_row = np.logical_or.accumulate(recorded[:, ::-1], axis=1)[:, ::-1]
    is_late = ~has_later_row & ((on_sale & ~has_later_row).sum(axis=1, keepdims=True) <= LATE_WEEKS)
    missing = on_sale & ~recorded & (has_later_row | is_late)
    rows = (on_sale & recorded).sum(axis=1)
    sells_plenty = (on_sale & (units >= PLENTY)).sum(axis=1) >= 0.9 * rows
    return missing & (sells_plenty & (missing.sum(axis=1) <= MOST_MISSING * rows))[:, None]
