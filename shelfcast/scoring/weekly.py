"""Scoring `WeeklySeries` with a weekly model, as a host would pass them."""

from pathlib import Path

import numpy as np
import pandas as pd

from shelfcast.columns import values
from shelfcast.columns.lists import as_lists
from shelfcast.data.catalog import as_text
from shelfcast.data.dataset import Dataset
from shelfcast.sales.calendar_days import day_number
from shelfcast.sales.forecast import TOTAL_OUTPUTS, Forecaster, WeeklyForecast
from shelfcast.sales.series import WeeklySeries
from shelfcast.scoring import series_columns as columns
from shelfcast.scoring.model import Model
from shelfcast.scoring.runtime import take_rows
from shelfcast.tasks import RANGE

CHUNK_SERIES = 20_000


def products_by_id(dataset: Dataset) -> pd.DataFrame:
    return dataset.products.set_axis(as_text(dataset.products[dataset.id]).array)


def series_arrays(series: WeeklySeries, weeks: int) -> dict[str, np.ndarray]:
    """By the name of its input, each series' past weeks or its plan for the coming ones."""
    coming = slice(series.past_weeks, series.past_weeks + weeks)
    arrays = {columns.UNITS: series.units, columns.OUT_OF_STOCK: series.out_of_stock}
    if (prices := series.past_prices()) is not None:
        arrays[columns.past(columns.PRICES)] = prices
    if series.planned_prices is not None:
        arrays[columns.planned(columns.PRICES)] = series.planned_prices[:, coming]
    for name, driver in series.drivers.items():
        arrays |= {columns.past(name): driver[:, : series.past_weeks], columns.planned(name): driver[:, coming]}
    return arrays


def series_rows(series: WeeklySeries, weeks: int, products: pd.DataFrame, id_column: str) -> pd.DataFrame:
    """A row for each series, ready to be scored. `products` is indexed by id, as text."""
    keys = {id_column: series.keys["id"].array, columns.LOCATION: series.keys["location"].array}
    own = {**keys, columns.FIRST_WEEK: series.first_week.isoformat()}
    own |= {name: as_lists(array) for name, array in series_arrays(series, weeks).items()}
    described = products.drop(columns=list(own), errors="ignore").reindex(series.keys["id"]).reset_index(drop=True)
    return pd.concat([pd.DataFrame(own), described], axis=1)


def forecaster(model: Model, products: pd.DataFrame, photo_folder: Path) -> Forecaster:
    """`products` is indexed by id, as text. Their columns are read once, however many series are then forecast."""
    weeks = model.manifest.weeks or 0
    of_series = [spec for spec in model.manifest.inputs if spec.kind == "series" or spec.name == columns.FIRST_WEEK]
    of_products = [spec for spec in model.manifest.inputs if spec not in of_series and spec.column not in model.keys]
    described = model.prepare(products, photo_folder, of_products)

    def prepare(series: WeeklySeries) -> dict[str, np.ndarray]:
        prepared = take_rows(described, products.index.get_indexer(series.keys["id"]))
        keys = dict(zip(model.keys, (series.keys["id"], series.keys["location"]), strict=False))
        prepared |= {
            spec.name: values.texts(keys[spec.column]) for spec in model.manifest.inputs if spec.column in keys
        }
        prepared[columns.FIRST_WEEK] = np.full(len(series), float(day_number(series.first_week)))
        arrays = series_arrays(series, weeks)
        for spec in (spec for spec in of_series if spec.width):
            array = arrays.get(spec.column, np.empty((0, 0)))[:, -(spec.width or 0) :]
            prepared[spec.name] = array.astype(np.float64) if array.size else np.full((len(series), 1), np.nan)
        return prepared

    def forecast(series: WeeklySeries) -> WeeklyForecast:
        found = np.empty((len(RANGE), len(series), weeks))
        totals = np.empty((len(series), weeks, len(TOTAL_OUTPUTS)), np.float32)
        for start in range(0, len(series), CHUNK_SERIES):
            rows = slice(start, start + CHUNK_SERIES)
            answers = model.answer(prepare(series.take(rows)))
            found[:, rows] = [answers[name] for name in RANGE]
            totals[rows] = np.stack([answers[name] for name in TOTAL_OUTPUTS], axis=2)
        return WeeklyForecast(found[0], found[1], found[2], found[3], totals)

    return forecast
