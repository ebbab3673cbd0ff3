"""The checks of trade hold bad loads and let ordinary nights pass. benchmarks/nights.py runs all sixty nights."""

from datetime import timedelta

import pandas as pd
import pytest
from trading_shop import BAD_LOADS, BLACK_FRIDAY, CLOSURE, HARBOUR_CLOSES, TradingShop, open_shop

from shelfcast.data.profile import SalesProfile
from shelfcast.data.trade_profile import profile_trade
from shelfcast.monitoring.trade_checks import check_trade, trade_faults
from shelfcast.sales.trade import Trade

SHOP = TradingShop.make(seed=0, products=12)
NIGHT, SILENT_DAYS = 20, 14
REASONS = {
    "last week's sales twice": "loaded twice",
    "yesterday's sales twice": "loaded twice",
    "one store's week twice": 'of "South" from',
    "all sales twice": "Sales lines seem to be loaded twice",
    "six of seven days missing": "while stock fell",
    "an old month missing": "are missing",
    "only the last month of sales": "they begin on",
    "one store's sales stopped": 'The sales feed of "South" seems to be lost',
    "one store's sales gone": 'Sales of "South" are missing',
    "sales in dozens": "12 times what they were",
    "new sales in cents": "Prices in [sales]",
    "receipts empty": "The receipts feed has stopped",
    "receipts twice": "Receipts lines seem to be loaded twice",
    "receipts stopped": "The receipts feed seems to have stopped",
    "counts stopped": "The stock feed seems to have stopped",
    "one store's counts stopped": 'The stock feed of "South"',
    "counts all 0": "are 0 for 100%",
    "plans empty": "The plans feed has stopped",
    "plans stopped": "Plans that are still to come are missing",
    "coming plans in cents": "coming prices in [plans]",
}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return Trade(open_shop(tmp_path_factory.mktemp("shop"), SHOP.tables))


def trade_of(folder, tables, night=NIGHT):
    return Trade(open_shop(folder, tables), SHOP.today(night).date())


def profile(trade):
    return profile_trade(trade, with_plans=True)


def faults(now, before):
    return " ".join(trade_faults(now, before, SILENT_DAYS))


@pytest.fixture(scope="module")
def last_night(tmp_path_factory):
    return profile(trade_of(tmp_path_factory.mktemp("shop"), SHOP.tables_on(NIGHT - 1), NIGHT - 1))


@pytest.mark.parametrize("load", BAD_LOADS)
def test_a_bad_load_is_named_until_it_is_accepted(tmp_path, last_night, load):
    spoilt, tables = BAD_LOADS[load][0], SHOP.tables_on(NIGHT, load)
    needed = {"sales", spoilt, "stock" if "stopped" in load or "seven" in load else "sales"}
    tonight = profile(trade_of(tmp_path, {name: tables[name] for name in needed}))
    assert REASONS[load] in faults(tonight, last_night)
    assert not faults(tonight, SalesProfile.model_validate_json(tonight.model_dump_json()))


@pytest.mark.parametrize("night", [8, BLACK_FRIDAY.stop, HARBOUR_CLOSES + 9, CLOSURE.stop - 1, CLOSURE.stop + 1])
def test_an_ordinary_night_passes(whole, night):
    tonight, earlier = (profile(whole.as_of(SHOP.today(each).date())) for each in (night, night - 6))
    assert not faults(tonight, earlier)
    assert not faults(tonight, None)


def test_one_giant_order_may_come_late_or_be_cancelled(tmp_path):
    sales = SHOP.tables_on(NIGHT)["sales"]
    giant = pd.concat([sales, sales.iloc[[2000]].assign(units=80_995)])
    with_it, without = (profile(trade_of(tmp_path, {"sales": lines})) for lines in (giant, sales))
    assert not faults(with_it, without)
    assert not faults(without, with_it)


def test_a_store_that_closed_gets_no_orders(whole):
    assert whole.closed_locations == ["Harbour"]
    assert whole.as_of(SHOP.today(HARBOUR_CLOSES).date()).closed_locations == []


def test_a_shop_without_a_model_is_checked_too(tmp_path):
    assert check_trade(trade_of(tmp_path, SHOP.tables_on(NIGHT))) == []
    assert "receipts feed has stopped" in check_trade(trade_of(tmp_path, SHOP.tables_on(NIGHT, "receipts empty")))[0]


def test_a_long_silence_is_a_stopped_feed_unless_it_comes_each_year(tmp_path):
    today = SHOP.today(0)
    sold = pd.DataFrame({"day": pd.date_range(today - timedelta(500), today - timedelta(20))})
    sold = sold.assign(sku="A", store="North", units=9, price=1.0)
    closed_last_year = sold[~sold["day"].between(today - timedelta(384), today - timedelta(362))]
    assert "20 days ago" in check_trade(trade_of(tmp_path, {"sales": sold}, 0))[0]
    assert check_trade(trade_of(tmp_path, {"sales": closed_last_year}, 0)) == []


def test_a_table_of_counts_that_is_overwritten_may_not_go_stale(tmp_path):
    def snapshot(night, counted_on):
        tables = SHOP.tables_on(night)
        counts = tables["stock"][tables["stock"]["day"] == SHOP.today(counted_on - 1)]
        return profile(trade_of(tmp_path, {"sales": tables["sales"], "stock": counts}, night))

    assert not faults(snapshot(NIGHT, NIGHT), first := snapshot(0, 0))
    assert "sales go on to" in faults(snapshot(NIGHT, 0), first)
