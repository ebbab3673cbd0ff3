"""When series are on sale. A model forecasts demand as if they were, and the shop's calendar says when that holds."""

from dataclasses import replace

import numpy as np
import pandas as pd

from shelfcast.columns import meanings
from shelfcast.columns.values import CellError, days
from shelfcast.sales.calendar_days import day_number
from shelfcast.sales.forecast import WeeklyForecast
from shelfcast.sales.series import WeeklySeries
from shelfcast.sales.trade import Trade
from shelfcast.tasks import RANGE

CLOSED_WEEKS = 4
"""A location that has shown nothing for this long, while others trade, has closed."""


def selling_days(products: pd.DataFrame, trade: Trade) -> pd.DataFrame:
    """Each product's `first` and `last` day on sale, NaN where the catalog does not say."""
    ends = trade.settings.report.ends
    launch = meanings.LAUNCHED.find(products.columns, test=lambda name: _holds_dates(products[name]))
    found = {"first": launch, "last": ends if ends in products else None}
    return pd.DataFrame({key: days(products[name]) if name else np.nan for key, name in found.items()}, products.index)


def while_on_sale(
    forecast: WeeklyForecast, series: WeeklySeries, selling: pd.DataFrame, trade: Trade
) -> WeeklyForecast:
    """Nothing after a product ends or where a store has closed. One that has yet to launch starts in its own week."""
    first, last = (selling.reindex(series.keys["id"]) - day_number(series.first_week)).to_numpy().T[:, :, None]
    weeks, is_unknown = np.arange(forecast.expected.shape[1]), np.isnan(series.units)
    has_sold = (series.units > 0).any(axis=1, keepdims=True)
    age = (weeks - np.where(has_sold, 0, np.nan_to_num(first).clip(min=0) // 7)).astype(int)
    is_closed = series.keys["location"].isin(trade.closed_locations).to_numpy() & is_unknown[:, -CLOSED_WEEKS:].all(
        axis=1
    )
    share = np.nan_to_num((last + 1) / 7 - weeks, nan=1).clip(0, 1) * (age >= 0) * ~is_closed[:, None]
    moved = {name: np.take_along_axis(getattr(forecast, name), age.clip(0), axis=1) * share for name in RANGE}
    return replace(forecast, **moved)


def _holds_dates(column: pd.Series) -> bool:
    try:
        return not np.isnan(days(column)).all()
    except CellError:
        return False
