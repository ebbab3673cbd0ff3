"""What differs between tasks: the target, the inputs that go straight to the head, the head, and how it is judged."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import confusion_matrix

from exporter.compose import Head, head_answers
from exporter.distribution import Distribution
from shelfcast import metrics
from shelfcast.dataset import Dataset
from shelfcast.errors import InputError
from shelfcast.manifest import Input
from shelfcast.runtime import Prepared
from shelfcast.validation import Scores
from trainer import calibration, evaluation, splits
from trainer.blend import Judge
from trainer.target import Target

FEWEST_ROWS = 20
FEWEST_IN_STOCK = 10


def make_target(dataset: Dataset) -> Target:
    place, label = f"models.{dataset.name}", dataset.settings.target or "units"
    if len(dataset.target) < FEWEST_ROWS:
        raise InputError(
            f"{place}: only {len(dataset.target)} of {dataset.rows_read:,} rows have a usable label, and learning "
            f"takes {FEWEST_ROWS} or more. Add history; `shelfcast dataset {dataset.name}` shows what was left out."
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
    values = dataset.target[:, None] > _rating_scale(dataset)[:-1] if is_rating else np.log1p(dataset.target[:, None])
    return Target(values.astype(np.float64), dataset.sold_out, splits.buckets(dataset), noise=float(values.std()))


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

    rows: np.ndarray
    target: Target
    signals: Prepared
    constant: np.ndarray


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
    holdout = _holdout(dataset, held, scale[0] + held.constant.sum(axis=1))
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


def fit_amounts(dataset: Dataset, held: Held) -> Distribution:
    least = float(np.quantile(dataset.target, 0.001)) / 2 if dataset.settings.task == "price" else 0.0
    return calibration.fit_distribution(_by_age(dataset, held), held.target, least, dataset.settings.service_level)


def judge_amounts(dataset: Dataset, held: Held, rivals: Mapping[str, np.ndarray], head: Distribution) -> Verdict:
    def in_units(forecast: np.ndarray) -> np.ndarray:
        return np.maximum(np.expm1(forecast[:, 0], dtype=np.float64), head.least)

    rows = _holdout(dataset, held, in_units(held.constant))
    kept = ["prediction", "expected", "low", "high", *(["p_flop", "p_hit"] if head.quartiles else [])]
    by_age = [rows.join(head_answers(head, signals)[kept]) for signals in _by_age(dataset, held)]
    holdout, scores = by_age[0], [evaluation.amount_scores(own, own["prediction"]) for own in by_age]
    is_total_known = not held.target.is_censored and holdout["actual"].sum() > 0
    details: dict[str, Any] = {
        "coverage": metrics.coverage(holdout),
        "total_ratio": holdout["expected"].sum() / holdout["actual"].sum() if is_total_known else None,
        "by_known_weeks": scores if len(scores) > 1 else (),
    }
    if head.quartiles:
        limits = head.quartiles.row_limits(held.signals)
        details["flops"] = evaluation.detection(holdout, "p_flop", limits[:, 0], head.quartiles.overall[0])
        details["hits"] = evaluation.detection(holdout, "p_hit", limits[:, 1], head.quartiles.overall[1])
    rival_scores = {name: evaluation.amount_scores(holdout, in_units(forecast)) for name, forecast in rivals.items()}
    return Verdict(head, holdout, scores[0], rival_scores, details)


def _by_age(dataset: Dataset, held: Held) -> list[Prepared]:
    """The signals as they stood with 0, 1, ... weeks known."""
    unknown, weeks = np.full(len(held.rows), np.nan), dataset.settings.known_weeks
    return [{**held.signals, **{f"week {week + 1}": unknown for week in range(age, weeks)}} for age in range(weeks + 1)]


def _holdout(dataset: Dataset, held: Held, baseline: np.ndarray) -> pd.DataFrame:
    columns = {"id": dataset.ids, "actual": dataset.target, "sold_out": dataset.sold_out}
    return pd.DataFrame({name: column[held.rows] for name, column in columns.items()}).assign(baseline=baseline)


def _rating_scale(dataset: Dataset) -> np.ndarray:
    return np.arange(min(1, int(dataset.target.min())), max(5, int(dataset.target.max())) + 1)
