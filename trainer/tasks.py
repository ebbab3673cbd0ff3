"""What differs between tasks: the target, the inputs that go straight to the head, and how ratings are judged."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import confusion_matrix

from exporter.compose import Head
from shelfcast.dataset import FEWEST_LABELS, Dataset
from shelfcast.errors import InputError
from shelfcast.manifest import Input
from shelfcast.runtime import Prepared
from shelfcast.validation import Scores
from trainer import calibration, evaluation, splits
from trainer.blend import Judge
from trainer.splits import Split
from trainer.target import Surprise, Target

FEWEST_IN_STOCK = 10


def make_target(dataset: Dataset) -> Target:
    place, label = f"models.{dataset.name}", dataset.settings.target or "units"
    if len(dataset.target) < FEWEST_LABELS:
        raise InputError(
            f"{place}: only {len(dataset.target)} of {dataset.rows_read:,} rows have a usable label, and learning "
            f"takes {FEWEST_LABELS} or more. Add history; `shelfcast dataset {dataset.name}` shows what was left out."
        )
    if np.ptp(dataset.target) == 0:
        raise InputError(
            f'{place}: "{label}" is {dataset.target[0]:g} in every row, so there is nothing to learn. Check the column.'
        )
    if np.sum(~dataset.sold_out) < FEWEST_IN_STOCK:
        raise InputError(
            f"{place}: all but {np.sum(~dataset.sold_out)} products sold out, so nothing shows how high demand was. "
            'Check the receipts and stock, or choose fewer "weeks".'
        )
    is_rating = dataset.settings.task == "rating"
    # Demand is whole units, so to sell out of n is to round to n or more.
    amounts = np.maximum(dataset.target - 0.5 * dataset.sold_out, 0)[:, None]
    values = amounts > _rating_scale(dataset)[:-1] if is_rating else np.log1p(amounts)
    bought, surprise = np.log1p(dataset.bought[:, None]), Surprise(noise=float(values.std()))
    return Target(values.astype(np.float64), dataset.sold_out, bought, splits.buckets(dataset), surprise)


def head_inputs(dataset: Dataset, features: tuple[Input, ...]) -> dict[str, Input]:
    """By the name of their signal. No learner sees the buy: it would learn to repeat the buyer."""
    settings = dataset.settings
    if settings.task != "sell_through":
        return {}
    inputs = {"buy": Input(name="buy", column=settings.buy or "buy", kind="number", optional=True)}
    for week in range(1, settings.known_weeks + 1):
        inputs[f"week {week}"] = Input(
            name=f"units_week_{week}", column=f"units_week_{week}", kind="number", optional=True
        )
    if column := settings.compare_within:
        numeric = dataset.rows[column].dtype.kind in "biuf"
        apart = Input(name=f"{column} (peers)", column=column, kind="category", numeric=numeric)
        same = (spec for spec in features if spec.column == column and spec.kind == "category" and not spec.key)
        inputs["peers"] = next(same, apart)
    return inputs


@dataclass(frozen=True)
class Held:
    """The held-out rows."""

    split: Split
    target: Target
    signals: Prepared
    constant: np.ndarray

    @property
    def rows(self) -> np.ndarray:
        return self.split.held


@dataclass(frozen=True)
class Verdict:
    head: Head
    holdout: pd.DataFrame
    scores: Scores
    rivals: dict[str, Scores]
    details: dict[str, Any]
    """The task's own fields of `Validation`."""


def loss_judge(dataset: Dataset, rows: np.ndarray, held: Target) -> Judge:
    """What the blend is chosen by."""
    if not held.is_rating:
        return held.losses
    actual, scale = dataset.target[rows].astype(int), _rating_scale(dataset)
    return lambda location: evaluation.log_losses(actual, calibration.held_out_chances(location, actual, scale), scale)


def judge_ratings(dataset: Dataset, held: Held, rivals: Mapping[str, np.ndarray]) -> Verdict:
    actual, scale = dataset.target[held.rows].astype(int), _rating_scale(dataset)
    chances = calibration.held_out_chances(held.signals["location"], actual, scale)
    likeliest = scale[chances.argmax(axis=1)]
    holdout = holdout_rows(dataset, held, scale[0] + held.constant.sum(axis=1))
    return Verdict(
        head=calibration.fit_ratings(held.signals["location"], actual, scale),
        holdout=holdout.assign(prediction=likeliest.astype(np.float64), expected=chances @ scale),
        scores=evaluation.rating_scores(actual, chances, scale),
        rivals={
            name: evaluation.rating_scores(actual, calibration.held_out_chances(forecast, actual, scale), scale)
            for name, forecast in rivals.items()
        },
        details={"ratings": scale.tolist(), "confusion": confusion_matrix(actual, likeliest, labels=scale).tolist()},
    )


def holdout_rows(dataset: Dataset, held: Held, baseline: np.ndarray) -> pd.DataFrame:
    columns = {"id": dataset.ids, "actual": dataset.target, "sold_out": dataset.sold_out}
    return pd.DataFrame({name: column[held.rows] for name, column in columns.items()}).assign(baseline=baseline)


def _rating_scale(dataset: Dataset) -> np.ndarray:
    return np.arange(min(1, int(dataset.target.min())), max(5, int(dataset.target.max())) + 1)
