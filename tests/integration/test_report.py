"""What the report says, set against the database of a shop small enough to check by hand, on good nights and bad."""

import re
import shutil
import zipfile
from datetime import date, timedelta
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from report_reading import (
    DISCOUNTED,
    FAST,
    HOSTILE_CATEGORY,
    HOSTILE_NAMES,
    MONDAY,
    SUPPLIERS,
    TEA,
    after_a_night,
    change,
    page_text,
    query,
    sheets,
    summary,
)

from shelfcast.tasks import TASKS
from shelfcast_reports.render import workbook
from shelfcast_reports.sections.by_task import TASK_SECTIONS

LAST_WEEK = MONDAY - timedelta(7)


@pytest.fixture(scope="module")
def good_night(tmp_path_factory, shelfcast):
    return after_a_night(tmp_path_factory.getbasetemp(), shelfcast)


@pytest.fixture
def shop(good_night, tmp_path):
    return shutil.copytree(good_night, tmp_path / "shop")


@pytest.fixture(scope="module")
def later(good_night, tmp_path_factory, shelfcast):
    """The report once the result tables hold what only time, a budget or a late supplier would bring."""
    folder = shutil.copytree(good_night, tmp_path_factory.mktemp("later") / "shop")
    change(
        folder,
        f"""
        INSERT INTO shelfcast_weekly_history (model, version, id, location, week, weeks_ahead, sold_out,
            prediction, expected, low, high, baseline, override, actual)
        VALUES ('weekly', 'v', '{TEA}', 'North', '{LAST_WEEK}', 1, 0, 28, 28, 20, 40, 21, 100, 35),
               ('weekly', 'v', '{TEA}', 'South', '{LAST_WEEK}', 1, 0, 7, 7, 5, 9, 7, 15, 14);
        UPDATE shelfcast_launch_forecasts SET id = '{FAST}', expected = 4000, low = 3000, high = 5000 WHERE id = '0176';
        UPDATE shelfcast_launch_forecasts SET prediction = 19, baseline = 19, sold_out = 0,
            actual = CASE id WHEN '0177' THEN 19 WHEN '0178' THEN 79 END;
        UPDATE shelfcast_stock SET cut = 6, cut_value = 24, overdue = 9 WHERE id = '{TEA}' AND location = 'South';
        DELETE FROM shelfcast_backtests;
        INSERT INTO shelfcast_backtests (model, version, as_of, metric, value, baseline)
        SELECT 'weekly', 'v', '{MONDAY}', * FROM (VALUES ('weeks', 8, 8), ('series', 20, 20), ('all_series', 50, 50),
            ('lost_sales', 100, 400), ('stock_value', 900, 700), ('cost', 250, 450), ('unseen', 1, 1));
        """,
    )
    assert shelfcast("report", cwd=folder).status == 0
    return folder


def rewrite_settings(shop, old, new):
    settings = shop / "shelfcast.toml"
    settings.write_text(settings.read_text().replace(old, new))


def week_of_sales(shop, monday):
    sums = "SUM(units), SUM(units * price), SUM(units * (price - 4))"
    return query(shop, f"SELECT {sums} FROM sales WHERE day BETWEEN '{monday}' AND '{monday + timedelta(6)}'").iloc[0]


def test_each_task_has_its_sections():
    assert TASK_SECTIONS.keys() == TASKS.keys()


@pytest.mark.parametrize(("action", "verb", "column"), [("reorder", "Reorder", "Order"), ("buy", "Buy", "Buy")])
def test_the_card_the_sheet_and_the_database_agree(good_night, action, verb, column):
    stored = query(good_night, f"SELECT * FROM shelfcast_decisions WHERE action = '{action}' ORDER BY id, location")
    sheet = sheets(good_night)[f"What to {action}"].sort_values(["Code", "Location"])
    assert len(stored) > 5
    assert sheet[["Code", "Location", column, "Why"]].to_numpy().tolist() == (
        stored[["id", "location", "units", "reason"]].to_numpy().tolist()
    )
    units, detail = f"{stored['units'].sum():,.0f} units", f"of {stored['id'].nunique()} products"
    assert f"{verb} {units} {detail}" in page_text(good_night)
    assert summary(good_night)[verb][0] == units
    assert summary(good_night)[verb][1].endswith(f"costing £{stored['value'].sum():,.0f}.")


def test_each_supplier_has_a_purchase_order(good_night):
    book, stored = sheets(good_night), query(good_night, "SELECT * FROM shelfcast_decisions WHERE value > 0")
    for supplier, sheet in zip(SUPPLIERS, ("Order Northmill", "Order =PortoTextil EU"), strict=True):
        ours = stored[(stored["supplier"] == supplier) & stored["action"].isin(["reorder", "buy"])]
        assert book[sheet].columns[0] == f"Order: {supplier}"
        titles, *lines, total = book[sheet].to_numpy()[2:].tolist()
        assert titles[:6] == ["Code", "Product", "Deliver to", "Units", "Unit cost", "Cost"]
        assert sorted([line[0], *line[2:5]] for line in lines) == sorted(
            ours[["id", "location", "units"]].assign(cost=4).to_numpy().tolist()
        )
        assert [total[0], total[3], total[5]] == ["Total", ours["units"].sum(), ours["value"].sum()]


def test_last_week_is_set_against_the_week_before_and_last_year(good_night):
    weeks = [week_of_sales(good_night, LAST_WEEK - timedelta(weeks=back)) for back in (0, 1, 52)]
    for label, sign, (now, before, year) in zip(
        ("Units", "Revenue", "Margin"), ("", "£", "£"), zip(*weeks, strict=True), strict=True
    ):
        value, words = summary(good_night)[f"{label} last week"]
        assert value == f"{sign}{now:,.0f}"
        shown = re.search(r"(\S+)% on the week before; (\S+)% on last year", words).groups()
        assert list(map(int, shown)) == [round(100 * (now / then - 1)) for then in (before, year)]


def test_last_week_is_set_against_the_forecast_that_was_kept(later):
    assert summary(later)["Units last week"][1].startswith("+40% on the forecast")  # 35 + 14 sold, of 28 + 7
    assert summary(later)["Miss in the last week"] == ("29%", "the recent average missed by 43%")


def test_empty_shelves_lose_their_forecast_demand(good_night):
    lost = sheets(good_night)["Empty shelves"].set_index("Location")
    assert set(lost["Product"]) == {"Empty shelf"}
    stored = query(good_night, "SELECT * FROM shelfcast_weekly JOIN catalog ON sku = id WHERE name = 'Empty shelf'")
    weeks = stored.pivot(index="location", columns="weeks_ahead", values="expected")
    next_seven_days = weeks[1] + (weeks[2] - weeks[1]) * date.today().weekday() / 7
    assert lost["Demand a week"].to_dict() == pytest.approx(next_seven_days.to_dict(), abs=0.01)
    assert summary(good_night)["Lost to empty shelves"][0] == f"£{lost['Sales lost a week'].sum():,.0f}"


def test_the_coming_weeks_are_those_of_the_database_for_what_is_on_sale(good_night):
    stored = query(
        good_night,
        """SELECT SUM(expected) AS expected FROM shelfcast_weekly WHERE (id, location) NOT IN
           (SELECT id, location FROM shelfcast_stock WHERE status = 'dormant') GROUP BY week ORDER BY week""",
    )
    weeks = sheets(good_night)["The coming weeks"]
    assert list(weeks["Week of"]) == [MONDAY + timedelta(weeks=week) for week in range(5)]
    assert list(weeks["Expected units"]) == pytest.approx(list(stored["expected"]), abs=0.05)
    assert (weeks["Low"] < weeks["Expected units"]).all()
    assert (weeks["Expected units"] < weeks["High"]).all()


def test_an_override_stands_beside_the_model_and_later_shows_which_was_closer(good_night, later):
    (row,) = sheets(good_night)["The planners overrides"].to_dict("records")
    stored = query(good_night, f"SELECT * FROM shelfcast_weekly WHERE id = '{TEA}' AND location = 'North'")
    assert (row["Product"], row["Location"], row["Planner's figure"]) == ("Tea", "North", 500)
    assert row["Model's figure"] == pytest.approx(stored["expected"].sum(), abs=0.01)
    closer = sheets(later)["Which was closer"].set_index("Location")["Closer"]
    assert closer.to_dict() == {"North": "Model", "South": "Planner"}
    assert "the planner missed by 66 units in all, and the model by 14" in page_text(later)


def test_trust_leads_with_the_backtest_in_money(later):
    assert (
        "Trust What following the advice would have done Over the last 8 weeks, ordering as advised would have lost "
        "£100 of sales to empty shelves, with £900 of stock on average. The simple rule would have lost £400, with "
        "£700. In all, the advice would have cost £200 less. Simulated."
    ) in page_text(later)
    assert "a sample: 20 of 50" in page_text(later)


def test_what_was_cut_or_is_late_is_listed(later):
    book = sheets(later)
    assert book["Cut by the budget"][["Product", "Units cut", "Would have cost"]].to_numpy().tolist() == [
        ["Tea", 6, 24]
    ]
    assert book["Deliveries to chase"][["Product", "Units overdue"]].to_numpy().tolist() == [["Tea", 9]]


def test_every_product_is_listed_at_its_current_price(good_night):
    products = sheets(good_night)["All products"].set_index("Code")
    assert sorted(products.index) == sorted(query(good_night, "SELECT sku FROM catalog")["sku"])
    assert products.loc[DISCOUNTED, "Price"] == 7
    assert list(products.loc[TEA, ["Sold last week", "In stock", "On order"]]) == [49, 40, 12]


def test_the_new_range_has_reasons_and_lookalikes(good_night):
    new = sheets(good_night)["Forecasts for the new range"].set_index("Product")
    acme = new["Code"].astype(int) % 2 == 1
    assert np.allclose(new["Expected demand"], np.where(acme, 60, 20), rtol=0.25)
    assert new.loc[acme, "Why"].str.match(r"Brand “Acme”: \+\d+% on the average brand").all()
    assert new.loc[~acme, "Why"].str.match(r"Brand “Bolt”: -\d+% on the average brand").all()
    assert list(new["Most like"].str.extract(r"Past (\d+) \(sold")[0].astype(int) % 2 == 1) == list(acme)
    assert new.loc["007", "Already ordered"] == 15


def test_only_a_launch_with_a_kept_forecast_is_set_against_one(good_night, later):
    assert not {"Forecast at launch", "Against that"} & set(sheets(good_night)["Launches so far"])
    season = sheets(later)["Launches so far"].set_index("Product")[["Forecast at launch", "Against that"]]
    assert list(season.loc["Fast"]) == [4000, "Behind"]
    assert season.loc["Discounted"].isna().all()


def test_a_real_launch_is_judged_by_its_forecast_from_before(later):
    # Two forecasts of 19: one right, and one that sold 79. On the scale of 1 + units, the miss is 4 ** 0.5 ** 0.5 - 1.
    assert summary(later)["Miss on real launches"] == ("167%", "on 2 products; the plain average missed by 167%")


def test_hostile_names_stay_text_in_the_workbook(good_night):
    book = sheets(good_night)
    assert set(book["What to buy"]["Product"]) == set(HOSTILE_NAMES)
    assert HOSTILE_CATEGORY in set(book["What to buy"]["Category"])
    assert not any("\n" in str(cell) for sheet in book.values() for cell in sheet.to_numpy().flat)
    with zipfile.ZipFile(good_night / "reports/report.xlsx") as file:
        parts = [ElementTree.fromstring(file.read(name)) for name in file.namelist() if "worksheets/sheet" in name]
    tags = [{element.tag.partition("}")[2] for element in part.iter()} for part in parts]
    assert not any(found & {"f", "hyperlink"} for found in tags)
    assert all({"autoFilter", "pane"} <= found for found in tags[1 : -len(SUPPLIERS)])


def test_a_held_night_shows_the_last_good_decisions_and_nothing_from_bad_data(good_night, shop, shelfcast):
    change(shop, "UPDATE catalog SET list_price = list_price * 100, cost = 400, brand = NULL; DELETE FROM receipts")
    assert shelfcast("run", cwd=shop).status == 3
    text, before, after = page_text(shop), sheets(good_night), sheets(shop)
    assert "Price: the last update was held back" in text
    assert "Launch demand: the last update was held back" in text
    assert "No new decisions have come of the nights since" in text
    assert "Last week's sales are not shown" in text
    for sheet in ("What to reorder", "What to buy"):
        pd.testing.assert_frame_equal(after[sheet], before[sheet])
    assert after["All products"]["Price"].max() < 30

    assert shelfcast("promote", "price", max(shop.glob("onnx_models/price/2*")).name, cwd=shop).status == 0
    assert shelfcast("report", cwd=shop).status == 0
    assert "Price: the last update was held back" not in page_text(shop)


@pytest.mark.parametrize("fate", ["away", "empty", "away, with the results elsewhere"])
def test_a_night_without_the_database_keeps_the_last_report(good_night, shop, shelfcast, fate):
    (shop / "shop.db").rename(shop / "results.db")
    if fate == "empty":
        (shop / "shop.db").touch()
    elif fate != "away":
        rewrite_settings(shop, "sales = {", 'results_database = "sqlite:///results.db"\nsales = {')
    result = shelfcast("run", cwd=shop)
    assert (result.status, "no report was written" in result.err) == (2, True)
    for name in ("index.html", "report.xlsx"):
        assert (shop / "reports" / name).read_bytes() == (good_night / "reports" / name).read_bytes()


def test_an_unreadable_table_is_named_beside_the_last_good_forecasts(good_night, shop, shelfcast):
    change(shop, "ALTER TABLE catalog RENAME TO gone")
    assert shelfcast("run", cwd=shop).status == 2
    assert "Price: the last update failed. Its figures here are the last good ones. models.price" in page_text(shop)
    book = sheets(shop)
    assert len(book["Price last good forecasts"]) == len(query(shop, "SELECT * FROM gone"))
    assert list(book["What to reorder"]["Order"]) == list(sheets(good_night)["What to reorder"]["Order"])


def test_lost_sales_or_a_damaged_or_missing_model_do_not_stop_the_rest(shop, shelfcast):
    change(shop, "DROP TABLE sales")
    next(shop.glob("onnx_models/weekly/*/model.onnx")).write_bytes(b"half a file")
    rewrite_settings(shop, "[report]", '[models.stars]\ntask="rating"\ntable="reviews"\nid="id"\ntarget="s"\n[report]')
    assert shelfcast("report", cwd=shop).status == 0
    text = page_text(shop)
    assert "Sales cannot be read" in text
    assert "Weekly demand: left out of this report" in text
    assert "Rating: no forecast yet" in text
    assert {"What to buy", "What to reorder", "Prices outside their range"} <= set(sheets(shop))


def test_a_shop_with_only_a_price_model_is_told_that_it_is_only_the_average(shop, shelfcast):
    price = '[models.only]\ntask="price"\ntable="catalog"\nid="sku"\ntarget="list_price"\nmethod="linear"\n'
    ignored = 'ignore=["name", "brand", "vendor", "cost", "launch"]'
    (shop / "shelfcast.toml").write_text(f'database="sqlite:///shop.db"\n{price}{ignored}')
    assert shelfcast("run", cwd=shop).status == 0
    assert "Price: only the average. Nothing in the data did better" in page_text(shop)
    assert "could not be made" not in page_text(shop)
    assert not any(name.startswith("What to") for name in sheets(shop))


def test_the_overview_tells_what_changed(shop, shelfcast):
    change(
        shop,
        """UPDATE shelfcast_predictions SET previous_prediction = prediction;
           UPDATE shelfcast_predictions SET previous_prediction = NULL WHERE id = '0177';
           UPDATE shelfcast_predictions SET previous_prediction = prediction / 3 WHERE id = '0178';
           UPDATE catalog SET list_price = NULL WHERE sku = '0178'""",
    )
    rewrite_settings(shop, 'time = "launch"', 'time = "launch"\nweeks = 12\nservice_level = 0.95')
    assert shelfcast("report", cwd=shop).status == 0
    book = sheets(shop)
    assert book["The forecasts behind this"]["Since the last run"][1:].str.contains("1 new product. 1 forecast").all()
    (moved,) = book["Launch demand biggest moves"].to_dict("records")
    assert (moved["Product"], moved["Change"]) == ("=SUM(A1)", 2)
    (unpriced,) = book["Products without a price"].to_dict("records")
    assert (unpriced["Product"], unpriced["Going price"]) == ("=SUM(A1)", pytest.approx(10, abs=1))
    # Until the next run, the forecasts are those of the model as it was trained.
    assert "for the first 6 weeks only" in page_text(shop)
    assert "meet demand 80% of the time" in page_text(shop)


def test_money_follows_the_locale_and_a_cut_sheet_says_where_the_rest_is(shop, shelfcast, monkeypatch):
    rewrite_settings(shop, 'currency = "GBP"', 'locale = "de_DE"\nfolder = "reports"')
    monkeypatch.setattr(workbook, "LIST_ROWS", 5)
    assert shelfcast("report", cwd=shop).status == 0
    revenue = f"{week_of_sales(shop, LAST_WEEK).iloc[1]:,.0f}".replace(",", ".")
    assert f"Revenue last week {revenue} €" in page_text(shop)
    book = sheets(shop)
    assert len(book["All products"]) == 5 < len(book["What to reorder"])
    assert summary(shop)["Sheet: All products"][1].startswith("The first 5 of 186 rows: index.html saves them all")


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ('currency = "pounds"', 'report.currency must be a code such as "EUR", not "pounds".'),
        ('locale = "British"', 'report.locale must be a locale such as "en_GB", not "British".'),
        ('category = "categry"', 'Did you mean "category"?'),
        ('name = "nane"', 'Did you mean "name"?'),
    ],
)
def test_a_wrong_setting_is_named_and_the_old_report_stays(good_night, shop, shelfcast, setting, message):
    rewrite_settings(shop, 'currency = "GBP"', setting)
    result = shelfcast("report", cwd=shop)
    assert (result.status, message in result.err) == (2, True)
    assert page_text(shop) == page_text(good_night)
