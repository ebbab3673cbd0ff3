"""What prices and demand share: a distribution as their head, and its evaluation on the held-out rows."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from shelfcast.data.dataset import Dataset
from shelfcast.monitoring import metrics
from shelfcast.scoring.runtime import Prepared
from shelfcast_exporter.compose import head_answers
from shelfcast_exporter.features import Features
from shelfcast_exporter.heads.distribution import Distribution
from shelfcast_trainer.backtest import PastNight
from shelfcast_trainer.features.encoding import Encoded
from shelfcast_trainer.learners.linear import Ridge
from shelfcast_trainer.learners.target import Target
from shelfcast_trainer.model_selection import evaluation
from shelfcast_trainer.model_selection.baseline import baseline_answers
from shelfcast_trainer.model_selection.holdout import AuxiliaryModel, Evaluation, Holdout, holdout_rows

_DIFFICULTY = Ridge(token_penalty=60, ramp_penalty=100)


def evaluate(
    dataset: Dataset,
    encoded: Encoded,
    target: Target,
    held: Holdout,
    rivals: Mapping[str, np.ndarray],
    fit_head: Callable[[Holdout], Distribution],
) -> Evaluation:
    difficulty = _fit_difficulty(encoded.features.without_photo().take(held.rows), held)
    held = held.with_auxiliary(difficulty)
    head = fit_head(held)
    found = _evaluation(dataset, held, rivals, head, difficulty)
    found.details["baseline_answers"] = baseline_answers(target, head.service_level if head.quartiles else None)
    return found


def measure(forecasts: pd.DataFrame, night: PastNight) -> list[tuple[str, float | None, str]]:
    return [
        ("RMSLE", metrics.rmsle(forecasts), ".3f"),
        ("Total", metrics.total_ratio(forecasts), ".0%"),
        ("In range", metrics.coverage(forecasts), ".0%"),
    ]


def _fit_difficulty(features: Features, held: Holdout) -> AuxiliaryModel:
    """A model of which rows are hard to forecast."""
    sizes = np.abs(held.target.completed(held.signals["location"]) - held.signals["location"])
    sizes = np.minimum(sizes, np.quantile(sizes, 0.99))
    target = held.target.exactly(sizes / (sizes.mean() + 1e-9) - 1)
    difficulties, folds = np.zeros_like(sizes, np.float32), target.buckets % 3
    for fold in np.unique(folds) if len(np.unique(folds)) > 1 else ():
        rows = np.flatnonzero(folds == fold)
        difficulties[rows] = _DIFFICULTY.fit(features, target, np.flatnonzero(folds != fold)).predict(
            features.take(rows)
        )
    return AuxiliaryModel("difficulty", _DIFFICULTY.fit(features, target, np.arange(len(sizes))), difficulties)


def _evaluation(
    dataset: Dataset, held: Holdout, rivals: Mapping[str, np.ndarray], head: Distribution, difficulty: AuxiliaryModel
) -> Evaluation:
    def in_units(forecast: np.ndarray) -> np.ndarray:
        return np.maximum(np.expm1(forecast[:, 0], dtype=np.float64), head.least)

    rows = holdout_rows(dataset, held, in_units(held.constant))
    kept = ["prediction", "expected", "low", "high", *(["p_flop", "p_hit"] if head.quartiles else [])]
    first = {**at_age(held.signals, 0), "location": _without_hindsight(held, head)}
    later = (at_age(held.signals, age) for age in range(1, dataset.settings.known_weeks + 1))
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
    return Evaluation(head, difficulty, holdout, scores[0], rival_scores, details)


def _without_hindsight(held: Holdout, head: Distribution) -> np.ndarray:
    """The head adds the drift that all forward splits showed. Each split is judged with only the drift before it."""
    location, sizes = held.signals["location"], [len(fold.held) for fold in held.split.folds]
    if not held.split.is_forward:
        return location
    gaps = held.target.completed(location) - location
    drifts = [gaps[end:].mean() if end < len(gaps) else 0 for end in np.cumsum(sizes)]
    return (location + np.repeat(drifts, sizes)[:, None] - (head.location[0, 0] - head.middle)).astype(np.float32)


def at_age(signals: Prepared, age: int) -> Prepared:
    """The signals as they stood with that many weeks known."""
    weeks = [name for name in signals if name.startswith("week ")]
    return {**signals, **dict.fromkeys(weeks[age:], np.full(len(signals["location"]), np.nan))}
