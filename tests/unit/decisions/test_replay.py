"""The replay of ordering: on paper, and on synthetic demand whose best policy is known."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from paper_shop import TODAY, certain

from shelfcast.decisions.backtest import compare
from shelfcast.decisions.replay import Replay
from shelfcast.sales.forecast import recent_average
from shelfcast.sales.series import WeeklySeries

TERMS = {"lead_weeks": 2, "review_weeks": 1, "pack": 1, "minimum": 0, "holding_cost": 0.2, "shortage_cost": 1}
average = partial(recent_average, weeks=6)


def replay_of(units, forecaster, **changes):
    keys = pd.DataFrame({"id": np.arange(len(units)).astype(str), "location": ""})
    series = WeeklySeries(keys, TODAY, units.astype("f4"), np.zeros(units.shape, bool))
    terms = pd.DataFrame(TERMS | {"sells_until": np.inf, "price": 5, "cost": 3} | changes, keys.index, dtype=float)
    return Replay(series, terms, forecaster)


def test_steady_demand_with_one_busy_week():
    """The rule keeps a week's 10 spare, so of the last week's 25 it loses 5. Exact orders hold none, and lose 15."""
    units = np.append(np.full(39, 10), 25)[None]
    figures = compare(replay_of(units, certain), 0.9, 32, 40, 1).set_index("metric")
    assert figures.loc[["weeks", "demand", "lost_units", "lost_sales", "cost"]].values.tolist() == [
        [6, 6],
        [75, 75],
        [15, 5],
        [75, 25],
        [15, 5 + 0.2 * 50],
    ]
    assert figures.loc["stock_value"].tolist() == pytest.approx([0, 3 * 50 / 6])
    assert figures.loc["service"].tolist() == pytest.approx([5 / 6, 5 / 6])


def test_a_history_too_short_to_judge_gives_no_figures():
    assert compare(replay_of(np.ones((1, 9)), certain), 0.9, 1, 9, 1).empty


def too_sure(series):
    forecast = average(series)
    return replace(forecast, totals=(0.7 * forecast.totals + 0.3 * forecast.expected.cumsum(axis=1)[..., None]))


@pytest.mark.parametrize(("level", "review"), [(0.7, 1), (0.9, 2)])
def test_the_service_level_is_met_even_where_the_ranges_are_too_narrow(level, review):
    units = np.random.default_rng(0).negative_binomial(5, 0.1, (150, 70))
    replay = replay_of(units, too_sure, holding_cost=np.nan, review_weeks=review)
    outcome = replay.follow_advice(replay.choose_safety(level, 50), 50, 70)
    assert 1 - outcome.stock_outs.sum() / outcome.cycles.sum() == pytest.approx(level, abs=0.03)


def test_the_safety_level_follows_the_costs_and_knows_nothing_of_later_weeks():
    units = np.random.default_rng(0).poisson(8, (60, 50))
    replay = replay_of(units, average)
    safety = replay.choose_safety(0.9, 40)
    assert replay_of(np.where(np.arange(50) < 40, units, 500), average).choose_safety(0.9, 40) == safety

    def cost(shift):
        return replay.follow_advice(replace(safety, cost_shift=shift), 40, 50).cost(replay.terms).sum()

    assert cost(safety.cost_shift) < min(cost(safety.cost_shift - 0.6), cost(safety.cost_shift + 0.6))
