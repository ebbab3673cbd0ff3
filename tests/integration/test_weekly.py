"""The weekly model, from a database to its file and its tables, on a shop whose true demand is known."""

import json
from datetime import date, timedelta
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from night_shop import without_report
from photo_shop import saved, shirt
from sqlalchemy import text
from weekly_shop import ELASTICITY, LEVELS, MONDAY, STORES, open_shop, tables

from shelfcast import InputError, load
from shelfcast.database import connect, read_frame
from shelfcast.sales.trade import Trade

STEADY = {
    "sku": "P00",
    "location": "North",
    "kind": "Tea",
    "units": [58, 63, 55, 61, 66, 57] * 4,
    "past_prices": [10] * 24,
}


def query(folder, sql, url="sqlite:///shop.db"):
    return read_frame(connect(url, folder), text(sql))


def card(folder):
    store = folder / "onnx_models" / "weekly"
    return json.loads((store / (store / "CURRENT").read_text().strip() / "card.json").read_text())


def night(shelfcast, folder, weeks_ago=0):
    then = date.today() - timedelta(weeks=weeks_ago)
    with without_report, mock.patch("shelfcast_cli.commands.night.Trade", lambda settings: Trade(settings).as_of(then)):
        result = shelfcast("run", cwd=folder)
    assert result.status == 0, result.out + result.err
    return result


@pytest.fixture(scope="module")
def shop(shelfcast, tmp_path_factory):
    folder = open_shop(tmp_path_factory.mktemp("weekly"), tables(), country="GB")
    night(shelfcast, folder)
    return folder


@pytest.fixture(scope="module")
def model(shop):
    return load(shop / "onnx_models" / "weekly")


def answers(model, *changes, output="expected"):
    return np.array(model.score(pd.DataFrame([STEADY | change for change in changes]))[output].tolist())


def test_the_table_holds_every_series_at_its_true_demand(shop):
    rows = query(shop, "SELECT * FROM shelfcast_weekly JOIN catalog ON sku = id").astype({"week": "datetime64[us]"})
    rows = rows[rows["id"] != "P29"].merge(tables()["plans"], "left", ["sku", "week"])
    assert len(rows) == 29 * 2 * 4
    assert (rows["week"] == MONDAY + pd.to_timedelta(7 * (rows["weeks_ahead"] - 1), "D")).all()
    assert ((rows["low"] <= rows["prediction"]) & (rows["prediction"] <= rows["high"])).all()
    truth = rows["kind"].map(LEVELS) * rows["location"].map(STORES) * (rows["price"].fillna(10) / 10) ** -ELASTICITY
    assert rows["expected"].sum() == pytest.approx(truth.sum(), rel=0.05)
    assert (rows["expected"] - truth).abs().sum() < 0.12 * truth.sum()


def test_the_card_sets_the_blend_beside_the_simple_rules(shop):
    validation = card(shop)["validation"]
    errors = {entry["name"]: entry["scores"]["error"] for entry in validation["leaderboard"]}
    assert set(errors) == {"published", "mlp", "trees", "recent average", "last year's week"}
    assert errors["published"] < 0.8 * errors["recent average"]
    assert 0.72 < validation["coverage"] < 0.95
    assert validation["price_response"]


def test_a_higher_price_never_raises_any_answer(model):
    prices = [{"planned_prices": [price] * 4} for price in np.geomspace(0.5, 50, 60)]
    for output in model.manifest.outputs:
        assert (np.diff(answers(model, *prices, output=output), axis=0) <= 1e-4).all(), output
    full, cut = answers(model, {}, {"planned_prices": [None, 7]})
    assert cut / full == pytest.approx([1, 0.7**-ELASTICITY, 1, 1], rel=0.15)


def test_without_a_plan_the_current_price_stands_unless_it_was_a_promotion(model):
    for past, standing in (([10] * 23 + [7], 10), ([10] * 18 + [7] * 6, 7), ([10] * 23 + [12], 12)):
        unplanned, planned = answers(
            model, {"past_prices": past}, {"past_prices": past, "planned_prices": [standing] * 4}
        )
        assert unplanned == pytest.approx(planned)


def test_padding_spelling_and_company_change_no_answer(model):
    alone = answers(model, {})[0]
    padded = {"units": [None] * 300 + STEADY["units"], "past_prices": json.dumps(STEADY["past_prices"])}
    assert answers(model, {"units": [1] * 500}, padded, {"sku": "new", "units": []})[1] == pytest.approx(
        alone, rel=1e-5
    )


def test_a_week_out_of_stock_is_no_fall_in_demand(model):
    empty = {"units": STEADY["units"] + [0, 0, 0], "past_prices": [10] * 27}
    usual, unsold, sold_out = answers(model, {}, empty, empty | {"out_of_stock": [True] * 3}).mean(axis=1)
    assert sold_out == pytest.approx(usual, rel=0.1)
    assert unsold < sold_out


def test_a_new_product_starts_from_its_columns_and_hands_over_to_its_sales(model):
    new = {"sku": "new", "units": [], "past_prices": []}
    tea, kettle = answers(model, new, new | {"kind": "Kettles"}).mean(axis=1)
    assert tea > 5 * kettle
    handover = answers(model, *(new | {"units": [12] * weeks} for weeks in (1, 3, 12))).mean(axis=1)
    assert tea > handover[0] > handover[2] == pytest.approx(12, rel=0.3)


def test_running_totals_rise_with_the_week_and_the_level(model):
    totals = np.array([answers(model, {}, output=name)[0] for name in model.manifest.outputs[4:]])
    assert (np.diff(totals, axis=0) >= 0).all() and (np.diff(totals, axis=1) >= 0).all()
    assert totals[5] == pytest.approx(answers(model, {})[0].cumsum(), rel=0.1)


def test_an_old_file_still_forecasts_sensibly(model):
    now, later = answers(model, {"first_week": MONDAY}, {"first_week": MONDAY + pd.Timedelta(weeks=400)})
    assert later == pytest.approx(now, rel=0.2)


@pytest.mark.parametrize("cell", ["3,4", "[1, [2]]", "[1, 1e999]", 7, ["many"]])
def test_a_cell_that_is_no_list_is_named(model, cell):
    with pytest.raises(InputError, match=r'column "units", row 1: .* is not a list of numbers'):
        answers(model, {}, {"units": cell})


@pytest.mark.parametrize("ending", ["csv", "parquet", "jsonl"])
def test_the_dataset_scores_as_the_night_did(shelfcast, shop, ending):
    assert shelfcast("dataset", "weekly", "--out", f"series.{ending}", cwd=shop).status == 0
    result = shelfcast("score", "weekly", "--input", f"series.{ending}", "--out", "out.csv", "--explain", cwd=shop)
    assert result.status == 0, result.err
    scored = pd.read_csv(shop / "out.csv")
    stored = query(shop, "SELECT expected FROM shelfcast_weekly ORDER BY id, location, week")["expected"]
    assert np.ravel(scored["expected"].map(json.loads).tolist()) == pytest.approx(stored.to_numpy(), rel=1e-4)
    assert scored.columns[:3].tolist() == ["sku", "location", "prediction"]
    assert scored["driver_1"].str.startswith(("sales so far", "planned_prices")).any()


def test_nights_are_gated_by_origin_and_settled_when_their_week_ends(shelfcast, tmp_path, postgres_url):
    folder = open_shop(tmp_path, tables(weeks=40), postgres_url, method="linear")
    night(shelfcast, folder, weeks_ago=1)
    night(shelfcast, folder)
    assert any(each["rival"] == "champion" and each["rows"] > 100 for each in card(folder)["gate"]["comparisons"])
    assert "unchanged" in night(shelfcast, folder).out
    kept = query(folder, "SELECT * FROM shelfcast_weekly_history WHERE actual IS NOT NULL", postgres_url)
    sales = tables(weeks=40)["sales"]
    assert kept["actual"].sum() == sales.loc[sales["week"] == sales["week"].max(), "units"].sum()
    assert shelfcast("rollback", "weekly", cwd=folder).status == 0
    assert "waiting" in night(shelfcast, folder).out


def test_sold_out_weeks_teach_demand_and_not_sales(shelfcast, tmp_path):
    frames = tables(weeks=40)
    sales = frames["sales"]
    supply = np.where(np.random.default_rng(1).random(len(sales)) < 0.3, sales["units"] // 4, 1000)
    frames["stock"] = sales.assign(on_hand=(supply - sales["units"]).clip(lower=0))
    frames["sales"] = sales.assign(units=np.minimum(sales["units"], supply))
    del frames["plans"]
    night(shelfcast, folder := open_shop(tmp_path, frames, method="trees"))
    tea = query(
        folder, "SELECT AVG(expected) AS mean FROM shelfcast_weekly JOIN catalog ON sku = id WHERE kind = 'Tea'"
    )
    assert tea["mean"][0] == pytest.approx(LEVELS["Tea"], rel=0.12)


def test_a_new_product_starts_from_its_photo(shelfcast, tmp_path):
    frames, colours = tables(weeks=5), {"Tea": (200, 60, 60), "Mugs": (60, 200, 60), "Kettles": (60, 60, 200)}
    photos = {kind: saved(shirt(colour)) for kind, colour in colours.items()}
    frames["catalog"] = frames["catalog"].assign(photo=lambda rows: rows["kind"].map(photos)).drop(columns="kind")
    night(shelfcast, open_shop(tmp_path, frames))
    new = pd.DataFrame({"sku": "new", "units": "[]", "photo": [photos["Tea"], photos["Kettles"]]})
    tea, kettle = load(tmp_path / "onnx_models" / "weekly").score(new)["expected"]
    assert tea[0] > 2 * kettle[0]


def test_a_short_history_gets_the_recent_average_and_says_so(shelfcast, tmp_path):
    frames = tables(weeks=5)
    folder = open_shop(tmp_path, frames)
    assert "too short to validate" in night(shelfcast, folder).out
    rows = query(folder, "SELECT id, location, expected FROM shelfcast_weekly WHERE weeks_ahead = 2 AND id < 'P29'")
    means = frames["sales"].groupby(["sku", "store"])["units"].mean()
    assert rows.set_index(["id", "location"])["expected"].to_dict() == pytest.approx(means.to_dict(), rel=1e-4)


def test_a_backtest_sets_each_week_beside_what_sold(shelfcast, tmp_path):
    folder = open_shop(tmp_path, tables(weeks=40), method="linear")
    result = shelfcast(
        "backtest", "weekly", "--at", (MONDAY - pd.Timedelta(weeks=4)).date(), "--out", "rows.csv", cwd=folder
    )
    assert result.status == 0, result.err
    rows, sales = pd.read_csv(folder / "rows.csv"), tables(weeks=40)["sales"]
    assert rows["actual"].sum() == sales.loc[sales["week"] >= MONDAY - pd.Timedelta(weeks=4), "units"].sum()
    assert (rows["actual"] - rows["prediction"]).abs().sum() < (
        rows["actual"] - rows["baseline_prediction"]
    ).abs().sum()
    assert not (folder / "onnx_models").exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"country": "Britain"}, "has no known holidays"),
        ({"weeks": 60}, "52 or less"),
        ({"target": "units"}, "takes no"),
    ],
)
def test_wrong_settings_are_named(shelfcast, tmp_path, settings, message):
    result = shelfcast("train", cwd=open_shop(tmp_path, tables(weeks=5), **settings))
    assert (result.status, message in result.err) == (2, True)
