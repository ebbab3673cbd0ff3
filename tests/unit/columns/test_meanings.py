import pytest

from shelfcast.columns import meanings

NAMES = {  # the meaning: names that have it, and names that only look as if they did
    "NAME": ("Title, product_name, ProductName, Lineitem name, item-name, Description", "Option1 Name, brand_name"),
    "CATEGORY": ("Category, Categories, Product Type, department_name, product_group", "Tax category, Line Type"),
    "PRICE": (
        "Variant Price, UnitPrice, Regular price, price_usd, MSRP, sellingprice, Price (tax incl.), Sold For",
        "Cost price, Variant Compare At Price, supply_price, total_price, shipping-price, Price Point Name",
    ),
    "COST": ("Cost per item, unit_cost, Default Unit Cost, supply_price, CostPrice", "shipping_cost, margin"),
    "SUPPLIER": ("Vendor, supplier_name, SupplierID, Default Vendor Name", "supplier_price, brand"),
    "BRAND": ("brand_name, Manufacturer, Vendor, details.Brand", "brand_new"),
    "ON_ORDER": ("UnitsOnOrder, on_order_qty, Incoming", "order_qty, reorder_level"),
    "ON_HAND": ("UnitsInStock, Variant Inventory Qty, On hand, Current Stock Level", "StockCode, Low stock amount"),
    "PACK": ("case_pack, CaseSize, order_multiple, pack", "pack_size, packaging"),
    "MINIMUM_ORDER": ("MOQ, min_order_qty", "min_price"),
    "LOCATION": ("Store, location_id, Outlet Name", "store_view_code, stored_at"),
    "PARENT": ("Handle, URL handle, Parent, parent_sku, style_code", "handle_length, transparent"),
    "SKU": (
        "Variant SKU, seller-sku, Custom label (SKU), Product Code/SKU, Reference",
        "parent_sku, Payment Reference",
    ),
    "STARS": ("rating, rating_value, review_score", "rating_code"),
    "DIMENSION": (
        "weight, Weight (kg), product_length_cm, ItemWeight, Variant Grams, depth, volume_ml",
        "discount_depth, sales_volume, heel_height, weighted_discount, description_length",
    ),
    "CODE": ("sku, StockCode, productid, id_product, ean13, Item Number", "number_of_pages, paid"),
    "STRICT_DATE": ("InvoiceDate, created_at, date/time", "sales_to_date, lead_time, units_per_day"),
    "DRAFT_STATUS": ("draft, Coming soon", "active, archived"),
    "ABOUT_TRADE": ("BestSellers Rank, units_sold_ytd, OnHand", "stockings, franking"),
}


@pytest.mark.parametrize("meaning", NAMES)
def test_a_meaning_fits_its_names_and_no_lookalike(meaning):
    names, lookalikes = (listed.split(", ") for listed in NAMES[meaning])
    assert [name for name in names + lookalikes if getattr(meanings, meaning).fits(name)] == names


@pytest.mark.parametrize(
    ("meaning", "columns", "likeliest"),
    [
        ("NAME", "Name, Lineitem name", "Lineitem name"),
        ("NAME", "Description, Title", "Title"),
        ("PRICE", "Sale price, Regular price", "Regular price"),
        ("CATEGORY", "Type, Categories", "Categories"),
        ("PRODUCT_CODE", "Item, SKU", "SKU"),
        ("COST", "price, colour", None),
    ],
)
def test_the_likeliest_column_is_found(meaning, columns, likeliest):
    assert getattr(meanings, meaning).find(columns.split(", ")) == likeliest


def test_a_column_that_fails_the_test_gives_way_to_the_next():
    assert meanings.PRICE.find(["price", "msrp"], lambda column: column != "price") == "msrp"
