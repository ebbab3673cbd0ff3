"""What the shop has charged: each product's last and regular price, and the cuts that it has really made."""

import numpy as np
import pandas as pd

from shelfcast.data.catalog import as_dates
from shelfcast.sales.calendar_days import day_number
from shelfcast.sales.series import WeeklySeries
from shelfcast.sales.trade import Trade

REGULAR_WEEKS = 26
LASTING_WEEKS = 4
LEAST_CUT = 0.05
FEWEST_CUTS = 3
MOST_SERIES = 5_000


def recent_trade(trade: Trade) -> pd.DataFrame:
    """By id: the price `charged` on the last day with a priced sale, `last_sold_on`, and the units `sold_in_year`."""
    sales = trade.sales
    priced = sales.latest("takings").dropna(subset="day")
    last_day = priced[priced["day"] == priced.groupby("id")["day"].transform("max")].groupby("id")
    in_year = sales.keys.assign(units=sales.since(day_number(trade.now) - 364).total())
    last_sold = sales.latest("gross").groupby("id")["day"].max()
    return pd.DataFrame(
        {
            "charged": (last_day["takings"].sum() / last_day["gross"].sum()).round(4),
            "last_sold_on": pd.Series(as_dates(last_sold.to_numpy()), last_sold.index),
            "sold_in_year": in_year.groupby("id")["units"].sum().clip(lower=0),
        }
    )


def regular_price(prices: np.ndarray) -> np.ndarray:
    """The upper quartile of the last half year's weekly prices: above promotions, and below an odd dear sale."""
    recent = np.sort(np.pad(prices[:, -REGULAR_WEEKS:], ((0, 0), (1, 0)), constant_values=np.nan), axis=1)
    place = np.ceil(0.75 * ((~np.isnan(recent)).sum(axis=1) - 1)).astype(int)
    return recent[np.arange(len(recent)), place].astype(float)


def price_history(series: WeeklySeries) -> pd.DataFrame:
    """By id: the `regular` price, and the `lasting_cut`: how far below it each of the last four weeks' prices was."""
    prices = np.full((len(series), 1), np.nan) if series.prices is None else series.prices[:, -REGULAR_WEEKS:]
    weekly = pd.DataFrame(prices).groupby(series.keys["id"]).mean()
    regular, lately = regular_price(weekly.to_numpy()).round(4), weekly.iloc[:, -LASTING_WEEKS:]
    return pd.DataFrame({"regular": regular, "lasting_cut": 1 - lately.max(axis=1, skipna=False) / regular})


def cuts_made(prices: np.ndarray) -> np.ndarray:
    """The depths to choose from: steps of 10%, up to the deepest that the shop has made more than by accident."""
    prices = prices[:: len(prices) // MOST_SERIES + 1]
    weeks = range(max(prices.shape[1] - 104, 1), prices.shape[1])
    cuts = np.array([1 - prices[:, week] / regular_price(prices[:, :week]) for week in weeks]).round(2)
    if len(cuts := np.sort(cuts[cuts >= LEAST_CUT])) < FEWEST_CUTS:
        return np.empty(0)
    deepest = np.floor(cuts[-max(FEWEST_CUTS, len(cuts) // 50)] / LEAST_CUT + 0.2) * LEAST_CUT
    return np.unique(np.append(np.arange(0.1, deepest, 0.1), deepest).round(2))
