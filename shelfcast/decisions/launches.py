"""From a launch model's forecasts to a buy for each size of each product that has not launched."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from shelfcast.columns import meanings, values
from shelfcast.data.catalog import as_dates, as_text
from shelfcast.data.dataset import Dataset
from shelfcast.decisions import buys
from shelfcast.decisions.overrides import orders_stopped, overrides_on
from shelfcast.decisions.shelves import open_orders
from shelfcast.decisions.shop import Shop
from shelfcast.decisions.status import Status, first_that_applies
from shelfcast.decisions.stock import KEYS
from shelfcast.decisions.terms import terms_for
from shelfcast.sales.series import WeeklySeries

FORECAST = ["recommended_buy", "expected", "low", "prediction", "high"]


@dataclass(frozen=True)
class LaunchBuys:
    orders: pd.DataFrame
    """A row for each size, for all locations together."""
    places: pd.DataFrame
    """Each one's locations, with their `share` and their stock."""


def launch_buys(
    shop: Shop, dataset: Dataset, catalog: pd.DataFrame, predictions: pd.DataFrame, history: WeeklySeries
) -> LaunchBuys:
    """`predictions` are by the id of the dataset's products, and `history` has the series of the catalog's."""
    traits = _traits(catalog, dataset).join(shop.terms["category"])
    launches = traits[["style", "size"]].join(_styles(dataset).join(predictions[FORECAST]), on="style", how="inner")
    launches = launches.dropna(subset="recommended_buy").reset_index(names="id")
    launches = launches.join(terms_for(launches["id"], shop.terms, shop.now))
    launches["due"] = np.datetime64(shop.now, "s") + pd.to_timedelta(np.ceil(7 * launches["lead_weeks"]), "D")
    launches["weeks"] = dataset.settings.weeks if dataset.settings.labels_from_sales else np.nan
    launches = launches.join(
        overrides_on(shop.overrides, launches["id"], launches["launched_on"].fillna(launches["due"]))
    )

    held = _held(shop, launches["id"])
    in_all = held.groupby("id")["held"].sum().reindex(launches["id"], fill_value=0).to_numpy()
    past, units = history.keys.join(traits, on="id"), buys.in_stock_units(history)
    orders = buys.size_buys(launches.assign(held=in_all), past, units)

    stopped = _stopped(shop, orders, dataset)
    orders = orders.assign(status=stopped.fillna(orders["status"]), units=orders["units"].where(stopped.isna(), 0))

    shares = buys.location_weights(orders, past, units, shop.closed_locations)
    places = shares.merge(held, how="outer", on=KEYS).fillna({"share": 0, "held": 0})
    places = places.fillna({"on_order": 0}) if shop.stock.has_open_orders else places
    return LaunchBuys(orders, places.assign(is_stopped=orders_stopped(shop.overrides, places, shop.now)))


def _traits(catalog: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """By id. Without a column of sizes, a size is what its code adds to its style's."""
    style = as_text(catalog[dataset.id])
    if dataset.settings.level and (column := meanings.SIZE.find(catalog.columns.drop(dataset.id))):
        return pd.DataFrame({"style": style, "size": as_text(catalog[column])})
    size = [code.removeprefix(stem) for code, stem in style.items()]
    return pd.DataFrame({"style": style, "size": pd.Series(size, style.index, "str")})


def _styles(dataset: Dataset) -> pd.DataFrame:
    """By id, those that have not launched, with any `launched_on` and `planned` quantity."""
    products, nothing = dataset.products[dataset.unlaunched], np.full(dataset.unlaunched.sum(), np.nan)
    launch, planned = dataset.launch_column, dataset.settings.buy
    columns = {
        "launched_on": as_dates(values.days(products[launch]) if launch else nothing),
        "planned": values.numbers(products[planned]) if planned else nothing,
    }
    return pd.DataFrame(columns, as_text(products[dataset.id]).array)


def _held(shop: Shop, ids: pd.Series) -> pd.DataFrame:
    levels = shop.stock.levels[shop.stock.levels["id"].isin(ids)].set_index(KEYS)[["on_hand", "counted_on"]]
    orders = open_orders(shop.stock, shop.terms.loc[ids])
    coming = (
        orders.assign(overdue=orders["units"] * orders["overdue"].astype(bool))
        .groupby(KEYS)
        .agg(on_order=("units", "sum"), next_due=("due", "min"), overdue=("overdue", "sum"))
    )
    rows = levels.join(coming, how="outer").reset_index()
    return rows.assign(held=rows[["on_hand", "on_order"]].sum(axis=1))


def _stopped(shop: Shop, orders: pd.DataFrame, dataset: Dataset) -> pd.Series:
    # A code that has never sold is as likely a dead line as a new one, unless something says that it is coming.
    is_coming = orders["launched_on"].notna() | (orders["planned"] > 0) | (orders["held"] > 0)
    is_coming |= orders["weekly_units"].notna() | (not dataset.settings.labels_from_sales)
    rules = {
        Status.NO_ORDERS: orders_stopped(shop.overrides, orders.assign(location=""), shop.now),
        Status.ENDED: orders["sells_until"] <= orders["lead_weeks"],
        Status.NO_LAUNCH_DATE: ~is_coming.groupby(orders["style"]).transform("any"),
    }
    return first_that_applies(rules)
