"""Times `shelfcast report` on a synthetic shop, and gives the size of its files.

Usage: python benchmarks/report.py [PRODUCTS]
"""

import subprocess
import sys
import tempfile
import time
from datetime import date
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
import tomlkit

from shelfcast.database import connect, write_table
from shelfcast_cli.demo.assortment import HISTORY_DAYS, make_assortment
from shelfcast_cli.demo.drawings import draw_photo
from shelfcast_cli.demo.reviews import make_reviews
from shelfcast_cli.demo.shop import DATABASE, SETTINGS

WEEKLY_SHARES = (0.24, 0.2, 0.17, 0.15, 0.13, 0.11)
CATALOG = ["sku", "style", "title", "description", "brand", "category", "details", "list_price", "unit_cost"]


def write_large_shop(folder: Path, products: int) -> None:
    """The demo's range with a line of sales a week, since its daily trade would take longer to make than to report."""
    random, today = Random(0), np.datetime64(date.today())
    assortment = make_assortment(products, random)
    assortment["launched_on"] = today + assortment["launch"].to_numpy()
    assortment["photo"] = assortment["noun"] + "-" + assortment["colour"] + "-" + assortment["pattern"] + ".jpg"
    for look in assortment.drop_duplicates("photo").itertuples():
        draw_photo(look.noun, look.colour, look.pattern).save(folder / look.photo)

    sales = pd.concat(
        assortment[["sku"]].assign(
            sold_at=assortment["launched_on"] + pd.Timedelta(weeks=week),
            quantity=np.random.default_rng(week).poisson(assortment["demand"] * share),
            unit_price=assortment["list_price"],
        )
        for week, share in enumerate(WEEKLY_SHARES)
    )
    sales = sales[sales["sold_at"].between(today - HISTORY_DAYS, today - 1)].reset_index(drop=True)
    tables = {
        "catalog": assortment[[*CATALOG, "photo", "launched_on", "qty_ordered"]],
        "sales": sales,
        "receipts": assortment[["sku"]].assign(
            received_on=assortment["launched_on"], quantity=assortment["qty_ordered"]
        ),
        "reviews": make_reviews(assortment, sales, random).drop(columns="mismatched").iloc[::2],
    }
    engine = connect(DATABASE, folder, create=True)
    for name, rows in tables.items():
        write_table(engine, name, [rows], "fail")

    settings = tomlkit.parse(SETTINGS.format(database=DATABASE, method="linear", inputs="tabular"))
    del settings["stock"]
    for model in settings["models"].values():
        model["ignore"] = [column for column in model["ignore"] if column in tables[model["table"]]]
    (folder / "shelfcast.toml").write_text(tomlkit.dumps(settings))


def main(products: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_large_shop(folder, products)
        command = [sys.executable, "-m", "shelfcast_cli"]
        subprocess.run([*command, "run"], cwd=folder, check=True, stdout=sys.stderr)
        started = time.perf_counter()
        subprocess.run([*command, "report"], cwd=folder, check=True, stdout=sys.stderr)
        seconds = time.perf_counter() - started
        page, workbook = ((folder / "reports" / name).stat().st_size / 1e6 for name in ("index.html", "report.xlsx"))
    print("| Synthetic products | Models | `shelfcast report` | `index.html` | `report.xlsx` |\n|---|---|---|---|---|")
    print(f"| {products:,} | 3, linear | {seconds:.1f} s | {page:.1f} MB | {workbook:.1f} MB |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
