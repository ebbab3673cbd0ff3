"""Trains the weekly model on many synthetic series of three years from PostgreSQL, and scores ten times as many.

python benchmarks/weekly_scale.py [SERIES...]
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from scale import PostgreSQL, measure

from shelfcast.database import connect, write_table

WEEKS, STORES, COPIES = 156, 20, 10
SETTINGS = """
database = "{url}"
models.weekly = {{ task = "weekly", table = "catalog", id = "sku" }}
sales = {{ table = "sales", product = "sku", location = "store", time = "week", units = "units", price = "price" }}
"""


def sales(products):
    """Weekly totals of slow and fast sellers, with a season for each department and a promotion now and then."""
    random = np.random.default_rng(0)
    mondays = pd.Timestamp(date.today()).to_period("W").start_time - pd.to_timedelta(7 * np.arange(WEEKS, 0, -1), "D")
    for first in range(0, products, 200):
        sku, store, week = np.indices((count := min(200, products - first), STORES, WEEKS)).reshape(3, -1)
        price = np.where(random.random((count, WEEKS)) < 0.08, 7.5, 10.0)[sku, week]
        season = 1 + 0.4 * np.sin(2 * np.pi * (week / 52 + (sku + first) % 30 / 30))
        units = random.poisson(
            random.lognormal(0, 1.3, count)[sku] * (0.5 + store / STORES) * season * (price / 10) ** -2
        )
        yield pd.DataFrame({"sku": sku + first, "store": store, "week": mondays[week], "units": units, "price": price})[
            units > 0
        ]


def load(url, products):
    engine, skus = connect(url, Path()), np.arange(products)
    write_table(engine, "catalog", [pd.DataFrame({"sku": skus, "department": [f"D{n % 30}" for n in skus]})], "fail")
    write_table(engine, "sales", sales(products), "fail")


def repeat(source, target):
    table = pq.read_table(source)
    with pq.ParquetWriter(target, table.schema) as writer:
        for _ in range(COPIES):
            writer.write_table(table, 20_000)


def apart(job, *arguments):
    """In a process of its own, or its memory would count towards the commands' peaks."""
    with ProcessPoolExecutor(1) as pool:
        pool.submit(job, *arguments).result()


def show(job, series, seconds, memory):
    print(f"| {job} | {series:,} | {seconds:.0f} s | {memory:.1f} GB |", flush=True)


if __name__ == "__main__":
    for count in map(int, sys.argv[1:] or (10_000, 100_000)):
        with PostgreSQL() as server, tempfile.TemporaryDirectory() as scratch:
            folder, url = Path(scratch), server.create_database()
            apart(load, url, count // STORES)
            (folder / "shelfcast.toml").write_text(SETTINGS.format(url=url))
            show("`train`", count, *measure(folder, "train"))
            measure(folder, "dataset", "weekly", "--out", "series.parquet")
            apart(repeat, folder / "series.parquet", folder / "many.parquet")
            scoring = measure(folder, "score", "weekly", "--input", "many.parquet", "--out", "answers.parquet")
            show("`score`, Parquet to Parquet", COPIES * count, *scoring)
