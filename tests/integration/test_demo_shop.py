"""The synthetic shop: its folder, its tables and what is planted in them."""

import re
import sqlite3
from contextlib import closing
from datetime import date, timedelta
from functools import partial

import numpy as np
import pandas as pd
import pytest
from night_shop import without_report
from PIL import Image

from shelfcast.data.dataset import read_dataset
from shelfcast.database import connect
from shelfcast.settings import read_settings
from shelfcast_cli.demo import effects
from shelfcast_cli.demo.shop import SMALL_SHOP, load_shop, make_shop, write_shop
from shelfcast_trainer.leakage.detection import find_leaks


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    return read_settings(write_shop(tmp_path_factory.mktemp("demo"), products=SMALL_SHOP))


@pytest.fixture(scope="module")
def shop():
    return make_shop(today=date(2025, 3, 5), photos=False)


def ask(folder, statement):
    with closing(sqlite3.connect(folder / "shop.db")) as database, database:
        return database.execute(statement).fetchall()


def test_the_shop_has_past_present_and_future_products(settings):
    dataset = read_dataset(settings, "sell_through")
    season = dataset.trading[dataset.status == "in its window"]

    assert dataset.dropped["not launched yet"] > 10
    assert len(season) > 5
    assert (season["on_order"] > 0).any()
    assert (season["on_hand"] <= season["received"]).all()
    assert 0.05 < dataset.sold_out.mean() < 0.4
    assert dataset.rows["sell_through"].between(0, 1).all()
    with Image.open(settings.folder / dataset.products["photo"][0]) as photo:
        assert photo.mode == "RGB"


def test_only_the_planted_leaks_are_found(settings):
    found = {name: set(find_leaks(read_dataset(settings, name))) for name in settings.models}
    assert found == {"price": {"price_with_tax"}, "sell_through": {"sales_rank", "review_count"}, "rating": set()}


@pytest.mark.parametrize("seed", [3, 6])
def test_a_category_that_happens_to_hold_the_only_recent_sales_is_no_leak(tmp_path, seed):
    tiny = read_settings(write_shop(tmp_path, products=40, seed=seed, photos=False))
    assert set(find_leaks(read_dataset(tiny, "sell_through"))) <= {"sales_rank", "review_count"}


def test_the_planted_effects_show_in_the_data(shop):
    sold = shop.catalog["sku"].map(shop.sales.groupby("sku")["quantity"].sum())
    catalog = shop.catalog.assign(sold=sold).query("-700 < launch < -140 and not lasting")

    by_pattern = catalog.groupby("pattern")["sold"].median()
    assert by_pattern["stripes"] > by_pattern["plain"] > 1.3 * by_pattern["spots"]
    relative = np.log(catalog["list_price"]) - np.log(catalog["list_price"]).groupby(catalog["noun"]).transform("mean")
    by_brand = np.exp(relative.groupby(catalog["brand"]).mean())
    for brand, effect in effects.BRANDS.items():
        assert by_brand[brand] / by_brand["Quillby"] == pytest.approx(effect.price, rel=0.15)
    assert (shop.catalog["mispricing"] != 1).sum() == 30
    assert shop.reviews["mismatched"].sum() == 45


def test_lasting_products_follow_promotions_and_seasons_and_run_out(shop):
    core = shop.catalog.query("launch < -800")
    sales = shop.sales.query("quantity > 0").merge(core[["sku"]])
    sales["week"] = sales["sold_at"].dt.to_period("W").dt.start_time
    weeks = sales.groupby(["sku", "week"], as_index=False)["quantity"].sum().merge(core)
    weeks = weeks.merge(shop.promotions, how="left")
    weeks["lift"] = weeks["quantity"] / weeks["sku"].map(weeks[weeks["price"].isna()].groupby("sku")["quantity"].mean())
    quiet = weeks.query("advertised == 0")
    planted = (quiet["price"] / quiet["list_price"]) ** -effects.PRICE_ELASTICITY
    assert quiet["lift"].mean() == pytest.approx(planted.mean(), rel=0.1)
    by_month = weeks.query("summer > 1").groupby(weeks["week"].dt.month)["lift"].mean()
    assert by_month[7] > 1.3 * by_month[2]

    assert sales["location"].nunique() == 3
    assert shop.stock.merge(core[["sku"]]).query("on_hand == 0")["sku"].nunique() > len(core) / 2
    assert (shop.promotions["week"] > "2025-03-05").any()
    assert (shop.receipts.merge(core[["sku"]])["received_on"] > "2025-03-05").any()


def test_counts_follow_from_receipts_and_sales_and_nothing_sells_past_its_end(shop):
    recent = shop.catalog.query("launch > -700 and (lasting or launch > -140)")[["sku"]]
    left = shop.sales.assign(quantity=shop.sales.eval("quantity.where(unit_price > 0, -quantity)", engine="python"))
    arrived, sold, counted = (
        rows.merge(recent).groupby(["sku", "location"])
        for rows in (shop.receipts.query("received_on < '2025-03-05'"), left, shop.stock)
    )
    level = arrived["quantity"].sum().sub(sold["quantity"].sum(), fill_value=0)
    assert level.sub(counted["on_hand"].last(), fill_value=0).eq(0).all()
    lines = shop.sales.merge(shop.catalog[["sku", "season_end"]])
    assert not (lines["sold_at"].dt.normalize() > lines["season_end"]).any()


def test_a_seed_gives_one_shop():
    first, again, other = (make_shop(40, seed, date(2025, 3, 1)) for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(first.sales, again.sales)
    pd.testing.assert_frame_equal(first.reviews, again.reviews)
    assert list(first.catalog["title"]) != list(other.catalog["title"])


def test_postgresql_gives_the_same_datasets(shelfcast, settings, postgres_url, tmp_path):
    load_shop(connect(postgres_url, tmp_path), make_shop(SMALL_SHOP))
    for model in settings.models:
        for name, env in (("sqlite", {}), ("postgres", {"SHELFCAST_DATABASE": postgres_url})):
            result = shelfcast("dataset", model, "--out", tmp_path / f"{name}.csv", cwd=settings.folder, env=env)
            assert result.status == 0
        assert (tmp_path / "sqlite.csv").read_text() == (tmp_path / "postgres.csv").read_text()


@pytest.mark.parametrize("place", ["mine", "mine/shop.db"])
def test_a_folder_that_is_not_its_own_is_left_alone(shelfcast, tmp_path, place):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "shop.db").write_text("precious")

    result = shelfcast("demo", place, cwd=tmp_path)
    assert result.status == 2
    assert "is not a demo shop" in result.err
    assert [path.read_text() for path in (tmp_path / "mine").iterdir()] == ["precious"]


def test_a_second_time_renews_the_shop_but_keeps_what_a_user_changed(tmp_path):
    config = write_shop(tmp_path, products=20, photos=False)
    config.write_text("# mine")
    ask(tmp_path, "CREATE TABLE notes AS SELECT 'kept'")

    write_shop(tmp_path, products=30, photos=False)
    assert ask(tmp_path, "SELECT count(*), (SELECT * FROM notes) FROM catalog") == [(30, "kept")]
    assert config.read_text() == "# mine"

    ask(tmp_path, "UPDATE catalog SET brand = 'Mine'")
    write_shop(tmp_path, products=30, photos=False)
    assert ask(tmp_path, "SELECT DISTINCT brand FROM catalog") == [("Mine",)]


def test_the_demo_runs_again_on_a_later_day(shelfcast, tmp_path, monkeypatch):
    small = partial(write_shop, products=SMALL_SHOP // 2, method="linear", photos=False)
    monkeypatch.setattr("shelfcast_cli.demo.shop.write_shop", small)
    elsewhere = {"SHELFCAST_DATABASE": f"sqlite:///{tmp_path / 'real.db'}"}
    with monkeypatch.context() as earlier, without_report:
        earlier.setattr("shelfcast_cli.demo.shop.make_shop", partial(make_shop, today=date.today() - timedelta(3)))
        first = shelfcast("demo", cwd=tmp_path, env=elsewhere)
    second = shelfcast("demo", cwd=tmp_path)

    assert (first.status, second.status) == (0, 0)
    assert re.search(r"\d+: not launched yet", first.out)
    assert second.out.rstrip().endswith("index.html")
    assert not (tmp_path / "real.db").exists()
