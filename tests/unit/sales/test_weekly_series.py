"""Weekly series from trade, in cases worked out on paper. Week 0 starts on Monday 1 January 2024."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_array_equal
from small_shop import set_up

from shelfcast.errors import InputError
from shelfcast.sales.trade import Trade
from shelfcast.sales.weekly import weekly_series


def day(week, weekday=0):
    return date(2024, 1, 1) + timedelta(7 * week + weekday)


def rows(*cells, more=""):
    """Each is a product, a store, a day and units."""
    return pd.DataFrame(cells, columns=["sku", "store", "day", "units", *more.split()])


def by_week(sku, *units, store="N"):
    return [(sku, store, day(week), each) for week, each in enumerate(units) if each is not None]


def every_day(sku, weeks, units, store="N"):
    return [(sku, store, day(week, weekday), units) for week in weeks for weekday in range(7)]


@pytest.fixture
def trade_of(tmp_path):
    def make(today, **tables):
        roles = {"product": "sku", "location": "store", "time": "day", "units": "units", "price": "price"}
        sources = {
            name: {"table": name, **{role: column for role, column in roles.items() if column in table}}
            for name, table in tables.items()
        }
        return Trade(set_up(tmp_path, "sqlite:///shop.db", tables, sources), today)

    return make


def names(series):
    return list(series.keys["id"] + series.keys["location"])


def test_lines_are_summed_into_the_weeks_that_have_ended(trade_of):
    sales = rows(
        ("A", "N", day(0), 2, 10.0),
        ("A", "N", day(0, 6), 6, 6.0),
        ("A", "N", day(0, 6), 2, None),
        ("A", "S", day(1, 3), 1, 9.0),
        ("A", "N", day(2, 1), 4, 8.0),
        ("A", "N", day(3, 1), 50, 8.0),
        more="price",
    )
    series = weekly_series(trade_of(day(3, 2), sales=sales, stock=rows(("B", "S", day(2), 5))), 2, ["A", "B", "C"])
    assert (names(series), series.first_week) == (["AN", "AS", "BS", "C"], day(3))
    assert_array_equal(series.units, [[10, 0, 4], [nan, 1, 0], [nan, nan, 0], [nan, nan, nan]])
    assert_array_equal(series.prices[0], np.float32([6.8, nan, 8]))


def test_an_earlier_day_knows_nothing_later_and_reads_nothing_again(trade_of, tmp_path):
    sales = rows(*by_week("A", 1, 2, 3, 4), *by_week("B", None, None, 5))
    trade = trade_of(day(4), sales=sales, stock=rows(*by_week("A", 9, 9, 0)), receipts=rows(*by_week("A", 5, 5, 5, 5)))
    assert trade.is_weekly and names(weekly_series(trade, 1)) == ["AN", "BN"]
    (tmp_path / "shop.db").unlink()

    earlier = trade.as_of(day(2, 3))  # week 2's row and its closing count cover days that were still to come
    assert_array_equal(weekly_series(earlier, 1).units, [[1, 2]])
    assert list(earlier.stock.latest()["units"]) == [9]
    assert list(earlier.receipts.total()) == [15]


def test_an_archive_ends_now(trade_of):
    trade = trade_of(day(60), sales=rows(*by_week("A", 1, 2, 3)))
    assert (trade.is_archive, trade.now, weekly_series(trade, 1).first_week) == (True, day(3), day(3))


def test_a_cancelled_order_leaves_no_spike(trade_of):
    late_lines = [("A", "N", day(1, 1), 500), ("A", "N", day(3, 1), -500), ("A", "N", day(2, 1), -2)]
    sales = rows(*by_week("A", 10, 10, 10, 10), *late_lines, *by_week("B", 1, 2, -9, 3))
    assert_array_equal(weekly_series(trade_of(day(4), sales=sales), 1).units, [[10, 10, 8, 10], [0, 0, 0, 3]])


@pytest.mark.parametrize("full", [1, 30])
def test_weekly_counts_and_flags_close_their_week(trade_of, full):
    sales = rows(*by_week("A", 0, 1, 4, 0, 1), *by_week("made to order", 1, 1, 1, 1, 1))
    stock = rows(*by_week("A", 0, full, 0, 0, full), *by_week("made to order", 0, 0, 0, 0, 0))
    series = weekly_series(trade_of(day(5), sales=sales, stock=stock), 1)
    assert_array_equal(series.units[0], [nan, 1, 4, 0, 1])
    assert_array_equal(series.out_of_stock, [[0, 0, 1, 1, 0], [0] * 5])


def test_a_product_that_drops_off_a_list_of_all_stock_has_run_out(trade_of):
    sales = rows(*by_week("A", 1, 1, 0, 1))
    listed = rows(*by_week("A", 2, 1, None, 9), *by_week("B", 5, 5, 5, 5), *by_week("C", 5, 4, 3, 2))
    changes = listed[listed["sku"] != "B"]
    assert list(weekly_series(trade_of(day(4), sales=sales, stock=listed), 1).out_of_stock[0]) == [0, 0, 1, 0]
    assert not weekly_series(trade_of(day(4), sales=sales, stock=changes), 1).out_of_stock.any()


def test_receipts_less_sales_show_an_empty_shelf(trade_of):
    sales = rows(*by_week("A", 4, 6, None, 1), ("old", "N", day(0, 1), 1), ("old", "N", day(3, 6), 1))
    receipts = rows(*by_week("A", 10, None, None, 10), *by_week("old", None, 1))
    series = weekly_series(trade_of(day(4), sales=sales, receipts=receipts), 1)
    assert_array_equal(series.out_of_stock, [[0, 1, 1, 0], [0] * 4])  # nobody knows what "old" began with


def test_a_closed_shop_or_store_is_unknown_and_a_slow_seller_is_not(trade_of):
    north, south = every_day("A", [0, 1, 2, 4, 5, 6], 5), every_day("A", [0, 1, 2, 4, 6], 5, "S")
    holiday = ("A", "N", day(4, 2), 5)
    sales = rows(*(line for line in north if line != holiday), *south, ("B", "N", day(0), 1))
    units = weekly_series(trade_of(day(7), sales=sales), 1).units
    assert_array_equal(units[:, 2:], [[35, nan, 30, 35, 35], [35, nan, 35, nan, 35], [0, nan, 0, 0, 0]])


def test_a_missing_weekly_row_is_unknown_only_for_a_series_that_always_sells_plenty(trade_of):
    sales = rows(
        *by_week("busy", 50, 60, None, 50, 0, *[40] * 10),
        *by_week("ended", *[50] * 11),
        *by_week("slow", 1, 2, None, *[1] * 12),
    )
    units = weekly_series(trade_of(day(15), sales=sales), 1).units
    assert_array_equal(units[:, [2, 4, 14]], [[nan, 0, 40], [50, 50, 0], [0, 1, 1]])


def test_a_successor_takes_over_in_every_location(trade_of):
    sales = rows(*by_week("first", 4, 2), *by_week("second", None, 3, 6), *by_week("first", 1, 1, 1, store="S"))
    trade = trade_of(day(3), sales=sales)
    series = weekly_series(trade, 1, ["second", "third"], {"second": "first", "third": "second"})
    assert names(series) == ["thirdN", "thirdS"]
    assert_array_equal(series.units, [[4, 5, 6], [1, 1, 1]])
    with pytest.raises(InputError, match="runs in a circle"):
        weekly_series(trade, 1, replaces={"first": "second", "second": "first"})


TWO_STORES = rows(*by_week("A", 1, 1, 1), *by_week("A", 1, 1, 1, store="S"), *by_week("B", 1, 1, 1))


def plans(*cells):
    return pd.DataFrame(cells, columns=["sku", "store", "day", "price", "event", "adverts"])


def test_the_most_specific_plan_wins_and_text_gives_indicators(trade_of):
    planned = plans(
        (None, None, day(3, 4), None, "Easter", 2),
        (None, "S", day(2), None, "Fair", None),
        ("A", None, day(3), 8.0, None, 0),
        ("A", "S", day(3), 7.0, None, 5),
        ("A", "S", day(3, 1), 7.0, None, 5),
        ("new", "N", day(3), 3.0, None, None),
        ("later", "N", day(4), 3.0, None, None),
    )
    series = weekly_series(trade_of(day(3), sales=TWO_STORES, plans=planned), 1)
    assert names(series) == ["AN", "AS", "BN", "newN"]
    assert_array_equal(series.planned_prices[:, 2:], [[nan, 8], [nan, 7], [nan, nan], [nan, 3]])
    assert {name: driver[:, 2:].tolist() for name, driver in series.drivers.items()} == {
        "event_Easter": [[0, 1]] * 4,
        "event_Fair": [[0, 0], [1, 0], [0, 0], [0, 0]],
        "adverts": [[0, 2], [0, 5], [0, 2], [0, 2]],
    }


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (
            [("A", "N", day(3), 8.0), ("A", "N", day(3, 6), 7.5)],
            'plans: product "A" in "N" has two prices, 7.5 and 8, for the week of 2024-01-22.',
        ),
        ([("A", "North", day(3), 8.0)], 'plans: none of its locations has sales or stock. They look like "North"'),
        ([("A", "N", day(3), "half")], "plans: column \"price\" holds 'half', which is not a number."),
        ([("A", "N", "Easter", 8.0)], 'plans: column "day", row of product A: "Easter" is not a date.'),
    ],
)
def test_a_bad_plan_is_refused(trade_of, cells, message):
    with pytest.raises(InputError) as refusal:
        weekly_series(trade_of(day(3), sales=TWO_STORES, plans=plans(*((*row, None, None) for row in cells))), 1)
    assert message in str(refusal.value)


def test_monthly_totals_are_refused(trade_of):
    sales = rows(*(("A", "N", date(2024, month, 1), 30) for month in range(1, 8)))
    with pytest.raises(InputError, match="says nothing of single weeks"):
        weekly_series(trade_of(date(2024, 7, 2), sales=sales), 1)
