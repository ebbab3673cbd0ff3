"""Prices and demand: fits their head, and judges its answers for the held-out rows."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from exporter.compose import head_answers
from exporter.distribution import Distribution
from exporter.features import Features
from shelfcast import metrics
from shelfcast.dataset import Dataset
from shelfcast.runtime import Prepared
from trainer import calibration, evaluation
from trainer.encoding import Encoded
from trainer.linear import Ridge
from trainer.tasks import Aside, Held, Verdict, holdout_rows
from trainer.trials import Trials

_DOUBT = Ridge(token_penalty=60, ramp_penalty=100)


def judge(dataset: Dataset, encoded: Encoded, trials: Trials, held: Held, rivals: Mapping[str, np.ndarray]) -> Verdict:
    doubt = _fit_doubt(encoded.features.without_photo().take(held.rows), held)
    held = held.hearing(doubt)
    head = (
        _price_head(dataset, held) if dataset.settings.task == "price" else _demand_head(dataset, encoded, trials, held)
    )
    return _verdict(dataset, held, rivals, head, doubt)


def _fit_doubt(features: Features, held: Held) -> Aside:
    """A model of which rows are hard to forecast."""
    sizes = np.abs(held.target.completed(held.signals["location"]) - held.signals["location"])
    sizes = np.minimum(sizes, np.quantile(sizes, 0.99))
    target = held.target.exactly(sizes / (sizes.mean() + 1e-9) - 1)
    doubts, folds = np.zeros_like(sizes, np.float32), target.buckets % 3
    for fold in np.unique(folds) if len(np.unique(folds)) > 1 else ():
        rows = np.flatnonzero(folds == fold)
        doubts[rows] = _DOUBT.fit(features, target, np.flatnonzero(folds != fold)).predict(features.take(rows))
    return Aside("doubt", _DOUBT.fit(features, target, np.arange(len(sizes))), doubts)


def _price_head(dataset: Dataset, held: Held) -> Distribution:
    least = float(np.quantile(dataset.target, 0.001)) / 2
    return calibration.fit_distribution([(held.signals, held.target)], least, dataset.settings.service_level)


def _demand_head(dataset: Dataset, encoded: Encoded, trials: Trials, held: Held) -> Distribution:
    """A first forecast is calibrated on the held rows, and a re-forecast on every row, which spans more seasons."""
    forecasts = _unseen_forecasts(encoded.features, trials, held)
    doubts = np.zeros_like(forecasts)
    doubts[held.rows] = held.signals["doubt"]
    every_row = {**encoded.signals(np.arange(len(doubts))), "location": forecasts, "doubt": doubts}
    by_age = [(_at_age(held.signals, 0), held.target)]
    by_age += [(_at_age(every_row, age), trials.target) for age in range(1, dataset.settings.known_weeks + 1)]
    head = calibration.fit_distribution(by_age, 0.0, dataset.settings.service_level)
    return replace(head, quartiles=calibration.fit_quartiles(trials.target, forecasts, every_row.get("peers")))


def _unseen_forecasts(features: Features, trials: Trials, held: Held) -> np.ndarray:
    """For every row, from a model that had not seen it, as a step from the average of all rows.

    The rows that were never held out are forecast from those that were.
    """
    steps = np.zeros((len(features), 1), np.float32)
    steps[held.rows] = held.signals["location"] - held.constant
    if len(others := np.setdiff1d(np.arange(len(features)), held.rows)):
        linear = trials.ridge.fit(features, trials.target, held.rows)
        steps[others] = linear.predict(features.take(others)) - held.target.average()
    return steps + trials.target.average().astype(np.float32)


def _verdict(
    dataset: Dataset, held: Held, rivals: Mapping[str, np.ndarray], head: Distribution, doubt: Aside
) -> Verdict:
    def in_units(forecast: np.ndarray) -> np.ndarray:
        return np.maximum(np.expm1(forecast[:, 0], dtype=np.float64), head.least)

    rows = holdout_rows(dataset, held, in_units(held.constant))
    kept = ["prediction", "expected", "low", "high", *(["p_flop", "p_hit"] if head.quartiles else [])]
    first = {**_at_age(held.signals, 0), "location": _without_hindsight(held, head)}
    later = (_at_age(held.signals, age) for age in range(1, dataset.settings.known_weeks + 1))
    by_age = [rows.join(head_answers(head, signals)[kept]) for signals in (first, *later)]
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
    return Verdict(head, doubt, holdout, scores[0], rival_scores, details)


def _without_hindsight(held: Held, head: Distribution) -> np.ndarray:
    """The head adds the drift that all forward splits showed. Each split is judged with only the drift before it."""
    location, sizes = held.signals["location"], [len(fold.held) for fold in held.split.folds]
    if not held.split.is_forward:
        return location
    gaps = held.target.completed(location) - location
    drifts = [gaps[end:].mean() if end < len(gaps) else 0 for end in np.cumsum(sizes)]
    return (location + np.repeat(drifts, sizes)[:, None] - (head.location[0, 0] - head.middle)).astype(np.float32)


def _at_age(signals: Prepared, age: int) -> Prepared:
    """The signals as they stood with that many weeks known."""
    weeks = [name for name in signals if name.startswith("week ")]
    return {**signals, **dict.fromkeys(weeks[age:], np.full(len(signals["location"]), np.nan))}
