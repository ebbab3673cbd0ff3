"""Bulk writes and streamed reads beside pandas' own, at two sizes to show how memory grows.

python benchmarks/databases.py [--rows 1000000]
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sqlalchemy import select

from shelfcast.database import connect, read_batches, selectable, write_table
from shelfcast.settings import Source

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))
from servers import PostgreSQL

BATCH_ROWS = 50_000


def batches(rows):
    """Synthetic products."""
    random = np.random.default_rng(0)
    for start in range(0, rows, BATCH_ROWS):
        numbers = pd.Series(np.arange(start, min(start + BATCH_ROWS, rows)))
        yield pd.DataFrame(
            {
                "id": numbers,
                "title": "Washed linen shirt, no. " + numbers.astype("str"),
                "brand": "Brand " + (numbers % 900).astype("str"),
                "price": random.uniform(1, 200, len(numbers)).round(2),
                "added": pd.Timestamp("2024-01-01") + pd.to_timedelta(numbers, "s"),
            }
        )


def shelfcast_write(engine, rows):
    write_table(engine, "ours", batches(rows), "replace")


def pandas_write(engine, rows):
    with engine.begin() as connection:
        for number, batch in enumerate(batches(rows)):
            batch.to_sql("theirs", connection, if_exists="append" if number else "replace", index=False)


def shelfcast_read(engine, rows):
    assert sum(map(len, read_batches(engine, select(selectable(engine, Source(table="ours"), "ours"))))) == rows


def pandas_read(engine, rows):
    with engine.connect().execution_options(stream_results=True) as connection:
        assert sum(map(len, pd.read_sql_table("ours", connection, chunksize=BATCH_ROWS))) == rows


def measure(job, url, rows):
    engine, start = connect(url, Path(), create=True), time.perf_counter()
    job(engine, rows)
    return rows / (time.perf_counter() - start), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--rows", type=int, default=1_000_000)
    most = parser.parse_args().rows
    print("| Database | Job | Rows | Shelfcast, rows/s | pandas, rows/s | Shelfcast's peak memory, MB |")
    print("|---|---|--:|--:|--:|--:|")
    jobs = {"write": (shelfcast_write, pandas_write), "read": (shelfcast_read, pandas_read)}
    processes = multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1)  # each job has its own peak
    with PostgreSQL() as server, tempfile.TemporaryDirectory() as folder, processes:
        for database, url in {"SQLite": f"sqlite:///{folder}/shop.db", "PostgreSQL": server.create_database()}.items():
            for rows in (most // 10, most):
                for name, rivals in jobs.items():
                    (ours, memory), (theirs, _) = (processes.apply(measure, (job, url, rows)) for job in rivals)
                    print(f"| {database} | {name} | {rows:,} | {ours:,.0f} | {theirs:,.0f} | {memory:,.0f} |")


if __name__ == "__main__":
    main()
