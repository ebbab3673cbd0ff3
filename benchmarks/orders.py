"""What the orders cost on real sales beside a planner's rule, the service that they give, and how long deciding takes.

python benchmarks/orders.py [chain grocery gift_shop juice scale] [--models FOLDER] [--earlier STRETCHES]

Each of the last three 8-week stretches is replayed with a model trained before it: a lead of 2 weeks, weekly orders,
0.2 for a unit held a week and 1 for a lost sale. Its last 6 weeks count, since no order reaches the first two.
`--models` keeps the trained files for the next run, and `--earlier` moves back, for trying a change of policy.
"""

import argparse
import json
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import tomlkit

from shelfcast.data.dataset import read_dataset
from shelfcast.database import connect, write_table
from shelfcast.decisions.backtest import MOST_SERIES, sampled_replay
from shelfcast.decisions.night import decide_night
from shelfcast.decisions.prices import regular_price
from shelfcast.decisions.replay import BRISK
from shelfcast.decisions.shop import catalog_of, read_terms
from shelfcast.results.migrations import migrate
from shelfcast.results.reads import connect_results, read_rows
from shelfcast.results.tables import DECISIONS
from shelfcast.sales.trade import Trade
from shelfcast.scoring.model import Model
from shelfcast.scoring.weekly import forecaster, products_by_id
from shelfcast.settings import read_settings
from shelfcast_trainer.features.kinds import choose_inputs
from shelfcast_trainer.leakage.detection import find_leaks
from shelfcast_trainer.tasks import trainer_of

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
STRETCH, STRETCHES = 8, 3
SERVICE_LEVELS = (0.8, 0.9, 0.95)
TERMS = {"lead_weeks": 2, "holding_cost": 0.2, "shortage_cost": 1}
WEEKLY = {"product": "product", "location": "location", "time": "week"}
NO_PRODUCTS = ["POST", "DOT", "M", "m", "D", "S", "B", "C2", "CRUK", "AMAZONFEE", "BANK CHARGES", "PADS", "gift_*"]


def write_shop(folder, tables, sections, id_column="product"):
    for name, rows in tables.items():
        write_table(connect("sqlite:///shop.db", folder, create=True), name, [rows], "replace")
    models = {"weekly": {"task": "weekly", "table": "catalog", "id": id_column}}
    fields = {"database": "sqlite:///shop.db", "models": models, "report": TERMS, **sections}
    (folder / "shelfcast.toml").write_text(tomlkit.dumps(fields))
    return read_settings(folder / "shelfcast.toml")


def real_shop(name, folder):
    data = DATA / name if name == "gift_shop" else DATA / "weekly" / name
    tables = {table: pd.read_parquet(data / f"{table}.parquet") for table in ("catalog", "sales")}
    if name == "gift_shop":
        columns = {"product": "StockCode", "time": "InvoiceDate", "units": "Quantity", "price": "UnitPrice"}
        return write_shop(folder, tables, {"sales": {"table": "sales", **columns, "exclude": NO_PRODUCTS}}, "StockCode")
    sections = {"sales": {"table": "sales", **WEEKLY, "units": "units"}}
    if "in_stock" in tables["sales"]:
        tables["sales"]["in_stock"] = tables["sales"]["in_stock"].astype(int)
        sections["stock"] = {"table": "sales", **WEEKLY, "units": "in_stock"}
    if "price" in tables["sales"]:
        tables["plans"], sections["sales"]["price"] = tables["sales"].drop(columns="units"), "price"
        sections["plans"] = {"table": "plans", **WEEKLY, "price": "price"}
    return write_shop(folder, tables, sections)


def trained_before(trade, dataset, day, file):
    if not file.exists():
        then = read_dataset(trade.settings, "weekly", trade.as_of(day))
        inputs = choose_inputs(then, find_leaks(then)).inputs
        file.write_bytes(trainer_of("weekly").train(then, inputs, str(day), lambda step, share: None).onnx)
    return forecaster(Model.load(file), products_by_id(dataset), dataset.folder)


def ordering(name, trade, dataset, models, earlier):
    series, terms = dataset.series, read_terms(trade, [catalog_of(trade.settings, dataset)])
    costs, services = [], []
    for back in range(STRETCH * (STRETCHES + earlier), STRETCH * earlier, -STRETCH):
        start, day = series.past_weeks - back, series.first_week - timedelta(weeks=back)
        forecast = trained_before(trade, dataset, day, models / f"{name} {day}.onnx")
        replay = sampled_replay(series, terms, forecast, start, MOST_SERIES)
        advice = replay.follow_advice(replay.choose_safety(0.9, start), start, start + STRETCH)
        planner = replay.follow_planner(start, start + STRETCH)
        costs.append([outcome.cost(replay.terms).sum() for outcome in (advice, planner)])
        print(f"{name} from {day}: {costs[-1][0]:,.0f} against {costs[-1][1]:,.0f}", flush=True)

        replay.terms["holding_cost"] = np.nan
        for level in SERVICE_LEVELS:
            outcome = replay.follow_advice(replay.choose_safety(level, start), start, start + STRETCH)
            brisk = replay.is_brisk(start)
            for kind, rows in {"all series": slice(None), f"from {BRISK} units a week": brisk}.items():
                services.append((level, kind, outcome.stock_outs[rows].sum(), outcome.cycles[rows].sum()))
    own, rule = np.sum(costs, axis=0)
    print(f"{name}: a cost of {own:,.0f} against the rule's {rule:,.0f}, which is {1 - own / rule:.1%} less")
    totals = pd.DataFrame(services, columns=["service_level", "series", "out", "cycles"])
    totals = totals.groupby(["service_level", "series"]).sum()
    print(
        "Cycles with no stock-out, without costs:", (1 - totals["out"] / totals["cycles"]).unstack().round(3), sep="\n"
    )


def price_cuts(name, trade, dataset, models, earlier):
    job, series, totals = json.loads((DATA / "weekly" / name / "job.json").read_text()), dataset.series, np.zeros(3)
    for origin in map(date.fromisoformat, job["origins"]):
        day = origin - timedelta(weeks=STRETCH * earlier)
        then = series.rewound((series.first_week - day).days // 7)
        ahead = slice(then.past_weeks, then.past_weeks + job["weeks"])
        expected = trained_before(trade, dataset, day, models / f"{name} {day}.onnx")(then).expected[:, : job["weeks"]]
        is_cut = series.prices[:, ahead] <= 0.8 * regular_price(then.prices)[:, None]
        totals += is_cut.sum(), expected[is_cut].sum(), series.units[:, ahead][is_cut].sum()
    print(f"{name}: {totals[0]:,.0f} held-out weeks at 20% off or more total {totals[1] / totals[2]:.1%} of actual")


def scale(folder, count, stores=20, weeks=60):
    """A synthetic chain with a warehouse, packs, end dates and a budget, decided on the recent average."""
    random, monday = np.random.default_rng(0), pd.Timestamp("2024-09-02")
    catalog = pd.DataFrame({"product": [f"P{number}" for number in range(count // stores)]})
    catalog["cost"], catalog["price"] = (cost := random.lognormal(2, 0.5, len(catalog)).round(2)), 2 * cost
    catalog["ends"] = monday + pd.to_timedelta(random.integers(0, 700, len(catalog)), "D")
    keys = catalog[["product"]].merge(pd.DataFrame({"location": [f"S{n}" for n in range(stores)]}), how="cross")
    pace = random.lognormal(0, 1, len(keys))
    sales = pd.concat(
        keys.assign(week=monday - timedelta(weeks=n + 1), units=random.poisson(pace)) for n in range(weeks)
    )
    stock = keys.assign(week=monday - timedelta(1), units=random.poisson(3 * pace))
    receipts = keys.assign(week=monday + timedelta(5), units=random.poisson(pace / 2))
    tables = {"sales": sales.query("units > 0"), "stock": stock, "receipts": receipts}
    sections = {name: {"table": name, **WEEKLY, "units": "units"} for name in tables}
    sections["report"] = TERMS | {"pack": 6, "ends": "ends", "warehouse": "S0", "budget": count}
    settings = write_shop(folder, {"catalog": catalog, **tables}, sections)
    trade, results = Trade(settings), connect_results(settings)
    migrate(results)
    dataset, start = read_dataset(settings, "weekly", trade), time.perf_counter()
    decide_night(settings, trade, results, {"weekly": dataset})
    seconds, actions = time.perf_counter() - start, read_rows(results, DECISIONS, "weekly")["action"].value_counts()
    print(f"{len(dataset.series):,} series decided and written in {seconds:.1f} s: {actions.to_dict()}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=["chain", "grocery", "gift_shop", "juice", "scale"])
    parser.add_argument("--models", type=Path)
    parser.add_argument("--earlier", type=int, default=0)
    parser.add_argument("--series", type=int, default=100_000)
    asked = parser.parse_args()
    for name in asked.sets:
        with tempfile.TemporaryDirectory() as scratch:
            if name == "scale":
                scale(Path(scratch), asked.series)
                continue
            trade, models = Trade(real_shop(name, Path(scratch))), asked.models or Path(scratch)
            models.mkdir(parents=True, exist_ok=True)
            measure = price_cuts if name == "juice" else ordering
            measure(name, trade, read_dataset(trade.settings, "weekly", trade), models, asked.earlier)


if __name__ == "__main__":
    main()
