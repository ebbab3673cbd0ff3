"""Reading the result tables. Before the first run they read as empty."""

from collections.abc import Collection

import pandas as pd
from sqlalchemy import Boolean, ColumnElement, Date, DateTime, Double, Engine, Integer, Table, inspect, select

from shelfcast.database import connect, explained, read_frame
from shelfcast.results.tables import DRIFT, HOLDOUT, LAUNCH_FORECASTS, PLACE, PREDICTIONS, RUNS
from shelfcast.settings import Settings

DTYPES = {Double: "float64", Integer: "Int64", Boolean: "boolean", DateTime: "datetime64[us]", Date: "datetime64[us]"}


def connect_results(settings: Settings) -> Engine:
    return connect(settings.results_database or settings.database, settings.folder, bool(settings.results_database))


def read_predictions(engine: Engine, model: str, only: Collection[str] = ()) -> pd.DataFrame:
    """The last good night's answers. `previous_prediction` is that of the good night before."""
    return _read(engine, PREDICTIONS, model, only=only)


def read_holdout(engine: Engine, model: str, version: str) -> pd.DataFrame:
    """A version's predictions for rows that it had not seen."""
    return _read(engine, HOLDOUT, model, HOLDOUT.c.version == version).astype({"sold_out": bool})


def read_runs(engine: Engine, model: str) -> pd.DataFrame:
    """Oldest first. `status` is promoted, unchanged, waiting, held or failed, and `message` says why in plain words."""
    return _read(engine, RUNS, model)


def read_launch_forecasts(engine: Engine, model: str) -> pd.DataFrame:
    """Each product's last forecast from before its launch. `actual` is missing until its window has ended."""
    return _read(engine, LAUNCH_FORECASTS, model)


def read_drift(engine: Engine, model: str) -> pd.DataFrame:
    """A row per night and input, oldest first. A `shift` from 0.1 is noticeable, and from 0.25 large."""
    return _read(engine, DRIFT, model)


def _read(
    engine: Engine, table: Table, model: str, *conditions: ColumnElement[bool], only: Collection[str] = ()
) -> pd.DataFrame:
    columns = [table.c[name] for name in only or table.c.keys() if name != "model"]
    with explained(PLACE):
        if inspect(engine).has_table(table.name):
            statement = select(*columns).where(table.c.model == model, *conditions).order_by(*table.primary_key)
            frame = read_frame(engine, statement)
        else:
            frame = pd.DataFrame(columns=[column.name for column in columns])
    return frame.astype({column.name: DTYPES.get(type(column.type), "str") for column in columns})
