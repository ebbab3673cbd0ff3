"""The demand for a product in the window after its launch."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from shelfcast.data.dataset import Dataset
from shelfcast.errors import InputError
from shelfcast.monitoring import metrics
from shelfcast.sales.labels import week_columns
from shelfcast.scoring.manifest import Input
from shelfcast_exporter.features import Features
from shelfcast_exporter.heads.distribution import Distribution
from shelfcast_trainer.backtest import PastNight
from shelfcast_trainer.features.encoding import Encoded
from shelfcast_trainer.learners.target import Target
from shelfcast_trainer.model_selection import amounts, calibration
from shelfcast_trainer.model_selection.amounts import at_age
from shelfcast_trainer.model_selection.blend import Weights
from shelfcast_trainer.model_selection.holdout import Evaluation, Holdout
from shelfcast_trainer.model_selection.replay import TabularReplay
from shelfcast_trainer.model_selection.trials import Trials
from shelfcast_trainer.pipeline import TabularTask, make_target

FEWEST_IN_STOCK = 10


def _target(dataset: Dataset) -> Target:
    place = f"models.{dataset.name}"
    if np.sum(~dataset.sold_out) < FEWEST_IN_STOCK:
        raise InputError(
            f"{place}: all but {np.sum(~dataset.sold_out)} products sold out, so nothing shows how high demand was. "
            'Check the receipts and stock, or choose fewer "weeks".'
        )
    if dataset.settings.sold_out and dataset.sold_out.any() and np.isnan(dataset.bought).mean() > 0.5:
        # A buyer who guessed well and one who bought far too few leave the same sales and flags behind.
        raise InputError(
            f'{place}: "sold_out" needs the quantity bought of most products, or nothing shows how far demand lay '
            'above sales. Name that column as "buy", or remove "sold_out" to forecast sales in place of demand.'
        )
    # Demand is whole units, so to sell out of n is to round to n or more.
    return make_target(dataset, np.log1p(np.maximum(dataset.target - 0.5 * dataset.sold_out, 0)[:, None]))


def _head_inputs(dataset: Dataset, features: tuple[Input, ...]) -> dict[str, Input]:
    """By the name of their signal. No learner sees the buy: it would learn to repeat the buyer."""
    settings = dataset.settings
    inputs = {"buy": Input(name="buy", column=settings.buy or "buy", kind="number", optional=True)}
    for week, name in enumerate(week_columns(settings), 1):
        inputs[f"week {week}"] = Input(name=name, column=name, kind="number", optional=True)
    if column := settings.compare_within:
        numeric = dataset.rows[column].dtype.kind in "biuf"
        apart = Input(name=f"{column} (peers)", column=column, kind="category", numeric=numeric)
        same = (spec for spec in features if spec.column == column and spec.kind == "category" and not spec.key)
        inputs["peers"] = next(same, apart)
    return inputs


def _evaluate(
    dataset: Dataset,
    encoded: Encoded,
    trials: Trials,
    weights: Weights,
    held: Holdout,
    rivals: Mapping[str, np.ndarray],
) -> Evaluation:
    return amounts.evaluate(
        dataset, encoded, trials.target, held, rivals, partial(_demand_head, dataset, encoded, trials)
    )


def _demand_head(dataset: Dataset, encoded: Encoded, trials: Trials, held: Holdout) -> Distribution:
    """A first forecast is calibrated on the held rows, and a re-forecast on every row, which spans more seasons."""
    forecasts = _unseen_forecasts(encoded.features, trials, held)
    difficulties = np.zeros_like(forecasts)
    difficulties[held.rows] = held.signals["difficulty"]
    every_row = {**encoded.signals(np.arange(len(difficulties))), "location": forecasts, "difficulty": difficulties}
    by_age = [(at_age(held.signals, 0), held.target)]
    by_age += [(at_age(every_row, age), trials.target) for age in range(1, dataset.settings.known_weeks + 1)]
    head = calibration.fit_distribution(by_age, 0.0, dataset.settings.service_level)
    return replace(head, quartiles=calibration.fit_quartiles(trials.target, forecasts, every_row.get("peers")))


def _unseen_forecasts(features: Features, trials: Trials, held: Holdout) -> np.ndarray:
    """For every row, from a model that had not seen it, as a step from the average of all rows.

    The rows that were never held out are forecast from those that were.
    """
    steps = np.zeros((len(features), 1), np.float32)
    steps[held.rows] = held.signals["location"] - held.constant
    if len(others := np.setdiff1d(np.arange(len(features)), held.rows)):
        linear = trials.ridge.fit(features, trials.target, held.rows)
        steps[others] = linear.predict(features.take(others)) - held.target.average()
    return steps + trials.target.average().astype(np.float32)


def _measure(forecasts: pd.DataFrame, night: PastNight) -> list[tuple[str, float | None, str]]:
    """A buy is set against what sold. Behind a sell-out, fewer units may have been left over, and more been short."""
    sold, buy = forecasts["actual"].to_numpy(), forecasts["recommended_buy"].to_numpy()
    return [
        *amounts.measure(forecasts, night),
        ("Left over", np.maximum(buy - sold, 0).sum(), ",.0f"),
        ("Short", np.maximum(sold - buy, 0).sum(), ",.0f"),
        ("Pinball loss", metrics.pinball(sold, buy, night.then.dataset.settings.service_level).mean(), ",.1f"),
    ]


train = TabularTask(_target, _evaluate, _head_inputs).train
replay = TabularReplay(_measure)
