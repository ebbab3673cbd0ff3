"""The buy for a launch: split over sizes and locations as similar products sold, less what is already ordered."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from shelfcast.decisions.demand import QUARTER, SCENARIOS, TINY, YEAR
from shelfcast.decisions.orders import apportion, in_lots, shares
from shelfcast.decisions.rationing import SCENARIO_COLUMNS
from shelfcast.decisions.status import Status
from shelfcast.sales.series import WeeklySeries

ROUNDS = 20


def size_buys(launches: pd.DataFrame, past: pd.DataFrame, units: np.ndarray) -> pd.DataFrame:
    """Adds each size's `target`, and the `units` to buy beyond what it has in stock or on order (`held`).

    `launches` has a row for each size, with its terms, its `style` and `size`, the style's forecast, and any
    override. `past` has the `style`, `size`, `category` and `location` of each row of `units`.
    """
    style = pd.factorize(launches["style"])[0]
    part = shares(style, _weights(launches, style, past, units, "size", ["style", "location"]))
    target = apportion(launches.groupby(style)["recommended_buy"].first().round().to_numpy(), style, part)
    planned = launches["weekly_units"] * launches["weeks"] / np.maximum(part * launches["expected"], TINY)
    factor = planned.fillna(launches["factor"]).fillna(1).to_numpy()
    target = (target * factor).round()
    needed = (target - launches["held"]).round().clip(lower=0).to_numpy()
    # The range is that of 8 launches in 10, so its ends are the outer scenarios.
    corners = np.array([np.interp(SCENARIOS, SCENARIOS[::2], corner) for corner in np.eye(3)])
    demand = launches[["low", "prediction", "high"]].to_numpy() @ corners * (part * factor)[:, None]
    buys = launches.assign(part=part, factor=factor, target=target, needed=needed, units=in_lots(needed, launches))
    buys[SCENARIO_COLUMNS] = np.maximum(demand - launches[["held"]].to_numpy(), 0)
    return buys.assign(action="buy", status=np.where(needed > 0, Status.ORDER, Status.ENOUGH))


def location_weights(
    buys: pd.DataFrame, past: pd.DataFrame, units: np.ndarray, closed: Collection[str]
) -> pd.DataFrame:
    """`id`, `location` and `share`, for each product and each location that has sold anything lately."""
    is_open = (units[:, -QUARTER:] > 0).any(axis=1) & ~past["location"].isin(closed)
    selling = past.loc[is_open, ["location"]].drop_duplicates()
    places = buys[["id", "category"]].merge(selling if len(selling) else pd.DataFrame({"location": [""]}), how="cross")
    product = pd.factorize(places["id"])[0]
    weights = _weights(places, product, past, units, "location", ["style", "size"])
    return places[["id", "location"]].assign(share=shares(product, weights))


def over_locations(buys: pd.DataFrame, places: pd.DataFrame) -> pd.DataFrame:
    """Each buy, and what the budget cut of it, in whole packs over `places`, by their `share` less what is `held`."""
    rows = places.merge(buys.drop(columns="on_order"), on="id", suffixes=("_here", ""))
    product, share = pd.Index(buys["id"]).get_indexer(rows["id"]), rows["share"].to_numpy()
    short = np.maximum(share * rows["target"] - rows["held_here"], 0).to_numpy() + TINY * share
    for name in ("units", "cut"):
        packs = (buys[name] / buys["pack"]).round().to_numpy()
        rows[f"{name}_in_all"], rows[name] = rows[name], apportion(packs, product, short) * rows["pack"]
    gets_none = (rows["units"] + rows["cut"] == 0) & rows["status"].isin([Status.ORDER, Status.CUT])
    status = rows["status"].mask((rows["status"] == Status.CUT) & (rows["cut"] == 0), Status.ORDER)
    return rows.assign(
        status=status.mask(gets_none, Status.ENOUGH).mask(rows["is_stopped"], Status.NO_ORDERS),
        units=rows["units"].mask(rows["is_stopped"], 0),
        to_cover=(share * rows["target"]).round(),
        weekly_demand=share * rows["part"] * rows["factor"] * rows["expected"] / rows["weeks"],
    )


def in_stock_units(series: WeeklySeries) -> np.ndarray:
    """The last year's, and NaN where out of stock or not on sale."""
    return np.where(series.out_of_stock[:, -YEAR:], np.nan, series.units[:, -YEAR:])


def _weights(
    new: pd.DataFrame, groups: np.ndarray, past: pd.DataFrame, units: np.ndarray, trait: str, peers: list[str]
) -> np.ndarray:
    """How each new row's size or location sells in its category, or else in the whole shop, or else as the rest."""
    weights = pd.Series(np.nan, range(len(new)))
    for kind in ([trait], ["category", trait]):
        pull = _pull(past.fillna({"category": ""}), units, kind, peers)
        found = new[kind].fillna("").merge(pull, how="left", on=kind)["pull"]
        is_whole = found.notna().groupby(groups).transform("all") & (found.groupby(groups).transform("sum") > 0)
        weights = found.where(is_whole | weights.isna().groupby(groups).transform("all"), weights)
    return weights.fillna(weights.groupby(groups).transform("mean")).fillna(1).to_numpy()


def _pull(past: pd.DataFrame, units: np.ndarray, kind: list[str], peers: list[str]) -> pd.DataFrame:
    """How well each kind sells beside its peers, in the weeks in which they were in stock together.

    Units are taken to be a week's custom for the peers times the kind's pull, and the two are fitted in turn. Plain
    totals would favour the sizes that were left on the shelf.
    """
    kinds, group = past.groupby(kind), past.groupby(peers).ngroup().to_numpy()
    row, week = np.nonzero(~np.isnan(units))
    occasion, of_kind, sold = group[row] * units.shape[1] + week, kinds.ngroup().to_numpy()[row], units[row, week]
    together = np.bincount(occasion)[occasion] > 1
    occasion, of_kind, sold = occasion[together], of_kind[together], sold[together]

    by_occasion, by_kind = np.bincount(occasion, sold), np.bincount(of_kind, sold, kinds.ngroups)
    pull, exposure = np.ones(kinds.ngroups), np.zeros(kinds.ngroups)
    for _ in range(ROUNDS):
        custom = by_occasion / np.maximum(np.bincount(occasion, pull[of_kind]), TINY)
        exposure = np.bincount(of_kind, custom[occasion], kinds.ngroups)
        pull = by_kind / np.maximum(exposure, TINY)
    return kinds.size().reset_index()[kind].assign(pull=np.where(exposure > 0, pull, np.nan))
