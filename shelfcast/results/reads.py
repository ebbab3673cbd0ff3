"""Reading the result tables. A table or column that no night has made yet reads as empty."""

from collections.abc import Collection

import pandas as pd
from sqlalchemy import Boolean, ColumnElement, Date, DateTime, Double, Engine, Integer, Table, select

from shelfcast.database import connect, explained, read_frame, reading
from shelfcast.results.migrations import column_names, stored_tables
from shelfcast.results.tables import DRIFT, HOLDOUT, LAUNCH_FORECASTS, PLACE, PREDICTIONS, RUNS
from shelfcast.settings import Settings

DTYPES = {Double: "float64", Integer: "Int64", Boolean: "boolean", DateTime: "datetime64[us]", Date: "datetime64[us]"}


def connect_results(settings: Settings) -> Engine:
    return connect(settings.results_database or settings.database, settings.folder, bool(settings.results_database))


def read_predictions(engine: Engine, model: str, only: Collection[str] = ()) -> pd.DataFrame:
    """The last good night's answers. `previous_prediction` is that of the good night before."""
    return read_rows(engine, PREDICTIONS, model, only=only)


def read_holdout(engine: Engine, model: str, version: str, table: Table = HOLDOUT) -> pd.DataFrame:
    """A version's predictions for rows that it had not seen."""
    return read_rows(engine, table, model, table.c.version == version).astype({"sold_out": bool})


def read_runs(engine: Engine, model: str) -> pd.DataFrame:
    """Oldest first. `status` is promoted, unchanged, waiting, held, failed or removed.

    `message` says why in plain words.
    """
    return read_rows(engine, RUNS, model)


def read_launch_forecasts(engine: Engine, model: str) -> pd.DataFrame:
    """Each product's last forecast from before its launch. `actual` is missing until its window has ended."""
    return read_rows(engine, LAUNCH_FORECASTS, model)


def read_drift(engine: Engine, model: str) -> pd.DataFrame:
    """A row per night and input, oldest first. A `shift` from 0.1 is noticeable, and from 0.25 large."""
    return read_rows(engine, DRIFT, model)


def read_rows(
    engine: Engine, table: Table, model: str, *conditions: ColumnElement[bool], only: Collection[str] = ()
) -> pd.DataFrame:
    """A model's rows in the order of the table's key, with `only` these columns, or else all but `model`."""
    columns = [table.c[name] for name in only or table.c.keys() if name != "model"]
    frame = pd.DataFrame()
    with explained(PLACE):
        if stored := _stored_columns(engine, table):
            found = [column for column in columns if column.name in stored] or [table.c.model]
            statement = select(*found).where(table.c.model == model, *conditions).order_by(*table.primary_key)
            frame = read_frame(engine, statement)
    dtypes = {column.name: DTYPES.get(type(column.type), "str") for column in columns}
    return frame.reindex(columns=list(dtypes)).astype(dtypes)


def _stored_columns(engine: Engine, table: Table) -> set[str]:
    with reading(engine) as connection:
        return column_names(connection, table) if table.name in stored_tables(connection) else set()
