"""How much to order: the demand that stock and open orders leave uncovered, in the lots that a supplier takes.

`terms` is a frame with a row for each series: `lead_weeks`, `review_weeks`, `pack`, `minimum`, `holding_cost`,
`shortage_cost`, and `sells_until`, the time at which it is no longer sold.
"""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from scipy import special

from shelfcast.decisions.demand import Demand, Figures


@dataclass(frozen=True)
class Supply:
    """The stock of each series at the time `now`, and a list of open orders."""

    now: float
    on_hand: np.ndarray
    series: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    due: np.ndarray = field(default_factory=lambda: np.empty(0))
    """When each order goes on sale."""
    units: np.ndarray = field(default_factory=lambda: np.empty(0))

    def arriving(self, start: Figures, end: Figures) -> np.ndarray:
        """Each series' open orders that are due from `start` and before `end`."""
        start, end = (np.broadcast_to(time, self.on_hand.shape)[self.series] for time in (start, end))
        return np.bincount(self.series, self.units * ((start <= self.due) & (self.due < end)), len(self.on_hand))

    def until(self, end: Figures) -> np.ndarray:
        return self.on_hand + self.arriving(-np.inf, end)

    def pooled(self, groups: np.ndarray, count: int) -> Self:
        return type(self)(self.now, np.bincount(groups, self.on_hand, count), groups[self.series], self.due, self.units)


@dataclass(frozen=True)
class Safety:
    """How high in the range of demand to aim. The shifts, in normal scores, are what a replay of history chose."""

    service_level: float
    service_shift: Figures = 0.0
    cost_shift: Figures = 0.0

    def z(self, terms: pd.DataFrame) -> np.ndarray:
        fractile = critical_fractile(terms)
        by_cost = special.ndtri(fractile.clip(0.001, 0.999)) + self.cost_shift
        return np.where(np.isnan(fractile), special.ndtri(self.service_level) + self.service_shift, by_cost)


def critical_fractile(terms: pd.DataFrame) -> np.ndarray:
    """The chance of having enough at which one more unit costs what it saves. NaN where a cost is not known."""
    shortage = terms["shortage_cost"]
    return (shortage / (shortage + terms["holding_cost"] * terms["review_weeks"])).to_numpy()


def order_cycle(terms: pd.DataFrame, now: float) -> tuple[np.ndarray, np.ndarray]:
    """When an order placed now goes on sale, and when the next one does, or else the product ends."""
    arrival = now + terms["lead_weeks"].to_numpy()
    return arrival, np.minimum(arrival + terms["review_weeks"].to_numpy(), terms["sells_until"].to_numpy())


def units_needed(demand: Demand, supply: Supply, arrival: np.ndarray, end: np.ndarray, z: Figures) -> np.ndarray:
    """The least that must arrive for the shelf to stay stocked until `end`, with demand at the level `z`."""
    z = np.broadcast_to(z, arrival.shape)
    needed = _shortfall(demand, supply, arrival, end, z)
    # The shelf is also at its emptiest just before each open order that comes during the cycle.
    waiting = (supply.due > arrival[supply.series]) & (supply.due < end[supply.series])
    while waiting.any():
        until = end.copy()
        np.minimum.at(until, supply.series[waiting], supply.due[waiting])
        needed = np.maximum(needed, _shortfall(demand, supply, arrival, until, z))
        waiting &= supply.due > until[supply.series]
    return np.where(end > arrival, np.maximum(needed, 0), 0)


def _shortfall(demand: Demand, supply: Supply, arrival: np.ndarray, end: np.ndarray, z: np.ndarray) -> np.ndarray:
    """Sales lost before a delivery are not owed afterwards, so the count may start afresh at any delivery."""
    from_now = demand.quantile(supply.now, end, z) - supply.until(end)
    short = np.minimum(from_now, demand.quantile(arrival, end, z) - supply.arriving(arrival, end))

    latest_first = np.argsort(-supply.due, kind="stable")
    early = latest_first[supply.due[latest_first] < np.minimum(arrival, end)[supply.series[latest_first]]]
    series = supply.series[early]
    since = pd.Series(supply.units[early]).groupby(series).cumsum().to_numpy() + supply.arriving(arrival, end)[series]
    np.minimum.at(short, series, demand.take(series).quantile(supply.due[early], end[series], z[series]) - since)
    return short


def order_quantity(demand: Demand, supply: Supply, terms: pd.DataFrame, z: Figures) -> np.ndarray:
    """What to order now, in lots."""
    arrival, end = order_cycle(terms, supply.now)
    needed = units_needed(demand, supply, arrival, end, z).round()
    # A part of a lot may go uncovered where the rest would cost more to hold, or would outlast the product.
    tolerance = np.where(end >= terms["sells_until"], 0.5, np.nan_to_num(1 - critical_fractile(terms)))
    ordered = in_lots(needed, terms, tolerance)

    # A lot of Q that sells at a pace P is held for Q / 2P weeks on average.
    lot, pace = in_lots(np.ones(len(terms)), terms), demand.mean(0, demand.weeks) / demand.weeks
    too_slow = (lot > needed) & (terms["holding_cost"] * lot > 2 * pace * terms["shortage_cost"]).to_numpy()
    return np.where(too_slow, 0, ordered)


def in_lots(needed: np.ndarray, terms: pd.DataFrame, tolerance: Figures = 0.0) -> np.ndarray:
    """Up to whole packs and to the minimum, unless less than the share `tolerance` of that last lot is needed."""
    pack = terms["pack"].to_numpy()
    least = np.maximum(np.ceil(terms["minimum"].to_numpy() / pack), 1) * pack
    packs = np.ceil((needed / pack - tolerance).round(9))
    return np.where(needed > tolerance * least, np.maximum(packs * pack, least), 0)


def apportion(totals: np.ndarray, groups: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each group's whole total, shared among its rows by weight in whole numbers. Without weights, evenly."""
    exact = totals[groups] * shares(groups, weights)
    whole = np.floor(exact.round(9))
    left = totals - np.bincount(groups, whole, len(totals))
    place = pd.Series(exact - whole).groupby(groups).rank(method="first", ascending=False).to_numpy()
    return whole + (place <= left[groups])


def shares(groups: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each row's part of its group, by weight. Without weights, the parts are even."""
    weights = np.where(np.bincount(groups, weights)[groups] > 0, weights, 1)
    return weights / np.bincount(groups, weights)[groups]
