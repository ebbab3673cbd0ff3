"""Tables of counts that list only what is in stock, so that a product which runs out simply drops off the list."""

from dataclasses import replace

import numpy as np
import pandas as pd

from shelfcast.sales.daily_totals import DailyTotals, Day, merge_days

RECOUNTED = 0.6
"""A day lists a location's whole stock if it counts this share of what was in stock there, some of it unchanged."""


def with_implied_zeros(counts: DailyTotals) -> DailyTotals:
    """If no count is ever 0, adds one for each series that a whole list leaves out."""
    if any((day.units <= 0).any() for day in counts.stored):
        return counts
    location, names = pd.factorize(counts.keys["location"])
    standing, days = np.zeros(len(location)), []

    def by_location(series: np.ndarray) -> np.ndarray:
        return np.bincount(location[series], minlength=len(names))

    for day in counts.stored:
        recounted, unchanged = day.series[standing[day.series] > 0], day.series[standing[day.series] == day.units]
        is_whole = (by_location(recounted) >= RECOUNTED * by_location(standing > 0)) & (by_location(unchanged) > 0)
        is_gone = (standing > 0) & is_whole[location]
        is_gone[day.series] = False
        standing[day.series], standing[is_gone] = day.units, 0
        gone = np.flatnonzero(is_gone)
        days.append(merge_days([day, Day(day.number, gone, *np.zeros((4, len(gone))))], are_counts=True))
    return replace(counts, stored=tuple(days))
