"""Days that show nothing of demand: the shop or one location was closed, or its feed was lost.

A gap is a run of days without a sale where the weeks before it make that silence too unlikely to be chance.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from shelfcast.sales.daily_totals import DailyTotals

USUAL_WEEKS, FEWEST_WEEKS = 8, 2
SHORTEST_GAP = 3
"""In usual trading days. A shorter closure is a holiday, which comes back each year and belongs to the season."""
MOST_FROM_A_SERIES = 3
"""Activity is the units sold, but no more than these from one series and day, so that one large order is little."""
UNLIKELY_SILENCE = 15
"""The usual activity that a run must lack."""


@dataclass(frozen=True)
class Gaps:
    """Each array has a row for each location and a last one for the whole shop, and a column for each day."""

    locations: pd.Index
    first_day: int
    activity: np.ndarray
    unknown: np.ndarray
    """True on the usual trading days of a gap. The shop's gaps are every location's too."""

    def of(self, locations: pd.Series) -> np.ndarray:
        """The row of each location. One without sales gets the shop's."""
        return self.locations.get_indexer(locations)

    def days_unknown(self, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        """How many days of each span, its ends included, are unknown for the whole shop. 0 where an end is NaN."""
        days = self.first_day + np.flatnonzero(self.unknown[-1])
        count = np.searchsorted(days, last, side="right") - np.searchsorted(days, first)
        return np.where(np.isnan(first + last), 0, count)

    def spans(self, row: int = -1) -> list[tuple[int, int]]:
        """The first and last day of each of a location's gaps, or the shop's. Only a sale ends a gap."""
        days = np.flatnonzero(self.unknown[row])
        sales_before = np.cumsum(self.activity[row] > 0)[days]
        runs = np.split(days + self.first_day, np.flatnonzero(np.diff(sales_before)) + 1)
        return [(int(run[0]), int(run[-1])) for run in runs if len(run)]


def find_gaps(sales: DailyTotals, first_day: int, last_day: int, weekly: bool) -> Gaps:
    """From `first_day` to `last_day`. Weekly data must span whole weeks, and each is known or unknown as a whole."""
    location, locations = pd.factorize(sales.keys["location"], sort=True)
    activity = np.zeros((len(locations) + 1, max(last_day - first_day + 1, 0)), np.float32)
    for day in sales.since(first_day).until(last_day).stored:
        sold = np.minimum(day.gross, MOST_FROM_A_SERIES)
        activity[:-1, day.number - first_day] = np.bincount(location[day.series], sold, len(locations))
    activity[-1] = activity.sum(axis=0)
    unknown = np.array([_unknown_days(row, 1 if weekly else SHORTEST_GAP) for row in activity])
    if weekly:
        unknown = np.repeat(unknown[:, ::7], 7, axis=1)
    return Gaps(locations, first_day, activity, unknown | unknown[-1])


def _unknown_days(activity: np.ndarray, shortest: int) -> np.ndarray:
    starts, stops = np.flatnonzero(np.diff(activity == 0, prepend=False, append=False)).reshape(-1, 2).T
    begun = np.argmax(activity > 0) if len(activity) else 0
    # A run that has not ended may be a load that is late, so it counts from its first day.
    fewest = np.where(stops == len(activity), 1, shortest)
    possible = (stops - starts >= fewest) & (starts >= begun + 7 * FEWEST_WEEKS)
    starts, stops, fewest = starts[possible], stops[possible], fewest[possible]

    before = starts[:, None, None] + np.arange(-7 * USUAL_WEEKS, 0).reshape(USUAL_WEEKS, 7)
    by_weekday = np.sort(np.where(before >= begun, activity[np.maximum(before, 0)], np.inf), axis=1)
    middle = (np.isfinite(by_weekday).sum(axis=1, keepdims=True) - 1) // 2
    usual = np.take_along_axis(by_weekday, middle, axis=1)[:, 0]
    weekdays = ((stops - starts)[:, None] - np.arange(7) + 6) // 7
    unlikely = ((usual * weekdays).sum(axis=1) >= UNLIKELY_SILENCE) & (((usual > 0) * weekdays).sum(axis=1) >= fewest)

    unknown = np.zeros(len(activity), bool)
    for start, stop, week in zip(starts[unlikely], stops[unlikely], usual[unlikely], strict=True):
        unknown[start:stop] = np.resize(week > 0, stop - start)
    return unknown
