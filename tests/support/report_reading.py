"""A small synthetic shop whose figures can be worked out by hand, and the report as its readers see it."""

import html
import re
import sqlite3
from contextlib import closing
from datetime import date, timedelta

import numpy as np
import pandas as pd
from python_calamine import CalamineWorkbook

SETTINGS = """
database = "sqlite:///shop.db"
[report]
currency = "GBP"
lead_weeks = 2
[models.demand]
task = "sell_through"
table = "catalog"
id = "sku"
time = "launch"
method = "linear"
ignore = ["name", "list_price"]
[models.price]
task = "price"
table = "catalog"
id = "sku"
target = "list_price"
method = "linear"
ignore = ["name", "launch"]
[sales]
table = "sales"
product = "sku"
time = "day"
units = "units"
price = "price"
[receipts]
table = "receipts"
product = "sku"
time = "day"
units = "units"
"""

HOSTILE_NAMES = [
    "<script>document.title = 'hacked'</script>",
    "</script><img src=https://shop.invalid/x.png>",
    "=SUM(A1)",
    "+1-2",
    "https://shop.invalid/",
    '"><svg onload=alert(1)>',
    "<r><t>rich & broken</r>",
    "{{ 7 * 7 }} {0} %s",
    "007",
    "Café 🧶 毛衣",
]
HOSTILE_CATEGORY = "</text><script>alert(1)</script>"
CATEGORIES = ("constructor", HOSTILE_CATEGORY)

# name: (the units and price of each day on sale, received at launch, on order)
IN_SEASON = {
    "Fast": ([(5, 10)] * 21, 125, 10),
    "Nearly covered": ([(5, 10)] * 21, 185, 10),
    "On its way": ([(5, 10)] * 21, 125, 100),
    "Discounted": ([(1, 10)] * 14 + [(10, 7)] * 7, 100, 0),
    "Empty shelf": ([(10, 10)] * 7 + [(0, 10)] * 14, 70, 0),
    "Slow": ([(1, 10)] * 21, 200, 0),
    "Last week": ([(5, 10)] * 35, 180, 0),
    "Just launched": ([(0, 10)] * 3, 500, 0),
}


def write_corner_shop(folder):
    """Acme sells three times what Bolt does, at twice the price. Ten products with hostile names are yet to launch."""
    random = np.random.default_rng(0)
    catalog, sales, receipts = [], [], []

    def day(ago):
        return (date.today() - timedelta(ago)).isoformat()

    def add(name, ago, days=(), received=0, on_order=0):
        sku, acme = f"{len(catalog):04}", len(catalog) % 2
        price = round((20 if acme else 10) * random.lognormal(0, 0.05), 2)
        catalog.append((sku, name, CATEGORIES[len(catalog) // 2 % 2], "Acme" if acme else "Bolt", price, day(ago)))
        sales.extend((sku, day(ago - n), units, paid) for n, (units, paid) in enumerate(days) if units)
        receipts.extend((sku, day(when), units) for when, units in ((ago, received), (-5, on_order)) if units)

    for n in range(160):
        units = int((60 if n % 2 else 20) * random.lognormal(0, 0.15))
        add(f"Past {n}", 370 - 2 * n, [(units, 10)], 200)
    for name, (days, received, on_order) in IN_SEASON.items():
        add(name, len(days), days, received, on_order)
    for name in HOSTILE_NAMES:
        add(name, -10, on_order=15 * (name == "007"))

    with closing(sqlite3.connect(folder / "shop.db")) as database:
        for table, rows, columns in (
            ("catalog", catalog, "sku name category brand list_price launch"),
            ("sales", sales, "sku day units price"),
            ("receipts", receipts, "sku day units"),
        ):
            pd.DataFrame(rows, columns=columns.split()).to_sql(table, database, index=False)
    (folder / "shelfcast.toml").write_text(SETTINGS)


def change(folder, script):
    with closing(sqlite3.connect(folder / "shop.db")) as database:
        database.executescript(script)


def sheets(folder):
    with CalamineWorkbook.from_path(folder / "reports/report.xlsx") as book:
        grids = {name: book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names}
    return {name: pd.DataFrame(rows[1:], columns=rows[0]).replace("", None) for name, rows in grids.items()}


def page_text(folder):
    page = (folder / "reports/index.html").read_text(encoding="utf-8")
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page[page.index("<main>") : page.index("</main>")])).split())
