"""A small synthetic shop whose figures can be worked out by hand, and the report as its readers see it."""

import html
import re
import sqlite3
from contextlib import closing
from datetime import date, timedelta
from functools import cache

import numpy as np
import pandas as pd
from python_calamine import CalamineWorkbook

SETTINGS = """
database = "sqlite:///shop.db"
sales = {table = "sales", product = "sku", location = "store", time = "day", units = "units", price = "price"}
receipts = {table = "receipts", product = "sku", location = "store", time = "day", units = "units"}
overrides = {table = "overrides"}
[report]
currency = "GBP"
supplier = "vendor"
[models.demand]
task = "sell_through"
table = "catalog"
id = "sku"
time = "launch"
method = "linear"
ignore = ["name", "list_price", "vendor", "cost"]
[models.price]
task = "price"
table = "catalog"
id = "sku"
target = "list_price"
method = "linear"
ignore = ["name", "vendor", "cost", "launch"]
[models.weekly]
task = "weekly"
table = "catalog"
id = "sku"
weeks = 5
method = "linear"
ignore = ["name", "category", "brand", "vendor", "list_price", "cost", "launch"]
"""
FAST, DISCOUNTED, TEA = "0160", "0161", "0162"
MONDAY = date.today() - timedelta(date.today().weekday())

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

SUPPLIERS = ("Northmill", "=Porto/Textil: [EU]")
LONG_NAME = "Hand-thrown stoneware teapot with an infuser, a bamboo handle and four matching cups in a gift box"

# name: (the units and price of each day on sale, left in stock)
IN_SEASON = {"Fast": ([(5, 10)] * 21, 20), "Discounted": ([(1, 10)] * 14 + [(10, 7)] * 7, 16)}
# name: (units a day in the North and in the South, left in each)
STEADY = {
    "Tea": (5, 2, 20),
    "Empty shelf": (3, 1, 0),
    LONG_NAME: (4, 1, 5),
    **{f"Mug {n}": (1 + n % 3, 1, n) for n in range(1, 12)},
}
STEADY_DAYS = 390


def write_corner_shop(folder):
    """Acme launches sell three times what Bolt's do, at twice the price. Ten with hostile names are yet to launch."""
    random = np.random.default_rng(0)
    catalog, sales, receipts = [], [], []

    def day(ago):
        return (date.today() - timedelta(ago)).isoformat()

    def add(name, ago):
        sku, acme = f"{len(catalog):04}", len(catalog) % 2
        price = round((20 if acme else 10) * random.lognormal(0, 0.05), 2)
        category, supplier = CATEGORIES[len(catalog) // 2 % 2], SUPPLIERS[len(catalog) % 3 == 0]
        catalog.append((sku, name, category, "Acme" if acme else "Bolt", supplier, price, 4, day(ago)))
        return sku, price

    def sell(sku, store, days, left, ago):
        sales.extend((sku, store, day(ago - n), units, paid) for n, (units, paid) in enumerate(days))
        receipts.append((sku, store, day(ago), sum(units for units, _ in days) + left))

    for n in range(160):
        sku, price = add(f"Past {n}", 370 - 2 * n)
        sell(sku, "North", [(int((60 if n % 2 else 20) * random.lognormal(0, 0.15)), price)], 1, 370 - 2 * n)
    for name, (days, left) in IN_SEASON.items():
        sell(add(name, len(days))[0], "North", days, left, len(days))
    for name, (north, south, left) in STEADY.items():
        sku, price = add(name, 900)
        for store, units in (("North", north), ("South", south)):
            sell(sku, store, [(units, price)] * STEADY_DAYS, left, STEADY_DAYS)
    for name in HOSTILE_NAMES:
        sku, _ = add(name, -30)
        receipts.extend([(sku, "North", day(-5), 15)] * (name == "007"))
    receipts.append((TEA, "North", day(-5), 12))

    with closing(sqlite3.connect(folder / "shop.db")) as database:
        for table, rows, columns in (
            ("catalog", catalog, "sku name category brand vendor list_price cost launch"),
            ("sales", sales, "sku store day units price"),
            ("receipts", receipts, "sku store day units"),
            ("overrides", [(TEA, "North", None, None, 100)], "id location from_date to_date weekly_units"),
        ):
            pd.DataFrame(rows, columns=columns.split()).to_sql(table, database, index=False)
    (folder / "shelfcast.toml").write_text(SETTINGS)


@cache
def after_a_night(parent, shelfcast):
    """The corner shop's folder. Tests that change it take a copy."""
    (folder := parent / "corner_shop").mkdir()
    write_corner_shop(folder)
    result = shelfcast("run", cwd=folder)
    assert result.status == 0, result.err
    assert "could not be made" not in page_text(folder)
    return folder


def query(folder, sql):
    with closing(sqlite3.connect(folder / "shop.db")) as database:
        return pd.read_sql(sql, database)


def change(folder, script):
    with closing(sqlite3.connect(folder / "shop.db")) as database:
        database.executescript(script)


def sheets(folder):
    with CalamineWorkbook.from_path(folder / "reports/report.xlsx") as book:
        grids = {name: book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names}
    return {name: pd.DataFrame(rows[1:], columns=rows[0]).replace("", None) for name, rows in grids.items()}


def summary(folder):
    """The workbook's first sheet: each label's value and words."""
    return {label: (value, words) for label, value, words in sheets(folder)["Overview"].to_numpy()}


def page_text(folder):
    """As a mail program's preview shows it, which runs no scripts."""
    page = (folder / "reports/index.html").read_text(encoding="utf-8")
    main = re.sub(r"</?(span|code)\b[^>]*>", "", page[page.index("<main>") : page.index("</main>")])
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", main)).split())
