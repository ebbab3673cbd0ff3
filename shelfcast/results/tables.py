"""The `shelfcast_*` tables that BI tools read. Ids are text, and times are UTC."""

from sqlalchemy import Boolean, Column, Date, Double, Integer, MetaData, Table

from shelfcast.database.portable_types import LONG_TEXT, TIME, key_text, short_text

SCHEMA_VERSION = 2
"""Raise it with any change to a table or a view. New columns go last and allow NULL, so that they can be added."""

PLACE = "the result tables"
TABLES = MetaData()
NAME, LABEL = short_text(64), short_text()
# Together they stay within the 900 bytes of a key on SQL Server, and the 3,072 on MariaDB.
KEY, LOCATION = key_text(500, sql_server=200), key_text(100, sql_server=100)
FORECAST = ("prediction", "expected", "low", "high")
RISKS = ("p_flop", "p_hit")


def _table(name: str, *columns: Column) -> Table:
    return Table(f"shelfcast_{name}", TABLES, Column("model", NAME, primary_key=True), *columns)


def _figures(*names: str) -> list[Column]:
    return [Column(name, Double) for name in names]


def _series() -> list[Column]:
    return [Column("id", KEY, primary_key=True), Column("location", LOCATION, primary_key=True)]


SCHEMA = Table("shelfcast_schema", TABLES, Column("version", Integer, primary_key=True, autoincrement=False))
OWNERS = _table(
    "owners",
    Column("settings_file", LONG_TEXT, nullable=False),
    Column("store", LONG_TEXT, nullable=False),
    Column("source", NAME, nullable=False),
    Column("results_file", LONG_TEXT, nullable=False),
)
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
    Column("message", LONG_TEXT, nullable=False),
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
    Column("week", Date, primary_key=True),  # first in the key, since the night reads it a week at a time
    *_series(),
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
    Column("reason", LONG_TEXT),
    Column("as_of", Date),
    Column("supplier", LABEL),
    Column("category", LABEL),
    Column("source", LOCATION),
    Column("due", Date),
)
STOCK = _table(
    "stock",
    Column("version", NAME, nullable=False),
    *_series(),
    Column("as_of", Date),
    Column("supplier", LABEL),
    Column("category", LABEL),
    Column("counted_on", Date),
    Column("next_due", Date),
    *_figures("on_hand", "on_order", "overdue", "weekly_demand", "to_cover", "price", "cost", "cut", "cut_value"),
    Column("status", NAME),
    Column("note", LONG_TEXT),
)
BACKTESTS = _table(
    "backtests",
    Column("version", NAME, nullable=False),
    Column("as_of", Date, primary_key=True),
    Column("metric", NAME, primary_key=True),
    *_figures("value", "baseline"),
)
