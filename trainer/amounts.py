"""Prices and demand: fits their head, and judges its answers for the held-out rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from exporter.compose import head_answers
from exporter.distribution import Distribution
from exporter.features import Features
from shelfcast import metrics
from shelfcast.dataset import Dataset
from shelfcast.runtime import Prepared
from trainer import calibration, evaluation
from trainer.target import Target
from trainer.tasks import Held, Verdict, holdout_rows
from trainer.trials import Trials


def fit_head(dataset: Dataset, held: Held, every_row: Prepared, target: Target) -> Distribution:
    """A first forecast is calibrated on the held rows, and a re-forecast on `every_row`, which spans more seasons."""
    settings = dataset.settings
    least = float(np.quantile(dataset.target, 0.001)) / 2 if settings.task == "price" else 0.0
    by_age = [(_at_age(held.signals, 0), held.target)]
    by_age += [(_at_age(every_row, age), target) for age in range(1, settings.known_weeks + 1)]
    return calibration.fit_distribution(by_age, least, settings.service_level)


def unseen_forecasts(features: Features, trials: Trials, held: Held) -> np.ndarray:
    """For every row, from a model that had not seen it, as a step from the average of all rows.

    The rows that were never held out are forecast from those that were.
    """
    steps = np.zeros((len(features), 1), np.float32)
    steps[held.rows] = held.signals["location"] - held.constant
    if len(others := np.setdiff1d(np.arange(len(features)), held.rows)):
        linear = trials.ridge.fit(features, trials.target, held.rows)
        steps[others] = linear.predict(features.take(others)) - held.target.average()
    return steps + trials.target.average().astype(np.float32)


def judge(dataset: Dataset, held: Held, rivals: Mapping[str, np.ndarray], head: Distribution) -> Verdict:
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
    return Verdict(head, holdout, scores[0], rival_scores, details)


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
