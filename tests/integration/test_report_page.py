"""The page in a real browser: at a desk, on a phone, by keyboard and on paper."""

import io
import shutil
from datetime import datetime, timedelta

import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from report_reading import (
    HOSTILE_CATEGORY,
    HOSTILE_NAMES,
    LONG_NAME,
    MONDAY,
    SUPPLIERS,
    TEA,
    after_a_night,
    change,
    query,
    sheets,
)

from shelfcast_reports.render import photos
from shelfcast_reports.sections import products

expect.set_options(timeout=30_000)  # as long as any other wait, for a busy machine

MENU = ["Overview", "This week", "Orders", "New range", "Pricing", "Products", "Trust", "Data"]
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True}
REORDERS = "SELECT * FROM shelfcast_decisions WHERE action = 'reorder'"


@pytest.fixture(scope="module")
def shop(tmp_path_factory, shelfcast):
    return after_a_night(tmp_path_factory.getbasetemp(), shelfcast)


@pytest.fixture(scope="module")
def browser(require):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=require("chromium"))


@pytest.fixture
def open_report(browser, shop):
    """Whatever a test does, the page must log no error, raise no dialog and ask for nothing."""
    trouble = []

    def open_(tab="overview", folder=shop, now=None, **device):
        page = browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"], **device).new_page()
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error.message))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))
        if now:
            page.clock.set_fixed_time(now)
        page.goto(f"{(folder / 'reports/index.html').as_uri()}#{tab}")
        return drawn(page) if device.get("java_script_enabled", True) else page

    yield open_
    for context in browser.contexts:
        context.close()
    assert trouble == []


def drawn(page):
    page.wait_for_selector("main[aria-busy=false]")
    return page


def go_to(page, title):
    page.locator("nav").get_by_role("link", name=title).click()
    expect(page.locator("nav [aria-current]")).to_have_text(title)
    return drawn(page)


def panel(page, title):
    return page.locator(".panel:visible", has=page.get_by_text(title, exact=True).and_(page.locator("h3, dt")))


def cells(table, title):
    return table.locator(f"td[data-label={title!r}]")


def saved(page, table):
    with page.expect_download() as download:
        table.get_by_role("button", name="Save CSV").click()
    return pd.read_csv(download.value.path(), dtype={"Code": str, "Product": str}, encoding="utf-8-sig")


def test_every_section_is_a_click_away_and_says_what_the_workbook_says(shop, open_report):
    page, book = open_report(), sheets(shop)
    assert page.locator("nav a").all_inner_texts() == MENU
    written = open_report(java_script_enabled=False).locator("main span[data-part]").all_inner_texts()
    for title in MENU:
        go_to(page, title)
        assert page.locator("figure:visible svg").count() == page.locator("figure:visible").count()
        for table in page.locator(".list:visible:has(table)").all():
            sheet = book[table.locator("h3").inner_text().replace(":", "").replace("'", "")[:31].strip()]
            expect(table.get_by_role("status")).to_contain_text(str(len(sheet)))
    assert page.locator("main span[data-part]").all_text_contents() == written
    weeks = saved(go_to(page, "This week"), panel(page, "The coming weeks")).drop(columns="Week of")
    pd.testing.assert_frame_equal(weeks, book["The coming weeks"].drop(columns="Week of"), atol=0.02, check_dtype=False)


def test_a_card_opens_the_list_that_it_counts(shop, open_report):
    page, stored = open_report(), query(shop, REORDERS)
    card = page.locator(".card", has_text="Reorder")
    expect(card).to_contain_text(f"{stored['units'].sum():,.0f} units")
    expect(card).to_contain_text(f"in {len(stored)} lines")
    card.get_by_role("link", name="See all").click()
    table = panel(page, "What to reorder")
    expect(table).to_be_focused()
    expect(table).to_be_in_viewport()
    expect(table.get_by_role("status")).to_have_text(f"Showing 10 of {len(stored)}.")
    assert saved(page, table)["Order"].sum() == stored["units"].sum()


def test_one_filter_reaches_every_list_total_and_chart(shop, open_report):
    page = open_report("this-week")
    chart = panel(page, "Sales, and the coming weeks").locator("svg")
    whole_shop = chart.inner_html()
    for name, choice in (("Location", "South"), ("Supplier", SUPPLIERS[0]), ("Category", HOSTILE_CATEGORY)):
        page.get_by_role("combobox", name=name).select_option(choice)
    ours = f"store = 'South' AND vendor = '{SUPPLIERS[0]}' AND category = '{HOSTILE_CATEGORY}'"
    last_week = f"day BETWEEN '{MONDAY - timedelta(7)}' AND '{MONDAY - timedelta(1)}'"
    sold = query(shop, f"SELECT * FROM sales JOIN catalog USING (sku) WHERE {ours} AND {last_week}")
    expect(panel(page, "Units last week").locator(".value")).to_have_text(str(sold["units"].sum()))
    assert set(saved(page, panel(page, "What moved most"))["Code"]) == set(sold["sku"])
    assert chart.inner_html() != whole_shop

    stored = query(shop, REORDERS).query("location == 'South' and id in @sold.sku")
    card = go_to(page, "Overview").locator(".card", has_text="Reorder")
    expect(card.locator(".value")).to_have_text(f"{stored['units'].sum():,.0f} units")
    assert sorted(saved(go_to(page, "Orders"), panel(page, "What to reorder"))["Code"]) == sorted(stored["id"])
    page.get_by_role("button", name="Clear filter").click()
    expect(panel(page, "What to reorder").get_by_role("status")).to_contain_text(f"of {len(query(shop, REORDERS))}")


def test_a_list_sorts_finds_and_grows_over_all_its_rows_by_keyboard(shop, open_report):
    page, everything = open_report("products"), sheets(shop)["All products"]
    table = panel(page, "All products")
    shown = cells(table, "Price")
    table.get_by_role("button", name="Price").focus()
    for order in (everything["Price"].nlargest(10), everything["Price"].nsmallest(10)):
        page.keyboard.press("Enter")
        assert shown.all_inner_texts() == [f"£{price:.2f}" for price in order]
    table.get_by_role("button", name="Show more").press("Space")
    expect(shown).to_have_count(60)
    expect(table.locator("tbody tr").nth(10)).to_be_focused()
    table.get_by_role("searchbox").press_sequentially("CAFE 毛")
    expect(table.locator(".name")).to_have_text(["Café 🧶 毛衣"])


def test_a_name_under_most_like_is_no_match(open_report):
    table = panel(open_report("new-range"), "Forecasts for the new range")
    table.get_by_role("searchbox").fill(table.locator(".past .name").first.inner_text())
    expect(table.get_by_role("status")).to_contain_text("Nothing here matches")


def test_any_product_is_found_and_has_one_view_by_keyboard(shop, open_report):
    page = open_report()
    search, view = page.get_by_role("combobox", name="Find a product"), page.get_by_role("dialog")
    search.press_sequentially("tea")
    expect(page.locator("#found b")).to_have_text(["Tea", LONG_NAME])
    page.keyboard.press("Enter")
    expect(view.get_by_role("heading", level=2)).to_have_text("Tea")
    stored = query(shop, f"SELECT * FROM shelfcast_decisions WHERE id = '{TEA}' ORDER BY location")
    expect(cells(panel(page, "What to do"), "Why")).to_have_text(list(stored["reason"]))
    stock = panel(page, "Stock and open orders")
    for title, expected in (("Location", ["North", "South"]), ("In stock", ["20", "20"]), ("On order", ["12", "0"])):
        expect(cells(stock, title)).to_have_text(expected)
    expect(panel(page, "Sold last week").locator(".value")).to_have_text("49")
    expect(view.locator(".legend span")).to_have_text(["Sold", "Forecast", "Planner's figure"])
    page.keyboard.press("Escape")
    expect(search).to_be_focused()

    search.fill("000")
    for key in ("ArrowDown", "Enter"):
        name = page.locator("#found [aria-selected=true] b").inner_text()
        page.keyboard.press(key)
    expect(view.get_by_role("heading", level=2)).to_have_text(name)
    expect(panel(page, "What to do")).to_have_count(0)


def test_hostile_names_stay_text_on_the_page_in_a_file_and_when_copied(open_report):
    page = open_report("new-range")
    table = panel(page, "Forecasts for the new range")
    assert sorted(table.locator(".product .name").all_inner_texts()) == sorted(HOSTILE_NAMES)
    assert any(label.startswith(HOSTILE_CATEGORY[:15]) for label in page.locator("svg text").all_text_contents())
    assert page.locator("main script, main img").count() == 0
    safe = sorted(f"'{name}" if name[0] in "=+" else name for name in HOSTILE_NAMES)
    assert sorted(saved(page, table)["Product"]) == safe
    table.get_by_role("button", name="Copy").click()
    expect(table.get_by_role("status")).to_have_text("Copied 10 rows.")
    copied = pd.read_csv(io.StringIO(page.evaluate("navigator.clipboard.readText()")), sep="\t", dtype=str)
    assert sorted(copied["Product"]) == safe


def test_paper_has_whole_lists_and_names_the_filter(shop, open_report):
    page = open_report("products", viewport={"width": 1030, "height": 740})
    page.get_by_role("combobox", name="Supplier").select_option(SUPPLIERS[0])
    page.emulate_media(media="print")
    ours = query(shop, f"SELECT * FROM catalog WHERE vendor = '{SUPPLIERS[0]}'")
    expect(panel(page, "All products").locator("tbody tr")).to_have_count(len(ours))
    expect(page.get_by_text(f"Only supplier “{SUPPLIERS[0]}”")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 1030


def test_a_phone_has_a_menu_large_targets_and_nothing_cut_off(open_report):
    page = open_report(**PHONE)
    for title in MENU:
        page.get_by_role("button", name="Menu").tap()
        go_to(page, title)
        expect(page.locator("nav")).to_be_hidden()
        targets = page.locator(":is(a, button, input, select):visible")
        sizes = targets.evaluate_all("all => all.map(one => [one.offsetWidth, one.offsetHeight, one.outerHTML])")
        assert [target for *size, target in sizes if min(size) < 44] == []
        cut = "all => all.filter(one => one.scrollWidth > one.clientWidth + 1).map(one => one.outerHTML)"
        assert page.locator(":is(html, td, .name, .value, figure):visible").evaluate_all(cut) == []
        assert all(cell.bounding_box()["width"] > 300 for cell in page.locator("td.product-cell:visible").all())


def test_an_old_report_says_so(open_report):
    expect(open_report().locator("#age")).to_be_hidden()
    expect(open_report(now=datetime.now() + timedelta(3)).locator("#age")).to_contain_text("3 days old")


def test_detail_that_a_large_shop_leaves_out_is_named(shop, tmp_path, shelfcast, monkeypatch, open_report):
    large = shutil.copytree(shop, tmp_path / "shop")
    change(large, "ALTER TABLE catalog ADD photo TEXT; UPDATE catalog SET photo = sku || '.png'")
    for code in query(large, "SELECT sku FROM catalog")["sku"]:
        Image.new("RGB", (8, 8), "teal").save(large / f"{code}.png")
    monkeypatch.setattr(photos, "MOST_PHOTOS", 100)
    monkeypatch.setattr(products, "MOST_BY_LOCATION", 10)
    assert shelfcast("report", cwd=large).status == 0
    page = open_report(folder=large)
    expect(page.locator("footer")).to_contain_text("86 photos of the slowest sellers stay in your catalog")
    page.locator(".card .name").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("all locations are added up. The table shelfcast_weekly has")
    page.wait_for_function("() => document.querySelector('dialog img').naturalWidth === 8")
