"""Scoring tonight's products with the live version, for the result tables."""

from collections.abc import Iterator
from datetime import datetime

import numpy as np
import pandas as pd
from sqlalchemy import Engine, Table

from shelfcast.data.dataset import Dataset
from shelfcast.data.profiling import read_cells
from shelfcast.decisions.overrides import planned_units, read_overrides
from shelfcast.monitoring.drift import measure_drift
from shelfcast.monitoring.launch_forecasts import update_launch_forecasts
from shelfcast.monitoring.weekly import forecast_rows, rows_to_keep, settled, weeks_kept
from shelfcast.results.reads import read_launch_forecasts, read_predictions, read_rows
from shelfcast.results.tables import DRIFT, LAUNCH_FORECASTS, PREDICTIONS, WEEKLY, WEEKLY_HISTORY
from shelfcast.results.write_back import Rows
from shelfcast.sales.on_sale import selling_days, while_on_sale
from shelfcast.sales.series import WeeklySeries
from shelfcast.sales.trade import Trade
from shelfcast.scoring.model import Model
from shelfcast.scoring.weekly import CHUNK_SERIES, forecaster, products_by_id
from shelfcast.store.card import Card
from shelfcast.tasks import TASKS

FEWEST_FOR_DRIFT = 30
MOST_FOR_DRIFT = 100_000


def forecast(
    trade: Trade, model: Model, dataset: Dataset, live: Card, normal: Card, results: Engine, now: datetime
) -> dict[Table, Rows]:
    """Drift is measured from `normal`, the card of the version that was live when the night began."""
    products = products_by_id(dataset)  # so that errors name the id
    if TASKS[model.manifest.task].by_week and dataset.series is not None:
        tables = _weekly_tables(trade, model, dataset, dataset.series, results)
    else:
        tables = _product_tables(model, dataset, live, results, now)
    unlabelled = pd.Index(dataset.ids).get_indexer(products.index) < 0
    watched = products[unlabelled] if unlabelled.sum() >= FEWEST_FOR_DRIFT else products
    inputs = [each for each in normal.inputs if each in model.manifest.inputs]
    cells = read_cells(watched.iloc[:: len(watched) // MOST_FOR_DRIFT + 1], inputs)
    return {**tables, DRIFT: measure_drift(normal.profile, cells).assign(checked_at=now, version=normal.version)}


def _product_tables(model: Model, dataset: Dataset, live: Card, results: Engine, now: datetime) -> dict[Table, Rows]:
    manifest, products = model.manifest, products_by_id(dataset)
    previous = read_predictions(results, dataset.name, ("id", "prediction")).set_index("id")["prediction"]
    predictions = (
        model.score(products, dataset.folder)[list(manifest.outputs)]
        .assign(previous_prediction=previous.reindex(products.index), status=dataset.status)
        .assign(version=manifest.version, scored_at=now, weeks=manifest.weeks)
        .reset_index(names="id")
    )
    tables: dict[Table, Rows] = {PREDICTIONS: predictions}
    if TASKS[manifest.task].before_launch and manifest.weeks in (None, dataset.settings.weeks):
        kept = read_launch_forecasts(results, dataset.name)
        baseline = live.validation.baseline_answers.get("prediction")
        tables[LAUNCH_FORECASTS] = update_launch_forecasts(kept, dataset, predictions, now, baseline)
    return tables


def _weekly_tables(
    trade: Trade, model: Model, dataset: Dataset, series: WeeklySeries, results: Engine
) -> dict[Table, Rows]:
    """In chunks of series, so that memory stays flat. `WEEKLY` is drained first, and that fills `to_keep`."""
    products, overrides = products_by_id(dataset), read_overrides(trade.settings)
    forecast_series, selling = forecaster(model, products, dataset.folder), selling_days(products, trade)
    to_keep: list[pd.DataFrame] = []

    def coming() -> Iterator[pd.DataFrame]:
        for chunk in _chunks(series):
            found = while_on_sale(forecast_series(chunk), chunk, selling, trade)
            rows = forecast_rows(chunk, found).assign(override=planned_units(overrides, chunk, found.expected).ravel())
            to_keep.append(rows_to_keep(rows, chunk, len(series)))
            yield rows

    def history() -> Iterator[pd.DataFrame]:
        column = WEEKLY_HISTORY.c
        for week in weeks_kept(series):
            rows = read_rows(results, WEEKLY_HISTORY, dataset.name, column.week == week)
            yield settled(rows, series)
        yield from to_keep

    return {WEEKLY: coming(), WEEKLY_HISTORY: history()}


def _chunks(series: WeeklySeries) -> Iterator[WeeklySeries]:
    """A product's locations stay together, since an override may be shared among them."""
    ids = series.keys["id"].to_numpy()
    firsts = np.flatnonzero(np.r_[True, ids[1:] != ids[:-1]])
    bounds = firsts[np.diff(firsts // CHUNK_SERIES, prepend=-1) > 0]
    return (series.take(slice(start, stop)) for start, stop in zip(bounds, [*bounds[1:], len(series)], strict=True))
