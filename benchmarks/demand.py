"""On real sales: what treating sell-outs as lower bounds is worth, and what two known weeks are worth.

python benchmarks/demand.py

Neither set has stock, so sell-outs are imposed: a buyer who goes by the department's average, give or take,
buys too few for 40% of the products. The uncapped sales are the truth.
"""

import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from one_set import read_rows, train

import shelfcast
from shelfcast.dataset import read_dataset
from shelfcast.settings import read_settings

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SOLD_OUT = 0.4


def capped(rows, guess):
    """The buyer's guess, scaled so that the wanted share sells out."""
    noisy = guess * np.random.default_rng(0).lognormal(0, 0.5, len(rows))
    scales = np.geomspace(0.05, 20, 400)
    scale = min(scales, key=lambda scale: abs((rows["units"] >= np.ceil(noisy * scale)).mean() - SOLD_OUT))
    bought = np.ceil(noisy * scale)
    return rows.assign(units=np.minimum(rows["units"], bought), gone=rows["units"] >= bought)


def sell_outs(folder, method="auto"):
    job = json.loads((DATA / "apparel" / "job.json").read_text())
    past, new = (read_rows(DATA / "apparel", part, job).drop(columns="photo") for part in ("train", "test"))
    past = capped(past, np.exp(np.log(past["units"]).groupby(past["department_name"]).transform("mean")))
    model = {"task": "sell_through", "table": "rows", "id": "id", "target": "units", "group": "style", "method": method}
    for name, changes in {"As lower bounds": {"sold_out": "gone"}, "Ignored": {"ignore": ["gone"]}}.items():
        (folder / name).mkdir()
        _, file = train(folder / name, {"rows": past}, {"models": {"apparel": model | changes}})
        answers = shelfcast.load(file).score(new)
        total, met = answers["expected"].sum() / new["units"].sum(), (answers["recommended_buy"] >= new["units"]).mean()
        yield name, total, met


def known_weeks(folder, method="auto"):
    tables = {name: pd.read_parquet(DATA / "gift_shop" / f"{name}.parquet") for name in ("catalog", "sales")}
    sales = {"table": "sales", "product": "StockCode", "time": "InvoiceDate", "units": "Quantity", "price": "UnitPrice"}
    model = {"task": "sell_through", "table": "catalog", "id": "StockCode", "known_weeks": 2, "method": method}
    train(folder, tables, {"sales": sales, "models": {"all": model | {"method": "linear"}}})
    launches = read_dataset(read_settings(folder / "shelfcast.toml"), "all").rows
    is_late = launches["launched_on"] >= launches["launched_on"].sort_values().iloc[int(0.8 * len(launches))]
    early, late = launches[~is_late], launches[is_late]
    tables["catalog"] = tables["catalog"][~tables["catalog"]["StockCode"].isin(late["StockCode"])]
    train(folder, tables, {"sales": sales, "models": {"early": model}})
    scorer, weeks = shelfcast.load(folder / "onnx_models" / "early"), ["units_week_1", "units_week_2"]

    def error(rows, forecast):
        return np.sqrt(np.mean((np.log1p(rows["units"].astype(float)) - np.log1p(forecast)) ** 2))

    for known in range(3):
        yield f"Shelfcast, {known} known", error(late, scorer.score(late.drop(columns=weeks[known:]))["prediction"])
    multiplier = min(np.linspace(1, 5, 401), key=lambda times: error(early, times * early[weeks].sum(axis=1)))
    yield "Two weeks' total times a fitted multiplier", error(late, multiplier * late[weeks].sum(axis=1))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        print("| Sell-outs | Total of `expected` over true demand | Demand met by `recommended_buy` |\n|---|--:|--:|")
        for name, total, met in sell_outs(Path(first)):
            print(f"| {name} | {total:.1%} | {met:.1%} |")
        print("\n| Forecast | RMSLE |\n|---|--:|")
        for name, error in known_weeks(Path(second)):
            print(f"| {name} | {error:.3f} |")
