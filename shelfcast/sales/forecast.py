"""A forecast of weekly series, and the simple rules that a model must beat."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from shelfcast.sales.series import WeeklySeries

TOTAL_LEVELS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
TOTAL_OUTPUTS = tuple(f"total_p{round(100 * level):02}" for level in TOTAL_LEVELS)
RECENT_WEEKS = 13


@dataclass(frozen=True)
class WeeklyForecast:
    """Each array is `[series, weeks]`, from week 1."""

    prediction: np.ndarray
    expected: np.ndarray
    low: np.ndarray
    high: np.ndarray
    totals: np.ndarray
    """`[series, weeks, levels]`: the quantiles, at `TOTAL_LEVELS`, of the demand from week 1 up to each week."""


type Forecaster = Callable[[WeeklySeries], WeeklyForecast]


def recent_average(series: WeeklySeries, weeks: int) -> WeeklyForecast:
    """The last 13 weeks in stock, carried forward. Totals follow a gamma curve with those weeks' mean and variance."""
    recent, count = _last_in_stock(series)
    seen = np.maximum(count, 1)[:, None]
    mean = np.nansum(recent, axis=1, keepdims=True) / seen
    variance = np.maximum(np.nansum((recent - mean) ** 2, axis=1, keepdims=True) / np.maximum(seen - 1, 1), mean)
    ahead = np.arange(1, weeks + 1)
    # Wilson and Hilferty's approximation. The mean is itself uncertain, and that error repeats each week.
    ninth = (variance / np.maximum(mean, 1e-9) ** 2 * (1 / ahead + 1 / seen) / 9).clip(max=1)[..., None]
    shape = np.maximum(1 - ninth + special.ndtri(TOTAL_LEVELS) * np.sqrt(ninth), 0) ** 3
    totals = np.maximum.accumulate((mean * ahead)[..., None] * shape, axis=1)

    ordered = np.nan_to_num(np.sort(recent, axis=1))

    def quantile(level: float) -> np.ndarray:
        below, share = np.divmod(level * (seen - 1), 1)
        lower, upper = (np.take_along_axis(ordered, np.minimum(below.astype(int) + n, seen - 1), 1) for n in (0, 1))
        return np.repeat(lower + share * (upper - lower), weeks, axis=1)

    return WeeklyForecast(quantile(0.5), np.repeat(mean, weeks, axis=1), quantile(0.1), quantile(0.9), totals)


def _last_in_stock(series: WeeklySeries) -> tuple[np.ndarray, np.ndarray]:
    """`[series, 13]` with NaN in the spare places, and how many are filled. Without any in stock, sales stand in."""
    sold = ~np.isnan(series.units)
    known = sold & ~series.out_of_stock
    known = np.where(known.any(axis=1, keepdims=True), known, sold)[:, ::-1]
    place = known.cumsum(axis=1, dtype=np.int16)
    rows, weeks = np.nonzero(known & (place <= RECENT_WEEKS))
    recent = np.full((len(series), RECENT_WEEKS), np.nan)
    recent[rows, place[rows, weeks] - 1] = series.units[:, ::-1][rows, weeks]
    return recent, np.bincount(rows, minlength=len(series))
