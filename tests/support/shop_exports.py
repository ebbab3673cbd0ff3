"""One small synthetic shop, written out as each shop system lays out its products and orders."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta

GOODS = {"Jacket": 120.0, "Scarf": 22.5, "Boot": 90.0, "Shirt": 40.0}
STYLES = [(f"{wood} {kind}", kind) for wood in ("Alder", "Birch", "Cedar") for kind in GOODS]


@dataclass(frozen=True)
class Variant:
    style: int
    size: str

    @property
    def number(self):
        return 500 + 3 * self.style + "SL".index(self.size)

    @property
    def sku(self):
        return f"A{self.style}-{self.size}"

    @property
    def title(self):
        return STYLES[self.style][0]

    @property
    def name(self):
        return f"{self.title} - {self.size}"

    @property
    def kind(self):
        return STYLES[self.style][1]

    @property
    def price(self):
        return GOODS[self.kind]

    @property
    def is_first(self):
        return self.size == "S"


@dataclass(frozen=True)
class Line:
    order: int
    variant: Variant
    units: int

    @property
    def at(self):
        """Late in the evening, when it is already tomorrow in UTC."""
        return datetime(2025, 1, 6, 23, 30) + timedelta(self.order)

    @property
    def is_cancelled(self):
        return self.order % 7 == 3

    @property
    def is_refunded(self):
        return self.order % 7 == 5

    @property
    def total(self):
        return self.units * self.variant.price

    def marked(self, usual, cancelled, refunded):
        return cancelled if self.is_cancelled else refunded if self.is_refunded else usual


VARIANTS = [Variant(style, size) for style in range(len(STYLES)) for size in "SL"]
LINES = [Line(at // 2, VARIANTS[at * 5 % len(VARIANTS)], 1 + at % 5 % 3) for at in range(140)]
NOT_CANCELLED = [line for line in LINES if not line.is_cancelled]
WITH_REFUNDS = [(line, sign) for line in NOT_CANCELLED for sign in (1, -1)[: 1 + line.is_refunded]]
"""For systems that write a refund as a line of its own."""


def net_units(code):
    """By product and day."""
    sold = Counter()
    for line in NOT_CANCELLED:
        sold[code(line.variant), line.at.date()] += line.units * (not line.is_refunded)
    return +sold


def shopify(sku=lambda variant: variant.sku):
    products = ["Handle,Title,Vendor,Type,Option1 Value,Variant SKU,Variant Inventory Qty,Variant Price,Image Src"]
    for v in VARIANTS:
        shared = f"{v.title},Acme,{v.kind}" if v.is_first else ",,"
        products += [f"style-{v.style},{shared},{v.size},{sku(v)},5,{v.price},"]
        products += [f"style-{v.style},,,,,,,,https://example.com/a.jpg"] * (not v.is_first)
    orders = ["Name,Financial Status,Created at,Lineitem quantity,Lineitem name,Lineitem price,Lineitem sku,Total"]
    for at, line in enumerate(LINES):
        v, status = line.variant, line.marked("paid", "voided", "refunded") * (at % 2 == 0)
        orders += [f"#{line.order},{status},{line.at} -0500,{line.units},{v.name},{v.price},{sku(v)},"]
    return products, orders


def amazon_transactions():
    orders = [
        '"Amounts are in USD"',
        "date/time,settlement id,type,order id,sku,description,quantity,product sales,total",
    ]
    for line, sign in WITH_REFUNDS:
        v, kind, money = line.variant, "Order" if sign > 0 else "Refund", sign * line.total
        orders += [
            f'"{line.at:%b %d, %Y %I:%M:%S %p} PST",9,{kind},{line.order},{v.sku},{v.name},{line.units},{money},1'
        ]
    orders += ['"Jan 9, 2025 1:00:00 PM PST",9,Adjustment,,A1-S,Reimbursement,4,0,80']
    return None, [*orders, '"Jan 9, 2025 1:00:00 PM PST",9,Transfer,,,To account,,0,-900']


def amazon_orders():
    products = [
        "item-name,seller-sku,price,quantity,zshop-category1",
        *(f"{v.name},{v.sku},{v.price},5,{v.kind}" for v in VARIANTS),
    ]
    orders = ["amazon-order-id,purchase-date,order-status,product-name,sku,quantity,item-price,shipping-price"]
    for line in LINES:
        v, status = line.variant, line.marked("Shipped", "Cancelled", "Cancelled")
        orders += [f"{line.order},{line.at.isoformat()}-08:00,{status},{v.name},{v.sku},{line.units},{line.total},4"]
    return products, orders


def woocommerce():
    products = ["ID,Type,SKU,Name,In stock?,Stock,Sale price,Regular price,Categories,Parent"]
    for v in VARIANTS:
        products += [f"{v.number},variation,{v.sku},{v.name},1,5,,{v.price},,id:{v.style}"]
        products += [f"{v.style},variable,,{v.title},1,'-1,,,{v.kind},"] * (not v.is_first)
    orders = ["Order Number,Order Status,Order Date,SKU,Item #,Item Name,Quantity (- Refund),Item Cost"]
    for line in LINES:
        v, status = line.variant, line.marked("wc-completed", "wc-cancelled", "wc-refunded")
        orders += [f"{line.order},{status},{line.at},{v.sku},1,{v.name},{line.units},{v.price}"]
    return products, orders


def magento():
    products = ["sku,store_view_code,product_type,name,categories,price,base_image,qty,is_in_stock"]
    for v in VARIANTS:
        products += [f"{v.sku},,simple,{v.name},{v.kind},{v.price},/a/{v.sku}.jpg,5,1", f"{v.sku},fr,simple,Veste,,,,,"]
        products += [f"A{v.style},,configurable,{v.title},{v.kind},{v.price},,0,1"] * v.is_first
    orders = ["item_id,parent_item_id,created_at,sku,name,qty_ordered,qty_canceled,qty_refunded,price,row_total"]
    for at, line in enumerate(LINES):
        v, back = line.variant, f"{line.units * line.is_cancelled},{line.units * line.is_refunded}"
        orders += [f"{2 * at},,{line.at},{v.sku},{v.title},{line.units},{back},{v.price},{line.total}"]
        orders += [f"{2 * at + 1},{2 * at},{line.at},{v.sku},{v.name},{line.units},0,0,{v.price},0"]
    return products, orders


def square():
    products = ["Token,Item Name,Variation Name,SKU,Category,Price,Current Quantity High St,Current Quantity Market"]
    products += [f"T{v.number},{v.title},{v.size},,{v.kind},{v.price},2,3" for v in VARIANTS]
    orders = ["Date,Time,Category,Item,Qty,Price Point Name,SKU,Gross Sales,Net Sales,Event Type"]
    for line, sign in WITH_REFUNDS:
        v, money, kind = line.variant, f"{'-' * (sign < 0)}${line.total}", "Payment" if sign > 0 else "Refund"
        orders += [f"{line.at:%Y-%m-%d,%X},{v.kind},{v.title},{sign * line.units},{v.size},,{money},{money},{kind}"]
    orders += ["2025-01-09,10:00:00,None,Custom Amount,1,,,$5.00,$5.00,Payment"]
    return [*products, "T9,Repair,Regular,,,variable,,"], orders


def lightspeed():
    products = ["id,handle,sku,name,type,supply_price,retail_price,supplier_name,inventory_Main_Outlet"]
    products += [f"u{v.number},h{v.style},{v.sku},{v.title},{v.kind},9,{v.price},Acme,5" for v in VARIANTS]
    orders = ["Date,Receipt Number,Line Type,Quantity,Subtotal,Total,Details,Status,Sku"]
    for at, line in enumerate(LINES):
        v, status = line.variant, line.marked("CLOSED", "VOIDED", "SAVED")
        orders += [f"{line.at},{line.order},Sale,7,300,330,2 items,{status},"] * (at % 2 == 0)
        orders += [f"{line.at},{line.order},Sale Line,{line.units},{line.total},{line.total * 1.1},{v.name},,{v.sku}"]
    return products, orders


def etsy():
    products = [
        "TITLE,PRICE,CURRENCY_CODE,QUANTITY,MATERIALS,SKU",
        *(f"{v.name},{v.price},USD,5,{v.kind}," for v in VARIANTS),
    ]
    orders = ["Sale Date,Item Name,Buyer,Quantity,Price,Item Total,Listing ID,SKU"]
    for line in NOT_CANCELLED:
        v = line.variant
        orders += [f"{line.at:%m/%d/%y},{v.name},Ada,{line.units},{v.price},{line.total},{v.number},"] * (
            not line.is_refunded
        )
    return products, orders


def ebay():
    products = ["Item number,Title,Custom label (SKU),Available quantity,Start price,eBay category 1 name"]
    products += [f"{v.number},{v.name},{v.sku},5,{v.price},{v.kind}" for v in VARIANTS]
    orders = ["", "Order Number,Item Number,Item Title,Custom Label,Quantity,Sold For,Total Price,Sale Date", ",,,,,,,"]
    for at, line in enumerate(LINES):
        v = line.variant
        if not (line.is_cancelled or line.is_refunded):
            orders += [f"{line.order},,,,7,$300.00,$310.00,{line.at:%b-%d-%y}"] * (at % 2 == 0)
            orders += [f"{line.order},{v.number},{v.name},{v.sku},{line.units},${v.price},,"]
    return products, [*orders, "", "150,record(s) downloaded,from Jan-06-25", "Seller ID : ada"]


def bigcommerce():
    products = ["Item,ID,Name,SKU,Price,Categories,Current Stock"]
    for v in VARIANTS:
        products += [f"Product,{v.style},{v.title},,{v.price},{v.kind},0", f"Image,9{v.style},,,,,"] * v.is_first
        products += [f"Variant,{v.number},,{v.sku},,,5"]
    orders = ["Order ID,Order Date,Order Status,Product SKU,Product Qty,Product Unit Price"]
    for line in LINES:
        v, status = line.variant, line.marked("Shipped", "Incomplete", "Refunded")
        orders += [f"{line.order},{line.at:%d/%m/%Y},{status},{v.sku},{line.units},{v.price}"]
    return products, orders


def prestashop():
    products = ["Product ID;Name;Reference;Category;Price (tax excl.);Quantity;Status"]
    products += [f"{v.number};{v.name};{v.sku};{v.kind};{v.price};5;1" for v in VARIANTS]
    orders = [
        "id_order;date_add;current_state;product_reference;product_quantity;product_quantity_refunded;product_price"
    ]
    for line in LINES:
        v, back = line.variant, line.units * line.is_refunded
        orders += [f"{line.order};{line.at};{line.marked(5, 6, 7)};{v.sku};{line.units};{back};{v.price}"]
    return products, orders


def unknown_web_shop():
    """Only an order's first line has its date and status, and only a product's first variant its title."""
    products = ["Style code,Title,Category,SKU,Price,Stock"]
    for v in VARIANTS:
        products += [f"S{v.style},{f'{v.title},{v.kind}' if v.is_first else ','},{v.sku},{v.price},5"]
    orders = ["Order ID,Order date,Status,SKU,Quantity,Line total"]
    for at, line in enumerate(LINES):
        heading = "," if at % 2 else f"{line.at},{line.marked('Sent', 'Cancelled by customer', 'Refunded')}"
        orders += [f"{line.order},{heading},{line.variant.sku},{line.units},{line.total}"]
    return products, orders


def unknown_till():
    """Its "Price" is the line's total, its refunds have a positive quantity, and it knows products by name."""
    products = ["Product name,Department,Price,On hand", *(f"{v.name},{v.kind},{v.price},5" for v in VARIANTS)]
    orders = ["Date,Transaction type,Product name,Qty,Price"]
    for line, sign in WITH_REFUNDS:
        orders += [f"{line.at},{'Sale' if sign > 0 else 'Return'},{line.variant.name},{line.units},{line.total}"]
    return products, orders
