"""What is known about the files that shop systems export. `import` and `init` hold no other word of a platform."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal

from shelfcast.columns.meanings import Meaning

Pattern = str
"""For a column's name, as in `meanings`."""
Role = Literal["code", "name", "group", "units", "price", "total", "time", "on_hand"]


@dataclass(frozen=True)
class Family:
    """Rows that belong together, as a product's variants or an order's lines do, and leave cells to one another."""

    shared: Pattern
    """The columns in which a blank cell means the family's value."""
    keys: tuple[Pattern, ...] = ()
    """A row's family is the first of these cells that is filled, without an `id:` in front."""
    starts: tuple[Pattern, str] | None = None
    """Where only their order ties rows together: a column, and its value in the first row of each family."""


@dataclass(frozen=True)
class Layout:
    """One kind of export. What is not said here is found from the columns' names, as in any table."""

    platform: str
    holds: Literal["products", "sales", "stock"]
    signature: tuple[Pattern, ...]
    """A table has this layout if it has all of these columns."""
    family: Family | None = None
    roles: Mapping[Role, Pattern] = field(default_factory=dict)
    """Columns whose names do not say what they hold, or mislead. Several of `on_hand` are summed."""
    only: Mapping[Pattern, tuple[str, ...]] = field(default_factory=dict)
    """Columns, and the values in lower case that a row must have there to count."""
    without: Mapping[Pattern, tuple[str, ...]] = field(default_factory=dict)
    """Columns, and the values of rows that do not count. The empty text stands for a blank."""
    no_amount: Mapping[Pattern, str] = field(default_factory=dict)
    """Columns of numbers, and a pattern of the words that stand in them for none."""
    fallback_id: tuple[Pattern, ...] = ()
    """Together they tell apart products that have no SKU."""
    sold_as: tuple[Pattern, ...] = ()
    """Together they give the name that order lines have for a product: "Jacket - S / Red"."""
    taken_back: Pattern | None = None
    """Units of an order line that were cancelled or refunded."""
    untracked: Pattern | None = None
    """A product's stock count means nothing where this is blank."""

    def meaning(self, role: Role, otherwise: Meaning) -> Meaning:
        return Meaning(self.roles[role]) if role in self.roles else otherwise


_OPTIONS = r"option_\d_value"
_SHOPIFY_PRODUCT = (
    r"title|body_html|description|vendor|(standard(ized)?_|custom_)?(product_)?(type|category)|tags|status|gift_card"
    r"|published(_on_online_store)?|option_\d_name|seo_.*|.*_product_metafields_.*|google_shopping_.*"
)

LAYOUTS = (
    Layout(
        "Shopify",
        "products",
        ("(url_)?handle", "title", "variant_(price|sku)|compare_at_price|option_1_value", "(variant_)?price"),
        Family(_SHOPIFY_PRODUCT, ("(url_)?handle",)),
        without={"(variant_)?price": ("",)},  # such a row only adds a photo
        fallback_id=("(url_)?handle", _OPTIONS),
        sold_as=("title", _OPTIONS),
        untracked="(variant_)?inventory_tracker",
    ),
    Layout(
        "Shopify",
        "sales",
        ("name", "lineitem_quantity", "created_at"),
        Family("(financial|fulfillment)_status|(created|paid|cancelled)_at|location|source|currency", ("name",)),
        roles={"time": "created_at"},
    ),
    Layout(
        "Shopify",
        "stock",
        ("handle", "sku", "location", "available(_not_editable)?"),
        roles={"on_hand": "available(_not_editable)?"},
        no_amount={"(available|on_hand|incoming|committed|unavailable).*": "not stocked"},
    ),
    Layout(
        "Amazon",
        "sales",
        ("date_time", "settlement_id", "type", "sku", "product_sales"),
        only={"type": ("order", "refund", "chargeback refund", "a-to-z guarantee claim")},
    ),
    Layout(
        "Amazon",
        "sales",
        ("settlement_id", "amount_description", "quantity_purchased"),
        roles={"time": "posted_date(_time)?"},
        only={"amount_description": ("principal",)},
    ),
    Layout("Amazon", "sales", ("(amazon_)?order_id", "purchase_date", "item_price"), roles={"total": "item_price"}),
    Layout("Amazon", "products", ("seller_sku", "price", "item_name|asin_1"), roles={"on_hand": "quantity"}),
    Layout(
        "WooCommerce",
        "products",
        ("id", "type", "sku", "regular_price", "parent"),
        Family(
            r"(short_)?description|categories|tags|brands?|images|(weight|length|width|height).*",
            ("parent", "sku", "id"),
        ),
        without={"type": ("variable", "grouped", "variable-subscription")},
        fallback_id=("id",),
        sold_as=("name",),
    ),
    Layout(
        "WooCommerce",
        "sales",
        ("order_(number|id)", "item_cost", "quantity(_refund)?"),
        Family("order_(status|date)", ("order_(number|id)",)),
        roles={"price": "item_cost", "units": "quantity(_refund)?"},
    ),
    Layout(
        "Magento",
        "products",
        ("sku", "price", "store_view_code|attribute_set_code"),
        roles={"on_hand": "qty"},
        only={"store_view_code": ("",)},  # other rows translate a product
        without={"product_type": ("configurable", "bundle", "grouped")},
    ),
    Layout(
        "Magento",
        "sales",
        ("sku", "qty_ordered", "qty_(canceled|refunded)|parent_item_id"),
        roles={"units": "qty_ordered"},
        only={"parent_item_id": ("",)},  # a configurable product's line is written twice
        taken_back="qty_(canceled|refunded)",
    ),
    Layout(
        "Square",
        "products",
        ("token|reference_handle", "item_name", "variation_name", "price"),
        roles={"group": "item_name", "on_hand": "current_quantity.*"},
        no_amount={"price": "variable"},
        fallback_id=("item_name", "variation_name"),
        sold_as=("item_name", "variation_name"),
    ),
    Layout(
        "Square",
        "sales",
        ("date", "item", "qty", "(gross|net)_sales"),
        roles={"name": "item"},
        sold_as=("item", "price_point_name"),
    ),
    Layout(
        "Lightspeed",
        "products",
        ("handle", "sku", "supply_price", "retail_price"),
        Family("name|description|(product_)?(type|category)|tags|(brand|supplier)_name", ("handle",)),
        roles={"on_hand": "inventory_.*"},
    ),
    Layout(
        "Lightspeed",
        "sales",
        ("receipt_number", "line_type", "sku"),
        Family("date|status|register|outlet", ("receipt_number",)),
        roles={"name": "details"},
        only={"line_type": ("sale line",)},
        without={"status": ("saved", "parked")},
    ),
    Layout(
        "Lightspeed",
        "products",
        ("system_id", "custom_sku", "item", "price"),
        roles={"on_hand": "qty"},
        fallback_id=("system_id",),
        sold_as=("item",),
    ),
    Layout("Lightspeed", "sales", ("date", "description", "qty", "retail", "subtotal"), roles={"price": "retail"}),
    Layout(
        "Etsy",
        "products",
        ("title", "price", "currency_code", "materials|image_1"),
        roles={"code": "title", "on_hand": "quantity"},  # its SKU column lists those of all variations
    ),
    Layout("Etsy", "sales", ("sale_date", "item_name", "listing_id"), roles={"code": "item_name"}),
    Layout(
        "eBay",
        "products",
        ("item_number", "title", "available_quantity", "(start|current)_price"),
        Family("title|e_bay_category.*|condition|(start|current)_price", ("item_number",)),
        roles={"group": "item_number"},
        fallback_id=("item_number", "variation_details"),
        sold_as=("title",),
    ),
    Layout(
        "eBay",
        "sales",
        ("item_number", "item_title", "sold_for"),
        Family("sale_date|paid_on_date", ("order_number", "sales_record_number")),
        without={"item_number": ("",)},  # such a row sums up an order of several items
    ),
    Layout(
        "BigCommerce",
        "products",
        ("item(_type)?", "(product_)?id", "(product_code_)?sku", "price", "current_stock(_level)?"),
        Family(
            "(product_)?(name|description|type|weight)|brand_(name|id)|categor(y|ies)|(cost_)?price",
            starts=("item(_type)?", "product"),
        ),
        without={"item(_type)?": ("image", "video", "rule")},
        no_amount={".*price|.*weight": r"\[.*"},  # a rule, such as [ADD]5
        fallback_id=("(product_)?id",),
    ),
    Layout(
        "PrestaShop",
        "products",
        ("(product_)?id", "reference", "price_tax_(in|ex)cl(uded)?"),
        roles={"price": "price_tax_(in|ex)cl(uded)?", "on_hand": "quantity"},
        fallback_id=("(product_)?id",),
        sold_as=("name",),
    ),
    Layout(
        "PrestaShop",
        "sales",
        ("id_order", "product_reference", "product_quantity"),
        taken_back="product_quantity_refunded",
    ),
)

NO_VARIANT = "Default Title"
"""Shopify's option for a product that has none."""
STATUS_PREFIXES = ("wc-",)
"""What WooCommerce's database puts before a status."""
VOID_CODES = {"current_state": ("6", "8")}
"""Orders whose status is a number, and those that do not count: in PrestaShop, cancelled and payment error."""


def layout_of(columns: Collection[str]) -> Layout | None:
    return next((layout for layout in LAYOUTS if all(Meaning(each).find(columns) for each in layout.signature)), None)
