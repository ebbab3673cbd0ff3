"""The `shelfcast_*` tables that BI tools read. Ids are text, and times are UTC."""

from importlib.resources import files

from sqlalchemy import Boolean, Column, Date, DateTime, Double, Engine, Integer, MetaData, String, Table, Text, inspect
from sqlalchemy.dialects import mysql

from shelfcast.database import explained

PLACE = "the result tables"
TABLES = MetaData()
NAME = String(64)
# MariaDB cannot key on TEXT, and by default would take the ids "a" and "A" for one.
KEY = Text().with_variant(mysql.VARCHAR(500, collation="utf8mb4_bin"), "mysql", "mariadb")
TIME = DateTime().with_variant(mysql.DATETIME(fsp=6), "mysql", "mariadb")
FORECAST = ("prediction", "expected", "low", "high")
RISKS = ("p_flop", "p_hit")


def _table(name: str, *columns: Column, figures: tuple[str, ...] = ()) -> Table:
    model = Column("model", NAME, primary_key=True)
    return Table(f"shelfcast_{name}", TABLES, model, *columns, *(Column(figure, Double) for figure in figures))


PREDICTIONS = _table(
    "predictions",
    Column("id", KEY, primary_key=True),
    Column("version", NAME, nullable=False),
    Column("scored_at", TIME, nullable=False),
    Column("weeks", Integer),
    figures=(
        *FORECAST,
        *RISKS,
        "recommended_buy",
        "sell_through",
        "p_sell_out",
        *(f"p_{stars}" for stars in range(1, 6)),
        "previous_prediction",
    ),
)
HOLDOUT = _table(
    "holdout",
    Column("version", NAME, primary_key=True),
    Column("id", KEY, primary_key=True),
    Column("sold_out", Boolean, nullable=False),
    figures=("actual", "baseline", *FORECAST, *RISKS),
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
    figures=("value", "baseline"),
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
    figures=(*FORECAST, "recommended_buy", "baseline", "actual"),
)
DRIFT = _table(
    "drift",
    Column("checked_at", TIME, primary_key=True),
    Column("input", KEY, primary_key=True),
    Column("version", NAME, nullable=False),
    Column("products", Integer, nullable=False),
    figures=("shift", "filled_before", "filled_now"),
)


def create_tables(engine: Engine) -> None:
    """Create the tables that are missing, and with them the views of `sql/shelfcast_sql/views.sql`."""
    with explained(PLACE), engine.begin() as connection:
        if set(TABLES.tables) <= set(inspect(connection).get_table_names()):
            return
        TABLES.create_all(connection)
        for statement in files("shelfcast_sql").joinpath("views.sql").read_text(encoding="utf-8").split(";")[:-1]:
            connection.exec_driver_sql(statement)
