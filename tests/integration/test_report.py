"""What the report advises, on a shop small enough to check by hand, on good nights and bad."""

import shutil
import zipfile
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from report_reading import HOSTILE_CATEGORY, HOSTILE_NAMES, change, page_text, sheets, write_corner_shop


@pytest.fixture(scope="module")
def good_night(tmp_path_factory, shelfcast):
    folder = tmp_path_factory.mktemp("corner_shop")
    write_corner_shop(folder)
    result = shelfcast("run", cwd=folder)
    assert result.status == 0, result.err
    assert "could not be made" not in page_text(folder)
    return folder


@pytest.fixture
def shop(good_night, tmp_path):
    return shutil.copytree(good_night, tmp_path / "shop")


def rewrite_settings(shop, old, new):
    settings = shop / "shelfcast.toml"
    settings.write_text(settings.read_text().replace(old, new))


def test_reorders_allow_for_the_lead_time_stock_and_deliveries(good_night):
    # 21 days are left, and an order misses the first 14.
    reorders = sheets(good_night)["What to reorder"].set_index("Product")
    assert list(reorders["Reorder"].items()) == [
        ("Discounted", 70),  # 70 a week: 210 to come, 140 of them before an order arrives
        ("Fast", 35),  # 35 a week: 105 to come, 70 too early. Its 30 in stock and on order are gone by then
        ("Empty shelf", 23),  # 70 in three weeks, then sold out: 70 to come, 47 of them too early
        ("Nearly covered", 15),  # 105 to come, less 80 in stock and 10 on order
    ]
    assert list(reorders["Sales to gain"]) == [490, 350, 230, 150]
    assert reorders.loc["Fast", "Weeks of cover"] == pytest.approx(20 / 35, abs=1e-4)
    assert list(reorders.index[reorders["Why"].str.contains("at 30% off")]) == ["Discounted"]


def test_without_a_lead_time_the_whole_shortfall_is_reordered(shop, shelfcast):
    rewrite_settings(shop, "lead_weeks = 2", "lead_weeks = 0")
    assert shelfcast("report", cwd=shop).status == 0
    reorders = sheets(shop)["What to reorder"].set_index("Product")["Reorder"]
    assert (reorders["Fast"], reorders["Last week"]) == (105 - 30, 35 - 5)


def test_a_buy_is_labelled_with_the_window_of_the_model_that_made_it(good_night, shop, shelfcast):
    rewrite_settings(shop, 'time = "launch"', 'time = "launch"\nweeks = 12\nservice_level = 0.95')
    assert shelfcast("report", cwd=shop).status == 0
    assert page_text(shop) == page_text(good_night)


def test_only_slow_sellers_past_their_first_weeks_are_marked_down(good_night):
    book = sheets(good_night)
    (slow,) = book["What to mark down"].to_dict("records")
    assert (slow["Product"], slow["Left at the end"], slow["Worth at today's price"]) == ("Slow", 200 - 42, 1580)
    assert slow["Sell-through"] == 21 / 200
    advice = book["Everything in season"].set_index("Product")["Advice"]
    assert list(advice[["On its way", "Just launched", "Last week"]]) == ["Leave", "Too early", "Running out"]
    assert "158 units left over, worth £1,580" in page_text(good_night)


def test_the_new_range_has_buys_reasons_and_lookalikes(good_night):
    book = sheets(good_night)
    new = book["What to buy"].set_index("Product")
    acme = new["Code"].astype(int) % 2 == 1
    assert np.allclose(new["Expected demand"], np.where(acme, 60, 20), rtol=0.25)
    assert list(new["Why"].str.startswith("brand: +")) == list(acme)
    assert list(new["Most like"].str.extract(r"Past (\d+) \(sold")[0].astype(int) % 2 == 1) == list(acme)
    buy = new["Buy for the first 6 weeks"]
    assert new.loc["007", "Short of the buy"] == buy["007"] - 15
    assert f"Buy {buy.sum() - 15:.0f} units" in page_text(good_night)
    assert f"Already ordered units: {buy.sum() - 15:.0f} short of the buy" in page_text(good_night)
    assert book["New range by category"]["Buy for the first 6 weeks"].sum() == buy.sum()


def test_hostile_names_stay_text_in_the_workbook(good_night):
    new = sheets(good_night)["What to buy"]
    assert sorted(new["Product"]) == sorted(HOSTILE_NAMES)
    assert HOSTILE_CATEGORY in set(new["Category"])
    with zipfile.ZipFile(good_night / "reports/report.xlsx") as book:
        parts = [ElementTree.fromstring(book.read(name)) for name in book.namelist() if "worksheets/sheet" in name]
    tags = [{element.tag.partition("}")[2] for element in part.iter()} for part in parts]
    assert not any(found & {"f", "hyperlink"} for found in tags)
    assert all({"autoFilter", "pane"} <= found for found in tags[1:])


def test_the_workbook_keeps_a_figure_apart_from_its_words_and_each_cell_on_one_line(good_night):
    book = sheets(good_night)
    lines = book["Overview"].to_numpy().tolist()
    assert ["Sold so far", "665", "units, 217 in the last 7 days"] in lines
    assert [line[1] for line in lines if line[0] == "Reorder"] == ["4 products"]
    assert not any("\n" in str(cell) for sheet in book.values() for cell in sheet.to_numpy().flat)


def test_a_product_in_season_is_set_against_the_forecast_that_was_kept_from_its_launch(shop, shelfcast):
    change(  # "Fast" is heading for 210
        shop,
        """UPDATE shelfcast_launch_forecasts SET id = '0160', expected = 400, low = 300, high = 500
           WHERE id = '0168'""",
    )
    assert shelfcast("report", cwd=shop).status == 0
    season = sheets(shop)["Everything in season"].set_index("Product")
    assert list(season.loc["Fast", ["Forecast at launch", "Against forecast"]]) == [400, "Behind"]
    assert season["Forecast at launch"].drop("Fast").between(10, 80).all()


def test_a_held_model_shows_its_last_good_answers_and_no_advice_from_bad_data(good_night, shop, shelfcast):
    change(shop, "UPDATE catalog SET list_price = list_price * 100, brand = NULL")
    assert shelfcast("run", cwd=shop).status == 3
    text, before, after = page_text(shop), sheets(good_night), sheets(shop)
    assert "Price: the last update was held back" in text
    assert "Demand: the last update was held back" in text
    for sheet, column in (("What to buy", "Expected demand"), ("Prices to review", "Your price")):
        was, now = (book[sheet].set_index("Code")[column].sort_index() for book in (before, after))
        pd.testing.assert_series_equal(now, was)
    assert "Expected sales" not in after["What to buy"]
    assert "What to reorder" not in after

    assert shelfcast("promote", "price", max(shop.glob("onnx_models/price/2*")).name, cwd=shop).status == 0
    assert shelfcast("report", cwd=shop).status == 0
    assert "Price: the last update was held back" not in page_text(shop)


def test_an_unreadable_table_is_named_beside_the_last_good_forecasts(shop, shelfcast):
    change(shop, "ALTER TABLE catalog RENAME TO gone")
    assert shelfcast("run", cwd=shop).status == 2
    assert "Demand: the last update failed. Its figures here are the last good ones. models.demand" in page_text(shop)
    assert len(sheets(shop)["Price last good forecasts"]) == 178


def test_pricing_outlives_a_lost_sales_table(shop, shelfcast):
    change(shop, "DROP TABLE sales")
    assert shelfcast("report", cwd=shop).status == 0
    assert "Demand: its products cannot be read" in page_text(shop)
    assert "Units sold" not in sheets(shop)["Prices to review"]


def test_a_real_launch_is_judged_by_its_forecast_from_before(shop, shelfcast):
    # Two forecasts of 19: one right, and one that sold 79. On the scale of 1 + units, the miss is 4 ** 0.5 ** 0.5 - 1.
    change(
        shop,
        """UPDATE shelfcast_launch_forecasts SET prediction = 19, baseline = 19, sold_out = 0,
           actual = CASE id WHEN '0168' THEN 19 WHEN '0169' THEN 79 END""",
    )
    assert shelfcast("report", cwd=shop).status == 0
    assert "Miss on real launches on 2 products; the plain average missed by 167% 167%" in page_text(shop)


def test_a_damaged_or_missing_model_does_not_stop_the_others(shop, shelfcast):
    next(shop.glob("onnx_models/price/*/model.onnx")).write_bytes(b"half a file")
    rewrite_settings(
        shop, "[sales]", '[models.stars]\ntask="rating"\ntable="reviews"\nid="id"\ntarget="stars"\n[sales]'
    )
    assert shelfcast("report", cwd=shop).status == 0
    text = page_text(shop)
    assert "Price: left out of this report" in text
    assert "Rating: no forecast yet" in text
    assert {"What to buy", "What to reorder"} <= set(sheets(shop))


def test_a_published_baseline_is_announced(tmp_path, shelfcast):
    write_corner_shop(tmp_path)
    rewrite_settings(tmp_path, '"launch"]', '"launch", "brand"]')
    assert shelfcast("run", cwd=tmp_path).status == 0
    assert "Price: only the average. Nothing in the data did better" in page_text(tmp_path)


def test_the_overview_tells_what_changed(shop, shelfcast):
    change(
        shop,
        """UPDATE catalog SET brand = 'Acme' WHERE name = '=SUM(A1)';
           INSERT INTO catalog SELECT '9999', 'Unpriced', category, brand, NULL, launch
           FROM catalog WHERE name = '007'""",
    )
    assert shelfcast("run", cwd=shop).status == 0
    book = sheets(shop)
    assert book["The forecasts behind this"]["Since the last run"].str.contains("1 new product. 1 forecast moved").all()
    (moved,) = book["Demand biggest moves"].to_dict("records")
    assert (moved["Product"], moved["Change"]) == ("=SUM(A1)", pytest.approx(2, abs=0.5))
    (unpriced,) = book["Products without a price"].to_dict("records")
    assert (unpriced["Product"], unpriced["Going price"]) == ("Unpriced", pytest.approx(10, abs=1))


def test_money_follows_the_locale(shop, shelfcast):
    rewrite_settings(shop, 'currency = "GBP"', 'locale = "de_DE"\nfolder = "reports"')
    assert shelfcast("report", cwd=shop).status == 0
    assert "worth 1.580 €" in page_text(shop)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ('currency = "pounds"', 'report.currency must be a code such as "EUR", not "pounds".'),
        ('locale = "British"', 'report.locale must be a locale such as "en_GB", not "British".'),
        ('category = "categry"', 'Did you mean "category"?'),
    ],
)
def test_a_wrong_setting_is_named_and_the_old_report_stays(good_night, shop, shelfcast, setting, message):
    rewrite_settings(shop, 'currency = "GBP"', setting)
    result = shelfcast("report", cwd=shop)
    assert (result.status, message in result.err) == (2, True)
    assert page_text(shop) == page_text(good_night)
