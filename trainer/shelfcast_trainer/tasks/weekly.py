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
from shelfcast_exporter.heads.weekly import RULE
from shelfcast_trainer.pipeline import Progress, Trained
from shelfcast_trainer.weekly import validation
from shelfcast_trainer.weekly.backtest import WeeklyReplay
from shelfcast_trainer.weekly.calibration import fit_head, forecasts_of
from shelfcast_trainer.weekly.cold_start import fit_cold_start
from shelfcast_trainer.weekly.encoding import fit_encoder
from shelfcast_trainer.weekly.export import WeeklyModel, golden_record, signals_of
from shelfcast_trainer.weekly.keys import Key, choose_groups
from shelfcast_trainer.weekly.learners import Fitted, Learners, origins_wanted
from shelfcast_trainer.weekly.origins import OriginReader, Origins
from shelfcast_trainer.weekly.validation import FEWEST_WEEKS, Stretches

FEWEST_SALES = 30
"""Weeks with a sale, before the held-out ones, for any learner to be tried."""
TRIAL_EFFORT = 0.6
CHECKED_SERIES = 60
TOO_SHORT = (
    f"The history is too short to validate a model, which takes {FEWEST_WEEKS} weeks and {FEWEST_SALES} sales. "
    "This is the recent average."
)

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
    if country and region not in ["", *holidays.list_supported_countries().get(code, ())] * (
        code in holidays.list_supported_countries()
    ):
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
    stretches = Stretches.of(series.past_weeks, settings.weeks)
    origins = reader.for_training(origins_wanted(len(series), settings), np.random.default_rng(settings.seed))
    held = reader.for_validation(*stretches.origins(series, settings.weeks))
    earlier = origins.known_before(stretches.calibration)
    is_long = series.past_weeks >= FEWEST_WEEKS and np.count_nonzero(earlier.actual[:, 0] > 0) >= FEWEST_SALES
    learners = Learners(settings, origins, [len(key.hashes) + 1 for key in keys]) if is_long and len(held) else None

    progress("trials", 0.35)
    tried = learners.fit(earlier, TRIAL_EFFORT) if learners else []
    responds = _responds_to_price(tried, origins.take(np.flatnonzero(origins.week >= stretches.calibration)), earlier)
    if not responds:
        origins, held = validation.at_standing_prices(origins), validation.at_standing_prices(held)
    whole_units = bool(np.all(np.nan_to_num(origins.actual) % 1 == 0))
    signals = signals_of(tried, held.features)
    forecasts = forecasts_of(signals, settings.weeks)
    known_then = np.where(held.week[:, None] + np.arange(settings.weeks) < stretches.judged, held.actual, np.nan)
    then, head = (fit_head(forecasts, actual, held.sold_out, whole_units) for actual in (known_then, held.actual))
    later = np.flatnonzero(held.week >= stretches.judged)
    answers = validation.head_answers(then, {name: signal[later] for name, signal in signals.items()})
    holdout = validation.holdout_rows(series, held.take(later), answers)
    judged = validation.validate(holdout, held.take(later), {name: own[later] for name, own in forecasts.items()}, head)

    progress("final model", 0.6)
    fitted = learners.fit(origins, 1) if learners and not judged.baseline_published else []
    model = WeeklyModel(keys, cold_start, replace(encoder, heeds_plans=responds), fitted, head)
    progress("export", 0.9)
    content = model.export(dataset, version, held.features)
    golden = _check(content, dataset, series, products, model, reader)
    judged = judged.model_copy(
        update={"price_response": responds and bool(fitted), "notes": (TOO_SHORT,) * (not learners)}
    )
    return Trained(content, golden, judged, holdout.drop(columns=validation.RIVALS))


def _keys(id_column: str, series: WeeklySeries, inputs: Sequence[Input], products: pd.DataFrame) -> list[Key]:
    """The product, the location, and then the groups."""
    product = Input(name=f"{id_column} (id)", column=id_column, kind="category")
    location = Input(name=columns.LOCATION, column=columns.LOCATION, kind="category", optional=True)
    return [
        Key.fit(product, values.texts(series.keys["id"]), series),
        Key.fit(location if series.keys["location"].any() else None, values.texts(series.keys["location"]), series),
        *choose_groups(inputs, products, series),
    ]


def _responds_to_price(learners: Sequence[Fitted], unseen: Origins, seen: Origins) -> bool:
    """Whether knowing the changes of price improves their weeks' forecasts. Failing unseen ones, the seen decide."""
    enough = (
        own for own in map(validation.price_changes, (unseen, seen)) if len(own) >= validation.FEWEST_PRICE_CHANGES
    )
    if not learners or (changed := next(enough, None)) is None:
        return False
    changed = changed.take(spread_rows(len(changed), 2000))

    def deviance(origins: Origins) -> np.ndarray:
        forecasts = forecasts_of(signals_of(learners, origins.features), origins.actual.shape[1])
        mean = (
            np.mean([own[..., 0] for name, own in forecasts.items() if own.shape[2] == 4 and name != RULE], axis=0)
            + 1e-3
        )
        return np.nansum(np.sqrt(mean) + origins.actual / np.sqrt(mean), axis=1)

    gains = (
        pd.Series(deviance(validation.at_standing_prices(changed)) - deviance(changed)).groupby(changed.series).sum()
    )
    return bool(gains.sum() > np.sqrt(len(gains)) * gains.std(ddof=0))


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
        features = replace(features, price_changes=features.price_changes - features.price_changes[..., :1])
    check_export(content, prepared, validation.head_answers(parts.head, signals_of(parts.learners, features)))
    return golden_record(model, {**prepared, **(parts.cold_start.encoded.prepared if parts.cold_start.encoded else {})})
