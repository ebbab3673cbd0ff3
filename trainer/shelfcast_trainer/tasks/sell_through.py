"""The demand for a product in the window after its launch."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from shelfcast.data.dataset import Dataset
from shelfcast.data.deleted import with_deleted_launches
from shelfcast.errors import InputError
from shelfcast.monitoring import metrics
from shelfcast.sales.labels import week_columns
from shelfcast.scoring.manifest import Input
from shelfcast_exporter.heads.distribution import Distribution, Quartiles
from shelfcast_trainer.backtest import Knowledge, PastNight
from shelfcast_trainer.learners.sell_outs import possible_demand
from shelfcast_trainer.learners.target import Target
from shelfcast_trainer.model_selection import amounts, calibration
from shelfcast_trainer.model_selection.amounts import AmountFitter
from shelfcast_trainer.model_selection.holdout import Sample
from shelfcast_trainer.model_selection.replay import Measures, TabularReplay
from shelfcast_trainer.pipeline import Progress, TabularTask, Trained, make_target, require_labels

FEWEST_IN_STOCK = FEWEST_WITH_WEEKS = 10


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


class _DemandFitter(AmountFitter):
    def fit(self, held: Sample, own: Sample) -> Distribution:
        return replace(super().fit(held, own), quartiles=self._quartiles)

    def fit_baseline(self, own: Sample) -> Distribution:
        return replace(super().fit_baseline(own), quartiles=self._quartiles)

    def in_season(self, held: Sample, own: Sample) -> list[Sample]:
        """The held rows and those before them, which together span more seasons."""
        if not (weeks := self.dataset.settings.known_weeks):
            return []
        earlier = np.setdiff1d(own.rows, held.rows)
        rows = np.r_[held.rows, earlier]
        steps = np.vstack([held.signals["location"] - held.constant, self._unseen_steps[earlier]])
        signals = {**self.encoded.signals(rows), "location": (steps + own.constant[0]).astype(np.float32)}
        if "difficulty" in held.signals:
            signals["difficulty"] = np.pad(held.signals["difficulty"], ((0, len(earlier)), (0, 0)))
        sample = Sample(rows, self.trials.target.take(rows), signals, np.broadcast_to(own.constant[0], steps.shape))
        # A tamed label no longer fits its own weeks, and a gap in the history hides some weeks.
        is_usable, by_age = ~np.isin(rows, sample.target.tamed), []
        for age in range(1, weeks + 1):
            is_known = is_usable & ~np.isnan(signals[f"week {age}"])
            is_usable = is_known if is_known.sum() >= FEWEST_WITH_WEEKS else is_usable
            by_age.append(amounts.at_age(sample.take(np.flatnonzero(is_usable)), age))
        return by_age

    @cached_property
    def _quartiles(self) -> Quartiles:
        """They define a flop and a hit, so they are the same for every head."""
        target, peers = self.trials.target, self.encoded.signals(np.arange(len(self.dataset.ids))).get("peers")
        forecasts = self._unseen_steps + target.average() if target.is_censored else target.values
        return calibration.fit_quartiles(target, forecasts, peers)

    @cached_property
    def _unseen_steps(self) -> np.ndarray:
        """For every row, the step from the average that a linear model gave it without having seen it.

        The rows that were never held out are forecast from those that were.
        """
        features, trials, held = self.encoded.features.without_photo(), self.trials, self.trials.held
        steps = np.zeros((len(features), 1))
        steps[held.rows] = held.by_learner["linear"] - held.constant
        if len(others := np.delete(np.arange(len(features)), held.rows)):
            linear = trials.ridge.fit(features, trials.target, held.rows)
            steps[others] = linear.predict(features.take(others)) - trials.target.take(held.rows).average()
        return steps


class _DemandReplay(TabularReplay):
    def forecasts(self, night: PastNight, now: Knowledge) -> pd.DataFrame:
        """With `demand`: the units sold, or behind a sell-out an estimate in which no model has a say."""
        target = _target(now.dataset)
        estimates = np.expm1(possible_demand(target, np.tile(target.average(), (len(target.values), 1)))).mean(axis=1)
        sold = now.dataset.target
        demand = pd.Series(np.where(target.sold_out, np.maximum(estimates, sold), sold), now.dataset.ids, name="demand")
        return super().forecasts(night, now).join(demand, on="id")


def _measure(forecasts: pd.DataFrame, night: PastNight) -> Measures:
    demand, buy = forecasts["demand"].to_numpy(), forecasts["recommended_buy"].to_numpy()
    return {
        **amounts.measure(forecasts, night),
        "Total": (metrics.total_ratio(forecasts.assign(actual=demand)), ".0%"),
        "Left over": (np.maximum(buy - demand, 0).sum(), ",.0f"),
        "Short": (np.maximum(demand - buy, 0).sum(), ",.0f"),
        "Pinball loss": (metrics.pinball(demand, buy, night.then.dataset.settings.service_level).mean(), ",.1f"),
    }


def train(dataset: Dataset, inputs: Sequence[Input], version: str, progress: Progress) -> Trained:
    """Deleted launches are learnt from, but the holdout keeps only products that can be looked up."""
    require_labels(dataset)
    trained = TabularTask(_target, _DemandFitter, _head_inputs).train(
        with_deleted_launches(dataset), inputs, version, progress
    )
    return replace(trained, holdout=trained.holdout[trained.holdout["id"].isin(dataset.ids)].reset_index(drop=True))


replay = _DemandReplay(_measure)
