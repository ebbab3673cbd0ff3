"""A small synthetic shop with two stores, steady and slow sellers, and promotions whose effect is known."""

from datetime import date

import numpy as np
import pandas as pd
import tomlkit

from shelfcast.database import connect, write_table

MONDAY = pd.Timestamp(date.today()).to_period("W").start_time
LEVELS = {"Tea": 40.0, "Mugs": 8.0, "Kettles": 0.6}
ELASTICITY = 2
STORES = {"North": 1.5, "South": 0.5}


def tables(products=30, weeks=60, seed=0):
    """Weekly totals up to last week. One week in seven is 30% off, and the last product has never sold."""
    random = np.random.default_rng(seed)
    catalog = pd.DataFrame({"sku": [f"P{n:02}" for n in range(products)], "kind": np.resize(list(LEVELS), products)})
    mondays = MONDAY + pd.to_timedelta(np.arange(-weeks, 4) * 7, "D")
    grid = catalog[:-1].merge(pd.DataFrame({"week": mondays}), how="cross")
    grid["price"] = np.where(random.random(len(grid)) < 1 / 7, 7.0, 10.0)
    plans = grid.loc[grid["price"] < 10, ["sku", "week", "price"]]
    sales = grid[grid["week"] < MONDAY].merge(pd.DataFrame({"store": list(STORES)}), how="cross")
    mean = sales["kind"].map(LEVELS) * sales["store"].map(STORES) * (sales["price"] / 10) ** -ELASTICITY
    return {"catalog": catalog, "sales": sales.drop(columns="kind").assign(units=random.poisson(mean)), "plans": plans}


def open_shop(folder, frames, url="sqlite:///shop.db", **model):
    folder.mkdir(exist_ok=True)
    for name, frame in frames.items():
        write_table(connect(url, folder, create=True), name, [frame], "replace")
    by_week = {"product": "sku", "time": "week"}
    sections = {
        "sales": {**by_week, "units": "units", "price": "price", "location": "store"},
        "stock": {**by_week, "units": "on_hand", "location": "store"},
        "plans": {**by_week, "price": "price"},
    }
    settings = {name: {"table": name, **own} for name, own in sections.items() if name in frames}
    models = {"weekly": {"task": "weekly", "table": "catalog", "id": "sku", "weeks": 4, **model}}
    (folder / "shelfcast.toml").write_text(tomlkit.dumps({"database": url, "models": models, **settings}))
    return folder
