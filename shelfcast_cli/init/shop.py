"""Which table is the catalog, and which hold its sales, returns, deliveries, stock and reviews."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from shelfcast_cli.init import vocabulary as called
from shelfcast_cli.init.survey import Link, Table, link, product_link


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


@dataclass(frozen=True)
class Shop:
    catalog: Table | None = None
    """Without a table of products, this is the sales table itself."""
    parent: Link | None = None
    """Where the catalog lists variants: their products."""
    sales: Lines | None = None
    returns: Lines | None = None
    """Its `product` may link to the line that was sold."""
    receipts: Lines | None = None
    stock: Lines | None = None
    reviews: Table | None = None


def find_shop(tables: list[Table]) -> Shop:
    catalogs = _catalogs(tables)
    sold = ((catalog, _sales(tables, catalog)) for catalog in catalogs)
    catalog, sales = next((pair for pair in sold if pair[1]), (next(iter(catalogs), None), None))
    if catalog is None and (sales := _sales(tables, None)):
        catalog = sales.table
    reviews = _reviews([table for table in tables if table is not catalog])
    if catalog is None:
        return Shop(reviews=reviews)
    parent = _parent(catalog, catalogs)
    if sales is None:
        return Shop(catalog, parent, reviews=reviews)

    def lines(pattern: str, units: Sequence[str], times: Sequence[str]) -> Iterator[Lines]:
        for table in tables:
            if table not in (catalog, sales.table) and table.is_named(pattern) and (quantity := table.number(units)):
                line_sold = link(table, sales.table) if pattern == called.RETURNS else None
                if product := line_sold or _product(table, catalog, sales):
                    yield _lines(tables, table, product, quantity, times)

    receipts = lines(called.RECEIPTS, called.RECEIVED, called.DELIVERED)
    return Shop(
        catalog,
        parent,
        sales,
        returns=next((each for each in lines(called.RETURNS, called.UNITS, [called.ANY_TIME]) if each.time), None),
        receipts=next((each for each in receipts if each.time and not _is_to_customers(each, sales)), None),
        stock=next(lines(called.STOCK, (called.ON_HAND, "available", *called.UNITS), called.COUNTED), None),
        reviews=reviews,
    )


def _catalogs(tables: list[Table]) -> list[Table]:
    """The tables that may be the catalog, the likeliest first."""
    trade = "|".join((*called.SALES, called.RETURNS, called.RECEIPTS, called.REVIEWS, called.NO_TRADE))

    def may_be(table: Table) -> bool:
        if table.is_named(trade) and (not table.is_named(called.CATALOG[0]) or table.number(called.UNITS)):
            return False
        if table.number(called.UNITS) and table.time(called.SOLD[:1]):
            return False
        has_target = table.number(called.PRICE) or table.number(called.UNITS_SOLD)
        return bool((table.rank(called.CATALOG) or has_target) and table.key)

    found = [table for table in tables if may_be(table)]
    named = [table for table in found if table.rank(called.CATALOG)]

    def likelihood(table: Table) -> tuple[bool, bool, bool, int, int]:
        priced = table.number(called.PRICE) is not None
        lists_variants = priced and _parent(table, named) is not None
        return table in named, not table.is_view, lists_variants, table.rank(called.CATALOG) + priced, len(table.sample)

    return sorted(found, key=likelihood, reverse=True)


def _parent(variants: Table, catalogs: list[Table]) -> Link | None:
    links = (link(variants, other) for other in catalogs if other.rank(called.CATALOG))
    return next((found for found in links if found and found.column != variants.key), None)


def _sales(tables: list[Table], catalog: Table | None) -> Lines | None:
    other_trade = "|".join((called.RETURNS, called.FROM_SUPPLIERS, called.STOCK, called.NO_TRADE))

    def may_be(table: Table) -> bool:
        if table is catalog or table.is_named(other_trade):
            return False
        priced = not table.is_named(called.RECEIPTS) and table.named(called.ANY_PRICE)
        return bool(
            table.rank(called.SALES) or ((priced or table.named(called.CUSTOMER)) and table.number(called.UNITS))
        )

    def unlikelihood(table: Table) -> tuple[bool, bool, int]:
        return not table.number(called.UNITS), table.is_view, -table.rank(called.SALES)

    for table in sorted(filter(may_be, tables), key=unlikelihood):
        code = table.find([called.PRODUCT_CODE])
        product = product_link(table, catalog) if catalog else Link(code, table, code) if code else None
        if product and (sales := _lines(tables, table, product, table.number(called.UNITS), called.SOLD)).time:
            return sales
    return None


def _product(table: Table, catalog: Table, sales: Lines) -> Link | None:
    if catalog is not sales.table:
        return product_link(table, catalog)
    code = table.find([called.PRODUCT_CODE])
    return Link(code, catalog, sales.product.key) if code else None


def _lines(tables: list[Table], table: Table, product: Link, quantity: str | None, times: Sequence[str]) -> Lines:
    header = None if times == called.COUNTED else _header(tables, table, product, times)
    for pattern in times:
        if time := table.time([pattern]):
            return Lines(table, product, quantity, time, header)
        if header and (time := header.parent.time([pattern])):
            return Lines(table, product, quantity, time, header, dated_by_header=True)
    return Lines(table, product, quantity, None)


def _header(tables: list[Table], lines: Table, product: Link, times: Sequence[str]) -> Link | None:
    """The dated document, such as an order, that the lines belong to. Never the customer, whose row has dates too."""
    documents = "|".join((*called.SALES, called.RETURNS, called.RECEIPTS))
    for table in tables:
        if table is not product.parent and table.is_named(documents) and not table.named(called.PRODUCT_CODE):
            same_trade = table.is_named(called.RETURNS) == lines.is_named(called.RETURNS)
            if same_trade and (found := link(lines, table)) and table.time(times):
                return found
    return None


def _is_to_customers(lines: Lines, sales: Lines) -> bool:
    """Till receipts and home deliveries are no goods coming in."""
    tables = [lines.table, *([lines.header.parent] if lines.header else [])]
    orders = sales.header.parent if sales.header else None
    return any(table.named(called.CUSTOMER) or table is orders for table in tables)


def _reviews(tables: list[Table]) -> Table | None:
    for table in sorted(tables, key=lambda table: not table.is_named(called.REVIEWS)):
        looks_like_reviews = table.is_named(called.REVIEWS) or table.named(called.REVIEW_TEXT)
        if looks_like_reviews and table.stars():
            return table
    return None
