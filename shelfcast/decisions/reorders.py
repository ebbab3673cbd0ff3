"""Tonight's reorders and transfers for every shelf."""

from dataclasses import replace

import numpy as np
import pandas as pd

from shelfcast.decisions.demand import SCENARIOS, Demand
from shelfcast.decisions.orders import Safety, Supply, order_cycle, order_quantity, units_needed
from shelfcast.decisions.rationing import SCENARIO_COLUMNS, share_stock
from shelfcast.decisions.shelves import Shelves
from shelfcast.decisions.status import Status, first_that_applies


def reorders(shelves: Shelves, stopped: pd.Series, safety: Safety) -> pd.DataFrame:
    """The shelves' rows with their orders. `stopped` holds the status of those that must get none."""
    rows = shelves.rows
    orders = _orders(shelves.demand, shelves.supply, rows, safety.z(rows))
    return _with_status(rows.join(orders).assign(action="reorder"), stopped)


def through_warehouse(
    shelves: Shelves, stopped: pd.Series, safety: Safety, warehouse: str, transfer_weeks: float
) -> pd.DataFrame:
    """Likewise, but stores get transfers, and each product's row in the warehouse orders for the whole chain."""
    rows, demand, supply = shelves.rows, shelves.demand, shelves.supply
    product, is_hub, z = rows["product"].to_numpy(), (rows["location"] == warehouse).to_numpy(), safety.z(rows)
    hubs = rows[is_hub].assign(lead_weeks=rows["lead_weeks"] + transfer_weeks)
    # What is marked down must still reach the stores to be sold.
    stopped_here = stopped.mask((stopped == Status.MARKED_DOWN) & ~is_hub)
    takes_part = stopped_here.isna().to_numpy() | is_hub

    # A warehouse that also sells is one more claimant, with nothing of its own.
    to_stores = replace(supply, on_hand=supply.on_hand * ~is_hub, units=supply.units * ~is_hub[supply.series])
    claims = _orders(demand, to_stores, rows.assign(lead_weeks=transfer_weeks * ~is_hub, pack=1.0, minimum=0.0), z)
    wanted = claims["units"].to_numpy() * takes_part
    sent = share_stock(supply.on_hand[is_hub], product, wanted, claims[SCENARIO_COLUMNS].to_numpy())
    stores = rows.join(claims).assign(action="transfer", source=warehouse, units=sent, needed=wanted)
    stores = _with_status(stores.assign(in_warehouse=hubs["on_hand"].to_numpy()[product]), stopped_here)
    stores.loc[sent < wanted, "status"] = Status.WAREHOUSE_SHORT

    # One store's surplus is of no use to another.
    end = order_cycle(hubs, supply.now)[1][product]
    surplus = np.maximum(supply.until(end) - demand.quantile(supply.now, end, z), 0) * ~is_hub
    usable = replace(
        supply,
        on_hand=(supply.on_hand - surplus) * takes_part,
        due=supply.due + transfer_weeks * is_hub[supply.series],
        units=supply.units * takes_part[supply.series],
    )
    chain_demand = demand.take(np.flatnonzero(takes_part)).pooled(product[takes_part], len(hubs))
    chain = _orders(chain_demand, usable.pooled(product, len(hubs)), hubs, z[is_hub])
    chain["in_stores"] = np.bincount(product, (supply.until(end) - surplus) * (takes_part & ~is_hub), len(hubs))
    chain = _with_status(
        hubs.join(chain).assign(action="reorder", coming=supply.arriving(0, end)[is_hub]), stopped[is_hub]
    )
    return pd.concat([stores[~is_hub], chain.assign(arrival=chain["arrival"] - transfer_weeks)]).sort_index()


def _orders(demand: Demand, supply: Supply, terms: pd.DataFrame, z: np.ndarray) -> pd.DataFrame:
    """The units to order, and the figures behind them."""
    arrival, end = order_cycle(terms, supply.now)
    scenarios = [units_needed(demand, supply, arrival, end, level) for level in SCENARIOS]
    figures = {
        "units": order_quantity(demand, supply, terms, z),
        "needed": units_needed(demand, supply, arrival, end, z).round(),
        "arrival": arrival,
        "end": end,
        "expected": demand.mean(supply.now, end),
        "to_cover": demand.quantile(supply.now, end, z).round(),
        "weekly_demand": demand.mean(supply.now, supply.now + 1),
        "coming": supply.arriving(-np.inf, end),
        "lost": np.maximum(demand.mean(supply.now, np.minimum(arrival, end)) - supply.until(arrival), 0),
    }
    return pd.DataFrame(figures | dict(zip(SCENARIO_COLUMNS, scenarios, strict=True)), terms.index)


def _with_status(orders: pd.DataFrame, stopped: pd.Series) -> pd.DataFrame:
    rules = {
        Status.ENDED: orders["end"] <= orders["arrival"],
        Status.ORDER: orders["units"] > 0,
        Status.TOO_FEW: orders["needed"] > 0,
    }
    status = stopped.fillna(first_that_applies(rules).fillna(Status.ENOUGH).set_axis(orders.index))
    return orders.assign(status=status, units=orders["units"].where(stopped.isna(), 0))
