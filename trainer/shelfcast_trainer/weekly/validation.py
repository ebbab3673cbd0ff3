"""Scores weekly forecasts for held-out origins, beside the recent average and last year's week."""

from collections.abc import Mapping
from datetime import timedelta

import numpy as np
import pandas as pd

from shelfcast.sales.forecast import recent_average
from shelfcast.sales.series import WeeklySeries
from shelfcast.store.validation import Entry, Scores, Validation
from shelfcast.tasks import RANGE
from shelfcast_exporter.arrays import Array
from shelfcast_exporter.encoders.series.history import YEAR
from shelfcast_exporter.graph import evaluate_whole
from shelfcast_exporter.heads import weekly as head
from shelfcast_exporter.heads.weekly import RULE, WeeklyHead
from shelfcast_trainer.weekly.calibration import Signals, quantile_loss
from shelfcast_trainer.weekly.origins import Origins

RIVALS = ["baseline_low", "baseline_high", "year_ago"]
"""The holdout's columns that only the leaderboard needs."""
QUANTILES = ["low", "prediction", "high"]


def head_answers(fitted: WeeklyHead, signals: Signals) -> dict[str, np.ndarray]:
    return evaluate_whole(lambda given: fitted.answers({name: Array(var) for name, var in given.items()}), signals)


def holdout_rows(series: WeeklySeries, judged: Origins, answers: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """A row for each origin and week ahead whose outcome is known, in the order of the origins."""
    weeks = judged.actual.shape[1]
    rule = {name: np.empty(judged.actual.shape) for name in QUANTILES}
    for week in np.unique(judged.week):
        own = judged.week == week
        forecast = recent_average(series.take(judged.series[own]).rewound(series.past_weeks - int(week)), weeks)
        for name, values in rule.items():
            values[own] = getattr(forecast, name)
    rows, ahead = np.nonzero(~np.isnan(judged.actual))
    of_series, year_ago = judged.series[rows], judged.week[rows] + ahead - YEAR
    start = np.datetime64(series.first_week - timedelta(weeks=series.past_weeks))
    was_in_stock = (year_ago >= 0) & ~series.out_of_stock[of_series, year_ago.clip(0)]
    return (
        series.keys.take(of_series)
        .reset_index(drop=True)
        .assign(
            origin=start + 7 * judged.week[rows],
            weeks_ahead=ahead + 1,
            actual=judged.actual[rows, ahead].astype(np.float64),
            sold_out=judged.sold_out[rows, ahead],
            **{name: answers[name][rows, ahead] for name in RANGE},
            baseline=rule["prediction"][rows, ahead],
            baseline_low=rule["low"][rows, ahead],
            baseline_high=rule["high"][rows, ahead],
            year_ago=np.where(was_in_stock, series.units[of_series, year_ago.clip(0)], np.nan),
        )
    )


def validate(holdout: pd.DataFrame, judged: Origins, forecasts: Signals, published: WeeklyHead) -> Validation:
    """Only weeks in stock count, since the others do not show their demand."""
    is_exact = ~holdout["sold_out"].to_numpy()
    rows = holdout[is_exact]
    actual = rows["actual"].to_numpy()

    def scores(quantiles: np.ndarray) -> Scores:
        misses = np.abs(actual - quantiles[:, 1]).sum()
        wape = misses / actual.sum() if actual.sum() else None
        return Scores(error=quantile_loss(quantiles, actual), mean_error=misses / max(len(actual), 1), wape=wape)

    rule = rows[["baseline_low", "baseline", "baseline_high"]].to_numpy()
    rivals = {"published": rows[QUANTILES].to_numpy(), RULE: rule}
    for name in forecasts.keys() - {RULE, head.TOTALS}:
        rivals[name] = forecasts[name][~np.isnan(judged.actual)][is_exact, 1:]
    if rows["year_ago"].notna().any():  # with the recent average's range about it
        moved = (rows["year_ago"] - rows["baseline"]).fillna(0).to_numpy()
        rivals["last year's week"] = np.maximum(rule + moved[:, None], 0)
    entries = [
        Entry(name=name, scores=scores(own), weight=published.weights.get(name, 0)) for name, own in rivals.items()
    ]
    origins = holdout["origin"].nunique()
    return Validation(
        scheme=f"forecasts from each of the last {origins} weeks, by a model learnt and calibrated on earlier ones",
        rows=len(rows),
        scores=entries[0].scores,
        baseline=entries[1].scores,
        baseline_published=list(published.weights) == [RULE],
        leaderboard=tuple(sorted(entries, key=lambda entry: (entry.scores.error, entry.name))),
        coverage=rows["actual"].between(rows["low"], rows["high"]).mean() if len(rows) else None,
        total_ratio=rows["expected"].sum() / actual.sum() if actual.sum() else None,
    )
