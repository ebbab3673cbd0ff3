"""What the graph makes of each kind of column, seen through a model's answers."""

import json
import unicodedata

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from trained import rmsle, train

WORDS = {"café": 0.8, "straße": -0.6, "緑茶": 0.5, "紅茶": -0.5, "plain": 0.0, "😀": 0.4}
PATHS = {"Women/Tops": 0.5, "Women/Shoes": 1.0, "Men/Tops": -0.5}
BRANDS = {"Zenith": 0.9, "Orbit": 0.0, "1011": 0.4, "1101": -0.4}
GRAMS = {"g": 1, "kg": 1000, "oz": 28.349523, "pounds": 453.59237}
PLAIN = {
    "title": "a plain thing",
    "path": "Men/Tops/Style 1",
    "brand": "Orbit",
    "details": '{"size": {"net": "500 g"}}',
    "weight": 2.0,
}


@pytest.fixture(scope="module")
def model(shelfcast, tmp_path_factory):
    random, rows = np.random.default_rng(0), []
    for _ in range(3000):
        word, path, brand, unit = (random.choice(list(table)) for table in (WORDS, PATHS, BRANDS, GRAMS))
        grams, pack, weight = np.exp(random.uniform(4, 8)), random.integers(2, 30), random.uniform(1, 5)
        level = WORDS[word] + PATHS[path] + BRANDS[brand] + 0.3 * np.log(grams) + 0.3 * np.log(pack) + 0.1 * weight
        rows.append(
            {
                "title": f"a {word} thing, " + random.choice([f"pack of {pack}", f"{pack} pcs"]),
                "path": f"{path}/Style {random.integers(40)}",
                "brand": brand,
                "details": json.dumps({"size": {"net": f"{grams / GRAMS[unit]:.4g} {unit}"}}),
                "weight": weight,
                "target": np.exp(level + 1 + random.normal(0, 0.05)),
            }
        )
    kinds = {"title": "text", "path": "category", "brand": "category"}
    return train(shelfcast, tmp_path_factory.mktemp("encoders"), pd.DataFrame(rows), columns=kinds).model


def answers(model, column, *cells):
    return model.score(pd.DataFrame([{**PLAIN, column: cell} for cell in cells]))


def prices(model, column, *cells):
    return answers(model, column, *cells)["prediction"].to_numpy()


@pytest.mark.parametrize(
    ("column", "spellings"),
    [
        ("title", ["café", "CAFÉ", unicodedata.normalize("NFD", "Café"), " cafe  ", "ｃａｆｅ"]),
        ("title", ["straße", "STRASSE"]),
        ("title", [None, "", "No description yet", "N/A"]),
        ("brand", ["Zenith", " ZENITH ", "zénith"]),
        ("brand", [None, "", "n/a", "Unknown"]),
        ("brand", ["1011", 1011, 1011.0]),
        ("weight", [None, 0]),
        ("details", [None, "{}", "{broken", '{"size": {"net": null}}']),
    ],
)
def test_spellings_of_one_value_get_one_answer(model, column, spellings):
    found = prices(model, column, *spellings)
    assert found == pytest.approx(found[0], rel=0.01)


@pytest.mark.parametrize(
    ("column", "cheaper", "dearer"),
    [
        ("title", "a 紅茶 thing", "a 緑茶 thing"),
        ("title", "a plain thing", "a 😀 thing"),
        ("title", "a plain thing, pack of 3", "a plain thing, pack of 100"),
        ("title", "a plain Orbit thing", "a plain Zenith thing"),
        ("brand", "1101", "1011"),
        ("path", "Men/Tops/Never seen", "Women/Shoes/Never seen"),
    ],
)
def test_what_matters_moves_the_price(model, column, cheaper, dearer):
    low, high = prices(model, column, cheaper, dearer)
    assert high > 1.05 * low


def test_one_weight_in_any_unit_is_one_price(model):
    spellings = ["2.5 pounds", "40 oz", "1.13 kg", "1,13kg", "1,130 g", "113 g"]
    *same, lighter = prices(model, "details", *(json.dumps({"size": {"net": net}}) for net in spellings))
    assert same == pytest.approx([same[0]] * len(same), rel=0.05)
    assert same[0] / lighter == pytest.approx(10**0.3, rel=0.15)


def test_a_page_of_one_word_gets_a_price_within_reason(model):
    dear, cheap = prices(model, "title", "café " * 100_000, "straße " * 100_000)
    assert 0 < cheap < dear < 10_000


def test_the_range_is_wider_for_an_unfamiliar_product(model):
    unfamiliar = {"title": "qwerty uiop", "path": "Pets/Toys", "brand": "Nobody", "details": None, "weight": None}
    found = model.score(pd.DataFrame([PLAIN, unfamiliar]))
    familiar_width, unfamiliar_width = found["high"] / found["low"]
    assert unfamiliar_width > familiar_width


cells = st.fixed_dictionaries(
    {
        "title": st.none() | st.text(st.characters() | st.sampled_from("0123456789., kg😀\0\ud800")),
        "path": st.text("ab/ >é"),
        "brand": st.text(max_size=3),
        "details": st.text(),
        "weight": st.floats(allow_infinity=False),
    }
)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(cells, min_size=1, max_size=6))
def test_any_row_gets_a_sound_answer_whatever_its_neighbours(model, rows):
    frame = pd.DataFrame(rows, dtype=object)
    together = model.score(frame)
    assert np.isfinite(together).all(axis=None)
    assert (together["low"] > 0).all()
    assert together["prediction"].between(together["low"], together["high"]).all()
    alone = pd.concat(model.score(frame.iloc[[row]]) for row in range(len(frame)))
    pd.testing.assert_frame_equal(alone, together, rtol=1e-5)


def seasonal_rows(years, seed=0):
    random = np.random.default_rng(seed)
    days = random.integers(0, 365 * years, 1500)
    level = 3 + 0.6 * np.sin(2 * np.pi * days / 365.25) + random.normal(0, 0.1, len(days))
    return pd.DataFrame({"listed": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"), "target": np.exp(level)})


def test_a_season_counts_once_it_has_repeated(shelfcast, tmp_path):
    trained = train(shelfcast, tmp_path, seasonal_rows(3), time="listed")
    later = seasonal_rows(4, seed=1).query("listed > '2023-01-01'")
    assert rmsle(later["target"], trained.model.score(later)["prediction"]) < 0.2


def test_one_year_is_not_taken_for_a_season(shelfcast, tmp_path):
    model = train(shelfcast, tmp_path, seasonal_rows(1), time="listed").model
    spring, autumn = model.score(pd.DataFrame({"listed": ["2021-04-01", "2021-10-01"]}))["prediction"]
    assert spring == pytest.approx(autumn)
