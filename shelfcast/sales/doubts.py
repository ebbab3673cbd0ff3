"""Signs of a bad load that tonight's trade shows by itself, with no earlier night to compare it with.

Volume alone is never such a sign, since Black Friday and a closure change it too. Each check looks for something that
real trade does not do, such as stock that falls while nothing sells.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from shelfcast.sales.calendar_days import date_of, day_number, monday_of
from shelfcast.sales.daily_totals import DailyTotals
from shelfcast.sales.gaps import UNLIKELY_SILENCE, USUAL_WEEKS
from shelfcast.sales.stock_outs import are_flags
from shelfcast.sales.trade import Trade

RECENT_DAYS, COMPARED_DAYS = 56, 182
LEAST_SURPRISE = 20
"""The negative logarithm of the chance that real lines would repeat as evenly as those of a doubled load."""
TRICKLE, BUSY_WEEK = 0.1, 100
FEWEST_DATES = {"stock": 4, "receipts": 8}
"""Fewer dates show no habit."""
LONGEST_WAITS = {"stock": 2, "receipts": 3}
"""How many times its longest wait so far a source may be silent while sales go on."""
FEWEST_WEEKS_LATE = {"stock": 1, "receipts": 3}
PRICE_LEAP, FEWEST_LEAPS = 30, 5
STOCK_LEAP, FEWEST_COUNTS = 10, 20

type Doubts = Iterator[tuple[str, str]]
"""Each doubt's key, which stays the same from night to night, and its reason in plain words."""


def find_doubts(trade: Trade, with_plans: bool) -> dict[str, str]:
    if trade.span is None:
        return {}
    last_day = trade.span[1]
    checks = [
        _lines_repeat("Sales", trade.sales, last_day),
        _lines_repeat("Receipts", trade.receipts, last_day),
        _sales_trickle(trade, last_day),
        _stock_falls_unsold(trade),
        _stock_leaps(trade),
        _stopped("stock", trade.stock, trade),
        _stopped("receipts", trade.receipts.until(day_number(trade.now)), trade),
        _prices_leap(trade, last_day, with_plans),
    ]
    return {key: reason for check in checks for key, reason in check}


def in_location(location: str) -> str:
    return f' of "{location}"' if location else ""


def _by_location(totals: DailyTotals) -> tuple[np.ndarray, pd.Index]:
    return pd.factorize(totals.keys["location"], sort=True)


def _lines_repeat(title: str, totals: DailyTotals, last_day: int) -> Doubts:
    """After a file is loaded twice, every product has an even number of lines on each of its days."""
    compared, (location, names) = totals.since(last_day - COMPARED_DAYS), _by_location(totals)
    days = compared.days
    for copies in (2, 3) if compared else ():
        rows, uneven = np.zeros((2, len(days), len(names)))
        for place, day in enumerate(compared.stored):
            rows[place] = np.bincount(location[day.series], minlength=len(names))
            uneven[place] = np.bincount(location[day.series], day.lines % copies > 0, len(names))
        # The whole shop comes first: its locations may each be too small to tell.
        for name, own_rows, own_uneven in [
            ("", rows.sum(1), uneven.sum(1)),
            *zip(names, rows.T, uneven.T, strict=True),
        ]:
            if span := _even_span(days, own_rows, own_uneven, last_day):
                yield (
                    f"{title} repeat {name} {span[0] * (span[0] > days[0])}",
                    f"{title}{in_location(name)} from {date_of(span[0])} to {date_of(span[1])} seem to be loaded "
                    f"{'twice' if copies == 2 else 'three times'}: every product's lines come in {copies} copies.",
                )
                if not name:
                    break


def _even_span(days: np.ndarray, rows: np.ndarray, uneven: np.ndarray, last_day: int) -> tuple[int, int] | None:
    """The recent run of days with the most rows, none of them uneven, if chance cannot explain it."""
    run = np.cumsum(uneven > 0)
    even_rows = rows * (uneven == 0)
    recent_rows = np.bincount(run, even_rows * (days > last_day - RECENT_DAYS))
    inside = (run == recent_rows.argmax()) & (even_rows > 0)
    others = rows[~inside].sum()
    chance = max(1 - uneven.sum() / (others + 1), 0.25)
    if not recent_rows.any() or -np.log(chance) * rows[inside].sum() < LEAST_SURPRISE:
        return None
    return int(days[inside][0]), int(days[inside][-1])


def _sales_trickle(trade: Trade, last_day: int) -> Doubts:
    """A shop that is closed sells nothing, which is different from a little on most days of a week."""
    gaps = trade.gaps
    end = min(last_day + 1 - gaps.first_day, gaps.activity.shape[1])
    if end < 7 * (USUAL_WEEKS + 1):
        return
    weeks = gaps.activity[:-1, end - 7 * (USUAL_WEEKS + 1) : end].reshape(len(gaps.locations), USUAL_WEEKS + 1, 7)
    usual, latest = np.median(weeks[:, :-1].sum(axis=2), axis=1), weeks[:, -1].sum(axis=1)
    is_open = 2 * (weeks[:, -1] > 0).sum(axis=1) > np.median((weeks[:, :-1] > 0).sum(axis=2), axis=1)
    a_year_ago = gaps.activity[:-1, max(end - 371, 0) : max(end - 364, 0)].sum(axis=1)
    is_its_season = (a_year_ago > 0) & (latest > a_year_ago / 2)
    for row in np.flatnonzero((usual >= BUSY_WEEK) & (latest < TRICKLE * usual) & is_open & ~is_its_season):
        name = gaps.locations[row]
        yield (
            f"trickle {name}",
            f"The sales feed{in_location(name)} has nearly stopped: "
            f"its last seven days have {latest[row] / usual[row]:.0%} of a usual week's sales.",
        )


def _stock_falls_unsold(trade: Trade) -> Doubts:
    """In a closed shop stock stands still, or is cleared in a few large lots. Behind a lost feed it goes on selling."""
    gaps, now = trade.gaps, day_number(trade.now)
    rows = np.flatnonzero(gaps.unknown[:, -RECENT_DAYS:].any(axis=1)).tolist()
    if not rows or not trade.stock or are_flags(trade.stock):
        return
    location, names = _by_location(trade.stock)
    days, fell, counted = _falls(trade.stock.since(now - COMPARED_DAYS), location, len(names))
    shop_gaps = gaps.spans()
    for row in rows:
        name = gaps.locations[row] if row < len(gaps.locations) else None
        own = np.ones(len(names), bool) if name is None else names == name
        for first, last in gaps.spans(row):
            # For a week, the whole shop's latest sales may only be late.
            is_late = name is None and first >= now - 7 and trade.span and last > trade.span[1]
            if last < now - RECENT_DAYS or is_late or (name is not None and (first, last) in shop_gaps):
                continue
            sold = trade.sales.since(first - 28).until(first - 1)
            pace = sold.total("gross")[(name is None) | (sold.keys["location"] == name)].sum() / 28
            on = counted[:, own].any(axis=1)
            if units := _sold_unseen(days[on], fell[on][:, own].sum(axis=1), first, last, pace):
                yield (
                    f"lost {name or ''} {first}",
                    f"The sales feed{in_location(name or '')} seems to be lost: it has no sales from {date_of(first)} "
                    f"to {date_of(last)}, while stock fell by {units:,.0f} units.",
                )


def _falls(counts: DailyTotals, location: np.ndarray, locations: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The days, and for each with each location: the units by which counts fell short of empty, and if it counted."""
    fell, counted = np.zeros((2, len(counts.stored), locations))
    for place, (day, change) in enumerate(zip(counts, counts.changes(), strict=True)):
        fell[place] = np.bincount(location[day.series], np.maximum(-change.units, 0) * (day.units > 0), locations)
        counted[place] = np.bincount(location[day.series], minlength=locations)
    return counts.days, fell, counted > 0


def _sold_unseen(days: np.ndarray, fell: np.ndarray, first: int, last: int, pace: float) -> float:
    """The units that went between counts inside a gap, if they went at the shop's usual pace for much of it."""
    lengths, fell = np.diff(days), fell[1:]
    inside = (days[:-1] >= first - 1) & (days[1:] > first) & (days[1:] <= last)
    usual = inside & (fell > pace * lengths / 5) & (fell < 3 * pace * lengths)
    is_steady = lengths[usual].sum() >= max(2, lengths[inside].sum() / 2)
    return float(fell[usual].sum()) if is_steady and fell[usual].sum() >= UNLIKELY_SILENCE else 0


def _stock_leaps(trade: Trade) -> Doubts:
    """Nearly all of the latest counts are 0, or are far above the ones before them."""
    if len(trade.stock.stored) < 2:
        return
    latest = trade.stock.stored[-1]
    before = trade.stock.since(latest.number - COMPARED_DAYS).until(latest.number - 1).latest()
    was = before["units"].reindex(latest.series).to_numpy()
    had_stock = was > 0
    if had_stock.sum() < max(FEWEST_COUNTS, (before["units"] > 0).sum() * 0.8):
        return
    change = latest.units[had_stock] / was[had_stock]
    counts = f"Stock counts on {date_of(latest.number)}"
    if (emptied := np.mean(change <= 0)) > 0.9:
        yield f"emptied {latest.number}", f"{counts} are 0 for {emptied:.0%} of the products that had stock."
    elif np.quantile(change, 0.25) > STOCK_LEAP:
        yield (
            f"filled {latest.number}",
            f"{counts} are {np.median(change):,.0f} times those before. Has the unit changed?",
        )


def _stopped(place: str, totals: DailyTotals, trade: Trade) -> Doubts:
    """Waits are counted in days with sales, so that a closure is none."""
    gaps, (location, names) = trade.gaps, _by_location(totals)
    dates: dict[str, list[int]] = {"": list(totals.days)}
    if place == "stock":  # one store may well go long without a delivery
        for day in totals.since(gaps.first_day + gaps.activity.shape[1] - 2 * COMPARED_DAYS).stored:
            for name in names[np.flatnonzero(np.bincount(location[day.series]))]:
                if name and name in gaps.locations:
                    dates.setdefault(name, []).append(day.number)
    for name, days in dates.items():
        selling = gaps.first_day + np.flatnonzero(gaps.activity[gaps.locations.get_loc(name) if name else -1])
        waits = np.diff(np.searchsorted(selling, days, side="right"), append=len(selling))
        if len(days) < FEWEST_DATES[place] or not len(selling):
            continue
        fewest = FEWEST_WEEKS_LATE[place] * (2 if trade.is_weekly else 7)
        if waits[-1] > max(LONGEST_WAITS[place] * waits[:-1].max(), fewest):
            yield (
                f"{place} stopped {name} {days[-1]}",
                f"The {place} feed{in_location(name)} seems to have stopped: its last date is {date_of(days[-1])}, "
                f"while sales go on to {date_of(selling[-1])}.",
            )
            if not name:
                return


def _prices_leap(trade: Trade, last_day: int, with_plans: bool) -> Doubts:
    """The latest prices charged, and the planned ones, against those that the same series had a while ago."""
    recent = trade.sales.since(last_day - COMPARED_DAYS)
    charged = _last_prices(recent)
    for days_ago in (RECENT_DAYS, 7):
        if share := _share_that_leapt(charged, _last_prices(recent.until(last_day - days_ago)).reindex(charged.index)):
            yield (
                "prices",
                f"Prices in [sales] moved over {PRICE_LEAP}-fold for {share:.0%} of series. Are some in cents?",
            )
    if with_plans and (plans := trade.plans).price is not None:
        coming = plans.monday >= monday_of(day_number(trade.now))
        usual = charged.groupby(recent.keys["id"]).median().reindex(plans.keys["id"]).to_numpy()
        if share := _share_that_leapt(plans.price[coming], usual[plans.key[coming]]):
            yield (
                "planned prices",
                f"{share:.0%} of the coming prices in [plans] are over {PRICE_LEAP}-fold from those charged. "
                "Are some in cents?",
            )


def _last_prices(sales: DailyTotals) -> pd.Series:
    latest = sales.latest(having="takings")
    return latest["takings"] / latest["gross"]


def _share_that_leapt(now: np.ndarray | pd.Series, before: np.ndarray | pd.Series) -> float:
    """0 unless there are enough of them to be a load, and not slips at the till."""
    leaps = np.abs(np.log(np.asarray(now / before)))
    leapt, known = np.count_nonzero(leaps > np.log(PRICE_LEAP)), np.count_nonzero(~np.isnan(leaps))
    return leapt / known if leapt >= max(FEWEST_LEAPS, 0.02 * known) else 0
