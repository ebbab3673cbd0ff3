"""The [sales], [receipts] and [stock] sections: a table where one will do, else a query."""

import textwrap
from dataclasses import dataclass, replace

from shelfcast.columns import meanings
from shelfcast.columns.meanings import Meaning
from shelfcast_cli.init import order_lines
from shelfcast_cli.init.links import share_matched
from shelfcast_cli.init.sections import Section
from shelfcast_cli.init.shop import Lines, Shop
from shelfcast_cli.init.sql import Alias, select_sql
from shelfcast_cli.init.survey import Link, Table

MOSTLY_FILLED = 0.9


@dataclass(frozen=True)
class Reading:
    """The parts of a query that reads movements."""

    line: Alias
    columns: dict[str, str]
    """SQL, by the setting that will name it."""
    tables: list[str]
    conditions: list[str]

    def __str__(self) -> str:
        return select_sql([f"{sql} AS {name}" for name, sql in self.columns.items()], self.tables, self.conditions)

    def with_columns(self, **columns: str) -> Reading:
        return replace(self, columns=self.columns | columns)

    @property
    def settings(self) -> dict[str, str]:
        stored = {self.line[column]: column for column in self.line.table.columns}
        if len(self.tables) > 1 or self.conditions or not stored.keys() >= set(self.columns.values()):
            return {"query": str(self), **{setting: setting for setting in self.columns}}
        return {**self.line.table.source, **{setting: stored[sql] for setting, sql in self.columns.items()}}


def movement_sections(shop: Shop) -> list[Section]:
    if shop.sales is None:
        return []
    stores = stores_of(shop)
    found = [_sales(shop, shop.sales, stores), _receipts(shop.sales, shop.receipts, stores), _stock(shop.sales, shop)]
    return [section for section in found if section]


def stores_of(shop: Shop) -> set[str]:
    """The locations that sales are told apart by. None where stock is not, since a store's order needs its stock."""
    stores = locations_of(shop.sales)
    counted = shop.sales and (shop.stock or _stock_in_catalog(shop.sales))
    return stores if len(stores) > 1 and (not counted or stores & locations_of(shop.stock)) else set()


def locations_of(lines: Lines | None) -> set[str]:
    found = _location(lines) if lines else None
    return found[0].codes(found[1]) if found else set()


def _location(lines: Lines) -> tuple[Table, str] | None:
    for table in [lines.table, *([lines.header.parent] if lines.header else [])]:
        for column in table.named(meanings.LOCATION):
            if table.share_filled(column) >= MOSTLY_FILLED:
                return table, column
    return None


def _sales(shop: Shop, sales: Lines, stores: set[str]) -> Section:
    void = order_lines.void_statuses(shop.returns is not None or order_lines.has_refund_lines(sales))
    reading = _read(sales, sales, bool(stores), void)
    reading = replace(reading, conditions=reading.conditions + order_lines.is_trade(reading.line))
    reading = reading.with_columns(**order_lines.amounts(sales, reading.line))
    about = f"Order lines, from {_origin(sales)}."
    about += " Cancelled and test orders are left out." * bool(reading.conditions)
    about += " No column holds a quantity, so each line counts as one unit." * (sales.units is None)
    if not stores and len(locations_of(sales)) > 1:
        about += " Its locations are summed, since stock is not counted by them."
    if (matched := share_matched(sales.table, sales.product)) < 1 / 2:
        about += f' Only {matched:.0%} of its codes are in "{sales.product.parent.name}".'
    settings = reading.settings
    if shop.returns and not (sales.units and sales.table.has_negatives(sales.units)):
        about += f' Returns come from "{shop.returns.table.name}".'
        query = f"{reading}\nUNION ALL\n{_read_returns(shop.returns, sales, reading)}"
        settings = {"query": query, **{setting: setting for setting in reading.columns}}
    else:
        about += " Refunds count as negative units."
    excluded = order_lines.no_products(sales)
    names = textwrap.shorten(", ".join(dict.fromkeys(excluded.values())), 200, placeholder=" ...")
    about += f" These seem to be no products, and are excluded: {names}." * bool(excluded)
    return Section("sales", about, {**settings, "exclude": list(excluded)})


def _read_returns(returns: Lines, sales: Lines, sold: Reading) -> Reading:
    own = _read(returns, sales, "location" in sold.columns, order_lines.VOID, "back")
    columns = {**dict.fromkeys(sold.columns, "NULL"), **own.columns, "units": f"-ABS({own.columns['units']})"}
    if returns.product.parent is not sales.table or sales.product.parent is sales.table:
        return replace(own, columns=columns)
    # Through the line that was sold, so that a cancelled order's refund goes with it.
    join = f"JOIN {own.line} ON {own.line[returns.product.column]} = {sold.line[returns.product.key]}"
    columns |= {name: sql for name, sql in sold.columns.items() if name in ("product", "location")}
    return Reading(own.line, columns, [*sold.tables, join, *own.tables[1:]], sold.conditions + own.conditions)


def _receipts(sales: Lines, receipts: Lines | None, stores: set[str]) -> Section | None:
    if receipts is None:
        return None
    reading = _read(receipts, sales, bool(stores), order_lines.VOID)
    return Section("receipts", f"Deliveries, from {_origin(receipts)}.", reading.settings)


def _stock(sales: Lines, shop: Shop) -> Section | None:
    stock = shop.stock or _stock_in_catalog(sales)
    if stock is None:
        return None
    table, reading = stock.table, _read(stock, sales, stock is shop.stock, void=())
    shelf = filter(None, (stock.product.column, table.find(meanings.LOCATION) if stock is shop.stock else None))
    if stock.time and (meanings.COUNTED_AT.fits(stock.time) or (stock is shop.stock and table.has_repeats(*shelf))):
        return Section("stock", f"Stock counts, from {_origin(stock)}.", reading.settings)
    if table.layout and stock is not shop.stock:
        reading = _as_exported(reading)
    # Dated by when each row last changed, one store's zero would pass for a sell-out in the past.
    changed = table.time(meanings.UPDATED)
    dated, time = (
        (Alias(replace(table, query=None), "counts"), changed)
        if changed
        else (Alias(sales.dated, "sold"), sales.time or "")
    )
    reading = reading.with_columns(time=f"(SELECT MAX({dated[time]}) FROM {dated})")
    about = f'"{table.name}" has only the latest stock: enough for reorders, but it cannot tell what once sold out.'
    about += f' It is as old as the latest "{changed}".' if changed else " It has no date, so it is taken to be live."
    return Section("stock", about, reading.settings)


def stock_columns(catalog: Table) -> list[str]:
    """A catalog's columns of units on hand, the likeliest first. `in_stock` is often a mere flag."""
    counts = catalog.named(catalog.role("on_hand", meanings.ON_HAND))
    filled = [column for column in counts if len(catalog.numbers(column))]
    return [column for column in filled if not meanings.IN_STOCK.fits(column) or catalog.numbers(column).max() > 1]


def _stock_in_catalog(sales: Lines) -> Lines | None:
    catalog, key = sales.product.parent, sales.product.key
    if catalog is sales.table or not (counts := stock_columns(catalog)):
        return None
    time = catalog.find(meanings.COUNTED_AT, lambda name: not meanings.CREATED_AT.fits(name) and catalog.is_time(name))
    return Lines(catalog, Link(key, catalog, key), counts[0], time)


def _as_exported(reading: Reading) -> Reading:
    """An export may have a count for each store, and a count of 0 for products whose stock is not tracked."""
    line, layout = reading.line, reading.line.table.layout
    assert layout
    if "on_hand" in layout.roles and len(counts := stock_columns(line.table)) > 1:
        reading = reading.with_columns(units=" + ".join(f"COALESCE({line[column]}, 0)" for column in counts))
    tracker = layout.untracked and line.table.find(Meaning(layout.untracked))
    return replace(reading, conditions=[f"{line[tracker]} IS NOT NULL"]) if tracker else reading


def _read(lines: Lines, sales: Lines, located: bool, void: tuple[str, ...], name: str = "line") -> Reading:
    line = Alias(lines.table, name)
    aliases, tables, product = {lines.table: line}, [str(line)], line[lines.product.column]
    if lines.product.parent is sales.product.parent and lines.product.key != sales.product.key:
        catalog, join = line.joined(lines.product, f"{name}_product")
        tables, product = [*tables, join], catalog[sales.product.key]
    conditions = order_lines.not_cancelled(line, void) if void else []
    location = _location(lines) if located else None
    if lines.header:
        header, join = line.joined(lines.header, f"{name}_header")
        valid = order_lines.not_cancelled(header, void)
        if valid or lines.dated_by_header or (location and location[0] is header.table):
            aliases[header.table], tables, conditions = header, [*tables, join], conditions + valid
    columns = {
        "product": product,
        "time": aliases[lines.dated][lines.time] if lines.time else "NULL",
        "units": line[lines.units] if lines.units else "1",
    }
    return Reading(
        line, columns | ({"location": aliases[location[0]][location[1]]} if location else {}), tables, conditions
    )


def _origin(lines: Lines) -> str:
    return lines.table.origin + f', dated by "{lines.dated.name}"' * lines.dated_by_header
