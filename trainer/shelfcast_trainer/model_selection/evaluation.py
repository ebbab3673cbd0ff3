"""Scores held-out forecasts, beside the naive ones that a model must beat."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn import metrics as sklearn_metrics

from shelfcast.monitoring import metrics
from shelfcast.store.validation import CalibrationBin, CurvePoint, Detection, PhotoValue, Scores
from shelfcast_exporter.features import Features
from shelfcast_trainer.learners.linear import Ridge
from shelfcast_trainer.learners.target import Target
from shelfcast_trainer.model_selection.blend import standard_error
from shelfcast_trainer.model_selection.splits import Fold, Split
from shelfcast_trainer.model_selection.trials import CrossValidator

CATEGORY_SHRINKAGE = 5
CURVE_ROWS = 80_000
CALIBRATION_BINS = 5


def amount_scores(holdout: pd.DataFrame, forecast: np.ndarray | pd.Series) -> Scores:
    """For a forecast in money or units."""
    judged = holdout.assign(prediction=np.asarray(forecast), flat=np.expm1(np.log1p(holdout["actual"]).mean()))
    error = metrics.rmsle(judged)
    spread = metrics.rmsle(judged, "baseline" if holdout["sold_out"].any() else "flat")
    return Scores(
        error=error,
        r2=1 - (error / spread) ** 2 if spread > 1e-9 else None,
        mean_error=metrics.misses(judged).mean(),
        wape=metrics.wape(judged),
    )


def log_losses(actual: np.ndarray, chances: np.ndarray, scale: np.ndarray) -> np.ndarray:
    return -np.log(chances[np.arange(len(actual)), actual - scale[0]].clip(1e-9))


def rating_scores(actual: np.ndarray, chances: np.ndarray, scale: np.ndarray) -> Scores:
    likeliest = scale[chances.argmax(axis=1)]
    return Scores(
        error=log_losses(actual, chances, scale).mean(),
        r2=sklearn_metrics.r2_score(actual, chances @ scale),
        mean_error=np.abs(actual - likeliest).mean(),
        accuracy=(actual == likeliest).mean(),
        macro_f1=sklearn_metrics.f1_score(actual, likeliest, average="macro", zero_division=0),
    )


def category_average(categories: Sequence[pa.Array], target: Target, split: Split) -> np.ndarray | None:
    """For the held rows, the average within whichever category column forecasts best."""

    def within(codes: np.ndarray, fold: Fold) -> np.ndarray:
        learnt, size = target.take(fold.learn), codes.max() + 1
        average = learnt.average()
        totals = [np.bincount(codes[fold.learn], gaps, size) for gaps in (learnt.completed(average) - average).T]
        steps = np.column_stack(totals) / (np.bincount(codes[fold.learn], minlength=size)[:, None] + CATEGORY_SHRINKAGE)
        return average + steps[codes[fold.held]]

    coded = (column.dictionary_encode().indices.to_numpy() for column in categories)
    forecasts = (np.concatenate([within(codes, fold) for fold in split.folds]) for codes in coded)
    held = target.take(split.held)
    return min(forecasts, key=lambda forecast: held.losses(forecast).mean(), default=None)


def detection(holdout: pd.DataFrame, chance: str, limits: np.ndarray, units: float, parts: np.ndarray) -> Detection:
    """How well "p_flop" or "p_hit" finds its products. `limits` are each row's, in units.

    Each of the `parts` is judged at the threshold that suited the others.
    """
    predicted, is_above = holdout[chance].to_numpy(), holdout["actual"].to_numpy() > limits
    is_known = is_above | ~holdout["sold_out"].to_numpy()
    truth = (is_above if chance == "p_hit" else ~is_above).astype(np.float64)
    precision, recall, auc = None, None, None
    if len(np.unique(truth[is_known])) == 2:
        is_called = np.zeros(len(truth), bool)
        for inside in (parts == part for part in np.unique(parts)):
            others = is_known & ~inside
            is_called[inside] = predicted[inside] >= _best_threshold(truth[others], predicted[others])
        precision = sklearn_metrics.precision_score(truth[is_known], is_called[is_known], zero_division=0)
        recall = sklearn_metrics.recall_score(truth[is_known], is_called[is_known])
        auc = sklearn_metrics.roc_auc_score(truth[is_known], predicted[is_known])
    threshold = _best_threshold(truth[is_known], predicted[is_known])

    # Leaving out what sold out below the limit would tilt the bins, so it counts by its chance of having passed it.
    passed = metrics.chance_of_reaching(holdout.assign(actual=limits)) / metrics.chance_of_reaching(holdout)
    observed = np.where(is_known, truth, passed if chance == "p_hit" else 1 - passed)
    bins = [
        CalibrationBin(predicted=predicted[rows].mean(), observed=observed[rows].mean(), rows=len(rows))
        for rows in np.array_split(np.argsort(predicted, kind="stable"), min(CALIBRATION_BINS, len(predicted)))
    ]
    return Detection(
        units=units, threshold=threshold, precision=precision, recall=recall, auc=auc, calibration=tuple(bins)
    )


def _best_threshold(truth: np.ndarray, predicted: np.ndarray) -> float:
    """By F1."""
    if len(np.unique(truth)) < 2:
        return 0.5
    precisions, recalls, thresholds = sklearn_metrics.precision_recall_curve(truth, predicted)
    return float(thresholds[np.argmax((precisions * recalls / np.maximum(precisions + recalls, 1e-9))[:-1])])


def photo_value(
    held: Target, photo: np.ndarray, attributes: np.ndarray, both: np.ndarray, used: bool, noise: float
) -> PhotoValue:
    losses = [_losses(held, forecast, noise) for forecast in (photo, attributes, both)]
    errors = [float(np.sqrt(own.mean())) for own in losses]
    margin = 1.96 * standard_error(losses[1] - losses[2], held.buckets) / (errors[1] + errors[2] + 1e-12)
    gain = errors[1] - errors[2]
    return PhotoValue(
        photo_only=errors[0],
        attributes_only=errors[1],
        both=errors[2],
        gain_low=gain - margin,
        gain_high=gain + margin,
        used=used,
    )


def learning_curve(
    features: Features, target: Target, split: Split, ridge: Ridge, noise: float
) -> tuple[CurvePoint, ...]:
    """On the first fold, from an eighth of its rows up to all of them, or to `CURVE_ROWS`."""
    fold = split.folds[0]
    learn = fold.learn[np.argsort(target.buckets[fold.learn] >> 24, kind="stable")][:CURVE_ROWS]
    rows = np.r_[learn, fold.held[:CURVE_ROWS]]
    held = np.arange(len(learn), len(rows))
    sizes = [len(learn) // share for share in (8, 4, 2, 1) if len(learn) // share >= 10]
    sample = target.take(rows)
    forecasts = CrossValidator(features.take(rows), sample, [Fold(np.arange(size), held) for size in sizes]).forecasts(
        ridge
    )
    by_size = np.split(forecasts, len(sizes))
    errors = [np.sqrt(_losses(sample.take(held), own, noise).mean()) for own in by_size]
    return tuple(CurvePoint(rows=size, error=error) for size, error in zip(sizes, errors, strict=True))


def _losses(held: Target, forecast: np.ndarray, noise: float) -> np.ndarray:
    """Squared, in stars or on the log scale. With the leaderboard's `noise`, sell-outs count as they do there."""
    return metrics.squared_errors((held.values - forecast).sum(axis=1), held.sold_out, noise)
