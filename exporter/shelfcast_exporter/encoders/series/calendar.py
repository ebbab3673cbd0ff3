"""The calendar of the coming weeks: seasons, paydays and holidays."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from shelfcast_exporter.arrays import Array, gather
from shelfcast_exporter.encoders.dates import YEAR as YEAR_DAYS
from shelfcast_exporter.encoders.series.history import MONTH, WINDOW, YEAR

SEASONS = 53
_FIRST_MONDAY = date(1969, 12, 29)


def week_number(day: date) -> int:
    return (day - _FIRST_MONDAY).days // 7


def week_numbers(days: Array) -> Array:
    """From days since 1970."""
    return ((days.filled().clip(-1e6, 1e6) + 3) / 7).floor()


@dataclass(frozen=True)
class Calendar:
    has_seasons: bool
    """One year of history cannot tell a season from a trend."""
    first: int
    holidays: np.ndarray
    """For each week from `first`, its holiday's number or 0. The first and the last are 0, and stand for all beyond."""
    shifts: np.ndarray
    """Likewise, how many weeks later than usual its holiday fell a year before."""

    def _look_up(self, table: np.ndarray, weeks: Array) -> Array:
        return gather(table, (weeks - self.first).clip(0, len(table) - 1))

    def year_ago(self, weeks: Array, count: int) -> Array:
        """For each coming week, the column of the window that matches it."""
        return (self._look_up(self.shifts, weeks) + np.arange(count) + (WINDOW - YEAR)).clip(0, WINDOW - 1)

    def codes(self, weeks: Array) -> list[Array]:
        """The week of the year, from 1, and the holidays of this week and the next."""
        years = weeks * (7 / YEAR_DAYS)
        season = (((years - years.floor()) * YEAR).floor() + 1) * float(self.has_seasons)
        return [season, self._look_up(self.holidays, weeks), self._look_up(self.holidays, weeks + 1)]

    def features(self, weeks: Array) -> list[Array]:
        periods = [MONTH, MONTH / 2, *([YEAR_DAYS / 7, YEAR_DAYS / 14] if self.has_seasons else [])]
        waves = [(weeks * (2 * np.pi / period) + phase).sin() for period in periods for phase in (0, np.pi / 2)]
        nearby = (-1, 0, 1) if self.holidays.any() else ()
        return [*waves, *(self._look_up(self.holidays, weeks + shift) > 0 for shift in nearby)]
