"""The head that held-out errors give, and the checks of its level."""

import numpy as np
import pytest
from scipy import special
from targets import column, target

from shelfcast_exporter.compose import head_answers
from shelfcast_trainer.model_selection import level
from shelfcast_trainer.model_selection.calibration import Terms, expected, fit_distribution
from shelfcast_trainer.model_selection.holdout import Sample

ROWS = 1000
NOISE = 0.5 * special.ndtri((np.arange(ROWS) * 0.618034 + 0.5) % 1)
"""Normal errors with a spread of 0.5, in no order."""


def sample(values, location=3.0):
    signals = {"location": column(np.broadcast_to(location, ROWS)), "novelty": np.zeros((ROWS, 1))}
    signals = {name: array.astype(np.float32) for name, array in signals.items()}
    return Sample(np.arange(ROWS), target(values), signals, np.full((ROWS, 1), 3.0))


def terms(rows):
    return Terms.read([rows], middle=3)[0]


def head_for(held):
    return fit_distribution([terms(held)], middle=3, least=0, ceiling=12, service_level=0.8, is_flat=False)


def test_normal_errors_give_the_log_normal_range_and_mean():
    held = sample(3 + NOISE)
    head = head_for(held)
    answers = head_answers(head, held.signals)
    wanted = np.expm1([3, 3 + 0.5**2 / 2, 3 - 0.5 * 1.2816, 3 + 0.5 * 1.2816])
    assert answers.iloc[0].tolist() == pytest.approx(wanted, rel=0.01)
    assert expected(head, terms(held)) == pytest.approx(answers["expected"].to_numpy(), rel=1e-5)


def test_one_wild_error_does_not_raise_the_mean():
    held = sample(np.r_[12, 3 + NOISE[1:]])
    assert expected(head_for(held), terms(held))[0] == pytest.approx(np.expm1(3.125), rel=0.03)


@pytest.mark.parametrize(
    ("latest_third", "carried"),
    [(0, 0), (0.15, 0.1), (0.9, 0.4), (-0.9, 0)],
    ids=["caught up", "partly caught up", "still rising", "turned"],
)
def test_a_lag_is_carried_over_only_as_far_as_the_latest_rows_show_it(latest_third, carried):
    # Earlier models lagged by 0.4. The latest third lies two thirds of its step from the average of all rows.
    held, days = sample(3.4 + NOISE), np.arange(ROWS)
    own = sample(3 + latest_third * (days >= 666))
    head = level.limit_drift(head_for(held), held, own, days)
    assert head.location[0, 0] - 3 == pytest.approx(carried, abs=0.002)


@pytest.mark.parametrize(("own_level", "ratio"), [(2, 1.2), (3, 1), (4, 1 / 1.2)])
def test_the_total_on_its_own_rows_is_held_within_the_margin(own_level, ratio):
    held, own = sample(3 + NOISE), sample(own_level + NOISE)
    head = level.limit_own_total(head_for(held), held, own, terms(own), margin=1.2)
    assert expected(head, terms(own)).sum() / np.expm1(own.target.values).sum() == pytest.approx(ratio, rel=0.005)


def test_remembered_best_sellers_are_capped_and_new_products_keep_their_forecast():
    steps = np.linspace(-0.2, 0.2, ROWS)
    held, own = sample(3 + steps + 2 * NOISE, 3 + steps), sample(3 + 2 * NOISE, 3 + 2 * NOISE)
    before = head_for(held)
    after = level.limit_own_total(before, held, own, terms(own), margin=1.2)
    assert after.highest == pytest.approx(3.2)
    assert expected(after, terms(held)) == pytest.approx(expected(before, terms(held)))
    assert head_answers(after, own.signals)["expected"].sum() < 1.2 * np.expm1(own.target.values).sum()


def test_a_thinner_tail_lowers_the_total_and_leaves_the_range():
    held, own = sample(3 + 2 * NOISE), sample(2.85 + 2 * NOISE)
    before = head_for(held)
    answers, thinned = (
        head_answers(head, own.signals) for head in (before, level.thin_tail(before, own, terms(own), 1.05))
    )
    assert thinned["expected"].sum() / np.expm1(own.target.values).sum() == pytest.approx(1.05, abs=0.01)
    assert thinned.drop(columns="expected").equals(answers.drop(columns="expected"))
