"""What a night leaves for BI tools and for monitoring."""

import sys
from importlib.resources import files
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from night_shop import DEMAND, PRICE, TODAY, Shop, products, sales, without_report

from shelfcast import load

CATALOG = products(150)


@without_report
def test_a_run_fills_the_tables_and_views(shelfcast, any_database_url, tmp_path):
    history = sales(CATALOG, until=-40)
    shop = Shop(tmp_path, any_database_url).configure(PRICE, DEMAND).load(catalog=CATALOG, sales=history)
    result = shelfcast("run", cwd=shop.folder)
    assert (result.status, result.err) == (0, "")

    stored = shop.read("SELECT * FROM shelfcast_predictions WHERE model = 'price' ORDER BY id")
    assert stored["id"].tolist() == CATALOG["sku"].tolist()
    assert set(stored["version"]) == {shop.live()}
    np.testing.assert_allclose(stored["expected"], load(shop.store()).score(CATALOG)["expected"])
    first = shop.read("SELECT * FROM shelfcast_launch_forecasts").set_index("id")
    assert set(first.index) == set(CATALOG.loc[CATALOG["launched_on"] > history["sold_at"].max(), "sku"])

    assert shelfcast("run", cwd=shop.load(sales=sales(CATALOG)).folder).status == 0
    launches = shop.read("SELECT * FROM shelfcast_launch_forecasts").set_index("id")
    dates = CATALOG.set_index("sku")["launched_on"][launches.index]
    launched, ended = launches[dates < TODAY], launches[dates <= TODAY - pd.Timedelta(days=14)]
    assert launched["expected"].to_dict() == first["expected"][launched.index].to_dict()
    assert set(launches.loc[dates >= TODAY, "version"]) == {shop.live("demand")}

    lines = sales(CATALOG).merge(CATALOG)
    in_window = lines[lines["sold_at"] < lines["launched_on"] + pd.Timedelta(days=14)]
    sold = in_window.groupby("sku")["quantity"].sum()[ended.index]
    assert launches["actual"].dropna().to_dict() == sold.to_dict()
    realised = shop.read("SELECT * FROM shelfcast_realised_accuracy").iloc[0]
    assert realised["products"] == len(ended) > 5
    assert realised["wape"] == pytest.approx((ended["prediction"] - sold).abs().sum() / sold.sum())

    shop.execute(*files("shelfcast_sql").joinpath("views.sql").read_text().split(";")[:-1])
    status = shop.read("SELECT model, status FROM shelfcast_status")
    assert dict(status.to_numpy()) == {"price": "unchanged", "demand": "promoted"}
    error = shop.read("SELECT * FROM shelfcast_live_metrics WHERE model = 'price' AND metric = 'error'")
    assert error["value"].item() == shop.card().validation.scores.error
    sides = shop.read("SELECT side FROM shelfcast_live_holdout WHERE model = 'price'")["side"]
    assert (sides == "inside").mean() == pytest.approx(shop.card().validation.coverage)
    assert set(shop.read("SELECT * FROM shelfcast_latest_drift WHERE model = 'price'")["extent"]) == {"none"}


@without_report
def test_drift_names_the_input_that_moved_and_old_nights_are_dropped(shelfcast, tmp_path):
    new_range = products(80, seed=1).assign(price=np.nan, weight=lambda rows: rows["weight"] * 2)
    shop = Shop(tmp_path).configure(PRICE).load(catalog=pd.concat([CATALOG, new_range]))
    with mock.patch("shelfcast.results.write_back.NIGHTS_KEPT", 2):
        assert [shelfcast("run", cwd=shop.folder).status for _ in range(3)] == [0, 0, 0]
    drift = dict(shop.read("SELECT input, extent FROM shelfcast_latest_drift").to_numpy())
    assert drift == {"weight": "large", "brand": "none", "department": "none"}
    counts = [len(shop.read(f"SELECT * FROM shelfcast_{name}")) for name in ("runs", "drift", "predictions")]
    assert counts == [2, 2 * 3, 230]


@without_report
def test_a_read_only_login_with_a_results_database(shelfcast, postgres, postgres_url, tmp_path):
    source = Shop(tmp_path, postgres_url).load(catalog=CATALOG)
    source.execute("CREATE ROLE night_reader LOGIN", "GRANT SELECT ON catalog TO night_reader")
    model = PRICE.replace('table = "catalog"', "query = \"SELECT * FROM catalog WHERE sku <> 'private'\"")
    results = Shop(tmp_path, postgres.create_database())
    reader = Shop(tmp_path, postgres_url.replace("postgres@", "night_reader:hunter2@"))
    reader.configure(f'results_database = "{results.url}"', model)

    result = shelfcast("run", cwd=tmp_path)
    assert result.status == 0, result.err
    assert len(results.read("SELECT * FROM shelfcast_predictions")) == len(CATALOG)
    assert source.read("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").size == 1
    stored = b"".join(path.read_bytes() for path in reader.store().rglob("*") if path.is_file())
    for secret in (b"hunter2", b"127.0.0.1", b"SELECT", b"private", b"P0-0"):
        assert secret not in stored


def test_the_card_holds_no_value_of_a_few_rows(shelfcast, tmp_path):
    catalog = CATALOG.assign(brand=CATALOG["brand"].mask(CATALOG.index < 4, "Zelkova"))
    shop = Shop(tmp_path).configure(PRICE).load(catalog=catalog)
    assert shelfcast("train", cwd=shop.folder).status == 0
    card = (shop.store() / shop.live() / "card.json").read_text()
    assert "Birch" in card
    assert "zelkova" not in card.lower()


def test_one_failure_stops_neither_the_other_models_nor_the_report(shelfcast, tmp_path):
    broken = PRICE.replace("models.price", "models.broken").replace('"catalog"', '"catalogue"')
    shop = (
        Shop(tmp_path)
        .configure(broken, PRICE)
        .load(catalog=CATALOG.assign(shop="Leeds", price=[0, *CATALOG["price"][1:]]))
    )
    result = shelfcast("run", cwd=shop.folder)
    assert result.status == 2
    assert result.err == 'Error: models.broken: the database has no table "catalogue". Did you mean "catalog"?\n'
    summary = shop.summary()
    assert {name: run["status"] for name, run in summary["models"].items()} == {"broken": "failed", "price": "promoted"}
    assert summary["report"]["path"] == str(shop.folder / "reports" / "index.html")
    assert "catalogue" in shop.read("SELECT message FROM shelfcast_status WHERE status = 'failed'")["message"].item()

    told = [
        "Dropped 1: a price of 0 or less",
        "Used as number: weight",
        "Left out shop",
        "R²",
        "Coverage",
        "Gate: passed",
    ]
    assert [line for line in told if line not in result.out] == []
    assert not set(result.out) & set("\r\x1b")


def test_without_the_train_extra_the_error_says_how_to_install_it(shelfcast, tmp_path):
    shop = Shop(tmp_path).configure(PRICE).load(catalog=CATALOG)
    with mock.patch.dict(sys.modules, spox=None):
        for name in [name for name in sys.modules if name.startswith(("shelfcast_exporter.", "shelfcast_trainer."))]:
            del sys.modules[name]
        result = shelfcast("train", cwd=shop.folder)
    assert result.status == 2
    assert 'pip install "shelfcast[train]"' in result.err
