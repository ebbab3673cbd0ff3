"""Shop systems' exports, from `import` through `init` with nothing edited."""

import os
from collections import Counter
from datetime import date, datetime
from operator import attrgetter

import pandas as pd
import pytest
import shop_exports as exports
from sqlalchemy import select

from shelfcast.data.dataset import read_dataset
from shelfcast.database import connect, read_frame, selectable
from shelfcast.sales.reading import is_excluded
from shelfcast.settings import read_settings

BY_SKU, BY_NAME = attrgetter("sku"), attrgetter("name")


def some_skus(variant):
    return f"'{variant.number}" * (variant.style % 2)


SHOPS = {  # the files, and the code that a product gets
    "Shopify": (exports.shopify(), BY_SKU),
    "Shopify, some SKUs": (exports.shopify(some_skus), lambda variant: some_skus(variant)[1:] or variant.name),
    "Shopify, orders alone": ((None, exports.shopify()[1]), BY_SKU),
    "Amazon transactions": (exports.amazon_transactions(), BY_SKU),
    "Amazon orders": (exports.amazon_orders(), BY_SKU),
    "WooCommerce": (exports.woocommerce(), BY_SKU),
    "Magento": (exports.magento(), BY_SKU),
    "Square": (exports.square(), BY_NAME),
    "Lightspeed": (exports.lightspeed(), BY_SKU),
    "Etsy": (exports.etsy(), BY_NAME),
    "eBay": (exports.ebay(), BY_SKU),
    "BigCommerce": (exports.bigcommerce(), BY_SKU),
    "PrestaShop": (exports.prestashop(), BY_SKU),
    "an unknown web shop": (exports.unknown_web_shop(), BY_SKU),
    "an unknown till": (exports.unknown_till(), BY_NAME),
}


@pytest.fixture
def set_up(shelfcast, tmp_path):
    def run(products, orders, url="sqlite:///shop.db"):
        (tmp_path / "shelfcast.toml").write_text(f'database = "{url}"')
        for table, lines in {"export_1": products, "export_2": orders}.items():
            if lines:
                (tmp_path / f"{table}.csv").write_text("\n".join(lines) + "\n")
                result = shelfcast("import", f"{table}.csv", "--table", table, cwd=tmp_path)
                assert result.status == 0, result.err
        run.result = shelfcast("init", cwd=tmp_path)
        assert run.result.status == 0, run.result.err
        return read_settings(tmp_path / "shelfcast.toml")

    return run


def rows_of(settings, section):
    """Under the names of the section's settings."""
    source, engine = getattr(settings, section), connect(settings.database, settings.folder)
    rows = read_frame(engine, select(selectable(engine, source, section)))
    named = {role: getattr(source, role, None) for role in ("product", "time", "units", "price")}
    return pd.DataFrame({role: rows[column] for role, column in named.items() if column})


def assert_read_rightly(settings, code, has_catalog):
    sold = rows_of(settings, "sales")
    sold = sold[~is_excluded(sold["product"], settings)]
    units = Counter()
    for line in sold.itertuples():
        units[line.product, date.fromisoformat(str(line.time)[:10])] += line.units
    assert {key: count for key, count in units.items() if count} == exports.net_units(code)
    variants = {code(variant): variant for variant in exports.VARIANTS}
    assert sold["price"].tolist() == pytest.approx([variants[product].price for product in sold["product"]])

    weekly = read_dataset(settings, "weekly")
    products = weekly.products.set_index(weekly.id)
    assert set(products.index) - {"Repair - Regular"} == set(variants)
    for product, variant in variants.items():
        described = " ".join(map(str, [product, *products.loc[product]]))
        assert variant.title in described
        assert not has_catalog or variant.kind in set(products.loc[product].astype(str))
    if has_catalog:
        price = read_dataset(settings, "price")
        assert dict(zip(price.ids, price.target, strict=True)) == {key: each.price for key, each in variants.items()}
        assert rows_of(settings, "stock").set_index("product")["units"][list(variants)].tolist() == [5] * len(variants)


@pytest.mark.parametrize("shop", SHOPS)
def test_units_prices_products_and_stock_come_out_right(set_up, shop):
    (products, orders), code = SHOPS[shop]
    assert_read_rightly(set_up(products, orders), code, products is not None)


@pytest.mark.parametrize(
    ("server", "shop"),
    [("postgres_url", "Shopify, some SKUs"), ("postgres_url", "BigCommerce"), ("mariadb_url", "Square")],
)
def test_the_queries_suit_each_server(set_up, request, server, shop):
    (products, orders), code = SHOPS[shop]
    assert_read_rightly(set_up(products, orders, request.getfixturevalue(server)), code, products is not None)


def test_variants_without_a_sku_are_keyed_by_handle_and_option(set_up):
    settings = set_up(exports.shopify(lambda variant: "")[0], None)
    assert settings.models["price"].group == "Handle"
    assert list(read_dataset(settings, "price").ids[:2]) == ["style-0 - L", "style-0 - S"]


def test_an_orders_own_name_and_kind_describe_no_product(set_up):
    products = read_dataset(set_up(*exports.amazon_transactions()), "weekly").products
    assert list(products.columns.drop("units")) == ["sku", "description"]


def test_photos_that_were_not_exported_are_ignored(set_up):
    assert "base_image" in set_up(exports.magento()[0], None).models["price"].ignore


def test_exported_stock_is_as_old_as_its_file(set_up, shelfcast, tmp_path):
    settings = set_up(*exports.shopify())
    os.utime(tmp_path / "export_1.csv", (saved := datetime(2025, 2, 3, 12).timestamp(), saved))
    shelfcast("import", "export_1.csv", "--table", "export_1", "--replace", cwd=tmp_path)
    assert set(rows_of(settings, "stock")["time"].astype(str)) == {"2025-02-03"}


def test_codes_that_match_nothing_are_named(set_up):
    settings = set_up(exports.shopify(lambda variant: f"X{variant.sku}")[0], exports.shopify()[1])
    assert all(part in set_up.result.err for part in ("No code", '"Lineitem sku"', '"A0-L"', '"XA0-L"'))
    assert {"price", "weekly"} <= set(settings.models)
