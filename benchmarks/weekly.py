"""Weekly forecasts beside the peers', one after another, by the peers' own yardstick. Prints the manual's table.

python benchmarks/weekly.py [SET...] [--peers recent lightgbm autogluon] [--earlier STRETCHES]

Shelfcast's time is a whole night at each origin, in a new process: from SQLite, through training and validation, to
the written forecasts and decisions. `--earlier` moves the origins back, for trying a change without the test weeks.
"""

import argparse
import contextlib
import json
import shutil
import subprocess
import sys
import tempfile
import time
from datetime import date
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import numpy as np
import pandas as pd
import tomlkit
from orders import DATA, real_shop

import shelfcast
from shelfcast.data.dataset import read_dataset
from shelfcast.results.reads import connect_results, read_rows
from shelfcast.results.tables import WEEKLY
from shelfcast.sales.reading import is_excluded
from shelfcast.sales.trade import Trade
from shelfcast.scoring.weekly import products_by_id, series_rows
from shelfcast.settings import read_settings
from shelfcast_cli import training_log
from shelfcast_trainer.nightly import run_models

PEERS = DATA.parent / "peers" / "weekly.py"
GIFT_SHOP = {"weeks": 6, "origins": ["2011-08-01", "2011-09-12", "2011-10-24"], "known_ahead": []}


def peers_folder(name, settings, folder):
    """The set as the peers read it. The gift shop's order lines are summed by week for them, net of returns."""
    if name != "gift_shop":
        return shutil.copytree(DATA / "weekly" / name, folder, copy_function=shutil.copyfile)
    lines = pd.read_parquet(DATA / name / "sales.parquet").query("UnitPrice > 0 and InvoiceDate < '2011-12-05'")
    known = pd.read_parquet(DATA / name / "catalog.parquet")["StockCode"]
    lines = lines[lines["StockCode"].isin(known) & ~is_excluded(lines["StockCode"], settings)]
    weeks = lines["InvoiceDate"].dt.to_period("W").dt.start_time.rename("week")
    units = (
        lines.groupby([lines["StockCode"].rename("product"), weeks])["Quantity"].sum().clip(lower=0).unstack().fillna(0)
    )
    sales = units.where(units.cumsum(axis=1) > 0).stack().dropna().rename("units").reset_index().assign(location="")
    folder.mkdir()
    sales.to_parquet(folder / "sales.parquet")
    sales[["product"]].drop_duplicates().assign(shop="gifts").to_parquet(folder / "catalog.parquet")
    (folder / "job.json").write_text(json.dumps(GIFT_SHOP))
    return folder


def night(config, origin):
    with contextlib.redirect_stdout(sys.stderr):
        attempts = run_models(Trade(read_settings(config)).as_of(origin), ["weekly"], "run", training_log)
    sys.exit(max(attempt.exit_status for attempt in attempts))


def measure(settings, job):
    config, parts, seconds, scoring = settings.folder / "shelfcast.toml", [], [], []
    fields = tomlkit.loads(config.read_text())
    fields["models"]["weekly"]["weeks"] = job["weeks"]
    config.write_text(tomlkit.dumps(fields))
    settings = read_settings(config)
    for origin in job["origins"]:
        shutil.rmtree(settings.model_folder("weekly"), ignore_errors=True)
        start = time.perf_counter()
        subprocess.run([sys.executable, __file__, "--night", config, origin], check=True)
        seconds.append(time.perf_counter() - start)
        parts.append(read_rows(connect_results(settings), WEEKLY, "weekly").rename(columns={"id": "product"}))
    dataset = read_dataset(settings, "weekly", Trade(settings).as_of(date.fromisoformat(origin)))
    rows = series_rows(dataset.series, job["weeks"], products_by_id(dataset), dataset.id)
    model = shelfcast.load(settings.model_folder("weekly"))
    for _ in range(3):
        start = time.perf_counter()
        model.score(rows)
        scoring.append(time.perf_counter() - start)
    return pd.concat(parts), seconds, np.median(scoring)


def line(name, contestant, figures, night_s, forecast_s=None):
    cells = [f"{figures['wql']:.3f}", *(f"{figures[key]:.1%}" for key in ("total", "below", "above")), f"{night_s:.0f}"]
    print(
        f"| `{name}` | {contestant} |", " | ".join(cells), "|", f"{forecast_s:.2f} |" if forecast_s else "|", flush=True
    )


def contest(name, options, scratch):
    spec = spec_from_file_location("peers", PEERS)
    spec.loader.exec_module(yardstick := module_from_spec(spec))
    settings = real_shop(name, scratch)
    job, sales, _ = yardstick.load(folder := peers_folder(name, settings, scratch / "peers"))
    earlier = pd.Timedelta(weeks=job["weeks"] * options.earlier)
    job["origins"] = [str((pd.Timestamp(origin) - earlier).date()) for origin in job["origins"]]
    (folder / "job.json").write_text(json.dumps(job))
    forecasts, seconds, scoring = measure(settings, job)
    figures = yardstick.score(job, sales, forecasts.astype({"week": sales["week"].dtype}))
    line(name, "**Shelfcast**", figures, np.median(seconds), scoring)
    for peer in options.peers:
        printed = subprocess.run([options.python, PEERS, folder, peer], check=True, stdout=subprocess.PIPE).stdout
        figures = json.loads(printed.splitlines()[-1])
        first, *later = figures["seconds"]
        # AutoGluon fits at the first origin, and only forecasts at the later ones.
        line(name, peer, figures, *((first, np.mean(later)) if peer == "autogluon" else [np.median([first, *later])]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("sets", nargs="*", default=["chain", "grocery", "juice", "gift_shop"])
    parser.add_argument("--peers", nargs="*", default=["recent", "lightgbm", "autogluon"])
    parser.add_argument("--python", default=Path(__file__).resolve().parents[1] / ".venv-peers/bin/python")
    parser.add_argument("--earlier", type=int, default=0)
    parser.add_argument("--night", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.night:
        night(Path(options.night[0]), date.fromisoformat(options.night[1]))
    for name in options.sets:
        with tempfile.TemporaryDirectory() as scratch:
            contest(name, options, Path(scratch))
