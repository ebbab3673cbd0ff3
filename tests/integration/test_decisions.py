"""Decisions as a night writes them, on a synthetic shop of styles in three sizes and two stores."""

import shutil
from datetime import date

import numpy as np
import pandas as pd
import pytest
import tomlkit
import weekly_shop
from night_shop import Shop, without_report
from paper_shop import write_shop

TODAY = pd.Timestamp(date.today())
STYLES, NEW = 120, 4
SIZES, STORES = {"S": 0.2, "M": 0.5, "L": 0.3}, {"North": 0.75, "South": 0.25}
KINDS = {"Coats": 80.0, "Shirts": 30.0, "Socks": 5.0}
MODELS = {
    "launch": {"task": "sell_through", "level": "style", "time": "launched_on", "weeks": 2},
    "price": {"task": "price", "target": "price", "group": "style", "ignore": ["cost", "launched_on"]},
}
MISPRICED = {"T100-S": 3, "T101-S": 3, "T102-S": 1 / 3, "T103-S": 3, "T001-S": 3}
"""What the till has lately charged, over the catalog's price."""


def days(offsets):
    return TODAY + pd.to_timedelta(offsets, "D")


def tables():
    """Each style sells for 20 weeks. Size M runs out after the first, so its totals understate it."""
    random = np.random.default_rng(0)
    styles = pd.DataFrame({"style": [f"T{n:03}" for n in range(STYLES)], "category": np.resize(list(KINDS), STYLES)})
    styles["launched_on"] = days([*np.linspace(-300, -20, STYLES - NEW).round(), *[30] * (NEW - 1), np.nan])
    styles["price"] = (styles["category"].map(KINDS) * random.lognormal(0, 0.1, STYLES)).round(2)
    catalog = styles.merge(pd.DataFrame({"size": list(SIZES)}), how="cross")
    catalog = catalog.assign(sku=catalog["style"] + "-" + catalog["size"], cost=(catalog["price"] / 4).round(2))

    shelves = catalog.merge(pd.DataFrame({"store": list(STORES)}), how="cross")
    launched = shelves[shelves["launched_on"] < TODAY]
    sales = launched.merge(pd.DataFrame({"age": range(0, 140, 2)}), how="cross")
    sales["day"] = sales["launched_on"] + pd.to_timedelta(sales["age"], "D")
    sales["units"] = random.poisson(12 * sales["size"].map(SIZES) * sales["store"].map(STORES))
    sales["price"] *= sales["sku"].map(MISPRICED).fillna(1)
    sales = sales[(sales["day"] < TODAY) & ((sales["size"] != "M") | (sales["age"] < 21))]

    ran_out = launched[launched["size"] == "M"].assign(day=pd.col("launched_on") + pd.Timedelta(days=20), units=0)
    left = launched["sku"].map({"T103-S": 0}).fillna(3 * (launched["launched_on"] > days(-140)))
    stock = pd.concat(
        [ran_out[ran_out["day"] < days(-1)], launched.assign(day=days(-1), units=left * (launched["size"] != "M"))]
    )
    receipts = pd.DataFrame({"sku": ["T116-M"], "store": "North", "day": days(20), "units": 18})
    overrides = pd.DataFrame({"id": ["T118-S"], "from_date": days(0), "to_date": days(60), "factor": 0})
    movement = ["sku", "store", "day", "units"]
    return {
        "sales": [sales[[*movement, "price"]]],
        "catalog": catalog,
        "stock": stock[movement],
        "receipts": receipts,
        "overrides": overrides,
    }


@pytest.fixture(scope="module")
def first_night(tmp_path_factory, shelfcast):
    folder = tmp_path_factory.mktemp("shop")
    models = {name: {"table": "catalog", "id": "sku", "method": "linear", **own} for name, own in MODELS.items()}
    write_shop(folder, models=models, report={"pack": 2}, **tables())
    with without_report:
        result = shelfcast("run", cwd=folder)
    assert result.status == 0, result.out + result.err
    return Shop(folder)


@pytest.fixture
def next_night(first_night, tmp_path, shelfcast):
    def run(*statements, **report):
        shop = Shop(shutil.copytree(first_night.folder, tmp_path, dirs_exist_ok=True))
        shop.execute("UPDATE shelfcast_decisions SET as_of = '2020-01-01'", *statements)
        settings = tomlkit.parse((tmp_path / "shelfcast.toml").read_text())
        settings["report"].update(report)
        (tmp_path / "shelfcast.toml").write_text(settings.as_string())
        with without_report:
            return shelfcast("run", cwd=tmp_path), shop

    return run


def decisions(shop, condition="true"):
    return shop.read(f"SELECT * FROM shelfcast_decisions WHERE {condition} ORDER BY id, location, action")


def test_a_buy_is_split_as_sizes_and_stores_sold_while_in_stock_less_what_is_ordered(first_night):
    buys = decisions(first_night, "action = 'buy'").assign(style=pd.col("id").str[:4], size=pd.col("id").str[5:])
    assert (buys["units"] % 2 == 0).all()
    recommended = first_night.read("SELECT id, recommended_buy FROM shelfcast_predictions").set_index("id")
    totals = buys.groupby("style")["units"].sum()
    assert totals.index.tolist() == ["T116", "T117", "T118"]
    assert 0 <= totals["T116"] + 18 - round(recommended.loc["T116", "recommended_buy"]) <= 3
    assert set(buys.loc[buys["style"] == "T118", "size"]) == {"M", "L"}

    unordered = buys[buys["style"] == "T117"]
    for trait, truth in {"size": SIZES, "location": STORES}.items():
        shares = unordered.groupby(trait)["units"].sum() / unordered["units"].sum()
        assert shares.to_dict() == pytest.approx(truth, abs=0.06)
    undated = first_night.read("SELECT DISTINCT status FROM shelfcast_stock WHERE id LIKE 'T119%'")
    assert undated["status"].tolist() == ["no launch date"]


def test_without_a_weekly_model_the_recent_average_gives_reorders_and_their_replay(first_night):
    rows = decisions(first_night, "version = 'recent average'")
    assert {"T115-L", "T100-L"} <= set(rows.loc[rows["action"] == "reorder", "id"])
    assert not rows["id"].str.startswith("T001").any()
    replay = first_night.read("SELECT metric, value, baseline FROM shelfcast_backtests").set_index("metric")
    assert replay.loc["weeks", "value"] == 6
    assert 0 < replay.loc["lost_units", "baseline"] < replay.loc["demand", "baseline"]


def test_only_what_is_on_sale_is_repriced_from_the_price_last_charged(first_night):
    rows = decisions(first_night, "action = 'reprice'").set_index("id")
    assert rows.index.tolist() == ["T100-S", "T101-S", "T102-S"]
    assert rows["price"].tolist() == pytest.approx([KINDS["Shirts"], KINDS["Socks"], KINDS["Coats"]], rel=0.25)


def test_one_budget_holds_buys_and_reorders(first_night, next_night):
    wanted = decisions(first_night, "action IN ('buy', 'reorder')")["value"].sum()
    _, shop = next_night(budget=wanted / 2)
    spent, cut = (
        decisions(shop, "action IN ('buy', 'reorder')")["value"].sum(),
        shop.read("SELECT * FROM shelfcast_stock"),
    )
    assert 0.49 * wanted < spent <= wanted / 2
    assert spent + cut["cut_value"].sum() == pytest.approx(wanted)
    assert set(decisions(shop)["as_of"].astype(str)) == {str(TODAY.date())}


@pytest.mark.parametrize(
    ("statements", "report", "status"),
    [
        (["UPDATE catalog SET price = price * 100"], {}, 3),
        ([], {"minimum": "no_such_column"}, 2),
    ],
)
def test_after_a_bad_night_the_old_decisions_stand_with_their_date(first_night, next_night, statements, report, status):
    result, shop = next_night(*statements, **report)
    assert result.status == status
    assert set(decisions(shop)["as_of"].astype(str)) == {"2020-01-01"}
    assert decisions(shop).drop(columns="as_of").equals(decisions(first_night).drop(columns="as_of"))


def test_a_weekly_model_gives_orders_and_the_depth_of_a_markdown_within_its_weeks(tmp_path, shelfcast):
    """Tea sells 80 a week at 10, and twice that at 30% off, which is the only cut that the shop has made."""
    frames = weekly_shop.tables(products=19)
    frames["catalog"]["ends"] = frames["catalog"]["sku"].map({"P00": days(20)})
    sales = frames["sales"]
    sales.loc[(sales["sku"] == "P00") & (sales["week"] == sales["week"].max()), "price"] = 10
    stock = frames["sales"][["sku", "store"]].drop_duplicates().assign(week=weekly_shop.MONDAY - pd.Timedelta(days=1))
    frames["stock"] = stock.assign(on_hand=np.where(stock["sku"] == "P00", 900, 2))
    shop = Shop(weekly_shop.open_shop(tmp_path, frames, method="linear", ignore=["ends"]))
    settings = (tmp_path / "shelfcast.toml").read_text()

    def night(lead_weeks):
        (tmp_path / "shelfcast.toml").write_text(f'{settings}\n[report]\nends = "ends"\nlead_weeks = {lead_weeks}')
        with without_report:
            return shelfcast("run", cwd=tmp_path)

    assert night(2).status == 0
    assert decisions(shop, "id = 'P00'")[["action", "price"]].values.tolist() == [["mark_down", 7]]
    assert 45 < decisions(shop, "id = 'P03' AND location = 'North'")["units"].item() < 160
    refused = night(6)
    assert refused.status == 2
    assert '"weeks" is 4' in refused.err
