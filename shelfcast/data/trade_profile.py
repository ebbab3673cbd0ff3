"""Summing tonight's trade up, so that a later night can tell whether the same days still hold the same."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from shelfcast.data.profile import SalesProfile, SourceProfile, Tally
from shelfcast.sales.calendar_days import date_of, day_number, monday_of
from shelfcast.sales.daily_totals import DailyTotals
from shelfcast.sales.doubts import find_doubts
from shelfcast.sales.plans import WeeklyPlans
from shelfcast.sales.trade import Trade

RECENT_WEEKS = 8
"""Sales are tallied by day and by location over these, and for the whole shop by week over all of them."""
WEEKS_AHEAD = 52


def profile_trade(trade: Trade, with_plans: bool) -> SalesProfile | None:
    """None without any sales."""
    if trade.span is None:
        return None
    (first_day, last_day), now = trade.span, day_number(trade.now)
    weeks = range(monday_of(first_day), now + 7 * WEEKS_AHEAD, 7)
    past = range(weeks.start, last_day + 1, 7)
    recent = past[-RECENT_WEEKS:]
    by_day = [] if trade.is_weekly else _tallies(trade.sales, range(recent.start, last_day + 1))
    sources = {
        "sales": _source(trade.sales, *_tallies(trade.sales, past), *by_day, *_tallies(trade.sales, recent, True))
    }
    if trade.settings.receipts:
        sources["receipts"] = _source(trade.receipts, *_tallies(trade.receipts, weeks))
    if trade.settings.stock:
        sources["stock"] = _source(trade.stock)
    if trade.settings.plans and with_plans:
        sources["plans"] = _plans(trade.plans, weeks)

    others = [day for each in (trade.receipts, trade.stock) for day in each.days if day <= day_number(trade.today)]
    return SalesProfile(
        first_day=date_of(first_day),
        last_day=date_of(last_day),
        lines=sum(trade.sales.lines_by_day.values()),
        days_silent=day_number(trade.today) - last_day,
        days_behind=int(max(others, default=last_day)) - last_day,
        is_archive=trade.is_archive,
        is_yearly_closure=_was_closed_a_year_ago(trade, last_day),
        sources=sources,
        doubts=find_doubts(trade, with_plans),
    )


def _was_closed_a_year_ago(trade: Trade, last_day: int) -> bool:
    silence = np.array([[last_day + 1], [day_number(trade.today) - 1]]) - 364
    return bool(trade.gaps.days_unknown(*silence)[0] > np.ptp(silence) / 2)


def _source(totals: DailyTotals, *tallies: Tally) -> SourceProfile:
    last_days = totals.latest().groupby("location")["day"]
    return SourceProfile(
        series=last_days.size().to_dict(),
        last_days={location: date_of(day) for location, day in last_days.max().items()},
        dates=len(totals.stored),
        tallies=tallies,
    )


def _tallies(totals: DailyTotals, periods: range, by_location: bool = False) -> Iterator[Tally]:
    location, names = pd.factorize(totals.keys["location"] if by_location else np.full(len(totals.keys), ""))
    if by_location and len(names) < 2:
        return
    lines, units = np.zeros((2, len(names), len(periods)))
    for day in totals.since(periods.start).until(periods[-1] + periods.step - 1).stored:
        period = (day.number - periods.start) // periods.step
        lines[:, period] += np.bincount(location[day.series], day.lines, len(names))
        units[:, period] += np.bincount(location[day.series], day.gross, len(names))
    for name, own_lines, own_units in zip(names, lines, units, strict=True):
        if name or not by_location:
            yield _tally(str(name), periods, own_lines, own_units)


def _tally(location: str, periods: range, lines: np.ndarray, units: np.ndarray) -> Tally:
    filled = len(np.trim_zeros(lines, "b"))
    return Tally(
        location=location,
        first_day=date_of(periods.start),
        days=periods.step,
        lines=tuple(lines[:filled].astype(int).tolist()),
        units=tuple(units[:filled].round(1).tolist()),
    )


def _plans(plans: WeeklyPlans, weeks: range) -> SourceProfile:
    mondays = plans.monday[(plans.monday >= weeks.start) & (plans.monday < weeks.stop)]
    rows = np.bincount((mondays - weeks.start) // 7, minlength=len(weeks))
    last_days = pd.Series(plans.monday).groupby(plans.key).max().groupby(plans.keys["location"])
    return SourceProfile(
        series=last_days.size().to_dict(),
        last_days={location: date_of(day) for location, day in last_days.max().items()},
        dates=len(np.unique(mondays)),
        tallies=(_tally("", weeks, rows, rows),),
    )
