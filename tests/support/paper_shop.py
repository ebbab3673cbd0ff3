"""Shops small enough to work out on paper, for the tests of decisions. Today is a Monday, and days count from it."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import tomlkit

from shelfcast.data.dataset import read_dataset
from shelfcast.database import connect, write_table
from shelfcast.decisions import tables
from shelfcast.decisions.rationing import within_budget
from shelfcast.decisions.replenishment import Basis, replenish
from shelfcast.decisions.shop import catalog_of, read_shop
from shelfcast.sales.forecast import TOTAL_LEVELS, WeeklyForecast, recent_average
from shelfcast.sales.trade import Trade
from shelfcast.settings import read_settings

TODAY = date(2024, 9, 2)
WEEKLY = {"weekly": {"task": "weekly", "table": "catalog", "id": "sku"}}


def day(offset):
    return pd.Timestamp(TODAY) + pd.Timedelta(days=offset)


def sold(sku, a_day=2, days=140, store="", price=10.0):
    """A line for each day up to yesterday. Units and price may be arrays, oldest first."""
    lines = {"sku": sku, "store": store, "day": day(0) + pd.to_timedelta(np.arange(-days, 0), "D")}
    return pd.DataFrame(lines | {"units": a_day, "price": price}).query("units != 0")


def moved(*rows):
    """Counts or receipts, from rows of sku, day, units and perhaps store."""
    rows = [(sku, day(offset), units, *(store or [""])) for sku, offset, units, *store in rows]
    return pd.DataFrame(rows, columns=["sku", "day", "units", "store"])


def write_shop(folder, sales, catalog=None, models=WEEKLY, report=None, **others):
    sales = pd.concat(sales)
    catalog = pd.DataFrame({"sku": sales["sku"].unique(), "cost": 4.0}) if catalog is None else catalog
    engine, sections = connect("sqlite:///shop.db", folder, create=True), {}
    for name, frame in {"catalog": catalog, "sales": sales, **others}.items():
        write_table(engine, name, [frame], "replace")
        sections[name] = {"table": name}
        if "day" in frame:
            sections[name] |= {"product": "sku", "time": "day", "units": "units"}
            sections[name] |= {"location": "store"} if (frame["store"] != "").any() else {}
    del sections["catalog"]
    sections["sales"] |= {"price": "price", "exclude": ["POST"]}
    fields = {"database": "sqlite:///shop.db", "models": models, "report": report or {}, **sections}
    (folder / "shelfcast.toml").write_text(tomlkit.dumps(fields))
    return read_settings(folder / "shelfcast.toml")


def without_doubt(expected):
    totals = expected.cumsum(axis=1)[..., None].repeat(len(TOTAL_LEVELS), axis=2)
    return WeeklyForecast(expected, expected, expected, expected, totals)


def certain(series, elasticity=0):
    """The recent average, with no spread. A planned price moves it, from a regular one of 10."""
    expected = recent_average(series, 13).expected
    if series.planned_prices is not None:
        expected = expected * np.nan_to_num(series.planned_prices[:, -13:] / 10, nan=1) ** -elasticity
    return without_doubt(expected)


def decide(settings, today=TODAY, **basis):
    """The decisions by id, location and action, and the stock by id and location, under a forecast that is certain."""
    trade = Trade(settings, today)
    dataset = read_dataset(settings, "weekly", trade)
    catalog = catalog_of(settings, dataset)
    shop = read_shop(trade, [catalog]).with_successors(catalog, dataset.settings)
    found = replenish(shop, replace(Basis(dataset.series, certain, 0.9), **basis))
    [orders] = within_budget(settings.report.budget, [found.orders.assign(model="weekly", version="1")])
    marked = tables.markdown_rows(found.markdowns.assign(model="weekly", version="1"))
    decisions = pd.concat([tables.order_rows(orders), marked]).set_index(["id", "location", "action"])
    return decisions.sort_index(), tables.stock_rows(orders).set_index(["id", "location"]).sort_index()
