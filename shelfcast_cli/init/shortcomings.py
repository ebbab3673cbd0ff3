"""What `init` says of the tables that it could not use."""

from collections.abc import Iterator

from shelfcast.columns import meanings, values
from shelfcast.columns.meanings import Meaning
from shelfcast_cli.init.shop import SALE_TIMES, Shop, may_be_sales
from shelfcast_cli.init.survey import Table

MOST_TABLES = 15


def nothing_found(tables: list[Table]) -> str:
    if not tables:
        return "The database has no tables. Load some with `shelfcast import`."
    lines = [f'  "{table.name}" {_lacks(table)}.' for table in tables[:MOST_TABLES]]
    lines += [f"  There are {len(tables) - MOST_TABLES:,} more tables."] * (len(tables) > MOST_TABLES)
    return "\n".join(
        ["No table can be forecast from. Rename or correct the columns, or write the settings by hand.", *lines]
    )


def unused_sales(tables: list[Table], shop: Shop) -> Iterator[str]:
    if shop.sales is None:
        for table in tables:
            if table is not shop.catalog and may_be_sales(table) and (lacks := _as_sales(table)):
                yield f'"{table.name}" is not used as order lines, since it lacks {lacks}.'
        return
    for table in tables:
        if table.holds == "sales" and table is not shop.sales.table:
            yield f"The order lines in {table.origin} are not used. Add them to the query in [sales] with UNION ALL."
    if shop.catalog and shop.sales.product.parent is not shop.catalog:
        sold = _example(shop.sales.table, shop.sales.product.column)
        yield (
            f"No code in {sold} matches one in {_example(shop.catalog, shop.catalog.product_key or '')}. Until they "
            "are spelled alike and `init` is run again, demand is forecast from the order lines alone."
        )


def _example(table: Table, column: str) -> str:
    return f'column "{column}" of "{table.name}" (such as "{min(table.codes(column), default="")[:40]}")'


def _lacks(table: Table) -> str:
    if not len(table.sample):
        return "has no rows that this login may read"
    as_catalog = [
        "" if table.product_key else "an id that tells its rows apart",
        "" if table.price() or table.number(meanings.UNITS_SOLD) else _named("a price", table, meanings.PRICE),
    ]
    stars = "a name such as reviews" if table.stars() else _named("stars from 0 to 10", table, meanings.STARS)
    return (
        f"lacks, as a catalog, {_listed(as_catalog) or 'a name such as products'}; "
        f"as order lines, {_as_sales(table) or 'a name such as sales'}; as reviews, {stars}"
    )


def _as_sales(table: Table) -> str:
    return _listed(
        [
            "" if table.product_codes or table.title() else "a product's code",
            "" if table.units() else _named("a quantity", table, meanings.UNITS),
            "" if table.time(SALE_TIMES) else _named("a date", table, meanings.DATE),
        ]
    )


def _named(what: str, table: Table, meaning: Meaning) -> str:
    """With the column that has the right name and the wrong content, if there is one."""
    if (column := table.find(meaning)) is None:
        return what
    try:
        cells = table.sample[column].set_axis(range(1, len(table.sample) + 1))
        (values.days if meaning is meanings.DATE else values.numbers)(cells)
    except values.CellError as error:
        return f"{what} ({str(error).removesuffix('.')})"
    return f'{what} ("{column}" holds none)'


def _listed(parts: list[str]) -> str:
    return " and ".join(filter(None, parts))
