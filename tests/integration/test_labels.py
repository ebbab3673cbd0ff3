"""Labels from sales, against a shop small enough to work out on paper. A window of 1 April ends on 12 May."""

from datetime import date
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from small_shop import SOURCES, by_id, lines, receipts, sales, set_up, stock
from sqlalchemy import text

from shelfcast.data.dataset import read_dataset
from shelfcast.database import connect, read_frame
from shelfcast.sales.season import in_season, units_sold
from shelfcast.sales.trade import Trade

LABELS = ("launched_on", "units", "available", "sell_through", "sold_out")
WEEKS = ("units_week_1", "units_week_2", "units_week_3")

DATED = {"dated": "2024-04-01", "unsold": "2024-04-01", "late": "2024-04-01", "early": "2023-12-20"}
DATED |= {"planned": "2099-01-01", "opening": "2024-01-01", "no-show": "2024-04-01"}
UNDATED = (
    "returns RETURNS refunds drops gap booked-late nearly stores empty-store counted-out write-offs twin twin "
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
    "dated": ("2024-04-01", 6, None, None, False),  # the 50 before its launch do not count
    "opening": ("2024-01-01", 9, None, None, False),  # a given date holds in the quiet weeks too
    "unsold": ("2024-04-01", 0, 40, 0, False),
    "drops": ("2024-04-01", 30, 50, 0.6, False),  # 25 + 15 + 10
    "gap": ("2024-04-01", 22, 100, 0.22, True),  # empty from 5 April to 1 May
    "booked-late": ("2024-04-01", 15, 60, 0.25, False),
    "nearly": ("2024-04-01", 19, 20, 0.95, True),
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
    return set_up(folder, url, SHOP, time="launched_on", known_weeks=3)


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
    assert dataset.sales.weekly_lines[:3] == (4, 1, 1)
    assert dataset.candidates == ("launched_on",)

    weeks = by_id(dataset.products, *WEEKS)
    assert weeks["returns"] == (11, 0, 0)
    assert weeks["open"] == (8, 6, 3)
    assert weeks["old"] == weeks["planned"] == weeks["early"] == (None, None, None)

    season = in_season(dataset)
    assert by_id(season, *season.columns[1:]) == {"open": ("2024-06-10", 21, 17, 3, 15, 20, 23, 40, 25)}
    assert units_sold(settings, weeks=1).to_dict() == {"POST": 1, "open": 3}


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
        "hat": ("Bolt", None, None, None, None, None, False),
        "shirt": ("Acme", 40, "2024-04-01", 10, 40, 0.25, False),
    }
    assert (dataset.id, list(dataset.ids)) == ("design", ["shirt"])
    assert dataset.dropped == {"no level": 1, "not launched yet": 1}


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


ZONED = (
    "'2024-03-31 23:59:59+00:00'",
    "'2024-04-01 02:00:00+02:00'",
    "'2024-04-07T18:59:59-05:00'",
    "'2024-04-08T00:00:00Z'",
)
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
    assert list(dataset.target) == [110]
    assert dataset.launch_column == "day"
    assert dataset.candidates == ("day",)
    assert units_sold(settings, weeks=1).to_dict() == {"A": 1100}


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
    assert "wrote 19 of 30 rows" in result.out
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


def test_the_view_gives_a_service_the_same_weeks(tmp_path, database_url):
    recent = lines("sku launched_on", ("ten-days", "2024-06-21"), ("leap", "2024-02-25"))
    extra = sales(("ten-days", "2024-06-27", 4), ("leap", "2024-03-02", 1), ("leap", "2024-03-03", 2))
    catalog = pd.concat([SHOP["catalog"].dropna(subset="sku").drop_duplicates(), recent])
    tables = SHOP | {"catalog": catalog, "sales": pd.concat([SHOP["sales"], extra])}
    settings = set_up(tmp_path, database_url, tables, time="launched_on", known_weeks=3)
    engine = connect(database_url, tmp_path)
    with engine.begin() as connection:
        connection.execute(text(files("shelfcast_sql").joinpath("weekly_sales.sql").read_text()))

    view = by_id(read_frame(engine, text("SELECT * FROM weekly_sales")), *WEEKS)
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
    in_window = sold[(sold["InvoiceDate"] - sold["launched_on"]).dt.days.between(0, 41)]
    assert len(labels) > 700
    assert by_id(labels, "units") == by_id(
        in_window.groupby("StockCode")["Quantity"].sum().clip(0).reset_index(), "Quantity"
    )
