"""The manual's examples work as they are written."""

import contextlib
import re
import shlex
import tomllib
from pathlib import Path

import pytest

from shelfcast.settings import read_settings
from shelfcast_cli.demo.shop import ALL_MODELS, SMALL_SHOP, make_shop, write_shop

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(language):
    found = [(page, code) for page in PAGES for code in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)]
    return [pytest.param(code, id=page.name) for page, code in found]


@pytest.fixture(scope="module")
def shop(shelfcast, tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    write_shop(folder, products=SMALL_SHOP, method="linear", photos=False, models=ALL_MODELS)
    assert shelfcast("train", cwd=folder).status == 0
    make_shop(SMALL_SHOP, 0).catalog.to_csv(folder / "products.csv", index=False)
    return folder


@pytest.mark.parametrize("code", examples("python"))
def test_python_examples_run(shop, code):
    with contextlib.chdir(shop):
        exec(code, {})


@pytest.mark.parametrize("code", examples("toml"))
def test_settings_examples_are_accepted(tmp_path, code):
    whole = code if "database" in tomllib.loads(code) else f'database = "sqlite:///shop.db"\n{code}'
    (tmp_path / "shelfcast.toml").write_text(whole)
    assert set(read_settings(tmp_path / "shelfcast.toml").models) == set(tomllib.loads(code).get("models", ()))


def test_the_quick_start_leads_from_exports_to_a_report(shelfcast, tmp_path):
    exports = make_shop(SMALL_SHOP, 0)
    exports.catalog[["sku", "title", "brand", "category", "list_price"]].to_csv(tmp_path / "products.csv", index=False)
    exports.sales.to_csv(tmp_path / "orders.csv", index=False)
    commands = re.search(r"<!-- quick start -->\n```sh\n(.*?)```", PAGES[0].read_text(), re.S)[1]
    for command in commands.splitlines():
        result = shelfcast(*shlex.split(command)[1:], cwd=tmp_path)
        assert result.status == 0, result.out + result.err
        if " init" in command:  # the weekly network takes long, and has tests of its own
            config = tmp_path / "shelfcast.toml"
            config.write_text(config.read_text().replace('task = "weekly"', 'task = "weekly"\nmethod = "linear"'))
    assert {path.parent.name for path in tmp_path.glob("onnx_models/*/CURRENT")} == {"price", "sell_through", "weekly"}
    assert "Pricing" in (tmp_path / "reports" / "index.html").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
