"""A small synthetic shop whose tables a test can change from one night to the next."""

import json
import shutil
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from sqlalchemy import text

from shelfcast import load
from shelfcast.database import connect, read_frame, write_table
from shelfcast.store import versions as store

TODAY = pd.Timestamp(date.today())
DEPARTMENTS = {"Shoes": 4.2, "Tops": 3.0, "Bags": 3.7, "Socks": 1.8}
BRANDS = {"Alder": 0.0, "Birch": 0.5, "Cedar": -0.4}
PRICE = """
[models.price]
task = "price"
table = "catalog"
id = "sku"
target = "price"
method = "linear"
ignore = ["launched_on"]
"""
DEMAND = """
[models.demand]
task = "sell_through"
table = "catalog"
id = "sku"
time = "launched_on"
weeks = 2
method = "linear"

[sales]
table = "sales"
product = "sku"
time = "sold_at"
units = "quantity"
"""

# For tests that are not about the report, which takes longer to draw than these models take to train.
without_report = mock.patch("shelfcast_reports.report.write_report", lambda *_: None)


def products(count=400, seed=0, launched=(-300, 30)):
    """Launches are spread evenly over `launched`, in days from today."""
    random = np.random.default_rng(seed)
    department, brand = random.choice(list(DEPARTMENTS), count), random.choice(list(BRANDS), count)
    weight = random.lognormal(6, 0.5, count).round(1)
    level = pd.Series(department).map(DEPARTMENTS) + pd.Series(brand).map(BRANDS) + 0.4 * np.log(weight / 400)
    return pd.DataFrame(
        {
            "sku": [f"P{seed}-{number:04}" for number in range(count)],
            "department": department,
            "brand": brand,
            "weight": weight,
            "price": np.exp(level + random.normal(0, 0.25, count)).round(2),
            "launched_on": TODAY + pd.to_timedelta(np.linspace(*launched, count).round(), "D"),
        }
    )


def sales(catalog, until=-1):
    """A line a day over each product's first three weeks, up to `until` days from today."""
    random = np.random.default_rng(0)
    rate = np.exp(4.5 - catalog["department"].map(DEPARTMENTS) + random.normal(0, 0.3, len(catalog)))
    lines = catalog.assign(rate=rate).merge(pd.DataFrame({"day": pd.to_timedelta(range(21), "D")}), how="cross")
    lines = lines.assign(sold_at=lines["launched_on"] + lines["day"], quantity=random.poisson(lines["rate"]) + 1)
    return lines.loc[lines["sold_at"] <= TODAY + pd.Timedelta(days=until), ["sku", "sold_at", "quantity"]]


@dataclass(frozen=True)
class Shop:
    folder: Path
    url: str = "sqlite:///shop.db"

    def configure(self, *sections):
        self.folder.mkdir(exist_ok=True)
        (self.folder / "shelfcast.toml").write_text("\n".join([f'database = "{self.url}"', *sections]))
        return self

    def load(self, **tables):
        for name, rows in tables.items():
            write_table(connect(self.url, self.folder, create=True), name, [rows], "replace")
        return self

    def copy(self, folder):
        return Shop(shutil.copytree(self.folder, folder, dirs_exist_ok=True))

    def read(self, query):
        return read_frame(connect(self.url, self.folder), text(query))

    def execute(self, *statements):
        with connect(self.url, self.folder).begin() as connection:
            for statement in statements:
                connection.exec_driver_sql(statement)

    def store(self, model="price"):
        return self.folder / "onnx_models" / model

    def live(self, model="price"):
        return store.live_version(self.store(model))

    def versions(self, model="price"):
        return store.versions(self.store(model))

    def card(self, model="price", version=None):
        return store.read_card(self.store(model) / (version or self.live(model)))

    def answers(self, model="price"):
        return load(self.store(model)).score(products(20, seed=9))

    def summary(self):
        return json.loads((self.folder / "reports" / "last_run.json").read_text())
