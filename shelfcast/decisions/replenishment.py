"""From weekly series and their forecaster to tonight's reorders, transfers and markdowns."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from shelfcast.decisions import backtest, markdowns, prices
from shelfcast.decisions.demand import Demand
from shelfcast.decisions.orders import Safety
from shelfcast.decisions.overrides import orders_stopped, with_overrides
from shelfcast.decisions.reorders import reorders, through_warehouse
from shelfcast.decisions.shelves import Shelves, lay_out
from shelfcast.decisions.shop import Shop
from shelfcast.decisions.status import Status, first_that_applies
from shelfcast.decisions.terms import weeks_since
from shelfcast.sales.forecast import Forecaster
from shelfcast.sales.series import WeeklySeries
from shelfcast.sales.status import QUIET_WEEKS

BATCH_SERIES = 50_000
REPLAYED_SERIES = 400
CLEARANCE_CUT, CLEARANCE_WEEKS = 0.1, 26
"""A product that is this far below its regular price, this close to its end, is being cleared."""
DEEP_CUT = 0.3
"""So is any product that has stayed this far below it."""


@dataclass(frozen=True)
class Basis:
    """The forecast that advice rests on."""

    series: WeeklySeries
    forecaster: Forecaster
    service_level: float
    is_learnt: bool = False
    """Whether a model has learnt from the series, and so knows their seasons, but has also seen what is replayed."""
    knows_prices: bool = False
    """Whether it has learnt how demand responds to price."""


@dataclass(frozen=True)
class Replenishment:
    orders: pd.DataFrame
    """A row for each shelf, with its `status`, and the `action` and `units`, which are 0 for no order."""
    markdowns: pd.DataFrame
    """By id."""
    backtest: pd.DataFrame


def replenish(shop: Shop, basis: Basis) -> Replenishment:
    series = basis.series
    now = series.past_weeks
    start = now - backtest.stretch_weeks(shop.terms)
    replay = backtest.sampled_replay(series, shop.terms, basis.forecaster, start, REPLAYED_SERIES)
    safety = replay.choose_safety(basis.service_level, now)
    cuts = prices.cuts_made(series.prices) if basis.knows_prices and series.prices is not None else np.empty(0)
    orders, marked = zip(*(_decide(shop, basis, batch, safety, cuts) for batch in _batches(series)), strict=True)
    figures = backtest.compare(replay, basis.service_level, start, now, len(series))
    if len(figures):
        unseen = float(not basis.is_learnt)
        figures.loc[len(figures)] = "unseen", unseen, unseen
    return Replenishment(pd.concat(orders, ignore_index=True), pd.concat(marked), figures)


def _batches(series: WeeklySeries) -> Iterator[WeeklySeries]:
    """A product's locations stay together."""
    firsts = np.flatnonzero(~series.keys["id"].duplicated())
    starts = firsts[np.flatnonzero(np.diff(firsts // BATCH_SERIES)) + 1]
    return (series.take(slice(start, end)) for start, end in pairwise([0, *starts, None]))


def _decide(
    shop: Shop, basis: Basis, series: WeeklySeries, safety: Safety, cuts: np.ndarray
) -> tuple[pd.DataFrame, pd.DataFrame]:
    demand = with_overrides(Demand.of(basis.forecaster(series)), shop.overrides, series)
    shelves = lay_out(series, demand, shop.stock, shop.terms, shop.now)
    charged = prices.price_history(series)

    surplus = markdowns.surpluses(shelves, series, demand.weeks * basis.is_learnt)
    response = markdowns.response_of(basis.forecaster, series, demand.weeks)
    marked = markdowns.best_prices(surplus, charged["regular"], cuts, response).assign(can_price=len(cuts) > 0)

    stopped = _stopped(shop, shelves, series, charged, marked.index)
    if warehouse := shop.stock.warehouse:
        orders = through_warehouse(shelves, stopped, safety, warehouse, shop.report.transfer_weeks)
    else:
        orders = reorders(shelves, stopped, safety)
    if not shop.stock.is_known:
        orders = orders.assign(action="cover", units=orders["to_cover"].where(orders["status"] == Status.NO_COUNT, 0))
    monday = np.datetime64(series.first_week, "s")
    due, until = (monday + pd.to_timedelta(np.ceil((7 * orders[time]).round(6)), "D") for time in ("arrival", "end"))
    return orders.assign(due=due, until=until).join(charged["regular"], on="id"), marked


def _stopped(shop: Shop, shelves: Shelves, series: WeeklySeries, charged: pd.DataFrame, marked: pd.Index) -> pd.Series:
    """The status of each shelf that must get no order, whatever its forecast."""
    rows, overrides = shelves.rows, shop.overrides
    ids, weeks_left = rows["id"], rows["sells_until"] - shelves.supply.now
    in_force = ~(weeks_since(shop.now, overrides["to_date"]) < 0)
    unplanned = ~ids.isin(overrides.loc[in_force & overrides["weekly_units"].notna(), "id"])

    has_sold = ids.isin(series.keys["id"][(series.units > 0).any(axis=1)]) | rows["last_sold_on"].notna()
    # The forecast takes an empty shelf for hidden demand, but after a quarter the product has more likely been dropped.
    is_kept = rows["sold_lately"] | (weeks_since(shop.now, rows["delivered_on"]) > -QUIET_WEEKS)
    is_kept |= (rows["on_hand"] != 0) | (rows["on_order"] > 0)
    is_kept |= (rows["location"] == shop.stock.warehouse) & is_kept.groupby(ids).transform("any")
    past = charged.loc[ids].set_axis(rows.index)
    cut, lasting = 1 - rows["price"] / past["regular"], past["lasting_cut"]
    is_cleared = ((cut.round(2) >= CLEARANCE_CUT) & (weeks_left <= CLEARANCE_WEEKS)) | (lasting.round(2) >= DEEP_CUT)
    rules = {
        Status.NO_ORDERS: orders_stopped(overrides, rows, shop.now),
        Status.ENDED: weeks_left <= 0,
        Status.NEVER_SOLD: ~has_sold & unplanned,
        Status.CLOSED: rows["location"].isin(shop.closed_locations) & (rows["location"] != shop.stock.warehouse),
        **{doubt: rows["doubt"] == doubt for doubt in (Status.OLD_COUNT, Status.NEGATIVE_STOCK)},
        Status.NO_COUNT: rows["on_hand"].isna(),
        Status.DORMANT: ~is_kept & unplanned,
        Status.MARKED_DOWN: ids.isin(marked) | (is_cleared & unplanned),
    }
    return first_that_applies(rules)
