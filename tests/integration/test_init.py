import tomllib
from pathlib import Path

import pandas as pd
import pytest
from retail_schemas import execute, load, moments, northwind, shopify, trade, window_units

from shelfcast.sales.calendar_days import day_number
from shelfcast.sales.trade import Trade
from shelfcast.settings import read_settings
from shelfcast_cli.demo.shop import write_shop


@pytest.fixture
def init(shelfcast, tmp_path):
    def run(url, *options):
        result = shelfcast("init", "--database", url, *options, cwd=tmp_path)
        assert result.status == 0, result.err
        return tomllib.loads((tmp_path / "shelfcast.toml").read_text("utf-8"))

    return run


@pytest.fixture
def labels(shelfcast, tmp_path):
    def read(key):
        result = shelfcast("dataset", "sell_through", "--out", "labels.parquet", cwd=tmp_path)
        assert result.status == 0, result.err
        return pd.read_parquet(tmp_path / "labels.parquet").set_index(key)

    return read


def plain_shop():
    catalog, lines = trade()
    products = catalog.drop(columns="launch").rename(columns={"product": "code"})
    sales = lines.assign(day=moments(lines["day"])).rename(columns={"product": "item", "day": "sold_at"})
    return products, sales, window_units(catalog, lines)


def assert_units(found, expected):
    assert len(found) >= 40
    assert found["units"].tolist() == expected[found.index].tolist()


def test_northwind_sales_take_their_date_from_the_order(any_database_url, init, labels):
    expected = northwind(any_database_url)
    price = init(any_database_url)["models"]["price"]
    assert (price["table"], price["id"], price["target"]) == ("Products", "ProductID", "UnitPrice")
    assert price["ignore"] == ["UnitsInStock", "UnitsOnOrder", "ReorderLevel", "Discontinued"]
    assert_units(labels("ProductID"), expected)


def test_shopify_sums_variants_and_nets_out_refunds_and_cancelled_orders(any_database_url, init, labels):
    expected = shopify(any_database_url)
    settings = init(any_database_url)
    assert settings["models"]["price"]["target"] == "price"
    assert "compare_at_price" in settings["models"]["price"]["ignore"]
    assert settings["stock"]["location"]
    found = labels("product_id")
    assert_units(found, expected)
    assert not found["sold_out"].any(), "one store's old count of 0 is no sell-out"


@pytest.fixture
def run(shelfcast, tmp_path):
    def run_with_the_quickest_learner():
        config = tmp_path / "shelfcast.toml"
        config.write_text(config.read_text().replace("\ntask =", '\nmethod = "linear"\ntask ='))
        result = shelfcast("run", cwd=tmp_path)
        assert result.status == 0, result.out + result.err
        assert (tmp_path / "reports" / "index.html").exists()
        return sorted(path.parent.name for path in tmp_path.glob("onnx_models/*/CURRENT"))

    return run_with_the_quickest_learner


def test_run_accepts_settings_that_are_all_queries(sqlite_url, init, run):
    shopify(sqlite_url)
    init(sqlite_url)
    assert run() == ["price", "sell_through", "weekly"]


def test_the_demo_shop_gets_the_sources_and_targets_that_it_was_made_with(init, run, tmp_path):
    made = tomllib.loads(write_shop(tmp_path, "made.toml", products=120, photos=False).read_text())
    found = init("sqlite:///shop.db")
    made["sales"]["exclude"] = ["POSTAGE"]
    for section in ("database", "sales", "receipts", "stock", "plans"):
        assert found[section] == made[section]
    assert found["report"] == {term: made["report"][term] for term in ("supplier", "lead_weeks", "pack", "ends")}
    for model, expected in made["models"].items():
        for setting in ("task", "table", "id", "target", "buy"):
            assert found["models"][model].get(setting) == expected.get(setting)
    assert found["models"]["sell_through"]["time"] == "launched_on"
    assert {"unit_cost", "price_with_tax"} <= set(found["models"]["price"]["ignore"])
    assert run() == ["price", "rating", "sell_through", "weekly"]


def test_gift_shop(shared_data, sqlite_url, init):
    tables = {name: pd.read_parquet(shared_data / "gift_shop" / f"{name}.parquet") for name in ("catalog", "sales")}
    load(sqlite_url, catalog=tables["catalog"], sales=tables["sales"].iloc[::10])
    settings = init(sqlite_url)
    excluded = settings["sales"].pop("exclude")
    assert {"POST", "DOT", "M", "C2", "BANK CHARGES", "AMAZONFEE", "B", "D", "gift_0001_10"} <= set(excluded)
    assert len(excluded) < 25
    assert list(settings["sales"].values()) == ["sales", "StockCode", "InvoiceDate", "Quantity", "UnitPrice"]
    assert settings["models"]["price"]["target"] == "FirstPrice"
    assert settings["models"]["sell_through"]["id"] == "StockCode"


def test_tables_in_another_schema_link_by_their_values(postgres_url, init, labels):
    products, sales, expected = plain_shop()
    execute(postgres_url, 'CREATE SCHEMA "My Shop"')
    load(postgres_url, **{'"My Shop"."Range 2.0"': products, "My Shop.till": sales})
    assert init(postgres_url)["models"]["price"]["table"] == 'My Shop."Range 2.0"'
    assert_units(labels("code"), expected)


def test_order_lines_alone_give_a_catalog(sqlite_url, init, labels):
    products, sales, expected = plain_shop()
    titles = sales["item"].map(products.set_index("code")["title"])
    cancelled = sales.assign(status="Cancelled")
    load(sqlite_url, export=pd.concat([sales.assign(status="paid"), cancelled]).sort_index().assign(title=titles))
    assert list(init(sqlite_url)["models"]) == ["sell_through", "weekly"]
    assert_units(labels("item"), expected)


@pytest.mark.parametrize(
    "column, kept, void",
    [
        ("is_cancelled", "N", "Y"),
        ("Cancelled", None, "yes"),
        ("cancelled_at", "", "2023-05-01"),
        ("Financial Status", "paid", "voided"),
    ],
)
def test_cancelled_lines_are_left_out_however_they_are_marked(database_url, init, labels, column, kept, void):
    products, sales, expected = plain_shop()
    lines = pd.concat([sales.assign(**{column: mark}) for mark in (kept, void)]).sort_index()
    load(database_url, products=products, sales=lines)
    init(database_url)
    assert_units(labels("code"), expected)


@pytest.mark.parametrize(
    "column, usual, later", [("status", "paid", "Cancelled"), ("is_cancelled", "N", "Y"), ("cancelled", None, "yes")]
)
def test_orders_that_are_first_cancelled_after_init_are_left_out(sqlite_url, init, labels, column, usual, later):
    products, sales, expected = plain_shop()
    load(sqlite_url, products=products, sales=sales.assign(**{column: usual}))
    init(sqlite_url)
    execute(sqlite_url, f"INSERT INTO sales SELECT item, sold_at, 500, price, '{later}' FROM sales")
    assert_units(labels("code"), expected)


def test_a_table_for_each_year_is_read_but_not_a_backup(database_url, init, labels):
    products, sales, expected = plain_shop()
    early = sales["sold_at"] < "2023-07-01"
    load(database_url, products=products, sales_1=sales[early], sales_2=sales[~early], sales_backup=sales[early][:99])
    init(database_url)
    assert_units(labels("code"), expected)


@pytest.mark.parametrize("column, days", [("counted_on", {100, 120}), ("updated_at", {120})])
def test_stale_counts_keep_their_age(sqlite_url, init, tmp_path, column, days):
    products, sales, _ = plain_shop()
    counts = pd.DataFrame({"code": [1, 2], column: moments([100, 120]), "on_hand": 4})
    load(sqlite_url, products=products, sales=sales, stock=counts)
    init(sqlite_url)
    stock = Trade(read_settings(tmp_path / "shelfcast.toml")).stock
    assert set(stock.days) == {day_number(moment.date()) for moment in moments(days)}


def test_stores_plans_and_terms(any_database_url, init, tmp_path):
    products, sales, _ = plain_shop()
    products = products.assign(Vendor="Acme", case_pack=6, units_on_order=3, MOQ=12)
    sales = sales.assign(store=["North", "South"] * (len(sales) // 2) + ["North"] * (len(sales) % 2))
    counts = pd.DataFrame({"code": 1, "store": ["North", "DC1"], "counted_on": moments([380] * 2), "on_hand": 4})
    start, end = moments([2, 14])  # from a Wednesday to the second Monday after it
    promotion = {"id": [1], "code": 1, "starts_on": start, "ends_on": end, "promo_price": 5.5, "units_sold": 70}
    tables = {"stock": counts, "receipts": sales.drop(columns="price"), "promotions": pd.DataFrame(promotion)}
    load(any_database_url, products=products, sales=sales, **tables)
    settings = init(any_database_url)
    assert [settings[section]["location"] for section in ("sales", "receipts", "stock")] == ["store"] * 3
    terms = {"supplier": "Vendor", "pack": "case_pack", "minimum": "MOQ", "on_order": "units_on_order"}
    assert settings["report"] == {**terms, "warehouse": "DC1"}
    plans = Trade(read_settings(tmp_path / "shelfcast.toml")).plans
    assert sorted(plans.monday) == [day_number(moment.date()) for moment in moments([0, 7, 14])]
    assert (set(plans.price), plans.drivers) == ({5.5}, {})


def test_stores_are_summed_where_stock_is_not_counted_by_them(sqlite_url, init):
    products, sales, _ = plain_shop()
    load(sqlite_url, products=products.assign(on_hand=7), sales=sales.assign(store=sales.index % 2))
    assert "location" not in init(sqlite_url)["sales"]


def test_a_line_without_a_quantity_is_one_unit(sqlite_url, init, labels):
    products, sales, expected = plain_shop()
    load(sqlite_url, articles=products, transactions=sales.loc[sales.index.repeat(sales["units"]), ["item", "sold_at"]])
    init(sqlite_url)
    assert_units(labels("code"), expected)


def test_a_shops_csv_exports_go_from_import_to_settings(shelfcast, init, labels, tmp_path):
    products, sales, expected = plain_shop()
    products.columns = ["Variant SKU", "Title", "Type", "Variant Price"]
    sales.columns = ["Lineitem sku", "Created at", "Lineitem quantity", "Lineitem price"]
    exports = {"products_export": products.assign(**{"Cost per item": 3}), "orders_export": sales.assign(Name="#1001")}
    for name, frame in exports.items():
        frame.assign(**{"Cancelled at": None}).to_csv(tmp_path / f"{name}.csv", index=False)
        assert shelfcast("import", f"{name}.csv", "--table", name, cwd=tmp_path).status == 0
    assert init("sqlite:///shop.db")["models"]["price"]["ignore"] == ["Cost per item"]
    assert_units(labels("Variant SKU"), expected)


def test_a_login_that_may_read_only_some_tables_is_enough(postgres_url, init):
    products, sales, _ = plain_shop()
    load(postgres_url, products=products, sales=sales, private_products=products, reviews=products)
    execute(postgres_url, "CREATE ROLE init_reader LOGIN;\nGRANT SELECT ON products, sales TO init_reader")
    assert init(postgres_url.replace("postgres@", "init_reader@"))["models"]["sell_through"]["table"] == "products"


def test_purchase_orders_are_receipts_and_till_receipts_are_not(sqlite_url, init, labels):
    products, sales, _ = plain_shop()
    launches = sales.groupby("item")["sold_at"].min()
    load(
        sqlite_url,
        products=products,
        sales=sales,
        a_receipts=sales.assign(customer_id=1),
        purchase_orders=pd.DataFrame({"id": launches.index, "created_at": moments([0])[0], "received_on": launches}),
        purchase_order_lines=pd.DataFrame({"purchase_order_id": launches.index, "item": launches.index, "qty": 900}),
    )
    init(sqlite_url)
    found = labels("code")
    assert set(found["available"]) == {900}
    assert pd.to_datetime(found["launched_on"]).tolist() == launches[found.index].dt.normalize().tolist()


def test_a_stock_history_whose_first_rows_are_all_of_one_day_is_still_a_history(sqlite_url, init):
    products, sales, _ = plain_shop()
    counts = pd.MultiIndex.from_product([moments([1, 2]), range(20), products["code"]], names=["day", "store", "code"])
    load(sqlite_url, products=products, sales=sales, inventory=counts.to_frame(index=False).assign(on_hand=5))
    assert list(init(sqlite_url)["stock"].values()) == ["inventory", "code", "day", "on_hand", "store"]


def test_reviews_without_an_id_are_numbered(sqlite_url, init):
    stars = [1, 5] * 20
    reviews = {"sku": "A1", "stars": stars, "text": ["Awful", "Lovely"] * 20, "reviewer_name": "Ada"}
    load(sqlite_url, feedback=pd.DataFrame(reviews))
    rating = init(sqlite_url)["models"]["rating"]
    assert (rating["id"], rating["target"], rating["ignore"]) == ("review_number", "stars", ["reviewer_name"])


def test_what_would_stop_a_run_is_switched_off_with_its_reason(sqlite_url, init, tmp_path):
    northwind(sqlite_url, launch_days=30)
    assert list(init(sqlite_url)["models"]) == ["price", "weekly"]
    written = (tmp_path / "shelfcast.toml").read_text()
    assert "# [models.sell_through]" in written
    assert "old stock" in written.replace("\n# ", " ")


def test_stock_that_cannot_be_read_does_not_cost_the_model(sqlite_url, init):
    products, sales, _ = plain_shop()
    rivals = pd.DataFrame({"code": 1, "counted_on": moments([3, 3]), "on_hand": [4, 9]})
    load(sqlite_url, products=products, sales=sales, stock=rivals)
    settings = init(sqlite_url)
    assert "stock" not in settings
    assert "sell_through" in settings["models"]


@pytest.mark.parametrize("login, options", [(":s3cr%40t@", ""), ("@", "?password=s3cret&sslpassword=s3cret")])
def test_no_password_is_written_or_shown(postgres_url, shelfcast, tmp_path, login, options):
    load(postgres_url, products=plain_shop()[0])
    result = shelfcast("init", "--database", postgres_url.replace("@", login) + options, cwd=tmp_path)
    written = (tmp_path / "shelfcast.toml").read_text()
    assert "s3cr" not in written + result.out + result.err
    assert tomllib.loads(written)["database"] == postgres_url
    assert "SHELFCAST_DATABASE" in result.out


def test_an_environment_that_will_override_the_settings_is_pointed_out(sqlite_url, shelfcast, tmp_path):
    load(sqlite_url, products=plain_shop()[0])
    for url, warned in ((sqlite_url, False), ("sqlite:///other.db", True)):
        result = shelfcast("init", "--database", sqlite_url, "--replace", cwd=tmp_path, env={"SHELFCAST_DATABASE": url})
        assert (result.status, "SHELFCAST_DATABASE" in result.err) == (0, warned)


def test_a_sqlite_path_is_rewritten_for_the_folder_of_the_settings(sqlite_url, shelfcast, tmp_path):
    load(sqlite_url, products=plain_shop()[0])
    config = Path("etc") / "shop.toml"
    assert shelfcast("init", "--database", "sqlite:///shop.db", "--config", config, cwd=tmp_path).status == 0
    assert shelfcast("dataset", "price", "--out", "rows.csv", "--config", config, cwd=tmp_path).status == 0


def test_settings_are_overwritten_only_when_asked_or_when_they_name_nothing_but_a_database(
    sqlite_url, shelfcast, tmp_path
):
    load(sqlite_url, products=plain_shop()[0])
    config = tmp_path / "shelfcast.toml"
    config.write_text('database = "sqlite:///shop.db"')
    assert shelfcast("init", cwd=tmp_path).status == 0
    config.write_text(mine := config.read_text() + "# mine")
    refused = shelfcast("init", cwd=tmp_path)
    assert (refused.status, config.read_text()) == (2, mine)
    assert "--replace" in refused.err
    assert shelfcast("init", "--replace", cwd=tmp_path).status == 0
    assert "# mine" not in config.read_text()


@pytest.mark.parametrize(
    "tables, words",
    [
        ({}, "no tables"),
        ({"staff": pd.DataFrame({"name": ["Ada"]})}, '"staff" lacks, as a catalog, a price'),
        ({"sales": pd.DataFrame({"sku": "a", "qty": 1, "date": ["soon"]})}, 'a date (column "date", row 1: "soon"'),
    ],
)
def test_a_database_with_nothing_to_forecast_is_explained(sqlite_url, shelfcast, tmp_path, tables, words):
    load(sqlite_url, **tables)
    result = shelfcast("init", "--database", sqlite_url, cwd=tmp_path)
    assert result.status == 2
    assert words in result.err
    assert not (tmp_path / "shelfcast.toml").exists()
