"""Weekly forecasts as rows, and setting them beside what then sold."""

from datetime import date, timedelta

import numpy as np
import pandas as pd

from shelfcast.sales.forecast import WeeklyForecast, recent_average
from shelfcast.sales.series import WeeklySeries
from shelfcast.tasks import RANGE

HORIZONS_KEPT = (1, 4)
WEEKS_KEPT = 26
ROWS_KEPT = 500_000
"""A large shop keeps fewer weeks, down to two, and then only the forecast of week 1."""


def forecast_rows(series: WeeklySeries, forecast: WeeklyForecast) -> pd.DataFrame:
    """A row for each series and coming week."""
    rows, ahead = np.indices(forecast.expected.shape).reshape(2, -1)
    return (
        series.keys.take(rows)
        .reset_index(drop=True)
        .assign(week=np.datetime64(series.first_week) + 7 * ahead, weeks_ahead=ahead + 1)
        .assign(**{name: getattr(forecast, name).ravel() for name in RANGE})
    )


def outcomes(rows: pd.DataFrame, series: WeeklySeries) -> dict[str, np.ndarray]:
    """`actual` and `sold_out` for rows of `id`, `location` and `week`. NaN where the series do not show that week."""
    own = pd.MultiIndex.from_frame(series.keys).get_indexer(pd.MultiIndex.from_frame(rows[["id", "location"]]))
    weeks = series.past_weeks + (rows["week"] - pd.Timestamp(series.first_week)).dt.days.to_numpy() // 7
    shown = (own >= 0) & (weeks >= 0) & (weeks < series.past_weeks)
    actual, sold_out = np.full(len(rows), np.nan), np.zeros(len(rows), bool)
    actual[shown], sold_out[shown] = (each[own[shown], weeks[shown]] for each in (series.units, series.out_of_stock))
    return {"actual": actual, "sold_out": sold_out}


def rows_to_keep(rows: pd.DataFrame, series: WeeklySeries, shop_size: int) -> pd.DataFrame:
    """Those of `forecast_rows` that will be set beside what sells, with the recent average's median."""
    horizons = HORIZONS_KEPT if shop_size * len(HORIZONS_KEPT) * max(HORIZONS_KEPT) <= ROWS_KEPT else HORIZONS_KEPT[:1]
    baseline = np.repeat(recent_average(series, 1).prediction, len(rows) // len(series))
    return rows.assign(baseline=baseline)[rows["weeks_ahead"].isin(horizons)]


def weeks_kept(series: WeeklySeries) -> list[date]:
    """The Mondays of the past and coming weeks whose earlier forecasts stay."""
    back = int(np.clip(ROWS_KEPT // (len(series) * len(HORIZONS_KEPT)), 2, WEEKS_KEPT))
    return [series.first_week + timedelta(weeks=week) for week in range(-back, max(HORIZONS_KEPT))]


def settled(kept: pd.DataFrame, series: WeeklySeries) -> pd.DataFrame:
    """Kept rows, less those that tonight's forecast renews. Outcomes are read anew, so a late return reaches them."""
    origins = kept["week"] - pd.to_timedelta(7 * (kept["weeks_ahead"].astype(int) - 1), unit="D")
    earlier = kept[origins < pd.Timestamp(series.first_week)]
    return earlier.assign(**outcomes(earlier, series)) if len(earlier) else earlier
