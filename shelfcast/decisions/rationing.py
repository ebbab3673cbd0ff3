"""Sharing out what is scarce: a warehouse's units among stores, and a budget among orders."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from shelfcast.decisions.demand import SCENARIOS, TINY, expected_sales
from shelfcast.decisions.orders import apportion, in_lots
from shelfcast.decisions.status import Status
from shelfcast.errors import InputError

SCENARIO_COLUMNS = [f"scenario_{number}" for number in range(len(SCENARIOS))]


def share_stock(available: np.ndarray, products: np.ndarray, wanted: np.ndarray, scenarios: np.ndarray) -> np.ndarray:
    """The whole units that each store gets of its product. Those most sure to sell go out first.

    `scenarios` is `[stores, scenarios]`: what each would need if demand were low, and so on up to high.
    """
    rungs = np.column_stack([np.minimum(scenarios.round(), wanted[:, None]), wanted])
    given, left = np.zeros(len(wanted)), np.floor(available)
    for rung in rungs.T:
        asked = np.maximum(rung - given, 0)
        sent = np.minimum(np.bincount(products, asked, len(left)), left)
        given += apportion(sent, products, asked)
        left = left - sent
    return given


def within_budget(budget: float | None, orders: Sequence[pd.DataFrame]) -> list[pd.DataFrame]:
    """Each frame with the `units` that the budget pays for, and those that it `cut`. Transfers cost nothing."""
    if budget is None or not orders:
        return [rows.assign(cut=0.0) for rows in orders]
    rows = pd.concat(
        [each[each["action"].isin(["buy", "reorder"]) & (each["units"] > 0)] for each in orders],
        keys=range(len(orders)),
    )
    if len(rows) and rows["cost"].isna().all():
        raise InputError(
            'report.budget: no product to order has a cost. Name the catalog\'s column as "cost" in [report].'
        )
    cuts = rows["units"] - spend(budget, rows)
    funded = []
    for number, each in enumerate(orders):
        cut = cuts[cuts.index.get_level_values(0) == number].droplevel(0).reindex(each.index, fill_value=0)
        funded.append(each.assign(units=each["units"] - cut, cut=cut, status=each["status"].mask(cut > 0, Status.CUT)))
    return funded


def spend(budget: float, orders: pd.DataFrame) -> np.ndarray:
    """The units of each order that the budget pays for, spent first where money is expected to earn most.

    `orders` has `units`, `cost`, `price`, `shortage_cost`, `pack`, `minimum`, and the units that it would
    sell in each scenario. One without a cost gets nothing.
    """
    units, cost, pack = (orders[name].to_numpy() for name in ("units", "cost", "pack"))
    scenarios = orders[SCENARIO_COLUMNS].to_numpy()
    if np.nansum(units * cost) <= budget:
        return np.where(np.isnan(cost), 0, units)
    margin = (orders["price"] - cost).fillna(orders["shortage_cost"]).fillna(orders["cost"]).clip(lower=TINY)
    rungs = np.maximum.accumulate([*(np.minimum(in_lots(need, orders), units) for need in scenarios.T), units])
    steps = np.diff(rungs, axis=0, prepend=0)
    sold = np.diff([expected_sales(scenarios, rung) for rung in rungs], axis=0, prepend=0)
    rung, order = np.nonzero((steps > 0) & ~np.isnan(cost))
    earns = (sold[rung, order] / steps[rung, order] + TINY) * margin.to_numpy()[order] / cost[order]

    kept, least = np.zeros(len(orders)), in_lots(np.ones(len(orders)), orders)
    for step in np.argsort(-earns, kind="stable"):
        at = order[step]
        more = min(rungs[rung[step], at] - kept[at], budget // (cost[at] * pack[at]) * pack[at])
        if more > 0 and kept[at] + more >= least[at]:
            kept[at] += more
            budget -= more * cost[at]
    return kept
