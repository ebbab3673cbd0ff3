"""Training and scoring from PostgreSQL at a real retailer's size, and at a tenth of it.

    python benchmarks/scale.py ../shared/data/listings/train.parquet

The listings are synthetic: drawn again and again from the file's, with words respelt so that the vocabulary grows with
the table as a real one does. Copies of one listing fall on both sides of the split, so the error is not reported.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shelfcast.database import connect, write_table

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "support"))
from servers import PostgreSQL

BATCH_ROWS = 25_000
RESPELT_SHARE = 0.05
SETTINGS = """
database = "{url}"

[models.price]
task = "price"
table = "listings"
id = "id"
target = "price"
method = "{method}"
"""


def load_listings(file: Path, count: int, url: str) -> None:
    write_table(connect(url, Path()), "listings", synthetic_listings(pd.read_parquet(file), count), "fail")


def synthetic_listings(source: pd.DataFrame, count: int) -> Iterator[pd.DataFrame]:
    random = np.random.default_rng(0)
    worded = [name for name, cells in source.select_dtypes("str").items() if cells.nunique() > len(source) / 4]
    for start in range(0, count, BATCH_ROWS):
        rows = source.sample(min(BATCH_ROWS, count - start), replace=True, random_state=random).reset_index(drop=True)
        yield rows.assign(
            id=start + rows.index,
            price=(rows["price"] * random.lognormal(0, 0.1, len(rows))).round(2),
            **{name: reworded(rows[name], random) for name in worded},
        )


def reworded(texts: pd.Series, random: np.random.Generator) -> pd.Series:
    """Some words gain an ending. Most endings are common and a few are rare, so new words never stop coming."""
    lines = pc.split_pattern(pa.array(texts.fillna("").tolist()), " ")
    words = lines.flatten()
    numbered = pa.array(random.zipf(1.5, len(words))).cast(pa.string())
    respelt = pc.binary_join_element_wise(words, numbered, "x")
    words = pc.if_else(pa.array(random.random(len(words)) < RESPELT_SHARE), respelt, words)
    return pc.binary_join(pa.ListArray.from_arrays(lines.offsets, words), " ").to_pandas()


def measure(folder: Path, *arguments: str) -> tuple[float, float]:
    """The command's seconds, and its peak memory in GB. The server's memory is not counted."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "shelfcast_cli", *arguments], cwd=folder, stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"shelfcast {arguments[0]} failed.")
    return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("listings", type=Path, help='a Parquet file with a column "price"')
    parser.add_argument("--rows", type=int, nargs="+", default=[150_000, 1_500_000])
    parser.add_argument("--method", default="auto")
    options = parser.parse_args()
    for name in ("SHELFCAST_DATABASE", "SHELFCAST_RESULTS_DATABASE"):
        os.environ.pop(name, None)

    print("| Synthetic listings | `train` | Peak memory | `score --table --to-table` | Rows/s | Peak memory |")
    print("|---:|---:|---:|---:|---:|---:|")
    # Linux starts a child's peak memory at its parent's, so the listings are made in a process of their own.
    with PostgreSQL() as server:
        for count in options.rows:
            with tempfile.TemporaryDirectory() as name:
                folder, url = Path(name), server.create_database()
                with ProcessPoolExecutor(1) as loader:
                    loader.submit(load_listings, options.listings, count, url).result()
                (folder / "shelfcast.toml").write_text(SETTINGS.format(url=url, method=options.method))
                training, training_memory = measure(folder, "train")
                scoring, scoring_memory = measure(
                    folder, "score", "price", "--table", "listings", "--to-table", "prices"
                )
                print(
                    f"| {count:,} | {training:.0f} s | {training_memory:.2f} GB "
                    f"| {scoring:.1f} s | {count / scoring:,.0f} | {scoring_memory:.2f} GB |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
