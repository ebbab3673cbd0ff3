"""The weights that learners earn on held-out rows."""

import numpy as np
import pytest
from targets import column, target

from shelfcast_trainer.model_selection.blend import Weights, choose_weights, standard_error
from shelfcast_trainer.model_selection.trials import Forecasts

FIRST, SECOND = np.tile([1, -1, 1, -1], 25), np.tile([1, 1, -1, -1], 25)
"""Two patterns that say nothing of each other."""


def forecasts(has_photo=False, **steps):
    """Each learner's steps from an average of 3."""
    rows = len(next(iter(steps.values())))
    by_learner = {name: 3 + column(own) for name, own in steps.items()}
    return Forecasts(np.arange(rows), np.full((rows, 1), 3.0), np.broadcast_to(has_photo, rows), by_learner)


def weights_for(steps, buckets=None, **learners):
    held = target(3 + steps, buckets=buckets)
    return choose_weights(forecasts(**learners), held, list(learners), [], held.losses).attributes


def test_learners_that_each_see_a_part_share_the_weight():
    found = weights_for(0.6 * FIRST + 0.3 * SECOND, linear=FIRST, trees=SECOND)
    assert found == pytest.approx({"linear": 0.6, "trees": 0.3})


def test_an_overconfident_learner_is_shrunk_towards_the_average():
    assert weights_for(FIRST + SECOND, linear=4 * FIRST) == pytest.approx({"linear": 0.25})


def test_a_timid_learner_is_stretched_only_so_far():
    assert weights_for(3 * FIRST, linear=FIRST) == pytest.approx({"linear": 1.2})


def test_a_learner_that_adds_nothing_is_dropped():
    assert weights_for(FIRST + SECOND, linear=FIRST, trees=FIRST * SECOND) == pytest.approx({"linear": 1})


def test_a_learner_that_points_the_wrong_way_leaves_the_simple_rule():
    assert weights_for(FIRST, linear=-FIRST) == {}


def test_a_gain_on_a_few_products_with_many_variants_is_chance():
    # The learner is right on three products of four. As 100 rows that is a clear gain, and as 4 products it is not.
    steps = FIRST * np.tile([1, 1, 1, -1], 25)
    assert weights_for(steps, linear=FIRST) == pytest.approx({"linear": 0.5})
    assert weights_for(steps, buckets=np.arange(100) % 4, linear=FIRST) == {}


def test_the_standard_error_is_of_groups():
    values = np.array([1.0, 1, -1, -1])
    assert standard_error(values, np.arange(4)) == 0.5
    assert standard_error(values, np.array([7, 7, 9, 9])) == pytest.approx(np.sqrt(8) / 4)


def test_a_row_without_a_photo_is_forecast_from_its_attributes():
    both = forecasts(has_photo=[True, False], linear=[1, 1], photos=[3, 3])
    assert Weights({"linear": 0.5}, {"photos": 0.25}).forecast(both)[:, 0].tolist() == [4, 3.5]
