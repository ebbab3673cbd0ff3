"""What the report finds of the things planted in the demo shop, which here has no weekly model."""

import shutil
import tomllib

import numpy as np
import pandas as pd
import pytest
import tomlkit
from report_reading import page_text, sheets

from shelfcast import load
from shelfcast.scoring.reasons import drivers
from shelfcast_cli.demo import effects
from shelfcast_cli.demo.shop import make_shop, write_shop

PRODUCTS = 600


@pytest.fixture(scope="module")
def demo(tmp_path_factory, shelfcast):
    folder = tmp_path_factory.mktemp("demo")
    settings = write_shop(folder, products=PRODUCTS, method="linear")
    settings.write_text(settings.read_text().replace('inputs = "all"', 'inputs = "tabular"'))  # needs no weights
    result = shelfcast("run", cwd=folder)
    assert result.status == 0, result.err
    assert "could not be made" not in page_text(folder)
    return folder


@pytest.fixture(scope="module")
def planted():
    return make_shop(PRODUCTS)


def test_without_a_weekly_model_reorders_say_what_they_rest_on(demo):
    text = page_text(demo)
    assert "Recent average See all" in text
    assert 'add a model with task = "weekly"' in text
    assert {"What to reorder", "What to buy"} <= set(sheets(demo))


def test_a_shop_with_only_reviews_has_a_report(demo, planted, tmp_path, shelfcast):
    shop = shutil.copytree(demo, tmp_path / "shop", ignore=shutil.ignore_patterns("*.jpg"))
    settings = tomllib.loads((shop / "shelfcast.toml").read_text())
    alone = {"database": settings["database"], "models": {"rating": settings["models"]["rating"]}}
    (shop / "shelfcast.toml").write_text(tomlkit.dumps(alone))
    assert shelfcast("report", cwd=shop).status == 0
    assert "could not be made" not in page_text(shop)
    assert set(sheets(shop)["Ratings by product"]["Product"]) == set(planted.reviews["sku"])


def test_the_planted_mispricings_are_the_ones_far_out(demo, planted):
    factors = planted.catalog.set_index("sku")["mispricing"]
    furthest = sheets(demo)["Prices outside their range"].set_index("Code").head(2 * (factors != 1).sum())
    assert set(furthest.loc[factors.index[factors < 1], "Against the range"]) == {"Below"}
    assert set(furthest.loc[factors.index[factors > 1], "Against the range"]) == {"Above"}


def test_reviews_planted_with_the_wrong_stars_are_found(demo, planted):
    found = set(sheets(demo)["Words and stars disagree"]["Review id"].astype(int))
    wrong = set(planted.reviews.query("mismatched")["review_id"])
    assert len(found & wrong) >= 0.9 * len(wrong)
    assert len(found) <= 2 * len(wrong)


def test_drivers_recover_the_planted_effects(demo, planted, shelfcast):
    result = shelfcast("score", "price", "--table", "catalog", "--out", "why.csv", "--explain", cwd=demo)
    assert result.status == 0, result.err
    lines = pd.read_csv(demo / "why.csv", index_col="sku").filter(like="driver_").stack().dropna()
    named = lines.str.extract(r"(?P<driver>.*): (?P<percent>[+-]\d+)%").droplevel(1)
    factors = (1 + named["percent"].astype(float) / 100).groupby(named["driver"])
    catalog = planted.catalog.set_index("sku")

    brands = factors.get_group("brand").groupby(catalog["brand"]).median()
    truth = pd.Series({brand: effect.price for brand, effect in effects.BRANDS.items()})
    strong = ["Aldervane", "Marlowick", "Pennywhistle"]
    assert np.allclose(brands[strong], truth[strong] / np.exp(np.log(truth).mean()), rtol=0.08)
    materials = factors.get_group("details.material").groupby(catalog["details"].str.extract('"material": "(\\w+)')[0])
    assert materials.median()["silk"] / materials.median()["polyester"] == pytest.approx(1.45 / 0.75, rel=0.12)
    assert "colour" not in factors.groups or factors.get_group("colour").between(0.95, 1.05).all()


def test_drivers_of_a_row_do_not_depend_on_its_batch(demo, planted):
    model, rows = load(demo / "onnx_models/sell_through"), planted.catalog.iloc[40:60]
    together = drivers(model, rows, demo)
    pd.testing.assert_frame_equal(pd.concat(drivers(model, rows.loc[[row]], demo) for row in rows.index), together)
    pd.testing.assert_frame_equal(drivers(model, rows.head(0), demo), together.head(0))
