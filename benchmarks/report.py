"""Times the report of a synthetic shop: writing it, opening it in Chromium, and finding a product.

Usage: python benchmarks/report.py [PRODUCTS]...
"""

import shutil
import subprocess
import sys
import tempfile
import time
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from playwright.sync_api import sync_playwright

from shelfcast.database import connect, write_table

DATABASE = "sqlite:///shop.db"
SETTINGS = f"""
database = "{DATABASE}"
[report]
currency = "USD"
supplier = "supplier"
[models]
weekly = {{task="weekly", table="catalog", id="sku", method="linear", ignore=["title", "photo"]}}
launch = {{task="sell_through", table="catalog", id="sku", time="launched_on", method="linear", ignore=["photo"]}}
price = {{task="price", table="catalog", id="sku", target="list_price", method="linear", ignore=["photo", "unit_cost"]}}
rating = {{task="rating", table="reviews", id="review_id", target="stars", method="linear", ignore=["sku"]}}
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
WEEKS, PHOTOS = 60, 5_000
NOUNS = np.array(["Mug", "Lamp", "Scarf", "Tote", "Candle", "Vase", "Apron", "Cushion", "Notebook", "Basket"])
STYLES = np.array(["Harbour", "Meadow", "Summit", "Orchard", "Prairie", "Lagoon", "Grove", "Dune"])
OPINIONS = np.array(["Broke in a day.", "Flimsy and dull.", "It will do.", "Good and sturdy.", "I love it, perfect."])
READY = "main[aria-busy=false]"
# Timed inside the page, up to the frame that shows the result.
FIND = """async (code) => {
  const search = document.querySelector("search input"), painted = () => new Promise(requestAnimationFrame);
  const started = performance.now();
  search.value = code;
  search.dispatchEvent(new Event("input"));
  await painted();
  const found = performance.now();
  document.querySelector("[role=option]").click();
  while (!document.querySelector("dialog[open] svg")) await painted();
  return [(found - started) / 1000, (performance.now() - found) / 1000];
}"""


def write_large_shop(folder: Path, products: int) -> None:
    """Most products sell a unit or two a week, on one day of it. One in twenty has not launched."""
    random, today = np.random.default_rng(0), np.datetime64(date.today())
    numbers = np.arange(products)
    noun, style = (random.integers(len(names), size=products) for names in (NOUNS, STYLES))
    price = ((8 + 5 * noun) * random.lognormal(0, 0.15, products)).round(2)
    launch = today + np.where(numbers % 20 == 0, 21, -random.integers(1, 10 * WEEKS, products))
    catalog = pd.DataFrame(
        {
            "sku": [f"P{number:06}" for number in numbers],
            "title": STYLES[style] + " " + NOUNS[noun] + " " + random.integers(1000, size=products).astype(str),
            "category": "Home/" + NOUNS[noun] + "s/" + STYLES[style],
            "supplier": "Supplier " + random.integers(products // 500 + 5, size=products).astype(str),
            "list_price": price,
            "unit_cost": (0.4 * price).round(2),
            "launched_on": launch,
            "photo": [f"{number % PHOTOS}.jpg" for number in numbers],
        }
    )
    for number in range(min(products, PHOTOS)):  # blotches, which take as many bytes as a photo of a product
        blotches = Image.fromarray(random.integers(256, size=(8, 8, 3), dtype=np.uint8))
        blotches.resize((400, 400), Image.Resampling.BICUBIC).save(folder / f"{number}.jpg")

    pace = (0.3 + 0.2 * style) * random.lognormal(0, 0.8, products)
    days = today - 1 - 7 * np.arange(WEEKS) - random.integers(7, size=(products, WEEKS))
    units = random.poisson(pace[:, None], days.shape) * (days >= launch[:, None])
    sold, week = np.nonzero(units)
    sku, stars = catalog["sku"].to_numpy(), random.integers(1, 6, products // 2)
    bought = units.sum(axis=1) + random.poisson(6 * pace)
    tables = {
        "catalog": catalog,
        "sales": pd.DataFrame({"sku": sku[sold], "day": days[sold, week], "units": units[sold, week]}).assign(
            price=price[sold]
        ),
        "receipts": pd.DataFrame({"sku": sku, "day": launch, "units": bought}),
        "reviews": pd.DataFrame({"review_id": numbers[: len(stars)], "sku": random.choice(sku, len(stars))}).assign(
            stars=stars, text=OPINIONS[stars - 1] + " It came in " + random.integers(99, size=len(stars)).astype(str)
        ),
    }
    engine = connect(DATABASE, folder, create=True)
    for name, rows in tables.items():
        write_table(engine, name, [rows], "fail")
    (folder / "shelfcast.toml").write_text(SETTINGS)


def time_in_browser(page_file: Path, code: str) -> list[float]:
    """The seconds until the overview is drawn, until a search shows its result, and until that product's view."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        started = time.perf_counter()
        page.goto(page_file.as_uri())
        page.wait_for_selector(READY)
        return [time.perf_counter() - started, *page.evaluate(FIND, code)]


def measure(products: int) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_large_shop(folder, products)
        command = [sys.executable, "-m", "shelfcast_cli"]
        subprocess.run([*command, "run"], cwd=folder, check=True, stdout=sys.stderr)
        started = time.perf_counter()
        subprocess.run([*command, "report"], cwd=folder, check=True, stdout=sys.stderr)
        written = time.perf_counter() - started
        files = [folder / "reports" / name for name in ("index.html", "report.xlsx")]
        seconds = [written, *time_in_browser(files[0], f"P{products - 1:06}")]
        cells = [*(f"{each:.2f} s" for each in seconds), *(f"{file.stat().st_size / 1e6:.1f} MB" for file in files)]
    return f"| {products:,} | {' | '.join(cells)} |"


if __name__ == "__main__":
    print("| Synthetic products | Written | Opened | Product found | Its view drawn | `index.html` | `report.xlsx` |")
    print("|--:" * 7 + "|")
    for size in map(int, sys.argv[1:] or (5_000, 100_000)):
        print(measure(size), flush=True)
