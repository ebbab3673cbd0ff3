"""Launch forecasts on a real shop's history, by `shelfcast backtest` with default settings.

    python benchmarks/backtest.py [DATE]...

At each date a model is trained on what was known then, and judged on the next 150 launches, or as many as followed.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from one_set import GIFT_SALES, gift_shop, set_up

from shelfcast.monitoring import metrics

DATES = ("2011-07-01", "2011-08-01", "2011-09-01", "2011-10-01")
LAUNCHES = 150
MODEL = {"task": "sell_through", "table": "catalog", "id": "StockCode"}
SERVICE_LEVEL = 0.8


def next_launches(folder, day):
    """One date at a time, so that a model's launches do not end at the next date."""
    command = [sys.executable, "-m", "shelfcast_cli", "backtest", "demand", "--at", day, "--out", "rows.parquet"]
    subprocess.run(command, cwd=folder, stdout=sys.stderr, check=True)
    return pd.read_parquet(folder / "rows.parquet")[:LAUNCHES]


def figures(rows, prefix):
    answers = rows.assign(**{name.removeprefix(prefix): rows[name] for name in rows if name.startswith(prefix)})
    loss = np.mean(metrics.pinball(rows["actual"], answers["recommended_buy"], SERVICE_LEVEL))
    shares = metrics.total_ratio(answers), metrics.coverage(answers)
    return f"{metrics.rmsle(answers):.2f}", *(f"{share:.0%}" for share in shares), f"{loss:.0f}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        set_up(Path(scratch), gift_shop(), {"sales": GIFT_SALES, "models": {"demand": MODEL}})
        by_date = {day: next_launches(Path(scratch), day) for day in sys.argv[1:] or DATES}
    print("| Date | Launches | RMSLE | Total | Inside range | Pinball loss of the buy |\n|---|--:|--:|--:|--:|--:|")
    for day, rows in {**by_date, "All": pd.concat(by_date.values())}.items():
        pairs = (f"{ours} ({rule})" for ours, rule in zip(figures(rows, ""), figures(rows, "baseline_"), strict=True))
        print("|", " | ".join([day, str(len(rows)), *pairs]), "|")
