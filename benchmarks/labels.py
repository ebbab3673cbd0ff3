"""Time and peak memory of `shelfcast dataset` from PostgreSQL, as the synthetic order lines grow tenfold.

    python benchmarks/labels.py

The shop stays the same: 20,000 products launch evenly over two years and sell for 20 weeks. No table has an index.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from scale import measure
from sqlalchemy import text

from shelfcast.database import connect

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "support"))
from servers import PostgreSQL

SHOP = """
SELECT setseed(0);
CREATE UNLOGGED TABLE catalog AS
SELECT 'P' || n AS sku, 'Product ' || n AS title FROM generate_series(0, 19999) AS n;

CREATE UNLOGGED TABLE sales AS
SELECT 'P' || greatest(0, n::bigint * 20000 / :lines - (random() * 20000 * 140 / 730)::int) AS sku,
       timestamp '2022-01-01' + n * (interval '730 days' / :lines) AS sold_at,
       CASE WHEN n % 25 = 0 THEN -1 ELSE 1 + n % 3 END AS quantity,
       CASE WHEN n % 499 = 0 THEN 0 ELSE 9.99 END::numeric(10, 2) AS unit_price
FROM generate_series(0, :lines - 1) AS n;
ANALYZE;
"""
SETTINGS = """
database = "{url}"

[models.demand]
task = "sell_through"
table = "catalog"
id = "sku"
known_weeks = 2

[sales]
table = "sales"
product = "sku"
time = "sold_at"
units = "quantity"
price = "unit_price"
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--lines", type=int, nargs="+", default=[2_000_000, 20_000_000])
    options = parser.parse_args()
    os.environ.pop("SHELFCAST_DATABASE", None)

    print("| Synthetic order lines | `dataset` | Lines/s | Peak memory |")
    print("|---:|---:|---:|---:|")
    with PostgreSQL() as server, tempfile.TemporaryDirectory() as name:
        for lines in options.lines:
            folder, url = Path(name), server.create_database()
            with connect(url, folder).begin() as connection:
                connection.execute(text(SHOP), {"lines": lines})
            (folder / "shelfcast.toml").write_text(SETTINGS.format(url=url))
            seconds, memory = measure(folder, "dataset", "demand", "--out", "labels.parquet")
            print(f"| {lines:,} | {seconds:.1f} s | {lines / seconds:,.0f} | {memory * 1000:.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
