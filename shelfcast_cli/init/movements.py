"""The [sales], [receipts] and [stock] sections: a table where one will do, else a query."""

from dataclasses import dataclass, replace

from shelfcast.columns.names import is_named
from shelfcast_cli.init import vocabulary as called
from shelfcast_cli.init.sections import Alias, Section, select_sql
from shelfcast_cli.init.shop import Lines, Shop
from shelfcast_cli.init.survey import Link


@dataclass(frozen=True)
class Reading:
    """The parts of a query that reads movements."""

    columns: dict[str, str]
    """SQL, by the setting that will name it."""
    tables: list[str]
    conditions: list[str]

    def __str__(self) -> str:
        return select_sql([f"{sql} AS {name}" for name, sql in self.columns.items()], self.tables, self.conditions)


def movement_sections(shop: Shop) -> list[Section]:
    if shop.sales is None:
        return []
    found = [_sales(shop.sales, shop.returns), _receipts(shop.sales, shop.receipts), _stock(shop.sales, shop)]
    return [section for section in found if section]


def _sales(sales: Lines, returns: Lines | None) -> Section:
    price = sales.table.number(called.PRICE)
    reading = _read(sales, sales, {"price": price})
    about = f'Order lines, from "{sales.table.name}"{_dated_by(sales)}.'
    about += " Cancelled and test orders are left out." * bool(reading.conditions)
    about += " No column holds a quantity, so each line counts as one unit." * (sales.units is None)
    if returns is None or (sales.units and sales.table.has_negatives(sales.units)):
        return _section("sales", f"{about} Returns count if their units are negative.", sales, reading, price=price)
    query = f"{reading}\nUNION ALL\n{_read_returns(returns, sales, reading)}"
    return _query_section("sales", f'{about} Returns come from "{returns.table.name}".', query, reading)


def _read_returns(returns: Lines, sales: Lines, sold: Reading) -> Reading:
    own = _read(returns, sales, {}, "back")
    columns = {**dict.fromkeys(sold.columns, "NULL"), **own.columns, "units": f"-ABS({own.columns['units']})"}
    if returns.product.parent is not sales.table or sales.product.parent is sales.table:
        return replace(own, columns=columns)
    # Through the line that was sold, so that a cancelled order's refund goes with it.
    back, line = Alias(returns.table, "back"), Alias(sales.table, "line")
    join = f"JOIN {back} ON {back[returns.product.column]} = {line[returns.product.key]}"
    columns["product"] = sold.columns["product"]
    return Reading(columns, [*sold.tables, join, *own.tables[1:]], sold.conditions)


def _receipts(sales: Lines, receipts: Lines | None) -> Section | None:
    if receipts is None:
        return None
    about = f'Deliveries, from "{receipts.table.name}"{_dated_by(receipts)}.'
    return _section("receipts", about, receipts, _read(receipts, sales, {}))


def _stock(sales: Lines, shop: Shop) -> Section | None:
    stock, catalog = shop.stock, sales.product.parent
    if stock is None and catalog is not sales.table and (on_hand := catalog.number([called.ON_HAND])):
        stock = Lines(catalog, Link(sales.product.key, catalog, sales.product.key), on_hand, None)
    if stock is None:
        return None
    location = stock.table.find(called.LOCATION)
    reading = _read(stock, sales, {"location": location})
    if stock.time and stock.table.has_repeats(*filter(None, (stock.product.column, location))):
        return _section("stock", f'Stock counts, from "{stock.table.name}".', stock, reading, location=location)
    # Dated by when each location last changed, one store's zero would pass for a sell-out in the past.
    dated = Alias(sales.header.parent if sales.header and sales.dated_by_header else sales.table, "sold")
    last_sale = f"(SELECT MAX({dated[sales.time or '']}) FROM {dated})"
    reading = replace(reading, columns={**reading.columns, "time": last_sale})
    about = f'"{stock.table.name}" has only today\'s stock: enough for reorders, but it cannot tell what once sold out.'
    return _query_section("stock", about, str(reading), reading)


def _read(lines: Lines, sales: Lines, extras: dict[str, str | None], name: str = "line") -> Reading:
    line = dated = Alias(lines.table, name)
    tables, product = [str(line)], line[lines.product.column]
    if lines.product.parent is sales.product.parent and lines.product.key != sales.product.key:
        catalog, join = line.joined(lines.product, f"{name}_product")
        tables, product = [*tables, join], catalog[sales.product.key]
    conditions = _not_cancelled(line) if lines is sales else []
    if lines.header:
        header, join = line.joined(lines.header, f"{name}_header")
        if (valid := _not_cancelled(header)) or lines.dated_by_header:
            tables, conditions = [*tables, join], conditions + valid
        dated = header if lines.dated_by_header else line
    time, units = dated[lines.time] if lines.time else "NULL", line[lines.units] if lines.units else "1"
    columns = {"product": product, "time": time, "units": units}
    return Reading(
        columns | {setting: line[column] for setting, column in extras.items() if column}, tables, conditions
    )


def _not_cancelled(orders: Alias) -> list[str]:
    table, conditions = orders.table, []
    for column in table.named(called.CANCELLED):
        cells = table.sample[column]
        if cells.dtype.kind == "b":
            conditions.append(f"{orders[column]} IS NOT TRUE")
        elif cells.dtype.kind in "iu" and not table.is_time(column):
            conditions.append(f"COALESCE({orders[column]}, 0) = 0")
        elif cells.isna().all() or table.is_time(column):
            if (cells == "").any():  # as SQLite's own CSV import leaves an empty cell
                conditions.append(f"COALESCE({orders[column]}, '') = ''")
            elif cells.isna().any():
                conditions.append(f"{orders[column]} IS NULL")
        else:
            conditions += _none_of(orders, column, f"{called.YES}|{called.CANCELLED_STATUS}")
    for column in table.named(called.STATUS):
        conditions += _none_of(orders, column, called.CANCELLED_STATUS)
    return conditions


def _none_of(orders: Alias, column: str, pattern: str) -> list[str]:
    """The condition that leaves out the column's values that fit the pattern, if it has any."""
    void = [state.replace("'", "''") for state in sorted(orders.table.codes(column)) if is_named(state, pattern)]
    listed = ", ".join(f"'{state}'" for state in void)
    return [f"({orders[column]} IS NULL OR {orders[column]} NOT IN ({listed}))"] if void else []


def _dated_by(lines: Lines) -> str:
    return f', dated by "{lines.header.parent.name}"' if lines.header and lines.dated_by_header else ""


def _section(title: str, about: str, lines: Lines, reading: Reading, **extras: str | None) -> Section:
    if len(reading.tables) > 1 or reading.conditions or lines.units is None:
        return _query_section(title, about, str(reading), reading)
    columns = {"product": lines.product.column, "time": lines.time, "units": lines.units, **extras}
    return Section(title, about, {"table": str(lines.table.name), **columns})


def _query_section(title: str, about: str, query: str, reading: Reading) -> Section:
    return Section(title, about, {"query": query, **{setting: setting for setting in reading.columns}})
