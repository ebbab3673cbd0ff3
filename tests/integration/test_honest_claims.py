"""What is measured is what is published, and no single row or past change misleads it."""

import numpy as np
import pandas as pd
import pytest
from scipy import special
from small_shop import set_up
from trained import train

import shelfcast as library

KINDS = {"mug": 0.0, "plate": 0.5, "vase": 1.0}


def products(rows, seed):
    """Synthetic, with one launch a day."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"kind": random.choice(list(KINDS), rows), "day": pd.date_range("2023-01-01", periods=rows)})
    return frame.assign(target=np.exp(3 + frame["kind"].map(KINDS) + random.normal(0, 0.4, rows)).round())


def test_a_rise_that_the_model_has_seen_is_not_added_again(shelfcast, tmp_path):
    past = products(400, 0)
    past.loc[:99, "target"] = (past["target"] / 8).round()
    trained = train(shelfcast, tmp_path, past, task="sell_through", time="day")
    own_total = trained.model.score(past)["expected"].sum() / past["target"].sum()
    assert 1 < own_total < 1.2
    assert trained.validation["own_total_ratio"] == pytest.approx(own_total, abs=0.01)
    assert trained.validation["procedure"] == 2
    # Each model that was measured had lagged the rows after it, and the card must say so.
    assert trained.validation["total_ratio"] < 0.85


def test_a_fall_in_ratings_that_the_model_has_seen_is_not_taken_off_again(shelfcast, tmp_path):
    past, random = products(400, 0), np.random.default_rng(1)
    chance = special.expit(2 * past["kind"].map(KINDS) + np.where(past.index < 160, 1.5, -1.5))
    past["target"] = np.where(random.random(400) < chance, 5, 1)
    answers = train(shelfcast, tmp_path, past, task="rating", time="day").model.score(past[160:])
    assert answers["expected"].mean() == pytest.approx(past["target"][160:].mean(), abs=0.15)


def test_one_wild_value_moves_no_other_product(shelfcast, tmp_path):
    past, new = products(400, 0).drop(columns="day"), products(2000, 1)
    past.loc[7, "target"] = 80_995
    trained = train(shelfcast, tmp_path, past)
    assert trained.model.score(new)["expected"].sum() == pytest.approx(new["target"].sum(), rel=0.05)
    assert '80,995 (id "7")' in trained.log


def test_where_nothing_is_learnt_the_file_is_the_simple_rule(shelfcast, tmp_path):
    past = products(300, 0).assign(target=products(300, 5)["target"])
    trained = train(shelfcast, tmp_path, past, task="sell_through", time="day")
    rule, answers = trained.validation["baseline_answers"], trained.model.score(past.assign(kind="unheard of"))
    assert trained.validation["scores"]["error"] == pytest.approx(trained.validation["baseline"]["error"])
    assert answers[list(rule)].drop_duplicates().to_dict("records") == [pytest.approx(rule)]
    assert rule["prediction"] == pytest.approx(np.expm1(np.log1p(past["target"]).mean()))
    assert rule["expected"] == pytest.approx(past["target"].mean(), rel=0.02)
    assert rule["recommended_buy"] == pytest.approx(past["target"].quantile(0.8), abs=1)


def test_one_giant_order_does_not_bend_the_re_forecast(shelfcast, tmp_path):
    catalog = products(200, 0).assign(sku=range(200))
    weeks = (catalog.assign(sold_at=catalog["day"] + pd.Timedelta(weeks=week)) for week in range(8))
    sales = pd.concat(weeks, ignore_index=True).rename(columns={"target": "quantity"}).assign(unit_price=5.0)
    sales.loc[150, "quantity"] = 80_995
    tables = {"catalog": catalog.drop(columns="target"), "sales": sales.drop(columns=["kind", "day"])}
    set_up(tmp_path, "sqlite:///shop.db", tables, time="day", known_weeks=1, method="linear")
    assert shelfcast("train", cwd=tmp_path).status == 0
    new = pd.DataFrame({"kind": list(KINDS), "units_week_1": [10, 30, 100]})
    answers = library.load(tmp_path / "onnx_models" / "m").score(new)
    assert answers["expected"].tolist() == pytest.approx([60, 180, 600], rel=0.12)
