"""On real sales: what treating sell-outs as lower bounds is worth, and what two known weeks are worth.

python benchmarks/demand.py

Neither set has stock, so sell-outs are imposed: a buyer goes by a guess, give or take 50%, and
buys too few for 40% of the products. The uncapped sales are the truth. Figures span three such buyers.
"""

import json
import tempfile
from pathlib import Path

import numpy as np
from one_set import DATA, GIFT_SALES, gift_shop, read_rows, train

import shelfcast
from shelfcast.data.dataset import read_dataset
from shelfcast.results.reads import connect_results, read_holdout
from shelfcast.settings import read_settings

SOLD_OUT = 0.4
BUYERS = 3


def capped(rows, guess, seed):
    """The buyer's guess, give or take, scaled so that the wanted share sells out."""
    noisy = guess * np.random.default_rng(seed).lognormal(0, 0.5, len(rows))
    scale = min(
        np.geomspace(0.05, 20, 400), key=lambda by: abs((rows["units"] >= np.ceil(noisy * by)).mean() - SOLD_OUT)
    )
    bought = np.ceil(noisy * scale)
    return rows.assign(units=np.minimum(rows["units"], bought), bought=bought, gone=rows["units"] >= bought)


def sell_outs(folder):
    job = json.loads((DATA / "apparel" / "job.json").read_text())
    past, new = (read_rows(DATA / "apparel", part, job).drop(columns="photo") for part in ("train", "test"))
    by_department = np.exp(np.log(past["units"]).groupby(past["department_name"]).transform("mean"))
    model = {"task": "sell_through", "table": "rows", "id": "id", "target": "units", "group": "style", "buy": "bought"}
    trials = {("No caps", ""): ([past.assign(bought=np.nan)], {})}
    for buyer, guess in {"The department's average": by_department, "The true demand": past["units"]}.items():
        histories = [capped(past, guess, seed) for seed in range(BUYERS)]
        trials[buyer, "Lower bounds"] = histories, {"sold_out": "gone"}
        trials[buyer, "Ignored"] = histories, {"ignore": ["gone"]}

    def shares(rows, changes):
        scratch = Path(tempfile.mkdtemp(dir=folder))
        _, file = train(scratch, {"rows": rows}, {"models": {"apparel": model | changes}})
        held = read_holdout(connect_results(read_settings(scratch / "shelfcast.toml")), "apparel", file.parent.name)
        answers = shelfcast.load(file).score(new)
        totals = held["expected"].sum() / past["units"].sum(), answers["expected"].sum() / new["units"].sum()
        return *totals, (answers["recommended_buy"] >= new["units"]).mean()

    for names, (histories, changes) in trials.items():
        by_buyer = np.array([shares(rows, changes) for rows in histories])
        yield names, [" to ".join(dict.fromkeys(f"{end:.0%}" for end in (min(own), max(own)))) for own in by_buyer.T]


def known_weeks(folder):
    tables = gift_shop()
    model = {"task": "sell_through", "table": "catalog", "id": "StockCode", "known_weeks": 2}
    train(folder, tables, {"sales": GIFT_SALES, "models": {"all": model | {"method": "linear"}}})
    launches = read_dataset(read_settings(folder / "shelfcast.toml"), "all").rows
    is_late = launches["launched_on"] >= launches["launched_on"].sort_values().iloc[int(0.8 * len(launches))]
    early, late = launches[~is_late], launches[is_late]
    tables["catalog"] = tables["catalog"][~tables["catalog"]["StockCode"].isin(late["StockCode"])]
    train(folder, tables, {"sales": GIFT_SALES, "models": {"early": model}})
    scorer, weeks = shelfcast.load(folder / "onnx_models" / "early"), ["units_week_1", "units_week_2"]

    def error(rows, forecast):
        return np.sqrt(np.mean((np.log1p(rows["units"].astype(float)) - np.log1p(forecast)) ** 2))

    for known in range(3):
        yield f"Shelfcast, {known} known", error(late, scorer.score(late.drop(columns=weeks[known:]))["prediction"])
    multiplier = min(np.linspace(1, 5, 401), key=lambda times: error(early, times * early[weeks].sum(axis=1)))
    yield "Two weeks' total times a fitted multiplier", error(late, multiplier * late[weeks].sum(axis=1))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        print("| The buyer's guess | Sell-outs | Total, held-out rows | Total, test rows | Demand met, test rows |")
        print("|---|---|--:|--:|--:|")
        for names, spans in sell_outs(Path(first)):
            print("|", " | ".join([*names, *spans]), "|")
        print("\n| Forecast | RMSLE |\n|---|--:|")
        for name, error in known_weeks(Path(second)):
            print(f"| {name} | {error:.3f} |")
