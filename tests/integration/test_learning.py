"""Patterns that no single column shows, which the models should find by themselves."""

import numpy as np
import pandas as pd
import pytest
from trained import rmsle, train


def shops(rows, seed):
    """Synthetic prices that depend on the neighbourhood, which neither coordinate tells by itself."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.uniform(0, 1, (rows, 3)), columns=["north", "size", "east"])
    level = 0.6 * np.sin(12 * frame["north"]) * np.sin(12 * frame["east"]) + frame["size"]
    return frame.assign(target=np.exp(4 + level + random.normal(0, 0.1, rows)))


@pytest.fixture(scope="module")
def by_place(shelfcast, tmp_path_factory):
    past = shops(4000, 0)
    past.loc[:50, "east"] = np.nan
    return train(shelfcast, tmp_path_factory.mktemp("places"), past)


def test_two_numbers_are_read_together_where_that_tells_more(by_place):
    new = shops(1000, 1)
    assert rmsle(new["target"], by_place.model.score(new)["prediction"]) < 0.15
    assert by_place.validation["notes"] == ['The model also reads "north" and "east" together.']


def test_a_place_off_the_grid_gets_a_sound_answer(by_place):
    odd = pd.DataFrame({"north": [np.nan, 1e200, -5, 0.5], "east": [np.nan, -1e200, 0.5, np.nan], "size": 0.5})
    assert by_place.model.score(odd)["prediction"].between(40, 200).all()


def test_numbers_that_only_add_up_are_read_apart(shelfcast, tmp_path):
    rows = shops(2000, 0)
    noise = np.random.default_rng(1).normal(0, 0.1, len(rows))
    rows["target"] = np.exp(4 + rows["north"] - rows["east"] ** 2 + noise)
    assert train(shelfcast, tmp_path, rows).validation["notes"] == []


def garments(rows, seed):
    """Synthetic demand that is highest at the price that is usual for a kind, whatever that is."""
    random = np.random.default_rng(seed)
    names = np.array([first + second for first in "bcdfgh" for second in "aeiouyklmn"])
    kind, markup = random.integers(0, 60, rows), random.normal(0, 0.25, rows)
    units = np.exp(5 - 4 * np.abs(markup) + random.normal(0, 0.1, rows)).round()
    price = np.exp(np.random.default_rng(0).uniform(2, 4, 60)[kind] + markup)
    return pd.DataFrame({"kind": names[kind], "price": price, "target": units})


def test_trees_compare_a_price_with_that_of_like_products(shelfcast, tmp_path):
    model = train(shelfcast, tmp_path, garments(1500, 1), task="sell_through", method="trees").model
    new = garments(1000, 2)
    assert rmsle(new["target"], model.score(new)["prediction"]) < 0.3


def reviews(rows, seed):
    """Synthetic reviews, in which a few of many words in the title and the body tell the stars."""
    random = np.random.default_rng(seed)
    stars = random.choice(5, rows, p=[0.1, 0.1, 0.1, 0.2, 0.5])
    words = np.array([a + b + c for a in "bcdfg" for b in "aeiou" for c in "klmnprst"])

    def texts(length, telling):
        own = 40 * stars[:, None] + random.integers(0, 40, (rows, length))
        chosen = np.where(random.random(own.shape) < telling, own, random.integers(0, len(words), own.shape))
        return [" ".join(words[row]) for row in chosen]

    return pd.DataFrame({"title": texts(3, 0.4), "body": texts(30, 0.1), "target": stars + 1})


def test_ratings_gain_from_what_each_text_says_by_itself(shelfcast, tmp_path):
    trained = train(shelfcast, tmp_path, reviews(3000, 0), task="rating")
    errors = {entry["name"]: entry["scores"]["error"] for entry in trained.validation["leaderboard"]}
    assert errors["published"] < 0.95 * errors["linear"]
    new = reviews(2000, 1)
    chances = trained.model.score(new).filter(like="p_").to_numpy()[np.arange(len(new)), new["target"] - 1]
    assert -np.log(chances).mean() < 0.95 * errors["linear"]
