"""The `shelfcast_*` tables that BI tools read. Ids are text, and times are UTC."""

from sqlalchemy import Boolean, Column, Date, DateTime, Double, Integer, MetaData, String, Table, Text
from sqlalchemy.dialects import mysql

SCHEMA_VERSION = 2
"""Raise it with any change to a table or a view. New columns go last and allow NULL, so that they can be added."""

PLACE = "the result tables"
TABLES = MetaData()
NAME = String(64)
# MariaDB cannot key on TEXT, and by default would take the ids "a" and "A" for one.
KEY = Text().with_variant(mysql.VARCHAR(500, collation="utf8mb4_bin"), "mysql", "mariadb")
LOCATION = Text().with_variant(mysql.VARCHAR(100, collation="utf8mb4_bin"), "mysql", "mariadb")
TIME = DateTime().with_variant(mysql.DATETIME(fsp=6), "mysql", "mariadb")
FORECAST = ("prediction", "expected", "low", "high")
RISKS = ("p_flop", "p_hit")


def _table(name: str, *columns: Column) -> Table:
    return Table(f"shelfcast_{name}", TABLES, Column("model", NAME, primary_key=True), *columns)


def _figures(*names: str) -> list[Column]:
    return [Column(name, Double) for name in names]


def _series() -> list[Column]:
    return [Column("id", KEY, primary_key=True), Column("location", LOCATION, primary_key=True)]


SCHEMA = Table("shelfcast_schema", TABLES, Column("version", Integer, primary_key=True, autoincrement=False))
PREDICTIONS = _table(
    "predictions",
    Column("id", KEY, primary_key=True),
    Column("version", NAME, nullable=False),
    Column("scored_at", TIME, nullable=False),
    Column("weeks", Integer),
    *_figures(*FORECAST, *RISKS, "recommended_buy", "sell_through", "p_sell_out"),
    *_figures("p_1", "p_2", "p_3", "p_4", "p_5", "previous_prediction"),
    Column("status", NAME),
    *_figures("p_0", "p_6", "p_7", "p_8", "p_9", "p_10"),
)
HOLDOUT = _table(
    "holdout",
    Column("version", NAME, primary_key=True),
    Column("id", KEY, primary_key=True),
    Column("sold_out", Boolean, nullable=False),
    *_figures("actual", "baseline", *FORECAST, *RISKS),
)
RUNS = _table(
    "runs",
    Column("started_at", TIME, primary_key=True),
    Column("finished_at", TIME, nullable=False),
    Column("command", NAME, nullable=False),
    Column("status", NAME, nullable=False),
    Column("version", NAME),
    Column("challenger", NAME),
    Column("rolled_back", Boolean, nullable=False),
    Column("rows_scored", Integer),
    Column("message", Text, nullable=False),
)
METRICS = _table(
    "metrics",
    Column("version", NAME, primary_key=True),
    Column("metric", NAME, primary_key=True),
    Column("trained_at", TIME, nullable=False),
    *_figures("value", "baseline"),
)
LAUNCH_FORECASTS = _table(
    "launch_forecasts",
    Column("id", KEY, primary_key=True),
    Column("version", NAME, nullable=False),
    Column("forecast_at", TIME, nullable=False),
    Column("weeks", Integer, nullable=False),
    Column("launched_on", Date),
    Column("settled_at", TIME),
    Column("sold_out", Boolean),
    *_figures(*FORECAST, "recommended_buy", "baseline", "actual"),
)
DRIFT = _table(
    "drift",
    Column("checked_at", TIME, primary_key=True),
    Column("input", KEY, primary_key=True),
    Column("version", NAME, nullable=False),
    Column("products", Integer, nullable=False),
    *_figures("shift", "filled_before", "filled_now"),
)
WEEKLY = _table(
    "weekly",
    Column("version", NAME, nullable=False),
    *_series(),
    Column("week", Date, primary_key=True),
    Column("weeks_ahead", Integer, nullable=False),
    *_figures(*FORECAST, "override"),
)
WEEKLY_HOLDOUT = _table(
    "weekly_holdout",
    Column("version", NAME, primary_key=True),
    *_series(),
    Column("origin", Date, primary_key=True),
    Column("weeks_ahead", Integer, primary_key=True),
    Column("sold_out", Boolean, nullable=False),
    *_figures("actual", "baseline", *FORECAST),
)
WEEKLY_HISTORY = _table(
    "weekly_history",
    Column("version", NAME, nullable=False),
    *_series(),
    Column("week", Date, primary_key=True),
    Column("weeks_ahead", Integer, primary_key=True),
    Column("sold_out", Boolean),
    *_figures(*FORECAST, "baseline", "override", "actual"),
)
DECISIONS = _table(
    "decisions",
    Column("version", NAME, nullable=False),
    *_series(),
    Column("action", NAME, primary_key=True),
    *_figures("units", "price", "value"),
    Column("reason", Text),
    Column("as_of", Date),
    Column("supplier", Text),
    Column("category", Text),
    Column("source", LOCATION),
    Column("due", Date),
)
STOCK = _table(
    "stock",
    Column("version", NAME, nullable=False),
    *_series(),
    Column("as_of", Date),
    Column("supplier", Text),
    Column("category", Text),
    Column("counted_on", Date),
    Column("next_due", Date),
    *_figures("on_hand", "on_order", "overdue", "weekly_demand", "to_cover", "price", "cost", "cut", "cut_value"),
    Column("status", NAME),
    Column("note", Text),
)
BACKTESTS = _table(
    "backtests",
    Column("version", NAME, nullable=False),
    Column("as_of", Date, primary_key=True),
    Column("metric", NAME, primary_key=True),
    *_figures("value", "baseline"),
)


def create_tables(engine):  # type: ignore[no-untyped-def]
    from shelfcast.results.migrations import migrate

    migrate(engine)
