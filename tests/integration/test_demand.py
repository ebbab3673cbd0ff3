"""Demand behind sell-outs, and the answers that a buyer plans with."""

import numpy as np
import pandas as pd
import pytest
from photo_shop import saved, shirt
from trained import attempt, train

DEPARTMENTS = {"basics": 4.0, "occasion": 2.5}


def launches(rows, seed, insight=0.0):
    """Synthetic products whose buyer knew roughly what would sell, and bought too few four times in ten."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"department": random.choice(list(DEPARTMENTS), rows), "appeal": random.normal(0, 1, rows)})
    level = frame["department"].map(DEPARTMENTS) + 0.6 * frame["appeal"]
    luck = random.normal(0, 0.5, rows)
    demand = np.exp(level + luck).round()
    bought = np.exp(level + insight * luck + random.normal(0.16, 0.4, rows)).round()
    return frame.assign(bought=bought, target=np.minimum(demand, bought), gone=demand >= bought), demand


SETTINGS = {"task": "sell_through", "buy": "bought", "sold_out": "gone", "compare_within": "department"}


@pytest.fixture(scope="module")
def trained(shelfcast, tmp_path_factory):
    return train(shelfcast, tmp_path_factory.mktemp("demand"), launches(3000, 0)[0], **SETTINGS)


@pytest.mark.parametrize("method", ["linear", "mlp", "trees"])
@pytest.mark.parametrize("insight", [0, 1], ids=["a buyer who knows the columns", "a buyer who knows more"])
def test_sell_outs_are_lower_bounds(shelfcast, tmp_path, method, insight):
    past, _ = launches(3000, 0, insight)
    assert 0.33 < past["gone"].mean() < 0.45
    new, demand = launches(4000, 1)
    answers = train(shelfcast, tmp_path, past, **SETTINGS, method=method, time_limit=8).model.score(new)
    assert answers["expected"].sum() == pytest.approx(demand.sum(), rel=0.1)
    assert 0.75 < (answers["recommended_buy"] >= demand).mean() < 0.85


def test_ignoring_sell_outs_forecasts_too_little(shelfcast, tmp_path):
    past, _ = launches(3000, 0)
    new, demand = launches(4000, 1)
    model = train(shelfcast, tmp_path, past.drop(columns=["gone", "bought"]), task="sell_through").model
    assert model.score(new)["expected"].sum() < 0.85 * demand.sum()


@pytest.mark.parametrize("buy", [{}, {"buy": "bought"}], ids=["no buy", "an empty buy"])
def test_sell_outs_without_the_buy_are_refused(shelfcast, tmp_path, buy):
    past = launches(300, 0, insight=1)[0].assign(bought=np.nan)
    result = attempt(shelfcast, tmp_path, past, task="sell_through", sold_out="gone", **buy)
    assert result.status == 2
    assert 'Name that column as "buy"' in result.out + result.err


def test_the_buy_changes_only_the_answers_about_the_buy(trained):
    new, _ = launches(200, 1)
    small, large, none = (trained.model.score(new.assign(bought=buy)) for buy in (10, 100, 0))
    about_buy = ["sell_through", "p_sell_out"]
    pd.testing.assert_frame_equal(small.drop(columns=about_buy), large.drop(columns=about_buy))
    assert (small[about_buy] >= large[about_buy]).all(axis=None)
    assert none[about_buy].isna().all(axis=None)
    pd.testing.assert_frame_equal(trained.model.score(new.drop(columns="bought")), none)


def test_the_answers_agree_with_one_another(trained):
    new, _ = launches(500, 1)
    answers = trained.model.score(new)
    assert (answers["p_flop"] + answers["p_hit"] <= 1 + 1e-6).all()
    assert answers["recommended_buy"].between(answers["prediction"] - 0.5, answers["high"] + 0.5).all()
    assert (answers["sell_through"] * new["bought"] <= answers["expected"] * (1 + 1e-5)).all()
    one_more = trained.model.score(new.assign(bought=answers["recommended_buy"] + 1))
    assert one_more["p_sell_out"].between(0.12, 0.2 + 1e-6).all()
    plenty = trained.model.score(new.assign(bought=10**6))
    assert np.allclose(plenty["sell_through"] * 10**6, answers["expected"], rtol=1e-4)


def test_chances_come_true(trained):
    new, demand = launches(4000, 1)
    answers = trained.model.score(new)
    assert answers["p_sell_out"].mean() == pytest.approx(new["gone"].mean(), abs=0.04)
    assert answers["sell_through"].mean() == pytest.approx((new["target"] / new["bought"]).mean(), abs=0.03)
    for _, own in answers.groupby(new["department"]):
        assert own[["p_flop", "p_hit"]].mean().tolist() == pytest.approx([0.25, 0.25], abs=0.05)
    is_hit = demand > demand.groupby(new["department"]).transform("quantile", 0.75)
    assert is_hit[answers["p_hit"] > 0.5].mean() == pytest.approx(
        answers["p_hit"][answers["p_hit"] > 0.5].mean(), abs=0.08
    )


def test_the_card_judges_flops_and_hits_apart(trained):
    for found in (trained.validation["flops"], trained.validation["hits"]):
        assert found["auc"] > 0.8
        assert min(found["precision"], found["recall"]) > 0.5
        assert all(abs(part["predicted"] - part["observed"]) < 0.08 for part in found["calibration"])


def test_the_photo_is_judged_on_the_scale_of_the_leaderboard(shelfcast, tmp_path):
    random = np.random.default_rng(0)
    redness = random.integers(0, 12, 240)
    photos = [saved(shirt((20 * red, 60, 220 - 20 * red))) for red in range(12)]
    demand = np.exp(3 + 0.2 * redness + random.normal(0, 0.1, len(redness))).round()
    bought = np.exp(random.normal(4.2, 0.7, len(redness))).round()
    rows = pd.DataFrame({"photo": [photos[red] for red in redness], "size": random.integers(1, 5, len(redness))})
    rows = rows.assign(bought=bought, target=np.minimum(demand, bought), gone=demand >= bought)
    found = train(shelfcast, tmp_path, rows, task="sell_through", buy="bought", sold_out="gone").validation
    errors = {entry["name"]: entry["scores"]["error"] for entry in found["leaderboard"]}
    assert found["photo"]["attributes_only"] == pytest.approx(errors["constant"], rel=0.05)
    assert found["photo"]["both"] < 1.1 * errors["linear with photos"]


def test_expected_adds_up_when_only_slow_sellers_surprise(shelfcast, tmp_path):
    random = np.random.default_rng(0)
    level = random.uniform(0, 4, 8000)
    units = np.minimum(np.exp(level + random.exponential(1, len(level))), random.uniform(150, 250, len(level)))
    rows = pd.DataFrame({"appeal": level, "target": units.round()})
    past, new = rows[:4000], rows[4000:]
    answers = train(shelfcast, tmp_path, past, task="sell_through").model.score(new)
    assert answers["expected"].sum() == pytest.approx(new["target"].sum(), rel=0.05)


def test_the_service_level_sets_the_buy(shelfcast, tmp_path):
    new, demand = launches(4000, 1)
    answers = train(shelfcast, tmp_path, launches(3000, 0)[0], **SETTINGS, service_level=0.6).model.score(new)
    assert (answers["recommended_buy"] >= demand).mean() == pytest.approx(0.61, abs=0.04)
