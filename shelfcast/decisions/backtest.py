"""What following the reorders would have come to on past weeks, beside a planner's rule."""

from datetime import date

import numpy as np
import pandas as pd

from shelfcast.data.dataset import Dataset
from shelfcast.decisions.demand import YEAR
from shelfcast.decisions.orders import critical_fractile
from shelfcast.decisions.replay import FEWEST_WEEKS_KNOWN, Outcome, Replay
from shelfcast.decisions.shop import catalog_of, read_terms
from shelfcast.decisions.terms import check_horizon, terms_for
from shelfcast.sales.forecast import Forecaster
from shelfcast.sales.series import WeeklySeries
from shelfcast.sales.trade import Trade

JUDGED_WEEKS = 6
"""A stretch is this long after its first order arrives."""
MOST_SERIES = 5_000


def backtest_orders(trade: Trade, dataset: Dataset, forecaster: Forecaster, day: date) -> pd.DataFrame:
    """`metric`, `value` and `baseline` for a stretch from that day's week, or no rows if its outcome is not known.

    `trade` and the weekly model's `dataset` are today's, and `forecaster` was trained before the day.
    """
    series, terms = dataset.series, read_terms(trade, [catalog_of(trade.settings, dataset)])
    assert series is not None
    check_horizon(terms.loc[series.keys["id"].unique()], trade.settings.report, dataset.name, dataset.settings.weeks)
    start = series.past_weeks + (day - series.first_week).days // 7
    replay = sampled_replay(series, terms, forecaster, start, MOST_SERIES)
    return compare(replay, dataset.settings.service_level, start, start + stretch_weeks(terms), len(series))


def stretch_weeks(terms: pd.DataFrame) -> int:
    return JUDGED_WEEKS + int(np.ceil(terms["lead_weeks"].median()))


def sampled_replay(series: WeeklySeries, terms: pd.DataFrame, forecaster: Forecaster, start: int, most: int) -> Replay:
    """Of series that sold in the year before a week, evenly from the slowest to the best seller."""
    sold = np.nansum(series.units[:, max(start - YEAR, 0) : max(start, 0)], axis=1)
    ranked = np.argsort(sold, kind="stable")[(sold <= 0).sum() :]
    places = (np.arange(count := min(len(ranked), most)) + 0.5) * len(ranked) / max(count, 1)
    sample = series.take(np.sort(ranked[places.astype(int)]))
    return Replay(sample, terms_for(sample.keys["id"], terms, series.first_week), forecaster)


def compare(replay: Replay, service_level: float, start: int, end: int, all_series: int) -> pd.DataFrame:
    """Over those weeks of the history, at the safety level that the weeks before them would have chosen."""
    end, figures = min(end, replay.series.past_weeks), pd.DataFrame(columns=["value", "baseline"], dtype=float)
    if start >= FEWEST_WEEKS_KNOWN and start + replay.terms["lead_weeks"].min() < end:
        advice = replay.follow_advice(replay.choose_safety(service_level, start), start, end)
        outcomes = {"value": advice, "baseline": replay.follow_planner(start, end)}
        figures = pd.DataFrame({name: _figures(outcome, replay.terms) for name, outcome in outcomes.items()}).dropna()
        figures.loc["all_series"] = all_series
    return figures.reset_index(names="metric")


def _figures(outcome: Outcome, terms: pd.DataFrame) -> dict[str, float]:
    held = outcome.held / np.maximum(outcome.weeks, 1)
    costs = pd.Series(outcome.cost(terms))[~np.isnan(critical_fractile(terms))]
    return {
        "weeks": outcome.weeks.max(),
        "series": np.count_nonzero(outcome.weeks),
        "demand": outcome.demand.sum(),
        "lost_units": outcome.lost.sum(),
        "lost_sales": (terms["price"] * outcome.lost).sum(min_count=1),
        "stock_units": held.sum(),
        "stock_value": (terms["cost"] * held).sum(min_count=1),
        "cost": costs.sum(min_count=1),
        "service": 1 - outcome.stock_outs.sum() / max(outcome.cycles.sum(), 1),
    }
