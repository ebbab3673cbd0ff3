"""The weekly task's part in `shelfcast backtest`."""

from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np
import pandas as pd

from shelfcast.errors import InputError
from shelfcast.monitoring.weekly import forecast_rows, outcomes
from shelfcast.sales.forecast import recent_average
from shelfcast.sales.series import WeeklySeries
from shelfcast.scoring.weekly import forecaster, products_by_id
from shelfcast.tasks import RANGE
from shelfcast_trainer.backtest import Figure, Knowledge, PastNight, Replay
from shelfcast_trainer.weekly.calibration import quantile_loss
from shelfcast_trainer.weekly.validation import FEWEST_WEEKS, QUANTILES

NIGHTS = 3


class WeeklyReplay(Replay):
    def dates(self, now: Knowledge, asked: Sequence[date]) -> Sequence[date]:
        """By default the latest stretches of `weeks`, or shorter ones where the history is short."""
        series = _series(now)
        if late := [day for day in asked if day >= series.first_week]:
            raise InputError(f"--at {late[0]}: no week has ended since. Give a date before {series.first_week}.")
        spare = series.past_weeks - max(FEWEST_WEEKS, series.past_weeks // 2)
        if not asked and spare < 1:
            raise InputError(f"A backtest takes over {FEWEST_WEEKS} weeks of sales, and there are {series.past_weeks}.")
        step = int(np.clip(spare // NIGHTS, 1, now.dataset.settings.weeks))
        return asked or [series.first_week - timedelta(weeks=step * back) for back in range(min(NIGHTS, spare), 0, -1)]

    def forecasts(self, night: PastNight, now: Knowledge) -> pd.DataFrame:
        """Of the series that had begun. One that was only in the catalog has no known first week to be judged from."""
        dataset, series = night.then.dataset, _series(night.then)
        series = series.take(np.flatnonzero(~np.isnan(series.units).all(axis=1)))
        rows = forecast_rows(series, forecaster(night.model, products_by_id(dataset), dataset.folder)(series))
        rule = forecast_rows(series, recent_average(series, dataset.settings.weeks))
        rows = rows.join(rule[list(RANGE)].add_prefix("baseline_"))
        return rows.assign(**outcomes(rows, _series(now))).dropna(subset="actual")

    def figures(self, night: PastNight, forecasts: pd.DataFrame) -> Sequence[Figure]:
        """Over the weeks in stock."""
        rows = forecasts[~forecasts["sold_out"].astype(bool)]
        actual, total = rows["actual"], rows["actual"].sum()

        def measures(prefix: str) -> list[float | None]:
            low, median, high = (rows[prefix + name] for name in QUANTILES)
            loss = quantile_loss(np.column_stack([low, median, high]), actual.to_numpy())
            found = [loss, (actual - median).abs().sum() / total, rows[f"{prefix}expected"].sum() / total]
            return [*found, actual.between(low, high).mean()]

        titles = {"quantile loss": ".3f", "WAPE": ".1%", "total against actual": ".0%", "within range": ".0%"}
        both = zip(measures(""), measures("baseline_"), strict=True) if total else [(None, None)] * len(titles)
        return [Figure(title, *own, form) for (title, form), own in zip(titles.items(), both, strict=True)]


def _series(knowledge: Knowledge) -> WeeklySeries:
    assert knowledge.dataset.series is not None
    return knowledge.dataset.series
