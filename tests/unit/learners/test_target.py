"""Tobit's loss, the demand behind a sell-out, and wild values."""

import numpy as np
import pytest
from scipy import special
from targets import column, target

from shelfcast_trainer.learners.outliers import winsorise
from shelfcast_trainer.learners.sell_outs import possible_demand

HALF_NORMAL_MEAN = 0.79788


def test_a_sell_out_at_the_forecast_is_raised_by_the_mean_of_a_half_normal():
    completed = target([3, 3], sold_out=[True, False], noise=0.5).completed(column([3, 3]))
    assert completed[:, 0] == pytest.approx([3 + 0.5 * HALF_NORMAL_MEAN, 3], abs=1e-5)


def test_a_sell_out_far_below_the_forecast_says_nothing():
    assert target([0], sold_out=True).completed(column([9])).item() == pytest.approx(9)
    assert target([0], sold_out=True).losses(column([9])).item() == pytest.approx(0, abs=1e-12)


def test_the_loss_is_squared_in_stock_and_a_log_chance_when_sold_out():
    # At its own forecast, half of all demands reach the bound: -2 * 0.5**2 * log(1 / 2).
    losses = target([5, 3], sold_out=[False, True], noise=0.5).losses(column([3, 3]))
    assert losses == pytest.approx([4, np.log(2) / 2])


def test_a_small_buy_by_a_buyer_with_insight_lowers_the_likely_demand():
    # Bought 2 below a forecast of 4, with half of that foreseen: demand is likely 3, where it also sold out.
    completed = target([3], sold_out=True, bought=2, insight=0.5).completed(column([4]))
    assert completed.item() == pytest.approx(3 + HALF_NORMAL_MEAN, abs=1e-5)


@pytest.mark.parametrize("insight", [0, 0.6])
@pytest.mark.parametrize("forecast", [1.0, 3.0, 4.5])
def test_the_loss_falls_as_fitting_the_completed_values_would_have_it(insight, forecast):
    row = target([3], sold_out=True, bought=3.2, noise=0.7, insight=insight, margin=0.1)
    slope = (row.losses(column([forecast + 1e-5])) - row.losses(column([forecast - 1e-5]))).item() / 2e-5
    assert slope == pytest.approx(2 * (forecast - row.completed(column([forecast])).item()), abs=1e-5)


def test_capped_values_keep_their_average_and_their_total():
    logs = 3 + special.ndtri((np.arange(1000) + 0.5) / 1000)
    capped = target(np.minimum(logs, 3.5), sold_out=logs > 3.5)
    assert capped.average().item() == pytest.approx(3, abs=0.005)
    demand = np.expm1(possible_demand(capped, column(np.full(1000, 3))))
    assert demand.mean() == pytest.approx(np.exp(3.5) - 1, rel=0.02)


def test_one_wild_value_at_each_end_is_moved_to_where_the_tail_ends():
    # Ranks 6 and 30 are 0.24 apart, so the tail's scale is 0.24 / log(5), and it ends log(6) of those past rank 6.
    logs = np.r_[-20, np.arange(1, 119) / 100, 20]
    reach = 0.24 / np.log(5) * np.log(6)
    assert winsorise(logs) == pytest.approx(np.r_[0.05 - reach, logs[1:-1], 1.14 + reach])


def test_a_long_tail_and_a_dear_kind_of_product_are_left_alone():
    long_tail = -np.log((np.arange(500) + 0.5) / 500)
    two_kinds = np.r_[np.linspace(2, 3, 490), np.linspace(9, 9.5, 10)]
    for logs in (long_tail, two_kinds):
        assert winsorise(logs).tolist() == logs.tolist()
