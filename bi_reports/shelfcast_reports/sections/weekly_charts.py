"""Weekly sales and their forecast as rows that a chart can add up: for groups of products, or for each product."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd

from shelfcast_reports.catalog import filter_groups
from shelfcast_reports.outlook import SERIES
from shelfcast_reports.parts import Chart, Column, Weeks, Words
from shelfcast_reports.shop import Shop

YEAR = 52
SHOP_WEEKS = 26
WEEK = Column("week", "Week of", "date")


@dataclass(frozen=True)
class Line:
    keys: pd.DataFrame
    start: date
    figures: np.ndarray
    """`[keys, weeks]`."""


def shop_weeks(shop: Shop, past: bool = True) -> tuple[pd.DataFrame, Weeks]:
    """A row for each group that the filter can pick.

    Ranges do not add up, since one product's miss offsets another's. Their squares do, and to those comes the share
    by which the whole shop can be off.
    """
    lines, outlook = dict[str, Line](), shop.selling
    if outlook:
        coming = {"expected": outlook.expected, "variance": ((outlook.high - outlook.low) / 2) ** 2}
        if not np.isnan(outlook.override).all():
            coming["override"] = outlook.planned
        lines |= {key: Line(outlook.keys, outlook.first_week, figures) for key, figures in coming.items()}
    if series := shop.series:
        ahead = outlook.expected.shape[1] if outlook else 0
        shown = min(SHOP_WEEKS * past, series.past_weeks)
        if shown:
            lines["units"] = Line(series.keys, series.first_week - timedelta(weeks=shown), series.units[:, -shown:])
        year_ago = series.past_weeks - YEAR
        first, end = max(year_ago - shown, 0), min(year_ago + ahead, series.past_weeks)
        if end > first:
            start = series.first_week + timedelta(weeks=first - year_ago)
            lines["last_year"] = Line(series.keys, start, series.units[:, first:end])
    rows = _gathered(lines, [filter_groups(line.keys, shop.products) for line in lines.values()])
    return rows, Weeks({key: line.start for key, line in lines.items()}, outlook.shared_spread if outlook else 0)


def product_weeks(shop: Shop, ids: pd.Index, by_location: bool) -> tuple[pd.DataFrame, Weeks]:
    """A row for each of these products, or for each of its locations."""
    lines = {}
    if (series := shop.series) and series.past_weeks:
        start = series.first_week - timedelta(weeks=min(YEAR, series.past_weeks))
        lines["units"] = Line(series.keys, start, series.units[:, -YEAR:])
        lines["out_of_stock"] = Line(series.keys, start, np.where(series.out_of_stock[:, -YEAR:], 1, np.nan))
    if outlook := shop.outlook:
        overridden = pd.DataFrame(~np.isnan(outlook.override)).groupby(outlook.keys["id"]).transform("any")
        coming = {"expected": outlook.expected, "low": outlook.low, "high": outlook.high}
        coming["override"] = np.where(overridden, outlook.planned, np.nan)
        lines |= {key: Line(outlook.keys, outlook.first_week, figures) for key, figures in coming.items()}
    rows = _gathered(lines, [line.keys[SERIES if by_location else ["id"]] for line in lines.values()])
    return rows[ids.get_indexer(rows["id"]) >= 0], Weeks({key: line.start for key, line in lines.items()})


def weeks_chart(title: str, reading: Words, rows: pd.DataFrame, weeks: Weeks) -> Chart:
    return Chart("weeks", title, reading, rows, WEEK, Column("units", "Units a week", "count"), weeks)


def _gathered(lines: dict[str, Line], groups: list[pd.DataFrame]) -> pd.DataFrame:
    """A row for each group, whose cells hold the weekly sums of its series, or None where no week has any."""
    everyone = pd.concat(groups, ignore_index=True)
    places = everyone.groupby(list(everyone), dropna=False, sort=False).ngroup().to_numpy()
    rows = everyone.iloc[np.unique(places, return_index=True)[1]].reset_index(drop=True)
    for (key, line), place in zip(lines.items(), np.split(places, np.cumsum(list(map(len, groups)))), strict=False):
        sums = pd.DataFrame(line.figures).groupby(place).sum(min_count=1).dropna(how="all")
        cells = pd.Series(list(np.ascontiguousarray(sums.to_numpy(float).round(2))), sums.index, object)
        rows[key] = cells.reindex(rows.index)
    return rows
