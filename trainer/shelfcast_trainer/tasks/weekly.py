"""Demand for every product and location, week by week."""

from collections.abc import Sequence
from dataclasses import replace

import holidays
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from shelfcast.columns import values
from shelfcast.data.dataset import Dataset
from shelfcast.errors import InputError
from shelfcast.sales.series import WeeklySeries
from shelfcast.scoring import series_columns as columns
from shelfcast.scoring.manifest import Input
from shelfcast.scoring.model import Model
from shelfcast.scoring.weekly import products_by_id, series_rows
from shelfcast_exporter.check import check_export
from shelfcast_exporter.graph import spread_rows
from shelfcast_trainer.pipeline import Progress, Trained
from shelfcast_trainer.weekly import validation
from shelfcast_trainer.weekly.backtest import WeeklyReplay
from shelfcast_trainer.weekly.cold_start import fit_cold_start
from shelfcast_trainer.weekly.encoding import fit_encoder
from shelfcast_trainer.weekly.export import WeeklyModel, golden_record, signals_of
from shelfcast_trainer.weekly.keys import Key, choose_groups
from shelfcast_trainer.weekly.learners import Learners, origins_wanted
from shelfcast_trainer.weekly.origins import OriginReader, without_planned_prices
from shelfcast_trainer.weekly.trial import run_trial

CHECKED_SERIES = 60

replay = WeeklyReplay()


def train(dataset: Dataset, inputs: Sequence[Input], version: str, progress: Progress) -> Trained:
    series = _checked_series(dataset)
    own = (columns.UNITS, columns.OUT_OF_STOCK, columns.FIRST_WEEK, columns.LOCATION)
    described = tuple(
        spec
        for spec in inputs
        if spec.column not in own and not spec.column.startswith((columns.PAST, columns.PLANNED))
    )
    with threadpool_limits(1):  # learners run side by side instead, which is faster and repeatable
        return _train(dataset, series, described, version, progress)


def _checked_series(dataset: Dataset) -> WeeklySeries:
    place, country, series = f"models.{dataset.name}", dataset.settings.country, dataset.series
    assert series is not None
    code, _, region = (country or "").partition("-")
    if country and not (code in (known := holidays.list_supported_countries()) and region in ("", *known[code])):
        raise InputError(
            f'{place}.country: "{country}" has no known holidays. Give an ISO code, such as "GB" or "DE-BY".'
        )
    if not (series.units[:, :-1] > 0).any():
        raise InputError(
            f"{place}: a forecast takes two whole weeks of sales of the table's products, and there are not that many. "
            f"Add history; `shelfcast dataset {dataset.name}` shows what was read."
        )
    return series


def _train(
    dataset: Dataset, series: WeeklySeries, inputs: tuple[Input, ...], version: str, progress: Progress
) -> Trained:
    settings, products = dataset.settings, products_by_id(dataset)
    keys = _keys(dataset.id, series, inputs, products)
    codes = np.column_stack([key.codes for key in keys])
    cold_start = fit_cold_start(dataset, series, inputs, keys[1].codes, progress)

    progress("reading series", 0.25)
    encoder = fit_encoder(series, codes, settings.weeks, settings.country)
    reader = OriginReader(series, encoder, codes, cold_start.priors)
    origins = reader.for_training(origins_wanted(len(series), settings), np.random.default_rng(settings.seed))
    learners = Learners(settings, origins, [len(key.hashes) + 1 for key in keys])

    progress("trials", 0.35)
    trial = run_trial(series, reader, origins, learners)

    progress("final model", 0.6)
    heeds_plans = trial.validation.price_response
    fitted = (
        [] if trial.validation.baseline_published else learners.fit(origins if heeds_plans else origins.unplanned(), 1)
    )
    model = WeeklyModel(keys, cold_start, replace(encoder, heeds_plans=heeds_plans), fitted, trial.head)

    progress("export", 0.9)
    content = model.export(dataset, version, origins.features)
    golden = _check(content, dataset, series, products, model, reader)
    return Trained(content, golden, trial.validation, trial.holdout)


def _keys(id_column: str, series: WeeklySeries, inputs: Sequence[Input], products: pd.DataFrame) -> list[Key]:
    """The product, the location, and then the groups."""
    product = Input(name=f"{id_column} (id)", column=id_column, kind="category")
    location = Input(name=columns.LOCATION, column=columns.LOCATION, kind="category", optional=True)
    return [
        Key.fit(product, values.texts(series.keys["id"]), series),
        Key.fit(location if series.keys["location"].any() else None, values.texts(series.keys["location"]), series),
        *choose_groups(inputs, products, series),
    ]


def _check(
    content: bytes,
    dataset: Dataset,
    series: WeeklySeries,
    products: pd.DataFrame,
    parts: WeeklyModel,
    reader: OriginReader,
) -> dict:
    """The file, given series as a host gives them, must answer as the learners do. Returns its golden record."""
    model, rows = Model(content), spread_rows(len(series), CHECKED_SERIES)
    frame = series_rows(series.take(rows), parts.encoder.weeks, products, dataset.id)
    prepared = model.prepare(frame, dataset.folder)
    features = reader.tonight(rows, parts.cold_start.published(prepared, parts.keys[1].codes[rows]))
    if not parts.encoder.heeds_plans:
        features = without_planned_prices(features)
    check_export(content, prepared, validation.head_answers(parts.head, signals_of(parts.learners, features)))
    return golden_record(model, {**prepared, **(parts.cold_start.encoded.prepared if parts.cold_start.encoded else {})})
