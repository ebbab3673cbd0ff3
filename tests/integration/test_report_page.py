"""The page in a real browser, and what it finds of the things planted in the demo shop."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from report_reading import HOSTILE_CATEGORY, HOSTILE_NAMES, page_text, sheets, write_corner_shop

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


@pytest.fixture(scope="module")
def browser(require):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=require("chromium"))


@pytest.fixture
def open_report(browser):
    """Whatever a test does, the page must log no error, raise no dialog and ask for nothing."""
    page, trouble = browser.new_context(offline=True).new_page(), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error.message))
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))

    def open_(folder):
        page.goto((folder / "reports/index.html").as_uri())
        return page

    yield open_
    page.context.close()
    assert trouble == []


def card(page, title):
    return page.locator(".table", has=page.get_by_role("heading", name=title, exact=True))


def test_every_section_is_a_click_away(demo, open_report):
    page = open_report(demo)
    links = page.locator("nav a")
    assert links.all_inner_texts() == ["Overview", "New range", "In season", "Pricing", "Reviews", "Trust", "Data"]
    for link in links.all():
        link.click()
        expect(page.locator(link.get_attribute("href"))).to_be_in_viewport()
    assert page.locator(".decision h2").all_text_contents() == ["Buy", "Reorder", "Mark down", "Reprice"]
    page.get_by_label("See all: Reprice").click()
    expect(card(page, "Prices to review")).to_be_in_viewport()
    assert page.locator("figure svg").count() == page.locator("figure").count() > 10
    assert page.evaluate("document.images.length && [...document.images].every(image => image.naturalWidth)")


def test_a_table_sorts_filters_and_grows_by_keyboard(demo, open_report):
    page = open_report(demo)
    table, prices = card(page, "Prices to review"), sheets(demo)["Prices to review"]
    shown = table.locator("tbody tr:visible td[data-label='Your price']")
    table.get_by_role("button", name="Your price").focus()
    for order in (prices["Your price"].nlargest(8), prices["Your price"].nsmallest(8)):
        page.keyboard.press("Enter")
        assert shown.all_inner_texts() == [f"${price:.2f}" for price in order]
    table.get_by_role("button", name="Show more").press("Space")
    expect(shown).to_have_count(58)
    table.get_by_role("searchbox").press_sequentially(prices["Code"].iloc[-1].lower())
    expect(shown).to_have_text([f"${prices['Your price'].iloc[-1]:.2f}"])


def test_a_cut_table_says_so_and_is_whole_in_the_workbook(demo, planted, open_report):
    reviewed = planted.reviews["sku"].nunique()
    expect(card(open_report(demo), "Ratings by product")).to_contain_text(f"the first 300 of {reviewed} rows")
    assert len(sheets(demo)["Ratings by product"]) == reviewed


@pytest.mark.parametrize(("width", "media"), [(360, "screen"), (1030, "print")])
def test_nothing_runs_off_a_phone_or_a_sheet_of_paper(demo, open_report, width, media):
    page = open_report(demo)
    page.set_viewport_size({"width": width, "height": 740})
    page.emulate_media(media=media)
    edges = page.locator("td, figure, .decision").evaluate_all(
        "all => all.map(one => one.getBoundingClientRect().right)"
    )
    assert max(edges) <= width


def test_hostile_names_stay_text_on_the_page(tmp_path, shelfcast, open_report):
    write_corner_shop(tmp_path)
    assert shelfcast("run", cwd=tmp_path).status == 0
    page = open_report(tmp_path)
    cells = card(page, "What to buy").locator("td.product").all_inner_texts()
    assert sorted(cell.splitlines()[0] for cell in cells) == sorted(HOSTILE_NAMES)
    assert any(label.startswith(HOSTILE_CATEGORY[:15]) for label in page.locator("svg text").all_text_contents())
    assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)


def test_the_planted_mispricings_are_the_ones_far_out(demo, planted):
    factors = planted.catalog.set_index("sku")["mispricing"]
    standing = sheets(demo)["Prices to review"].set_index("Code")["Against the range"]
    assert set(standing[factors.index[factors < 1]]) == {"Far below"}
    assert set(standing[factors.index[factors > 1]]) == {"Far above"}
    assert standing.str.startswith("Far").sum() <= 2 * (factors != 1).sum()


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
