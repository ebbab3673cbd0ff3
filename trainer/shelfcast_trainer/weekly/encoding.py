"""Fits the series encoder: the keys that series share, their indices of demand, and the calendar."""

import itertools
from collections.abc import Mapping, Sequence
from datetime import timedelta

import holidays
import numpy as np
import pandas as pd
from scipy import sparse

from shelfcast.sales.series import WeeklySeries
from shelfcast_exporter.encoders.series.calendar import Calendar, week_number
from shelfcast_exporter.encoders.series.context import WeekTable
from shelfcast_exporter.encoders.series.encoder import SeriesEncoder
from shelfcast_exporter.encoders.series.history import YEAR

SEASONS_FROM_WEEKS = 78
CALENDAR_YEARS_AHEAD = 5
FEWEST_MEMBERS = 2
"""A key gets an index only if its values have this many series on average. Otherwise it repeats the series itself."""


def fit_encoder(series: WeeklySeries, codes: np.ndarray, weeks: int, country: str | None) -> SeriesEncoder:
    first = week_number(series.first_week) - series.past_weeks
    demand = np.where(series.out_of_stock, np.nan, series.units)
    selling = series.units[series.units > 0]
    floor = 0.1 * min(float(np.quantile(selling[:: len(selling) // 100_000 + 1], 0.25)), 1) if len(selling) else 0.1
    shared = {key: own for key, own in enumerate(codes.T) if 1 < own.max() <= len(series) / FEWEST_MEMBERS}
    members: Mapping[int | None, np.ndarray] = {None: np.ones(len(series), int), **shared}  # type: ignore[dict-item]
    drivers = {name: float(np.std(values)) for name, values in series.drivers.items()}
    drivers = {name: deviation for name, deviation in drivers.items() if deviation > 0}
    plans = [series.drivers[name] / drivers[name] for name in drivers]
    plans += [] if series.planned_prices is None else [4 * np.log(series.planned_prices.clip(min=1e-9))]
    return SeriesEncoder(
        weeks=weeks,
        floor=floor,
        calendar=_calendar(series, country),
        has_prices=series.prices is not None or series.planned_prices is not None,
        drivers=drivers,
        indices={key: WeekTable(first, index) for key, index in _demand_indices(demand, members, 20 * floor).items()},
        offers=tuple(WeekTable(first, _unusual(plan, codes[:, 1])) for plan in plans),
    )


def _summing(codes: np.ndarray) -> sparse.csr_array:
    """Times an array of series, the total of each code from 1."""
    return sparse.csr_array((np.ones(len(codes), np.float32), (codes, np.arange(len(codes)))))[1:]


def _demand_indices(
    demand: np.ndarray, members: Mapping[int | None, np.ndarray], smoothing: float
) -> dict[int | None, np.ndarray]:
    """Chained over the series known in both of two weeks, so that new products and empty shelves do not move it."""
    before = pd.DataFrame(demand).ffill(axis=1, limit=3).shift(axis=1).to_numpy()
    paired = ~np.isnan(demand) & ~np.isnan(before)
    # One wholesale order must not stand for a group's season.
    now, then = (np.where(paired, side, 0) ** np.float32(0.7) for side in (demand, before))
    indices = {}
    for key, codes in members.items():
        total = _summing(codes)
        links = np.log((total @ now + smoothing) / (total @ then + smoothing)) / 0.7
        indices[key] = np.where(total @ paired > 0, links.cumsum(axis=1), np.nan).astype(np.float16)
    return indices


def _unusual(plan: np.ndarray, locations: np.ndarray) -> np.ndarray:
    """For each location and week, the mean of how far its series' plans lie from their own recent ones."""
    gaps = plan - pd.DataFrame(plan.T).ewm(halflife=13).mean().to_numpy(np.float32).T
    total = _summing(locations)
    return (total @ np.nan_to_num(gaps) / np.maximum(total @ (1.0 * ~np.isnan(gaps)), 1)).astype(np.float16)


def _calendar(series: WeeklySeries, country: str | None) -> Calendar:
    start = series.first_week - timedelta(weeks=series.past_weeks + YEAR)
    first, years = week_number(start) - 1, range(start.year, series.first_week.year + CALENDAR_YEARS_AHEAD)
    names, shifts = np.zeros((2, (len(years) + 1) * (YEAR + 1)), np.int8)
    for number, weeks in enumerate(_holiday_weeks(country, years), 1):
        places = np.array(weeks) - first
        names[places[places > 0]] = number
        # The weeks around a moving holiday move with it.
        for earlier, place in itertools.pairwise(places):
            if place > 3 and 0 < abs(shift := earlier + YEAR - place) <= 5:
                shifts[place - 2 if abs(shift) > 1 else place : place + 1] = shift
    return Calendar(series.past_weeks >= SEASONS_FROM_WEEKS, first, names, shifts)


def _holiday_weeks(country: str | None, years: range) -> Sequence[list[int]]:
    """For each holiday that recurs, its weeks."""
    if country is None:
        return []
    code, _, region = country.partition("-")
    days = holidays.country_holidays(code, region or None, years, observed=False)
    weeks: dict[str, set[int]] = {}
    for day in sorted(days):
        weeks.setdefault(days.get_list(day)[0], set()).add(week_number(day))
    return [sorted(own) for own in weeks.values() if len(own) > 1][:100]
