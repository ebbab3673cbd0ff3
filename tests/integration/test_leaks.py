"""Columns that know the answer are left out, and honest ones stay."""

import json

import numpy as np
import pandas as pd
import pytest
from small_shop import SOURCES, set_up

from shelfcast.data.dataset import read_dataset
from shelfcast_cli.demo.shop import make_shop
from shelfcast_trainer.leakage.detection import find_leaks

ROWS = 400
random = np.random.default_rng(0)
size = random.choice([250, 330, 500, 750, 1000, 1500], ROWS)
price = (size / 50 * random.lognormal(0, 0.6, ROWS)).round(2)
cost = (0.4 * price * random.lognormal(0, 0.03, ROWS)).round(2)
appeal = random.normal(3.5, 1, ROWS)
units = random.poisson(np.exp(appeal))
stars = random.choice([1, 2, 3, 4, 5], ROWS, p=[0.1, 0.1, 0.1, 0.2, 0.5])
sofa = random.random(ROWS) < 0.5

TARGETS = {"price": price, "sell_through": units, "rating": stars}
HONEST = {
    "price": {
        "size": size,
        "pack": [f"{grams} g" if grams < 1000 else f"{grams / 1000} kg" for grams in size],
        "cost": cost,
        "rival": (price * random.lognormal(0, 0.1, ROWS)).round(2),
    },
    "sell_through": {
        "price": price,
        "appeal": appeal,
        "wish_lists": random.poisson(8 * np.exp(appeal + random.normal(0, 0.4, ROWS))),
    },
    "rating": {"sentiment": stars + random.normal(0, 0.3, ROWS), "verified": random.random(ROWS) < stars / 6},
}
LEAKS = [
    ("price", price),
    ("price", np.where(random.random(ROWS) < 0.5, price, np.nan)),
    ("price", np.where(random.random(ROWS) < 0.9, price, 2 * price + 1)),
    ("price", (price * 100).round()),
    ("price", (price * 1.2).round(2)),
    ("price", (price * random.choice([1, 1.05, 1.2], ROWS)).round(2)),
    ("price", price + 4.99),
    ("price", np.log(price)),
    ("price", [f"${amount:,.2f}" for amount in price]),
    ("price", [f"2 for the road, only ${amount:,.2f}." if amount > 12 else "A bargain" for amount in price]),
    ("price", [f"{grams} g, nur {amount:.2f} €".replace(".", ",") for grams, amount in zip(size, price, strict=True)]),
    ("price", (price / size * 100).round(2)),
    ("price", (price / size * 1000).round()),
    ("price", (price / size * 1000) // 1),
    ("price", (price - cost).round(2)),
    ("price", (1 - cost / price).round(4)),
    ("price", (100 * (price / cost - 1)).round(1)),
    ("price", pd.cut(price, [0, 10, 20, 40, 1e6], labels=["budget", "core", "premium", "luxury"]).astype(str)),
    ("sell_through", units + random.poisson(units * random.uniform(0, 3, ROWS))),
    ("sell_through", (units * price).round(2)),
    ("sell_through", pd.Series(units).rank(ascending=False, method="first")),
    ("rating", stars * 20),
    ("rating", np.where(stars > 3, "positive", "negative")),
]


def leaks_in(folder, url, columns, **model):
    catalog = pd.DataFrame(columns)
    return find_leaks(read_dataset(set_up(folder, url, {"catalog": catalog.assign(sku=catalog.index)}, **model), "m"))


@pytest.mark.parametrize(("task", "leak"), LEAKS)
def test_a_leak_goes_whatever_its_name_and_strong_predictors_stay(tmp_path, sqlite_url, task, leak):
    columns = {**HONEST[task], "x": leak, "y": TARGETS[task]}
    assert set(leaks_in(tmp_path, sqlite_url, columns, task=task, target="y")) == {"x"}


def test_a_price_per_kilogram_goes_beside_sizes_in_mixed_units(tmp_path, sqlite_url):
    details = [
        json.dumps({"pack": pack, "per": {"kg": round(1000 * amount, 2)}})
        for pack, amount in zip(HONEST["price"]["pack"], price / size, strict=True)
    ]
    leaks = leaks_in(tmp_path, sqlite_url, {"details": details, "y": price}, task="price", target="y")
    assert leaks == {"details.per.kg": 'gives the target away beside "details.pack"; "keep" overrides this'}


def test_kinds_of_product_with_prices_far_apart_are_no_band(tmp_path, sqlite_url):
    columns = {"kind": np.where(sofa, "sofa", "sock"), "y": np.where(sofa, 900, 5) * random.lognormal(0, 0.1, ROWS)}
    assert leaks_in(tmp_path, sqlite_url, columns, task="price", target="y") == {}


def test_a_column_of_mostly_zeros_makes_up_nothing(tmp_path, sqlite_url):
    refitted = np.where(np.arange(ROWS) % 25 == 0, 1950 + np.arange(ROWS) % 70, 0)
    columns = {"area": (price * np.random.default_rng(5).lognormal(4, 0.3, ROWS)).round(), "refitted": refitted}
    assert leaks_in(tmp_path, sqlite_url, {**columns, "y": price}, task="price", target="y") == {}


def test_the_settings_can_keep_a_leak_or_ignore_its_partner(tmp_path, sqlite_url):
    columns = {"size": size, "per_litre": price / size * 1000, "copy": price, "y": price}
    assert set(leaks_in(tmp_path, sqlite_url, columns, task="price", target="y")) == {"per_litre", "copy"}
    assert leaks_in(tmp_path, sqlite_url, columns, task="price", target="y", keep=["copy"], ignore=["size"]) == {}


def test_stock_and_reviews_go_by_their_names_where_no_figure_shows_the_leak(tmp_path, sqlite_url):
    columns = {"Variant Inventory Qty": size, "avg_rating": stars, "energy_rating": stars, "y": units}
    assert set(leaks_in(tmp_path, sqlite_url, columns, target="y")) == {"Variant Inventory Qty", "avg_rating"}


@pytest.mark.parametrize(
    ("unlaunched", "blank", "leaks"),
    [
        (3, ["category", "fabric", "pieces"], set()),
        (3, ["fabric", "weight"], set()),
        (3, ["pieces"], {"pieces"}),
        (30, ["category", "fabric"], {"fabric"}),
    ],
)
def test_half_entered_drafts_cost_no_column(tmp_path, sqlite_url, unlaunched, blank, leaks):
    kinds = {"category": np.where(sofa, "sofa", "sock"), "fabric": np.where(size > 400, "wool", "silk")}
    catalog = pd.DataFrame({**kinds, "pieces": stars, "weight": size, "price": price, "y": units})
    columns = [*blank, "y"]
    catalog[columns] = catalog[columns][unlaunched:]
    assert set(leaks_in(tmp_path, sqlite_url, catalog, target="y")) == leaks


def marked_down_shop(cuts):
    """Synthetic launches, one a day, whose catalog has tax in its prices and a cut in those that `cuts` picks."""
    launch = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(ROWS), "D")
    catalog = pd.DataFrame({"sku": range(ROWS), "launched_on": launch, "at_launch": (1.2 * price).round(2)})
    orders = pd.DataFrame({"sku": range(ROWS), "sold_at": launch, "quantity": units + 1, "unit_price": price})[:-60]
    is_cut = cuts & (catalog["sku"] < ROWS - 100)
    catalog["list_price"] = catalog["at_launch"].mask(is_cut, (0.4 * catalog["at_launch"]).round(2))
    return catalog.assign(on_sale=is_cut, rival_price=HONEST["price"]["rival"] ** 2), orders


@pytest.mark.parametrize("cuts", [units < 12, units < 80, size > 400], ids=["the slowest", "most", "by chance"])
def test_a_model_learns_from_the_price_before_a_markdown(tmp_path, sqlite_url, cuts):
    catalog, orders = marked_down_shop(cuts)
    tables = {"catalog": catalog.drop(columns="at_launch"), "sales": orders}
    dataset = read_dataset(set_up(tmp_path, sqlite_url, tables, time="launched_on", weeks=2), "m")
    learnt = catalog.set_index("sku").loc[dataset.rows["sku"]]
    assert dataset.rows["list_price"].tolist() == pytest.approx(learnt["at_launch"].tolist(), rel=0.005)
    assert dataset.rows["rival_price"].tolist() == learnt["rival_price"].tolist()
    assert dataset.products["list_price"].tolist() == catalog["list_price"].tolist()
    assert "list_price" not in find_leaks(dataset)


def test_a_markdown_goes_where_no_sales_tell_the_price_before_it(tmp_path, sqlite_url):
    launched, usual = np.arange(ROWS) < 300, 30 * np.exp(size / 3000)
    is_cut = launched & (units < 30)
    columns = {
        "list_price": np.where(is_cut, 0.6, 1) * usual,
        "sale_price": np.where(is_cut, 0.6 * usual, np.nan),
        "on_sale": is_cut,
        "discount_pct": 40 * is_cut,
        "launch_discount": 10 * (appeal + size / 1000 > 4.5),
        "price_index": np.exp(appeal + size / 1000),
        "y": np.where(launched, units, np.nan),
    }
    markdowns = {"sale_price", "on_sale", "discount_pct"}
    assert set(leaks_in(tmp_path, sqlite_url, columns, target="y")) == {"list_price", *markdowns}
    assert set(leaks_in(tmp_path, sqlite_url, pd.DataFrame(columns)[launched], target="y")) == markdowns


def test_columns_that_track_trade_go_whatever_their_names(tmp_path, sqlite_url):
    shop = make_shop(400, photos=False)
    catalog = shop.catalog.set_index("sku", drop=False)
    by_sku = shop.sales.groupby("sku")
    sold = by_sku["quantity"].sum().reindex(catalog.index, fill_value=0)
    on_hand = shop.stock.groupby(["sku", "location"])["on_hand"].last().groupby("sku").sum()
    launched = catalog["launch"] < 0
    tracking = {
        "total": sold,
        "position": sold.rank(ascending=False, method="first"),
        "level": on_hand,
        "flag": (on_hand > 0).map({True: "yes", False: "no"}).reindex(catalog.index, fill_value="no"),
        "planned": catalog["qty_ordered"],
        "touched": by_sku["sold_at"].max().reindex(catalog.index).fillna(catalog["launched_on"]),
        "opinions": catalog["review_count"].fillna(0),
        "badge": catalog["brand"].where(launched),
        "best_seller": sold > sold.quantile(0.8) * random.lognormal(0, 0.3, len(sold)),
    }
    honest = {
        "created_on": catalog["launched_on"] - pd.Timedelta(days=30),
        "season": catalog["launched_on"].dt.strftime("%b %Y"),
        "test_market_sales": catalog["demand"].round(),
        "details": [
            json.dumps({"fit": "slim", "ranks": {"all": rank} if rank else {}})
            for rank in catalog["sales_rank"].fillna(0).tolist()
        ],
    }
    columns = catalog[["sku", "launched_on", "title", "brand", "category", "list_price"]].assign(**tracking, **honest)
    tables = {"catalog": columns, **{name: getattr(shop, name) for name in SOURCES}}

    leaks = find_leaks(read_dataset(set_up(tmp_path, sqlite_url, tables, time="launched_on"), "m"))
    assert set(leaks) == {*tracking, "details.ranks.all"}
    assert leaks["planned"].startswith('tracks the units received (a planned quantity belongs in "buy")')

    tables["catalog"] = columns[launched].drop(columns="test_market_sales")
    leaks = find_leaks(read_dataset(set_up(tmp_path, sqlite_url, tables, time="launched_on"), "m"))
    assert set(leaks) == {*tracking, "details.ranks.all"} - {"opinions", "badge"}


@pytest.mark.parametrize(
    ("file", "task", "target"),
    [
        ("listings/test", "price", "price"),
        ("houses/test", "price", "price"),
        ("product_details/products", "price", "price"),
        ("apparel/test", "sell_through", "units"),
        ("reviews/test", "rating", "rating"),
    ],
)
def test_nothing_goes_from_real_data(tmp_path, sqlite_url, shared_data, file, task, target):
    rows = pd.read_parquet(shared_data / f"{file}.parquet")
    assert leaks_in(tmp_path, sqlite_url, rows, task=task, target=target) == {}


def test_nothing_goes_from_the_gift_shop(tmp_path, sqlite_url, shared_data):
    tables = {name: pd.read_parquet(shared_data / "gift_shop" / f"{name}.parquet") for name in ("catalog", "sales")}
    columns = {"product": "StockCode", "time": "InvoiceDate", "units": "Quantity", "price": "UnitPrice"}
    settings = set_up(tmp_path, sqlite_url, tables, {"sales": {"table": "sales", **columns}}, id="StockCode")
    dataset = read_dataset(settings, "m")
    assert find_leaks(dataset) == {}
    assert not any("was cut" in note for note in dataset.notes)
