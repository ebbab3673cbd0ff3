"""Markdowns: the stock that will not sell in time, and the price at which it earns most."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from shelfcast.decisions.demand import QUARTER, SCENARIOS, TINY, YEAR, expected_sales
from shelfcast.decisions.rationing import SCENARIO_COLUMNS
from shelfcast.decisions.shelves import Shelves
from shelfcast.decisions.terms import weeks_since
from shelfcast.sales.forecast import Forecaster
from shelfcast.sales.series import WeeklySeries

FEWEST_WEEKS = 2

type Response = Callable[[pd.Series], np.ndarray]
"""The demand that products would have at these prices, which are by id. NaN leaves a product's plan as it is."""


def surpluses(shelves: Shelves, series: WeeklySeries, seasonal_weeks: int) -> pd.DataFrame:
    """By id, the products whose stock outlasts even a high demand up to their end, or else over a year.

    The forecast knows the seasons of its first `seasonal_weeks`. After those, last year's count if they were busier.
    """
    rows, now = shelves.rows, shelves.supply.now
    product, by_product = rows["product"].to_numpy(), rows.groupby("id", sort=False)
    products = by_product[["supplier", "category", "price", "cost", "ends", "sells_until"]].first()
    demand, supply = shelves.demand.pooled(product, len(products)), shelves.supply.pooled(product, len(products))
    has_end = products["ends"].notna().to_numpy()
    end = np.where(has_end, products["sells_until"].clip(lower=now), now + YEAR)

    of_series = products.index.get_indexer(series.keys["id"])
    begun = np.logical_or.accumulate(series.units > 0, axis=1).sum(axis=1)
    age = pd.Series(begun).groupby(of_series).max().to_numpy()
    start = np.minimum(max(seasonal_weeks, now), end)
    seasonal = np.bincount(of_series, _last_year(series, start[of_series], end[of_series]))
    extra = np.maximum(seasonal - demand.mean(start, end), 0)
    scenarios = np.column_stack([demand.quantile(now, end, z) + extra for z in SCENARIOS])

    # A young product's season is not known, and a fresh delivery may well have been bought for it.
    restocked = weeks_since(series.first_week, by_product["delivered_on"].max()) > -QUARTER
    restocked |= supply.arriving(-np.inf, np.inf) > 0
    is_judged = np.where(has_end, (age >= FEWEST_WEEKS) | (end <= now), (age >= YEAR) | ((age >= QUARTER) & ~restocked))
    stock, expected = supply.until(end), demand.mean(now, end) + extra
    products = products.assign(on_hand=supply.on_hand, stock=stock, expected=expected, units=(stock - expected).round())
    products["has_ended"], products[SCENARIO_COLUMNS] = end <= now, scenarios
    return products[is_judged & (supply.on_hand > 0) & (stock - scenarios[:, -1] >= 1) & (products["units"] > 0)]


def best_prices(surplus: pd.DataFrame, regular: pd.Series, cuts: np.ndarray, response: Response) -> pd.DataFrame:
    """Adds the `new_price` that takes most money, NaN if no cut beats the present one, its `depth`, and its `gain`.

    What the stock cost is spent either way, and what is left over is worth nothing.
    """
    best = surplus.assign(new_price=np.nan, depth=np.nan, gain=0.0, would_sell=np.nan)
    if surplus.empty or not len(cuts):
        return best
    scenarios, stock = surplus[SCENARIO_COLUMNS].to_numpy(), surplus["stock"].to_numpy()
    regular = np.fmax(regular.reindex(surplus.index), surplus["price"])
    # The forecast may not be at the present price, which can be a passing promotion's.
    as_forecast = np.maximum(response(surplus["price"] * np.nan), TINY)

    def sold_at(price: pd.Series) -> np.ndarray:
        return expected_sales(scenarios * (response(price) / as_forecast)[:, None], stock)

    takings = surplus["price"] * sold_at(surplus["price"])
    for cut in cuts:
        price = np.fmax((regular * (1 - cut)).round(2), surplus["cost"])
        sold = sold_at(price)
        tried = pd.DataFrame({"new_price": price, "depth": 1 - price / regular, "gain": price * sold - takings})
        best.update(tried.assign(would_sell=sold)[(tried["gain"] > best["gain"] + TINY) & (price < surplus["price"])])
    return best


def response_of(forecaster: Forecaster, series: WeeklySeries, weeks: int) -> Response:
    """Asks the model, with a price planned for every coming week."""

    def demand_at(prices: pd.Series) -> np.ndarray:
        product = prices.index.get_indexer(series.keys["id"])
        asked = series.take(np.flatnonzero(product >= 0))
        plans = np.full((len(asked), asked.past_weeks + weeks), np.nan, np.float32)
        if asked.planned_prices is not None:
            plans[:, : asked.planned_prices.shape[1]] = asked.planned_prices[:, : plans.shape[1]]
        price = prices.to_numpy()[product[product >= 0], None]
        np.copyto(plans[:, asked.past_weeks :], price, where=~np.isnan(price))
        expected = forecaster(replace(asked, planned_prices=plans)).expected
        return np.bincount(product[product >= 0], expected.sum(axis=1), len(prices))

    return demand_at


def _last_year(series: WeeklySeries, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The demand between two times a year earlier, scaled by how the last quarter compares with its own."""
    units, empty = (figures[:, -YEAR - QUARTER :] for figures in (np.nan_to_num(series.units), series.out_of_stock))
    # A week out of stock may have been as good as the best.
    units = np.where(empty, units.max(axis=1, keepdims=True, initial=0), units)
    units = np.pad(units, ((0, 0), (YEAR + QUARTER - units.shape[1], 0)))
    year, week = units[:, QUARTER:], np.arange(YEAR)
    # Out of season both quarters are next to nothing, and their ratio would be chance.
    steadying = 0.05 * year.sum(axis=1) + 1
    trend = (units[:, -QUARTER:].sum(axis=1) + steadying) / (units[:, :QUARTER].sum(axis=1) + steadying)
    part = (np.minimum(end[:, None], week + 1) - np.maximum(start[:, None], week)).clip(0, 1)
    return (year * part).sum(axis=1) * np.minimum(trend, 1)
