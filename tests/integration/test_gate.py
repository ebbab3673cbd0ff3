"""Bad nights are held back and honest changes pass, with nobody watching."""

from datetime import date, timedelta
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from night_shop import DEMAND, PRICE, TODAY, Shop, products, sales

from shelfcast.monitoring.trade_checks import check_trade
from shelfcast.sales.trade import Trade
from shelfcast.settings import read_settings
from shelfcast_cli.demo.shop import write_shop

CATALOG = products()
SALES = sales(CATALOG)


@pytest.fixture(scope="module")
def first_night(shelfcast, tmp_path_factory):
    shop = Shop(tmp_path_factory.mktemp("shop")).configure(PRICE, DEMAND).load(catalog=CATALOG, sales=SALES)
    assert shelfcast("train", cwd=shop.folder).status == 0
    return shop


@pytest.fixture
def shop(first_night, tmp_path):
    return first_night.copy(tmp_path)


def shuffled(column):
    return column.sample(frac=1, random_state=0).to_numpy()


def plus(rows):
    return pd.concat([CATALOG, rows], ignore_index=True)


def in_cents(rows):
    return rows.assign(price=rows["price"] * 100)


def within_shoes(column):
    shoes = CATALOG["department"] == "Shoes"
    return CATALOG.assign(**{column: CATALOG[column].mask(shoes, pd.Series(shuffled(CATALOG[column])))})


BAD_CATALOGS = {
    "cents": (in_cents(CATALOG), '"price" is 100 times what it was'),
    "some cents": (pd.concat([in_cents(CATALOG[:30]), CATALOG[30:]]), "Are some in cents?"),
    "new products in cents": (plus(in_cents(products(12, seed=1))), "12 new products"),
    "half missing": (CATALOG[::2], "the table has 200, and it had 400"),
    "loaded twice": (plus(CATALOG), "loaded twice"),
    "loaded twice under new ids": (plus(CATALOG.assign(sku=CATALOG["sku"] + "b")), "repeat the values"),
    "column all NULL": (CATALOG.assign(brand=None), '"brand" is empty in 100% of rows'),
    "column all alike": (CATALOG.assign(brand="unknown"), '"brand" now has the same value'),
    "column gone": (CATALOG.drop(columns="brand"), '"brand" is gone'),
    "column turned to words": (CATALOG.assign(weight=np.resize(["light", "heavy"], 400)), "that are not numbers"),
    "shuffled": (CATALOG.assign(price=shuffled(CATALOG["price"])), '"price" seems shuffled'),
    "shuffled under new ids": (
        CATALOG.assign(price=shuffled(CATALOG["price"]), sku=CATALOG["sku"] + "b"),
        "No learner beats the naive baseline",
    ),
    "shuffled feature": (CATALOG.assign(department=shuffled(CATALOG["department"])), "than the champion:"),
}


@pytest.mark.parametrize("night", BAD_CATALOGS)
def test_a_bad_catalog_is_held_with_a_version_to_promote(shelfcast, shop, night):
    catalog, reason = BAD_CATALOGS[night]
    champion = shop.live()
    result = shelfcast("train", "price", cwd=shop.load(catalog=catalog).folder)
    assert result.status == 3
    assert reason in result.out
    assert shop.live() == champion
    assert f"shelfcast promote price {shop.versions()[-1]}" in result.out


@pytest.mark.parametrize(
    ("catalog", "reason"),
    [
        (CATALOG[:0], "Rows are missing"),
        (CATALOG.assign(sku=None), "Ids are empty"),
        (CATALOG.assign(price=np.nan), "Labels are missing"),
        (CATALOG.assign(department=None, brand=None, weight=None), '"weight" is empty'),
        (CATALOG.assign(price=9.99), "same value in every row"),
    ],
)
def test_data_too_bad_to_train_on_is_held_too(shelfcast, shop, catalog, reason):
    result = shelfcast("train", "price", cwd=shop.load(catalog=catalog).folder)
    assert result.status == 3
    assert reason in result.out
    assert shop.versions() == [shop.live()]


def test_one_spoilt_slice_is_named(shelfcast, shop):
    result = shelfcast("train", "price", cwd=shop.load(catalog=within_shoes("brand")).folder)
    assert result.status == 3
    assert "than the champion where department = Shoes" in result.out


RECENT = SALES["sold_at"] > SALES["sold_at"].max() - timedelta(days=7)
BAD_SALES = {
    "stopped": (sales(CATALOG, until=-30), "feed seems to have stopped"),
    "empty": (SALES[:0], "feed has stopped"),
    "a trickle": (pd.concat([SALES[~RECENT], SALES[RECENT].groupby("sold_at").head(1)]), "nearly stopped"),
    "loaded twice": (pd.concat([SALES, SALES]), "Sales lines seem to be loaded twice"),
    "half missing": (SALES[::2], "Sales lines are missing"),
    "in dozens": (SALES.assign(quantity=SALES["quantity"] * 12), "12 times what they were"),
}


@pytest.mark.parametrize("night", BAD_SALES)
def test_bad_sales_are_held(shelfcast, shop, night):
    lines, reason = BAD_SALES[night]
    champion = shop.live("demand")
    result = shelfcast("train", "demand", cwd=shop.load(sales=lines).folder)
    assert result.status == 3
    assert reason in result.out
    assert shop.live("demand") == champion


def test_a_new_range_in_cents_is_held_until_it_is_accepted(shelfcast, shop):
    is_new = CATALOG["launched_on"] > TODAY
    result = shelfcast("train", "demand", cwd=shop.load(catalog=CATALOG.mask(is_new, in_cents(CATALOG), axis=0)).folder)
    assert result.status == 3
    assert '"price" is out of all proportion for' in result.out

    assert shelfcast("promote", "demand", shop.versions("demand")[-1], cwd=shop.folder).status == 0
    assert shelfcast("train", "demand", cwd=shop.folder).status == 0


def test_orders_wait_for_a_doubt_of_the_first_night_to_be_accepted(shelfcast, tmp_path):
    shop = Shop(tmp_path).configure(DEMAND).load(catalog=CATALOG, sales=pd.concat([SALES, SALES[RECENT]]))

    def doubts():
        return " ".join(check_trade(Trade(read_settings(tmp_path / "shelfcast.toml"))))

    assert "loaded twice" in doubts()
    assert [shelfcast("train", cwd=shop.folder).status for _ in range(2)] == [0, 3]
    assert "loaded twice" in doubts()
    assert shelfcast("promote", "demand", shop.versions("demand")[-1], cwd=shop.folder).status == 0
    assert not doubts()


def days_later(days):
    later = date.today() + timedelta(days)
    return mock.patch("shelfcast.sales.trade.date", today=lambda: later)


def test_a_feed_that_falls_silent_is_held_though_no_table_changed(shelfcast, shop):
    with days_later(11):  # as long as a closure may last
        assert shelfcast("train", "demand", cwd=shop.folder).status == 0
    with days_later(17):
        result = shelfcast("train", "demand", cwd=shop.folder)
    assert result.status == 3
    assert "18 days ago" in result.out

    assert shelfcast("promote", "demand", shop.versions("demand")[-1], cwd=shop.folder).status == 0
    with days_later(40):
        assert shelfcast("train", "demand", cwd=shop.folder).status == 0


def test_sales_that_stand_still_while_stock_counts_go_on_are_held(shelfcast, tmp_path):
    section = '[stock]\ntable = "stock"\nproduct = "sku"\ntime = "day"\nunits = "on_hand"'
    shop = Shop(tmp_path).configure(DEMAND, section).load(catalog=CATALOG, sales=sales(CATALOG, until=-60))
    results = []
    for days_ago in (60, 58, 40):
        counts = CATALOG[["sku"]].assign(day=TODAY - timedelta(days_ago), on_hand=500)
        results.append(shelfcast("train", cwd=shop.load(stock=counts).folder))
    assert [result.status for result in results] == [0, 0, 3]
    assert "go on for 20 more days" in results[-1].out


HONEST_CATALOGS = {
    "two new labels": plus(products(2, seed=1)),
    "a new season": plus(products(350, seed=1)),
    "a new category": plus(products(120, seed=1).assign(department="Coats", price=lambda rows: rows["price"] + 150)),
    "inflation": CATALOG.assign(price=CATALOG["price"] * 1.05),
    "a sale": CATALOG.assign(price=CATALOG["price"].mask(CATALOG["department"] == "Tops", CATALOG["price"] / 2)),
    "a clearance": CATALOG.assign(price=CATALOG["price"].mask(CATALOG.index % 5 == 0, CATALOG["price"] / 4)),
    "half off everything": CATALOG.assign(price=CATALOG["price"] / 2),
    "a new column": CATALOG.assign(colour=np.resize(["red", "blue", "green"], len(CATALOG))),
    "old products retired": CATALOG[60:],
}


@pytest.mark.parametrize("night", HONEST_CATALOGS)
def test_an_honest_change_is_promoted(shelfcast, shop, night):
    champion = shop.live()
    result = shelfcast("train", "price", cwd=shop.load(catalog=HONEST_CATALOGS[night]).folder)
    assert result.status == 0, result.out
    assert shop.live() != champion
    assert shop.card().gate.overall("champion").rows >= 300


def test_a_small_shop_may_retire_products_though_its_model_loses_by_it(shelfcast, tmp_path):
    shop = Shop(write_shop(tmp_path, products=300, method="linear", photos=False).parent)
    assert shelfcast("train", "price", cwd=shop.folder).status == 0
    shop.execute("DELETE FROM catalog WHERE style LIKE 'S10_2'")
    result = shelfcast("train", "price", cwd=shop.folder)
    assert result.status == 0, result.out
    assert shop.card().rows_used == 281


def test_with_few_shared_rows_the_card_says_what_decided(shelfcast, shop):
    catalog = plus(products(700, seed=1, launched=(-18, -15)))
    result = shelfcast("train", "demand", cwd=shop.load(catalog=catalog, sales=sales(catalog)).folder)
    assert result.status == 0, result.out
    gate = shop.card("demand").gate
    assert gate.overall("champion") is None
    assert "the baseline and the data checks decided" in " ".join(gate.notes)


@pytest.mark.parametrize("name", ["details", "details.brand", "brand"])
def test_giving_up_a_broken_input_ends_its_hold(shelfcast, tmp_path, name):
    details = '{"brand": "' + CATALOG["brand"] + '"}'
    catalog = CATALOG.drop(columns="brand").assign(details=details)
    shop = Shop(tmp_path).configure(PRICE).load(catalog=catalog)
    assert shelfcast("train", cwd=shop.folder).status == 0

    shop.load(catalog=catalog.assign(details=details.where(CATALOG.index < 40)))
    shop.configure(PRICE.replace('["launched_on"]', f'["launched_on", "{name}"]'))
    shelfcast("train", cwd=shop.folder)
    assert shop.card(version=shop.versions()[1]).gate.data_faults == ()


def test_a_corrected_buy_is_new_data(shelfcast, tmp_path):
    shop = Shop(tmp_path).configure(DEMAND.replace("weeks = 2", 'weeks = 2\nbuy = "planned"')).load(sales=SALES)
    for planned in (50, 80):
        assert shelfcast("train", cwd=shop.load(catalog=CATALOG.assign(planned=planned)).folder).status == 0
    assert len(shop.versions("demand")) == 2


def test_a_new_target_is_not_judged_by_the_old_one(shelfcast, shop):
    shop.load(catalog=in_cents(CATALOG).rename(columns={"price": "cents"}))
    shop.configure(PRICE.replace('target = "price"', 'target = "cents"'))
    assert shelfcast("train", cwd=shop.folder).status == 0
    assert shop.answers()["prediction"].min() > 100


def test_the_baseline_is_published_when_nothing_beats_it(shelfcast, tmp_path):
    noise = CATALOG.assign(price=shuffled(CATALOG["price"]))
    shop = Shop(tmp_path).configure(PRICE).load(catalog=noise)
    result = shelfcast("train", cwd=shop.folder)
    assert result.status == 0
    assert "No learner beat the naive baseline" in result.out
    assert shop.card().validation.baseline_published
    assert shop.answers()["prediction"].nunique() == 1

    assert shelfcast("train", cwd=shop.load(catalog=noise[2:]).folder).status == 0
