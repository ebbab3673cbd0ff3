"""Which table is the catalog, and which hold its sales, returns, deliveries, stock and reviews."""

from collections.abc import Iterator
from dataclasses import dataclass

from shelfcast.columns import meanings
from shelfcast.columns.meanings import Meaning
from shelfcast_cli.init import table_names as called
from shelfcast_cli.init.links import link, product_link
from shelfcast_cli.init.survey import Link, Table

SALE_TIMES = meanings.SOLD_AT | meanings.CREATED_AT | meanings.ANY_TIME
DELIVERY_TIMES = meanings.DELIVERED_AT | meanings.ANY_TIME
COUNT_TIMES = meanings.COUNTED_AT | meanings.ANY_TIME | meanings.UPDATED


@dataclass(frozen=True)
class Lines:
    """A table of units that moved."""

    table: Table
    product: Link
    units: str | None
    """None where each line is one unit."""
    time: str | None
    header: Link | None = None
    """The order or delivery that a line belongs to."""
    dated_by_header: bool = False

    @property
    def dated(self) -> Table:
        return self.header.parent if self.header and self.dated_by_header else self.table


@dataclass(frozen=True)
class Shop:
    catalog: Table | None = None
    parent: Link | None = None
    """Where the catalog lists variants: their products."""
    sales: Lines | None = None
    """Where no catalog lists their products, they link to themselves."""
    returns: Lines | None = None
    """Its `product` may link to the line that was sold."""
    receipts: Lines | None = None
    stock: Lines | None = None
    reviews: Table | None = None


def find_shop(tables: list[Table]) -> Shop:
    catalogs = _catalogs(tables)
    sold = ((catalog, _sales(tables, catalog)) for catalog in catalogs)
    catalog, sales = next((pair for pair in sold if pair[1]), (next(iter(catalogs), None), None))
    others = [table for table in tables if table is not catalog]
    sales = sales or _sales(others, None)
    others = [table for table in others if not sales or table is not sales.table]
    parent = _parent(catalog, catalogs) if catalog else None
    if sales is None:
        return Shop(catalog, parent, reviews=_reviews(others))

    def lines(name: Meaning, units: Meaning, times: Meaning) -> Iterator[Lines]:
        for table in others:
            is_counts = name is called.STOCK and table.holds == "stock"
            if (table.rank(name) or is_counts) and (quantity := table.number(table.role("on_hand", units))):
                line_sold = link(table, sales.table) if name is called.RETURNS else None
                if product := line_sold or product_of(table, sales):
                    yield _lines([] if name is called.STOCK else tables, table, product, quantity, times)

    receipts = lines(called.RECEIPTS, meanings.RECEIVED, DELIVERY_TIMES)
    return Shop(
        catalog,
        parent,
        sales,
        returns=next((each for each in lines(called.RETURNS, meanings.UNITS, meanings.ANY_TIME) if each.time), None),
        receipts=next((each for each in receipts if each.time and not _is_to_customers(each, sales)), None),
        stock=next(lines(called.STOCK, meanings.COUNT, COUNT_TIMES), None),
        reviews=_reviews(others),
    )


def product_of(table: Table, sales: Lines) -> Link | None:
    """How a table refers to the products that are sold."""
    if sales.product.parent is not sales.table:
        return product_link(table, sales.product.parent)
    sold = sales.table.codes(sales.product.key)
    code = next((code for code in table.product_codes if table.codes(code) & sold), None)
    return Link(code, sales.table, sales.product.key) if code else None


def may_be_sales(table: Table) -> bool:
    if table.layout or table.rank(called.RETURNS | called.FROM_SUPPLIERS | called.STOCK | called.NO_TRADE):
        return table.holds == "sales"
    priced = not table.rank(called.RECEIPTS) and table.named(meanings.ANY_PRICE | meanings.LINE_TOTAL)
    return bool(table.rank(called.SALES) or ((priced or table.named(meanings.CUSTOMER)) and table.units()))


def _catalogs(tables: list[Table]) -> list[Table]:
    """The tables that may be the catalog, the likeliest first."""
    trade = called.SALES | called.RETURNS | called.RECEIPTS | called.REVIEWS | called.NO_TRADE

    def may_be(table: Table) -> bool:
        if table.layout:
            return table.holds == "products" and table.product_key is not None
        if table.rank(trade | called.PLANS) and (not table.rank(called.PRODUCTS) or table.units()):
            return bool(
                table.rank(called.PLANS) and not table.time(meanings.PLANNED_FOR) and table.price() and table.key
            )
        if table.units() and table.time(meanings.SOLD_AT):
            return False
        has_target = table.price() or table.number(meanings.UNITS_SOLD)
        return bool((table.rank(called.CATALOG) or has_target) and table.product_key)

    found = [table for table in tables if may_be(table)]
    named = [table for table in found if table.layout or table.rank(called.CATALOG)]

    def likelihood(table: Table) -> tuple[bool, bool, bool, int, int]:
        priced = table.price() is not None
        lists_variants = priced and _parent(table, named) is not None
        return table in named, not table.is_view, lists_variants, table.rank(called.CATALOG) + priced, len(table.sample)

    return sorted(found, key=likelihood, reverse=True)


def _parent(variants: Table, catalogs: list[Table]) -> Link | None:
    links = (link(variants, other) for other in catalogs if other.rank(called.CATALOG) and not variants.layout)
    return next((found for found in links if found and found.column != variants.key), None)


def _sales(tables: list[Table], catalog: Table | None) -> Lines | None:
    def unlikelihood(table: Table) -> tuple[bool, bool, bool, int]:
        return not table.units(), table.is_view, not table.layout, -table.rank(called.SALES)

    for table in sorted((table for table in tables if table is not catalog and may_be_sales(table)), key=unlikelihood):
        code = next(iter(table.product_codes), table.title() if table.units() else None)
        product = product_link(table, catalog) if catalog else Link(code, table, code) if code else None
        if product and (sales := _lines(tables, table, product, table.units(), table.role("time", SALE_TIMES))).time:
            return sales
    return None


def _lines(tables: list[Table], table: Table, product: Link, quantity: str | None, times: Meaning) -> Lines:
    header = _header(tables, table, product, times)
    own, headers = table.time(times), header.parent.time(times) if header else None
    if headers and times.rank(headers) > (times.rank(own) if own else 0):
        return Lines(table, product, quantity, headers, header, dated_by_header=True)
    return Lines(table, product, quantity, own, header)


def _header(tables: list[Table], lines: Table, product: Link, times: Meaning) -> Link | None:
    """The dated document, such as an order, that the lines belong to. Never the customer, whose row has dates too."""
    documents = called.SALES | called.RETURNS | called.RECEIPTS
    for table in tables:
        if table is not product.parent and table.rank(documents) and not table.named(meanings.NAMES_A_PRODUCT):
            same_trade = table.rank(called.RETURNS) == lines.rank(called.RETURNS)
            if same_trade and (found := link(lines, table)) and table.time(times):
                return found
    return None


def _is_to_customers(lines: Lines, sales: Lines) -> bool:
    """Till receipts and home deliveries are no goods coming in."""
    tables = [lines.table, *([lines.header.parent] if lines.header else [])]
    orders = sales.header.parent if sales.header else None
    return any(table.named(meanings.CUSTOMER) or table is orders for table in tables)


def _reviews(tables: list[Table]) -> Table | None:
    for table in sorted(tables, key=lambda table: not table.rank(called.REVIEWS)):
        if (table.rank(called.REVIEWS) or table.named(meanings.REVIEW_TEXT)) and table.stars():
            return table
    return None
