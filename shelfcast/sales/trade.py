"""The one reading of the shop's trade that a night's labels, weekly series, checks and advice share."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import cached_property
from itertools import groupby
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from sqlalchemy import Engine

from shelfcast.database import connect
from shelfcast.sales.calendar_days import date_of, day_number, monday_of
from shelfcast.sales.daily_totals import DailyTotals, merge_days
from shelfcast.sales.gaps import Gaps, find_gaps
from shelfcast.sales.plans import WeeklyPlans, read_plans, refuse_unknown_locations
from shelfcast.sales.reading import read_totals
from shelfcast.sales.snapshots import with_implied_zeros
from shelfcast.settings import Settings

ARCHIVE_DAYS = 28
STRAY_DAYS, STRAY_SHARE = 365, 0.05


class Trade:
    """Each source is read when it is first asked for. One that the settings lack is empty."""

    def __init__(self, settings: Settings, today: date | None = None) -> None:
        zone = settings.timezone
        self.settings, self.today = settings, today or (datetime.now(ZoneInfo(zone)).date() if zone else date.today())
        self._sources, self._is_replay = _Sources(settings), False

    def as_of(self, day: date) -> Trade:
        """What was known on the morning of an earlier day: sales and counts before it, receipts up to it, all plans."""
        earlier = Trade(self.settings, day)
        earlier._sources, earlier._is_replay = self._sources, True
        return earlier

    @cached_property
    def sales(self) -> DailyTotals:
        """Up to today. In weekly data, the weeks that have ended, each dated by its Monday."""
        known = self._known(self._sources.sales)
        if not self.is_weekly:
            return known
        return _redated(known.until(monday_of(day_number(self.today)) - 1), monday_of, are_counts=False)

    @cached_property
    def receipts(self) -> DailyTotals:
        """Those dated after `now` are still to come."""
        return self._sources.receipts.until(day_number(self.today)) if self._is_replay else self._sources.receipts

    @cached_property
    def stock(self) -> DailyTotals:
        """Counts up to today, each at the close of its day. In weekly data, each is dated by its week's Sunday."""
        counts = self._sources.stock
        if self.is_weekly and len(set(monday_of(counts.days))) == len(counts.days):
            # A count from after the last week of sales is tonight's stock, not the close of a week to come.
            end = monday_of(int(self._sources.sales.days[-1])) + 6
            if not self._is_replay:
                end = min(end, monday_of(day_number(self.today)) - 1)
            counts = _redated(counts, lambda day: monday_of(day) + 6 if day <= end else day, are_counts=True)
        return self._known(counts)

    @property
    def sources(self) -> dict[str, DailyTotals]:
        return {"sales": self.sales, "receipts": self.receipts, "stock": self.stock}

    @property
    def plans(self) -> WeeklyPlans:
        return self._sources.plans

    @cached_property
    def is_weekly(self) -> bool:
        """Whether sales have one date a week. A few strays change nothing."""
        days = self._sources.sales.days
        steps = np.diff(days)
        return len(steps) >= 2 and np.median(steps) == 7 and len(set(monday_of(days))) >= 0.95 * len(days)

    @cached_property
    def span(self) -> tuple[int, int] | None:
        """The numbers of the first and last day that sales cover, if there are any."""
        if not self.sales.lines_by_day:
            return None
        first, last = _without_strays(self.sales.lines_by_day)
        return first, last + 6 * self.is_weekly

    @property
    def last_day(self) -> date | None:
        return date_of(self.span[1]) if self.span else None

    @property
    def is_archive(self) -> bool:
        if self.last_day is None or self.settings.sales is None:
            return False
        return (self.today - self.last_day).days > max(ARCHIVE_DAYS, self.settings.sales.silent_days)

    @property
    def now(self) -> date:
        """Today, or for an archive the day after its end."""
        return self.last_day + timedelta(1) if self.last_day and self.is_archive else self.today

    @cached_property
    def gaps(self) -> Gaps:
        """Over the whole days, or in weekly data the whole weeks, before `now`."""
        now = day_number(self.now)
        last_day = (monday_of(now) if self.is_weekly else now) - 1
        return find_gaps(self.sales, self.span[0] if self.span else now, last_day, self.is_weekly)

    @property
    def closed_locations(self) -> list[str]:
        """Those in a gap of their own that have had no line for a week of the shop's trade, or no sale for four."""
        gaps = self.gaps
        end = len(np.trim_zeros(gaps.activity[-1], "b"))
        week, month = (slice(max(end - days, 0), end) for days in (7, 28))
        has_own_gap = (gaps.unknown[:-1, week] > gaps.unknown[-1, week]).any(axis=1)
        has_lines = self.sales.since(gaps.first_day + week.start).total("lines") > 0
        reports = gaps.locations.isin(self.sales.keys["location"][has_lines].unique())
        return list(gaps.locations[has_own_gap & ~(reports & gaps.activity[:-1, month].any(axis=1))])

    def _known(self, totals: DailyTotals) -> DailyTotals:
        known = totals.until(day_number(self.today) - self._is_replay)
        later = 0 if self._is_replay else sum(totals.lines_by_day.values()) - sum(known.lines_by_day.values())
        return replace(known, left_out=+Counter({**totals.left_out, "dated after today": later}))


class _Sources:
    """All that the database holds, whatever its date."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    @cached_property
    def _engine(self) -> Engine:
        return connect(self._settings.database, self._settings.folder)

    @cached_property
    def sales(self) -> DailyTotals:
        return self._totals("sales")

    @cached_property
    def receipts(self) -> DailyTotals:
        return self._totals("receipts")

    @cached_property
    def stock(self) -> DailyTotals:
        return with_implied_zeros(self._totals("stock"))

    @cached_property
    def plans(self) -> WeeklyPlans:
        if self._settings.plans is None:
            return WeeklyPlans()
        plans = read_plans(self._engine, self._settings.plans, self._settings.timezone)
        if self.sales:
            sold_in = self.sales.keys["location"]
            refuse_unknown_locations(
                plans, pd.concat([sold_in, self.stock.keys["location"]]) if (sold_in != "").any() else sold_in
            )
        return plans

    def _totals(self, place: str) -> DailyTotals:
        source = getattr(self._settings, place)
        return read_totals(self._engine, source, place, self._settings) if source else DailyTotals()


def _redated(totals: DailyTotals, new_day: Callable[[int], int], are_counts: bool) -> DailyTotals:
    moved = (day._replace(number=new_day(day.number)) for day in totals.stored)
    alike = (list(days) for _, days in groupby(moved, key=lambda day: day.number))
    lines = Counter[int]()
    for day, count in totals.lines_by_day.items():
        lines[new_day(day)] += count
    stored = tuple(days[0] if len(days) == 1 else merge_days(days, are_counts) for days in alike)
    return replace(totals, stored=stored, lines_by_day=dict(lines))


def _without_strays(lines: Mapping[int, int]) -> tuple[int, int]:
    """A few lines that lie over a year from the rest, such as placeholders dated 1970, do not stretch the history."""
    by_day = pd.Series(lines).sort_index()
    stretch = np.cumsum(np.diff(by_day.index, prepend=-np.inf) > STRAY_DAYS)
    lines_of_stretch = by_day.groupby(stretch).transform("sum")
    covered = by_day.index[lines_of_stretch >= STRAY_SHARE * lines_of_stretch.max()]
    return int(covered[0]), int(covered[-1])
