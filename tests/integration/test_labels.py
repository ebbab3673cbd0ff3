"""Labels from sales, against a shop small enough to work out on paper. A window of 1 April ends on 12 May."""

from datetime import date
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from small_shop import SOURCES, by_id, lines, receipts, sales, set_up, stock
from sqlalchemy import text

from shelfcast.data.dataset import read_dataset
from shelfcast.data.deleted import with_deleted_launches
from shelfcast.database import connect, read_frame
from shelfcast.sales.calendar_days import day_number
from shelfcast.sales.trade import Trade

LABELS = ("launched_on", "units", "available", "sell_through", "sold_out")
WEEKS = ("units_week_1", "units_week_2", "units_week_3")

DATED = {"dated": "2024-04-01", "unsold": "2024-04-01", "late": "2024-04-01", "early": "2023-12-20"}
DATED |= {"planned": "2099-01-01", "opening": "2024-01-01", "no-show": "2024-04-01"}
UNDATED = (
    "oversold returns RETURNS refunds drops gap booked-late nearly stores empty-store counted-out write-offs twin twin "
    "just-ended open old old-restocked old-return quiet-edge restock awaited undated"
)
SHOP = {
    "catalog": lines("sku launched_on", *DATED.items(), *((sku, None) for sku in UNDATED.split()), (None, None)),
    "sales": sales(
        ("returns", "2024-04-01 00:00:00", 10),
        ("returns", "2024-04-07 23:59:59.9999", 1),
        ("returns", "2024-04-09", -3),
        ("returns", "2024-05-12 23:59:59", 4),
        ("returns", "2024-05-13 00:00:00", 100),
        ("RETURNS", "2024-04-01", 7),
        ("refunds", "2024-04-01", 2),
        ("refunds", "2024-04-02", -5),
        ("dated", "2024-03-30", 50),
        ("dated", "2024-04-15", 6),
        ("drops", "2024-04-03", 20),
        ("drops", "2024-05-01", 10),
        ("gap", "2024-04-05", 10),
        ("gap", "2024-05-10", 12),
        ("booked-late", "2024-04-05", 15),
        ("nearly", "2024-04-20", 19),
        ("oversold", "2024-04-20", 30),
        ("stores", "2024-04-01", 30),
        ("empty-store", "2024-04-01", 5),
        ("counted-out", "2024-04-01", 8),
        ("write-offs", "2024-03-26", 40, 0.0),
        ("write-offs", "2024-04-01", 5),
        ("write-offs", "2024-04-02", -4, 0.0),
        ("write-offs", "2024-04-03", 9, -1.0),
        ("write-offs", "2024-04-04", 1, None),
        ("twin", "2024-04-01", 3),
        ("twin", "2024-04-02", None),
        ("twin", None, 5),
        ("twin", "2099-01-01", 5),
        ("opening", "2024-01-02", 9),
        ("just-ended", "2024-05-20", 2),
        ("open", "2024-06-11", 8, 20.0),
        ("open", "2024-06-23", 6, 20.0),
        ("open", "2024-06-24", 3, 16.0),
        ("open", "2024-06-29", 1, 12.0),
        ("open", "2024-06-30", -1, 20.0),
        ("old", "2024-03-24", 5),
        ("old-restocked", "2024-01-03", 5),
        ("old-return", "2024-01-05", -1),
        ("old-return", "2024-04-01", 5),
        ("quiet-edge", "2024-03-25", 4),
        ("restock", "2024-03-26", 4),
        ("early", "2024-01-02", 5),
        ("ghost", "2024-04-01", 5),
    ),
    "receipts": receipts(
        ("drops", "2024-04-01", 25),
        ("drops", "2024-04-20", 15),
        ("drops", "2024-05-12", 10),
        ("drops", "2024-05-13", 500),
        ("unsold", "2024-03-28", 40),
        ("gap", "2024-04-01", 10),
        ("gap", "2024-05-01", 90),
        ("booked-late", "2024-04-01", 10),
        ("booked-late", "2024-04-08", 50),
        ("nearly", "2024-04-01", 20),
        ("oversold", "2024-04-01", 20),
        ("late", "2024-06-01", 30),
        ("old-restocked", "2024-04-01", 30),
        ("restock", "2024-05-10", 30),
        ("open", "2024-06-10", 40),
        ("open", "2099-01-01", 25),
        ("awaited", "2099-01-01", 60),
    ),
    "stock": stock(
        ("stores", "2024-04-10", 50, "north"),
        ("stores", "2024-05-01", 12, "north"),
        ("stores", "2024-05-02", None, "north"),
        ("stores", "2024-05-13", 0, "north"),
        ("stores", "2024-05-12 09:00", 9, "south"),
        ("stores", "2024-05-12 18:00", 8, "south"),
        ("empty-store", "2024-04-02", 6, "north"),
        ("empty-store", "2024-04-09", 0, "north"),
        ("empty-store", "2024-04-09", 15, "south"),
        ("counted-out", "2024-04-02", 0, "north"),
        ("counted-out", "2024-05-01", 32, "north"),
        ("no-show", "2024-04-02", 0, "north"),
        ("no-show", "2024-04-04", 10, "north"),
    ),
}
EXPECTED = {
    "returns": ("2024-04-01", 12, None, None, False),  # 10 + 1 - 3 + 4, from midnight to midnight
    "RETURNS": ("2024-04-01", 7, None, None, False),
    "refunds": ("2024-04-01", 0, None, None, False),
    "dated": ("2024-04-01", 56, None, None, False),  # 50 were ordered before its launch
    "opening": ("2024-01-01", 9, None, None, False),  # a given date holds in the quiet weeks too
    "unsold": ("2024-04-01", 0, 40, 0, False),
    "drops": ("2024-04-01", 30, 50, 0.6, False),  # 25 + 15 + 10
    "gap": ("2024-04-01", 22, 100, 0.22, True),  # empty from 5 April to 1 May
    "booked-late": ("2024-04-01", 15, 60, 0.25, False),
    "nearly": ("2024-04-01", 19, 20, 0.95, True),
    "oversold": ("2024-04-01", 30, 20, 1.5, False),  # a receipt is missing, so nothing says that it ran out
    "late": ("2024-04-01", 0, 0, None, True),  # its goods came after the window, so 0 says nothing of demand
    "stores": ("2024-04-01", 30, 50, 0.6, False),  # 30 + 12 + 8
    "empty-store": ("2024-04-01", 5, 20, 0.25, False),
    "counted-out": ("2024-04-01", 8, 40, 0.2, True),
    "no-show": ("2024-04-01", 0, 10, 0, False),  # counted as 0 before its goods arrived
    "write-offs": ("2024-04-01", 6, None, None, False),
    "twin": ("2024-04-01", 3, None, None, False),
    "just-ended": ("2024-05-20", 2, None, None, False),
    "quiet-edge": ("2024-03-25", 4, None, None, False),  # day 84; "old" is day 83
}


def small_shop(folder, url):
    return set_up(folder, url, SHOP, time="launched_on", group="sku", known_weeks=3)


def test_each_rule_gives_the_label_worked_out_on_paper(tmp_path, any_database_url):
    settings = small_shop(tmp_path, any_database_url)
    dataset = read_dataset(settings, "m")

    assert by_id(dataset.rows, *LABELS) == EXPECTED
    assert dataset.dropped == {
        "no id": 1,
        "duplicate id": 1,
        "not launched yet": 3,
        "old stock, not a launch": 4,
        "launched before the sales history begins": 1,
        "selling window not ended": 1,
    }
    assert dataset.rows_read == len(dataset.rows) + sum(dataset.dropped.values())
    assert dataset.notes == (
        "[sales] left out 3 lines at a price of 0 or less (write-offs).",
        "[sales] left out 1 line dated after today.",
        "[sales] left out 3 lines with a code that is not in the catalog (2 different).",
        "[sales] left out 1 line without a date.",
        "[sales] left out 1 line without units.",
        "[stock] left out 1 line without units.",
        "The sales end on 2024-06-30, so they are an archive, and 2024-07-01 counts as today.",
    )
    assert (dataset.sales.first_day, dataset.sales.last_day) == (date(2024, 1, 1), date(2024, 6, 30))
    assert dataset.candidates == ("launched_on",)

    weeks = by_id(dataset.products, *WEEKS)
    assert weeks["returns"] == (11, 0, 0)
    assert weeks["open"] == (8, 6, 3)
    assert weeks["old"] == weeks["planned"] == weeks["early"] == (None, None, None)

    to_date = dataset.products[["sku"]].join(dataset.trading).assign(status=dataset.status)
    figures = ("days_live", "sold", "sold_last_7_days", "first_price", "on_hand", "received", "on_order")
    assert by_id(to_date, *figures)["open"] == (21, 17, 3, 20, 23, 40, 25)
    status = by_id(to_date, "status")
    assert [status[sku][0] for sku in ("planned", "open", "just-ended", "unsold", "old")] == [
        "unlaunched",
        "in its window",
        "established",
        "established",  # it sells nothing, but has stock
        "ended",
    ]


@pytest.mark.parametrize(
    ("today", "weeks", "units"),
    [
        (date(2024, 4, 1), (None, None), None),
        (date(2024, 4, 7), (None, None), None),
        (date(2024, 4, 8), (7, None), None),
        (date(2024, 4, 21), (7, 7), None),
        (date(2024, 4, 22), (7, 7), 21),
    ],
)
def test_a_week_or_a_window_counts_once_its_last_day_is_over(tmp_path, sqlite_url, today, weeks, units):
    daily = sales(*(("A", f"2024-04-{day:02}", 1) for day in range(1, 31)))
    tables = {"catalog": pd.DataFrame({"sku": ["A"]}), "sales": daily}
    settings = set_up(tmp_path, sqlite_url, tables, weeks=3, known_weeks=2)
    products = read_dataset(settings, "m", Trade(settings, today)).products
    assert by_id(products, "launched_on", "units", *WEEKS[:2]) == {"A": ("2024-04-01", units, *weeks)}


def test_stray_dates_do_not_stretch_the_history(tmp_path, sqlite_url):
    strays = sales(("POST", "1970-01-01", 1), ("POST", "2025-12-31", 1))[2:]
    settings = set_up(tmp_path, sqlite_url, SHOP | {"sales": pd.concat([SHOP["sales"], strays])}, time="launched_on")
    assert by_id(read_dataset(settings, "m", Trade(settings, date(2026, 1, 5))).rows, *LABELS) == EXPECTED


def test_a_level_sums_its_sizes(tmp_path, any_database_url):
    catalog = pd.DataFrame(
        [(11, "shirt", None, 10), (12, "shirt", "Acme", 30), (21, "hat", "Bolt", None), (31, None, "Bolt", 5)],
        columns=["sku", "design", "brand", "planned"],
    )
    tables = {
        "catalog": catalog,
        "sales": sales(
            ("12", "2024-04-01", 4), ("11", "2024-04-01", 1), ("11", "2024-05-12", 5), ("11", "2024-05-13", 9)
        ),
        "stock": stock(
            (11.0, "2024-04-01", 3, "north"),
            (12.0, "2024-04-01", 0, "north"),
            (11.0, "2024-04-08", 0, "north"),
            (12.0, "2024-04-08", 30, "north"),
        ),
    }
    dataset = read_dataset(set_up(tmp_path, any_database_url, tables, level="design", buy="planned"), "m")

    assert by_id(dataset.products.drop(columns="sku"), "brand", "planned", *LABELS) == {
        "31": ("Bolt", 5, None, None, None, None, False),
        "hat": ("Bolt", None, None, None, None, None, False),
        "shirt": ("Acme", 40, "2024-04-01", 10, 40, 0.25, False),
    }
    assert (dataset.id, list(dataset.ids)) == ("design", ["shirt"])
    assert dataset.dropped == {"not launched yet": 2}


def shop_with_times(folder, url, column_type, *moments):
    """One product, whose sales of 1, 10, 100... units are at these moments."""
    rows = ", ".join(f"('A', {moment}, {10**power}, 1)" for power, moment in enumerate(moments))
    with connect(url, folder).begin() as connection:
        connection.exec_driver_sql(
            f"CREATE TABLE sales (sku TEXT, sold_at {column_type}, quantity INT, unit_price INT)"
        )
        connection.exec_driver_sql(f"INSERT INTO sales VALUES {rows}")
    sources = {"sales": {"table": "sales", **SOURCES["sales"]}}
    return set_up(folder, url, {"catalog": lines("sku day", ("A", "2024-04-01"))}, sources, time="day", weeks=1)


NAIVE = ("'2024-03-31 23:59:59'", "'2024-04-01 00:00:00'", "'2024-04-07 23:59:59.9999'", "'2024-04-08'")


@pytest.mark.parametrize(
    ("column_type", "moments"),
    [
        ("TIMESTAMP", NAIVE),
        ("TEXT", NAIVE),
        ("BIGINT", (1711929599, 1711929600, 1712534399, 1712534400)),
        ("INTEGER", (20240331, 20240401, 20240407, 20240408)),
    ],
)
def test_a_day_runs_from_midnight_to_midnight(tmp_path, database_url, column_type, moments):
    settings = shop_with_times(tmp_path, database_url, column_type, *moments)
    dataset = read_dataset(settings, "m")
    assert list(dataset.target) == [111]
    assert dataset.launch_column == "day"
    assert dataset.candidates == ("day",)


# The last second of 7 April in Auckland, where the test servers are, then in Sydney, and then the second after each.
ZONED = (
    "'2024-04-01T12:00:00Z'",
    "'2024-04-07 06:59:59-05:00'",
    "'2024-04-07T12:00:00Z'",
    "'2024-04-08T01:59:59+12:00'",
    "'2024-04-08 00:00:00+10:00'",
)
IN_SECONDS = (1711972800, 1712491199, 1712491200, 1712498399, 1712498400)


@pytest.mark.parametrize(
    ("server", "column_type", "moments", "by_default"),
    [
        ("sqlite_url", "DATETIME", ZONED, 111),
        ("postgres_url", "TEXT", ZONED, 111),
        ("postgres_url", "TIMESTAMPTZ", ZONED, 11),
        ("postgres_url", "BIGINT", IN_SECONDS, 11111),
        ("mariadb_url", "TIMESTAMP", [f"FROM_UNIXTIME({seconds})" for seconds in IN_SECONDS], 1),
    ],
)
def test_days_are_the_timezones_else_as_written_else_the_databases(
    tmp_path, request, server, column_type, moments, by_default
):
    settings = shop_with_times(tmp_path, request.getfixturevalue(server), column_type, *moments)
    for zone, units in ((None, by_default), ("Australia/Sydney", 1111)):
        trade = Trade(settings.model_copy(update={"timezone": zone}))
        assert trade.sales.until(day_number(date(2024, 4, 7))).total().sum() == units


def test_a_stated_launch_falls_on_the_same_calendar_as_its_sales(tmp_path, sqlite_url):
    tables = {"catalog": pd.DataFrame({"sku": ["A"], "day": ["2024-04-01 09:00:00+11:00"]}), "sales": sales()}
    settings = set_up(tmp_path, sqlite_url, tables, time="day")
    for zone, day in ((None, "2024-04-01"), ("Europe/London", "2024-03-31")):
        products = read_dataset(settings.model_copy(update={"timezone": zone}), "m").products
        assert by_id(products, "launched_on") == {"A": (day,)}


@pytest.mark.parametrize(
    ("server", "types"),
    [
        ("postgres_url", '"Sku" CHAR(8), "Day" DATE, "Units" NUMERIC(9, 3), "Price" MONEY'),
        ("mariadb_url", "Sku VARCHAR(8) COLLATE utf8mb4_general_ci, Day TIMESTAMP, Units DECIMAL(9, 3), Price FLOAT"),
    ],
)
def test_a_servers_own_types_and_collation_change_nothing(tmp_path, request, server, types):
    url = request.getfixturevalue(server)
    rows = [
        ("a", "2024-04-01", 0.1, 2),
        ("a", "2024-04-02", 0.2, 2),
        ("A", "2024-04-01", 5, 2),
        ("A", "2024-04-07", 9, 0),
    ]
    with connect(url, tmp_path).begin() as connection:
        connection.exec_driver_sql(f"CREATE TABLE sold ({types})")
        connection.exec_driver_sql(f"INSERT INTO sold VALUES {str(rows)[1:-1]}")
    sources = {"sales": {"table": "sold", "product": "Sku", "time": "Day", "units": "Units", "price": "Price"}}
    settings = set_up(tmp_path, url, {"catalog": pd.DataFrame({"sku": ["a", "A"]})}, sources, weeks=1, quiet_weeks=0)
    assert by_id(read_dataset(settings, "m").rows, "units") == {"a": (0.3,), "A": (5,)}


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("sold_at", "04/02/2024", 'sales: column "sold_at", row of product A: "04/02/2024" is not a date.'),
        ("quantity", "1,5", "sales: column \"quantity\" holds '1,5', which is not a number."),
        ("unit_price", "n/a", "sales: column \"unit_price\" holds 'n/a', which is not a number."),
    ],
)
def test_a_value_that_cannot_be_read_is_named(shelfcast, tmp_path, any_database_url, column, value, message):
    spelled = sales(("A", "2024-04-01", 2), ("A", "2024-04-02", 3)).astype("str")
    tables = {"catalog": pd.DataFrame({"sku": ["A"]}), "sales": spelled}
    assert list(read_dataset(set_up(tmp_path, any_database_url, tables), "m").target) == [5]

    spelled.loc[3, column] = value
    set_up(tmp_path, any_database_url, tables)
    result = shelfcast("dataset", "m", "--out", "rows.csv", cwd=tmp_path)
    assert result.status == 2
    assert message in result.err
    assert not (tmp_path / "rows.csv").exists()


def test_counts_of_several_stores_need_a_location(shelfcast, tmp_path, database_url):
    unplaced = {"table": "stock", "product": "sku", "time": "counted_on", "units": "on_hand"}
    set_up(tmp_path, database_url, SHOP, {"stock": unplaced})
    result = shelfcast("dataset", "m", "--out", "rows.csv", cwd=tmp_path)
    assert result.status == 2
    assert '"empty-store" has different counts' in result.err
    assert '"location"' in result.err


def test_the_command_writes_the_labels_and_counts_what_it_left_out(shelfcast, tmp_path, sqlite_url):
    small_shop(tmp_path, sqlite_url)
    result = shelfcast("dataset", "m", "--out", "rows.csv", cwd=tmp_path)

    assert result.status == 0
    assert "wrote 20 of 31 rows" in result.out
    assert "Left out 4: old stock, not a launch." in result.out
    written = pd.read_csv(tmp_path / "rows.csv")
    assert list(written) == ["sku", *LABELS, *WEEKS]
    assert by_id(written, *LABELS) == EXPECTED


def test_a_source_may_be_a_query(tmp_path, any_database_url):
    query = "SELECT sku AS code, sold_at, -quantity AS taken FROM sales WHERE sku LIKE 'ref%' OR sku = 'POST'"
    sources = {"sales": {"query": query, "product": "code", "time": "sold_at", "units": "taken"}}
    tables = {name: SHOP[name] for name in ("catalog", "sales")}
    dataset = read_dataset(set_up(tmp_path, any_database_url, tables, sources), "m")
    assert by_id(dataset.rows, "launched_on", "units") == {"refunds": ("2024-04-02", 5)}
    assert 'set time = "launched_on"' in dataset.notes[-1]


@pytest.mark.parametrize("empty", ["catalog", "sales"])
def test_an_empty_table_gives_no_labels(tmp_path, database_url, empty):
    settings = set_up(tmp_path, database_url, SHOP | {empty: SHOP[empty][:0]}, time="launched_on", known_weeks=1)
    assert read_dataset(settings, "m").rows.empty


def test_codes_that_never_match_are_shown_side_by_side(shelfcast, tmp_path, sqlite_url):
    set_up(tmp_path, sqlite_url, {"catalog": pd.DataFrame({"sku": [7]}), "sales": sales(("007", "2024-04-01", 1))})
    result = shelfcast("dataset", "m", "--out", "rows.csv", cwd=tmp_path)
    assert "They look like '007', and its ids like '7'." in result.err


@pytest.mark.parametrize("seed", range(3))
def test_labels_agree_with_a_plain_count_of_random_lines(tmp_path, sqlite_url, monkeypatch, seed):
    random, first = np.random.default_rng(seed), pd.Timestamp("2024-01-01")
    product = random.integers(0, 40, 600)
    moments = first + pd.to_timedelta(np.minimum(product * 4 + random.exponential(25, 600), 181), "D").floor("s")
    quantities = random.choice([-2, 1, 2, 5], 600)
    frame = sales(*zip(product.astype(str), moments.astype(str), quantities, strict=True))
    settings = set_up(
        tmp_path, sqlite_url, {"catalog": pd.DataFrame({"sku": range(40)}), "sales": frame}, quiet_weeks=0
    )
    monkeypatch.setattr("shelfcast.sales.reading.BATCH_ROWS", 7)  # so that days span batches

    expected = {}
    for sku, own in frame[2:].assign(day=frame["sold_at"].dt.floor("D")).groupby("sku"):
        launch = own["day"][own["quantity"] > 0].min()
        if launch + pd.Timedelta(days=41) <= pd.Timestamp("2024-06-30"):
            expected[int(sku)] = (max(0, own["quantity"][(own["day"] - launch).dt.days.between(0, 41)].sum()),)
    assert len(expected) > 20
    assert by_id(read_dataset(settings, "m").rows, "units") == expected


def daily(sku, first, last, units):
    return [(sku, str(day.date()), units) for day in pd.date_range(first, last)]


def weeks_in_the_view(folder, url):
    engine = connect(url, folder)
    with engine.begin() as connection:
        connection.execute(text(files("shelfcast_sql").joinpath("weekly_sales.sql").read_text()))
    return by_id(read_frame(engine, text("SELECT * FROM weekly_sales")), *WEEKS)


def test_gaps_pre_orders_and_old_products_give_no_false_labels(tmp_path, database_url):
    dated = {"before-gap": "2024-01-10", "into-gap": "2024-02-01", "listed-again": "2024-06-29"}
    undated = ("basic", "basic-2", "pre-ordered", "pre-ordered-2", "slow", "flop", "in-stock")
    steady = [*daily("basic", "2023-12-01", "2024-06-30", 5), *daily("basic-2", "2023-12-01", "2024-06-30", 5)]
    sold = sales(
        *steady,
        *daily("before-gap", "2024-01-10", "2024-03-30", 1),
        *daily("into-gap", "2024-02-01", "2024-03-30", 1),
        *((sku, day, 1) for sku in ("pre-ordered", "pre-ordered-2") for day in ("2024-03-10", "2024-04-05")),
        *daily("pre-ordered", "2024-05-01", "2024-06-30", 2),
        *daily("pre-ordered-2", "2024-05-01", "2024-06-30", 2),
        *(("slow", day, 1) for day in ("2024-03-10", "2024-05-01", "2024-06-20")),
        *(("flop", day, 1) for day in ("2024-04-01", "2024-04-09")),
        ("in-stock", "2024-04-01", 1),
        ("listed-again", "2023-12-05", 40),
    )
    tables = {
        "catalog": lines("sku launched_on", *dated.items(), *((sku, None) for sku in undated)),
        "sales": sold[~sold["sold_at"].between("2024-02-17", "2024-02-29")],
        "receipts": receipts(("pre-ordered-2", "2024-04-30", 500)),
        "stock": stock(("in-stock", "2023-12-15", 3, "north")),
    }
    dataset = read_dataset(set_up(tmp_path, database_url, tables, time="launched_on", known_weeks=3), "m")

    assert by_id(dataset.rows, "launched_on", "units", "units_week_1") == {
        "before-gap": ("2024-01-10", 38, 7),  # only its last four days are unknown
        "pre-ordered": ("2024-05-01", 86, 16),
        "pre-ordered-2": ("2024-04-30", 84, 14),
        "flop": ("2024-04-01", 2, 1),
    }
    assert dataset.dropped == {"old stock, not a launch": 5, "a gap in the sales hides part of the window": 1}
    assert "There are no sales from 2024-02-17 to 2024-02-29." in " ".join(dataset.notes)
    assert by_id(dataset.products, *WEEKS)["into-gap"] == (7, 7, None)
    assert weeks_in_the_view(tmp_path, database_url) == by_id(dataset.products, *WEEKS)


def test_drafts_retired_products_and_excluded_codes_are_no_launches(tmp_path, sqlite_url):
    status = {"draft": "Draft", "flop": "active", "hidden": "draft", "retired": "archived", "GIFT.5": "", "GIFT": ""}
    catalog = pd.DataFrame({"sku": list(status), "status": list(status.values()), "day": "2024-04-01"})
    catalog.loc[catalog["sku"] == "retired", "day"] = None
    tables = {"catalog": catalog, "sales": sales(("hidden", "2024-04-02", 3), ("GIFT.5", "2024-04-02", 3))}
    sources = {"sales": {"table": "sales", **SOURCES["sales"], "exclude": ["POST", "GIFT.*"]}}
    dataset = read_dataset(set_up(tmp_path, sqlite_url, tables, sources, time="day"), "m")

    assert by_id(dataset.rows, "units") == {"GIFT": (0,), "flop": (0,), "hidden": (3,)}
    assert list(dataset.products["sku"][dataset.unlaunched]) == ["draft"]
    assert dataset.dropped['no product, by "exclude"'] == 1
    assert '[sales] left out 3 lines with a code in "exclude".' in dataset.notes


def test_flops_that_were_deleted_still_count_but_a_department_left_out_does_not(tmp_path, sqlite_url):
    launches = pd.date_range("2024-02-01", "2024-06-25", freq="2D").astype(str)
    catalog = pd.DataFrame({"sku": launches, "day": launches, "units_sold": np.resize([2, 20, 30], len(launches))})
    sold = sales(*catalog.itertuples(index=False))
    is_flop = catalog["units_sold"] == 2

    def dataset_of(rows):
        return read_dataset(set_up(tmp_path, sqlite_url, {"catalog": rows, "sales": sold}, time="day"), "m")

    whole, thinned = dataset_of(catalog[1:]), dataset_of(catalog[~is_flop | (catalog["day"] > "2024-05-20")])
    restored = with_deleted_launches(thinned)
    assert len(thinned.ids) < len(whole.ids)
    assert dict(zip(restored.ids, restored.target, strict=True)) == dict(zip(whole.ids, whole.target, strict=True))
    assert list(restored.rows["units"]) == list(restored.target)
    assert dataset_of(catalog[~is_flop]).deleted is None


def test_weekly_totals_and_in_stock_flags_give_whole_windows(tmp_path, sqlite_url):
    mondays = pd.date_range("2024-01-01", periods=12, freq="7D").astype(str)
    tables = {
        "catalog": lines("sku day", ("A", "2024-01-17"), ("B", "2024-01-17")),
        "sales": sales(*((sku, day, 5) for sku in "AB" for day in mondays[2:]))[2:],
        "stock": stock(*((sku, day, int((sku, day) != ("B", "2024-02-05")), "") for sku in "AB" for day in mondays)),
    }
    rows = read_dataset(set_up(tmp_path, sqlite_url, tables, time="day"), "m").rows
    assert by_id(rows, "units", "available", "sold_out") == {"A": (30, None, False), "B": (30, None, True)}


def test_the_view_gives_a_service_the_same_weeks(tmp_path, database_url):
    recent = lines("sku launched_on", ("ten-days", "2024-06-21"), ("leap", "2024-02-25"))
    extra = sales(("ten-days", "2024-06-27", 4), ("leap", "2024-03-02", 1), ("leap", "2024-03-03", 2))
    catalog = pd.concat([SHOP["catalog"].dropna(subset="sku").drop_duplicates(), recent])
    tables = SHOP | {"catalog": catalog, "sales": pd.concat([SHOP["sales"], extra])}
    settings = set_up(tmp_path, database_url, tables, time="launched_on", known_weeks=3)
    view = weeks_in_the_view(tmp_path, database_url)
    assert view == by_id(read_dataset(settings, "m").products, *WEEKS)
    assert (view["ten-days"], view["leap"]) == ((4, None, None), (1, 2, 0))


def test_the_gift_shop_gives_identical_labels_on_both_databases(
    shelfcast, tmp_path, shared_data, sqlite_url, postgres_url
):
    tables = {name: pd.read_parquet(shared_data / "gift_shop" / f"{name}.parquet") for name in ("catalog", "sales")}
    columns = {"product": "StockCode", "time": "InvoiceDate", "units": "Quantity", "price": "UnitPrice"}
    for name, url in (("sqlite", sqlite_url), ("postgres", postgres_url)):
        set_up(tmp_path, url, tables, {"sales": {"table": "sales", **columns}}, id="StockCode", known_weeks=2)
        assert shelfcast("dataset", "m", "--out", f"{name}.csv", cwd=tmp_path).status == 0

    assert (tmp_path / "sqlite.csv").read_bytes() == (tmp_path / "postgres.csv").read_bytes()
    labels = pd.read_csv(tmp_path / "sqlite.csv", parse_dates=["launched_on"])
    sold = tables["sales"].query("UnitPrice > 0").merge(labels)
    day = sold["InvoiceDate"].dt.floor("D")
    first_sale = day.where(sold["Quantity"] > 0).groupby(sold["StockCode"]).transform("min")
    in_window = sold[(day >= first_sale) & ((day - sold["launched_on"]).dt.days <= 41)]
    assert len(labels) > 650
    assert by_id(labels, "units") == by_id(
        in_window.groupby("StockCode")["Quantity"].sum().clip(0).reset_index(), "Quantity"
    )
