"""The catalog as the models will see it: a table, variants joined to their products, or what order lines name."""

from dataclasses import dataclass

from shelfcast.columns import meanings
from shelfcast.columns.meanings import Meaning
from shelfcast_cli.init.order_lines import line_kind
from shelfcast_cli.init.shop import Shop
from shelfcast_cli.init.sql import Alias, select_sql
from shelfcast_cli.init.survey import Link, Table

FEWEST_GROUPS = 20


@dataclass(frozen=True)
class Products:
    origin: str
    table: Table
    id: str
    price: str | None = None
    units_sold: str | None = None
    launched: str | None = None
    buy: str | None = None
    style: str | None = None
    level: str | None = None

    def named(self, meaning: Meaning) -> list[str]:
        """In the table's order, without the columns that have a part to play."""
        parts = (self.id, self.style, self.level, self.price)
        return [name for name in self.table.columns if meaning.fits(name) and name not in parts]


def listed_products(shop: Shop) -> Products | None:
    if (catalog := shop.catalog) is None:
        return None
    key = shop.sales.product.key if shop.sales and shop.sales.product.parent is catalog else catalog.product_key or ""
    origin, table, level = catalog.origin, catalog, None
    if shop.parent:
        origin += f', joined to "{shop.parent.parent.name}"'
        table, level = catalog.through(_with_parent(catalog, shop.parent)), shop.parent.column
    return Products(
        origin,
        table,
        key,
        price=catalog.price(),
        units_sold=catalog.number(meanings.UNITS_SOLD),
        launched=table.time(meanings.LAUNCHED),
        buy=catalog.number(meanings.BUY),
        style=level or _style(catalog, key),
        level=level,
    )


def sold_products(shop: Shop) -> Products | None:
    """Where no catalog lists them. No price: what a product went on to sell for is not known before its launch."""
    if shop.sales is None or shop.sales.product.parent is shop.catalog:
        return None
    sales, code = shop.sales.table, shop.sales.product.key
    line, kind = Alias(sales, "line"), line_kind(sales)
    titles = [title for title in [sales.title()] if title]
    groups = sales.named(meanings.CATEGORY | meanings.BRAND | meanings.SUPPLIER)
    described = [name for name in (*titles, *groups) if name not in (code, kind) and _describes(sales, name, code)]
    columns = [line[code], *(f"MAX({line[column]}) AS {line.quoted(column)}" for column in described)]
    query = f"{select_sql(columns, [str(line)], [f'{line[code]} IS NOT NULL'])}\nGROUP BY {line[code]}"
    return Products(f"the products that appear in {sales.origin}", sales.through(query), code)


def _describes(sales: Table, column: str, code: str) -> bool:
    """Whether a column stays with the product, unlike an order's number or a buyer's name."""
    values_each = sales.sample.groupby(code)[column].agg(["nunique", "count"]).query("count > 2")["nunique"]
    return sales.share_filled(column) > 0 and not values_each.mean() > 1.5


def _style(catalog: Table, key: str) -> str | None:
    def holds_families(column: str) -> bool:
        """Many small ones, unlike a "style" that is casual or formal."""
        cells = catalog.sample[column].dropna()
        fewest = 1 if catalog.layout else max(FEWEST_GROUPS, len(cells) / 20)
        return column != key and fewest <= cells.nunique() < len(cells)

    return catalog.find(catalog.role("group", meanings.PARENT), holds_families)


def _with_parent(variants: Table, link: Link) -> str:
    """A query of variants with their product's columns."""
    variant = Alias(variants, "variant")
    product, join = variant.joined(link, "product", "LEFT JOIN")
    taken = {column.casefold() for column in variants.columns}
    names = {name: f"product_{name}" if name.casefold() in taken else name for name in link.parent.columns}
    names = {name: new for name, new in names.items() if name != link.key and new.casefold() not in taken}
    inherited = [product[name] + f" AS {product.quoted(new)}" * (new != name) for name, new in names.items()]
    return select_sql(["variant.*", *inherited], [str(variant), join])
