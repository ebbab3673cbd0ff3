"""The weekly task's part in `shelfcast backtest`."""

from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np
import pandas as pd

from shelfcast.decisions.backtest import backtest_orders
from shelfcast.errors import InputError
from shelfcast.monitoring.weekly import forecast_rows, outcomes
from shelfcast.sales.forecast import Forecaster, recent_average
from shelfcast.sales.on_sale import selling_days, while_on_sale
from shelfcast.sales.series import WeeklySeries
from shelfcast.scoring.weekly import forecaster, products_by_id
from shelfcast.tasks import RANGE
from shelfcast_trainer.backtest import Figure, Knowledge, PastNight, Replay
from shelfcast_trainer.weekly.calibration import quantile_loss
from shelfcast_trainer.weekly.trial import FEWEST_WEEKS
from shelfcast_trainer.weekly.validation import QUANTILES

NIGHTS = 3
ORDER_WEEKS = 8
"""A stretch must be this long for orders to arrive and be judged."""
ORDERS = {
    "lost_units": ("units of sales lost", ",.0f"),
    "stock_units": ("units held", ",.0f"),
    "lost_sales": ("sales lost", ",.0f"),
    "stock_value": ("stock at cost", ",.0f"),
    "cost": ("cost of both", ",.0f"),
    "service": ("cycles in stock", ".1%"),
}


class WeeklyReplay(Replay):
    def dates(self, now: Knowledge, asked: Sequence[date]) -> Sequence[date]:
        """By default the latest stretches of `weeks`, eight at least, or shorter ones where the history is short."""
        series = _series(now)
        if late := [day for day in asked if day >= series.first_week]:
            raise InputError(f"--at {late[0]}: no week has ended since. Give a date before {series.first_week}.")
        spare = series.past_weeks - max(FEWEST_WEEKS, series.past_weeks // 2)
        if not asked and spare < 1:
            raise InputError(f"A backtest takes over {FEWEST_WEEKS} weeks of sales, and there are {series.past_weeks}.")
        step = int(np.clip(spare // NIGHTS, 1, max(now.dataset.settings.weeks, ORDER_WEEKS)))
        return asked or [series.first_week - timedelta(weeks=step * back) for back in range(min(NIGHTS, spare), 0, -1)]

    def forecasts(self, night: PastNight, now: Knowledge) -> pd.DataFrame:
        """Of the series that had begun. One that was only in the catalog has no known first week to be judged from."""
        dataset, series = night.then.dataset, _series(night.then)
        series = series.take(np.flatnonzero(~np.isnan(series.units).all(axis=1)))
        selling = selling_days(products_by_id(dataset), night.then.trade)
        rows, rule = (
            forecast_rows(series, while_on_sale(forecast, series, selling, night.then.trade))
            for forecast in (_forecaster(night)(series), recent_average(series, dataset.settings.weeks))
        )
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

    def advice(self, night: PastNight, now: Knowledge) -> Sequence[Figure]:
        found = backtest_orders(now.trade, now.dataset, _forecaster(night), night.day).set_index("metric")
        return [
            Figure(title, found.at[name, "value"], found.at[name, "baseline"], form)
            for name, (title, form) in ORDERS.items()
            if name in found.index
        ]


def _forecaster(night: PastNight) -> Forecaster:
    return forecaster(night.model, products_by_id(night.then.dataset), night.then.dataset.folder)


def _series(knowledge: Knowledge) -> WeeklySeries:
    assert knowledge.dataset.series is not None
    return knowledge.dataset.series
