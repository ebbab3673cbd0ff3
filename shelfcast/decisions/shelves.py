"""The places where stock is kept, each with its terms, stock, open orders and demand side by side."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from shelfcast.decisions.demand import Demand
from shelfcast.decisions.orders import Supply, shares
from shelfcast.decisions.stock import KEYS, Stock
from shelfcast.decisions.terms import terms_for, weeks_since
from shelfcast.sales.daily_totals import rows_in
from shelfcast.sales.series import WeeklySeries
from shelfcast.sales.status import QUIET_WEEKS


@dataclass(frozen=True)
class Shelves:
    rows: pd.DataFrame
    """`id`, `location`, `product` (its number), the terms, the stock's levels, `on_order`, `next_due`, `overdue`."""
    demand: Demand
    supply: Supply
    """Stock that is not known counts as none here."""


def lay_out(series: WeeklySeries, demand: Demand, stock: Stock, terms: pd.DataFrame, now: date) -> Shelves:
    """A shelf for each series, or for each product where stock has no location, and one in the warehouse."""
    keys, warehouse = series.keys, stock.warehouse
    if warehouse:
        # A forecast for a warehouse that has never sold is only the model's guess for a new store.
        is_idle = (keys["location"] == warehouse).to_numpy() & ~(series.units > 0).any(axis=1)
        demand = demand.revised(demand.expected * ~is_idle[:, None])
    keys = keys.assign(location=keys["location"].replace("", warehouse or "") if stock.by_location else "")
    places = pd.concat([keys, keys.assign(location=warehouse)]) if warehouse else keys
    rows = places.drop_duplicates().sort_values(KEYS, ignore_index=True)
    shelf_of = rows_in(rows, keys)
    demand = demand.pooled(shelf_of, len(rows))
    rows["sold_lately"] = np.bincount(shelf_of, (series.units[:, -QUIET_WEEKS:] > 0).any(axis=1), len(rows)) > 0

    rows = rows.join(terms_for(rows["id"], terms, series.first_week)).merge(stock.levels, how="left", on=KEYS)
    rows["product"] = pd.factorize(rows["id"])[0]
    # A shelf in no source has never had anything on it.
    rows["on_hand"] = rows["on_hand"].mask(rows["doubt"].isna() & stock.is_known, rows["on_hand"].fillna(0))
    orders = _placed(open_orders(stock, terms.loc[rows["id"].unique()]), rows, demand, warehouse)

    start = (now - series.first_week).days / 7
    due = weeks_since(series.first_week, orders["due"]).fillna(start).clip(lower=start).to_numpy()
    shelf, units = orders["shelf"].to_numpy(), orders["units"].to_numpy()
    supply = Supply(start, rows["on_hand"].fillna(0).to_numpy(), shelf, due, units)
    rows["on_order"] = supply.arriving(-np.inf, np.inf) if stock.has_open_orders else np.nan
    rows["next_due"] = orders.groupby("shelf")["due"].min()
    return Shelves(
        rows.assign(overdue=np.bincount(shelf, units * orders["overdue"].to_numpy(bool), len(rows))), demand, supply
    )


def open_orders(stock: Stock, terms: pd.DataFrame) -> pd.DataFrame:
    """Those of the products in `terms`. What the `on_order` column holds beyond the receipts has no date or place."""
    dated = stock.open_orders[stock.open_orders["id"].isin(terms.index)]
    beyond = terms["on_order"] - dated.groupby("id")["units"].sum().reindex(terms.index, fill_value=0)
    undated = beyond[beyond > 0].rename_axis("id").reset_index(name="units").assign(location="", overdue=False)
    return pd.concat([dated, undated], ignore_index=True)


def _placed(orders: pd.DataFrame, rows: pd.DataFrame, demand: Demand, warehouse: str | None) -> pd.DataFrame:
    """With the `shelf` that each goes to. One without a place goes to the warehouse, or is shared out by demand."""
    orders = orders.assign(location=orders["location"].replace("", warehouse or ""))
    orders = orders.assign(shelf=rows_in(rows, orders))
    parts = rows[["id"]].assign(part=shares(rows["product"].to_numpy(), demand.mean(0, demand.weeks)))
    loose = orders[orders["location"] == ""].drop(columns="shelf").merge(parts.reset_index(names="shelf"), on="id")
    placed = orders[(orders["location"] != "") & (orders["shelf"] >= 0)]
    return pd.concat([placed, loose.assign(units=loose["units"] * loose["part"])], ignore_index=True)
