"""What an order line means: whether it counts, its units with their sign, and the price of one."""

import numpy as np
import pandas as pd

from shelfcast.columns import meanings, values
from shelfcast.columns.meanings import Meaning
from shelfcast.data.catalog import as_text
from shelfcast.files.platforms import STATUS_PREFIXES, VOID_CODES
from shelfcast_cli.init.shop import Lines
from shelfcast_cli.init.sql import Alias
from shelfcast_cli.init.survey import Table

VOID = ("cancelled", "canceled", "void", "voided", "failed", "declined")
REFUND = ("refund", "refunded", "return", "returned", "credit note")
NO_SALE = ("adjustment", "transfer", "fee")
UNSET = ("", "0", "n", "no", "f", "false")

FEWEST_TELLING_LINES = 5
STEADY = 0.25
"""The mean gap, in logarithms, up to which a product's lines share one price."""


def void_statuses(refunds_have_lines: bool) -> tuple[str, ...]:
    """Those of an order that does not count. A refunded one does not, unless other lines take it back."""
    return (*VOID, "incomplete", *["refunded"] * (not refunds_have_lines))


def not_cancelled(orders: Alias, void: tuple[str, ...]) -> list[str]:
    """The conditions for orders that count. They list the `void` statuses whether or not an order has had one yet."""
    table = orders.table
    conditions = [condition for column in table.named(meanings.CANCELLED) if (condition := _unset(orders, column))]
    for column in table.named(meanings.STATUS):
        seen = sorted(state.lower().strip() for state in table.codes(column))
        is_address = column.lower() == "state" and not any(map(meanings.ORDER_STATUS.fits, seen))
        if not is_address and not len(table.numbers(column)):
            prefix = next((each for each in STATUS_PREFIXES if any(state.startswith(each) for state in seen)), "")
            listed = [*(prefix + state for state in void), *filter(meanings.CANCELLED_STATUS.fits, seen)]
            conditions.append(orders.holds(column, listed, "NOT IN"))
    for pattern, codes in VOID_CODES.items():
        conditions += [orders.holds(column, codes, "NOT IN") for column in table.named(Meaning(pattern))]
    return conditions


def is_trade(line: Alias) -> list[str]:
    """The condition that leaves out a ledger's other kinds of line."""
    kind = None if line.table.layout else line_kind(line.table)
    return [line.holds(kind, (*NO_SALE, *VOID), "NOT IN")] if kind else []


def _unset(orders: Alias, column: str) -> str | None:
    """The condition that a flag or date of cancellation is not set. One that every row has is something else."""
    table = orders.table
    if table.sample[column].dtype.kind == "b":
        return f"{orders[column]} IS NOT TRUE"
    if table.is_time(column):
        return orders.holds(column, ["", "0000-00-00 00:00:00"]) if table.has_blanks(column) else None
    if len(table.numbers(column)):
        return f"COALESCE({orders[column]}, 0) = 0"
    marks = set() if table.has_blanks(column) else table.codes(column)  # beside blanks, any other mark says yes
    others = (mark for mark in marks if not (meanings.YES | meanings.CANCELLED_STATUS).fits(mark))
    return orders.holds(column, [*UNSET, *sorted(mark.lower().strip() for mark in others)])


def line_kind(table: Table) -> str | None:
    """The column that tells sales from refunds. A `type` may as well be the product's."""
    kinds = meanings.SALE_KIND | meanings.REFUND_KIND
    return table.find(meanings.LINE_KIND, lambda column: any(map(kinds.fits, table.codes(column))))


def amounts(sales: Lines, line: Alias) -> dict[str, str]:
    """SQL for the `units`, which are negative in a refund, and for the `price` of one if that can be told."""
    table = sales.table
    money, is_total = _money(sales)
    quantity = line[sales.units] if sales.units else "1"
    signs = []
    if not (sales.units and table.has_negatives(sales.units)):
        if kind := line_kind(table):
            seen = sorted(word.lower().strip() for word in table.codes(kind) if meanings.REFUND_KIND.fits(word))
            signs.append(line.holds(kind, [*REFUND, *seen]))
        if money and (is_total or table.has_negatives(money)):
            signs.append(f"{line[money]} < 0")
    units = (
        f"CASE WHEN {' OR '.join(signs)}\n            THEN -ABS({quantity}) ELSE {quantity} END" if signs else quantity
    )
    units += "".join(f" - COALESCE({line[column]}, 0)" for column in _taken_back(table))
    if money is None:
        return {"units": units}
    price = f"1.0 * {line[money]} / NULLIF({quantity}, 0)" if is_total and sales.units else line[money]
    return {"units": units, "price": f"ABS({price})" if is_total or signs else price}


def has_refund_lines(sales: Lines) -> bool:
    signed = filter(None, (sales.units, _money(sales)[0]))
    return bool(line_kind(sales.table) or _taken_back(sales.table)) or any(map(sales.table.has_negatives, signed))


def _taken_back(table: Table) -> list[str]:
    pattern = table.layout and table.layout.taken_back
    return [column for column in table.named(Meaning(pattern)) if len(table.numbers(column))] if pattern else []


def _money(sales: Lines) -> tuple[str | None, bool]:
    """The column that gives a line's price, and whether it is for all its units. Figures say so better than names."""
    table = sales.table
    totals = table.role("total", meanings.LINE_TOTAL)
    for column in [*filter(None, [table.price()]), *table.named(totals)]:
        if not table.numbers(column).any():
            continue
        spreads = _spreads(sales, column)
        if spreads is None:
            return column, totals.fits(column)
        as_price, as_total = spreads
        if min(spreads) < STEADY or not totals.fits(column):  # else it is the total of a whole order
            return column, as_total < as_price / 2
    return None, False


def _spreads(sales: Lines, money: str) -> tuple[float, float] | None:
    """How much a product's price varies, if the column is a price and if it is a total."""
    if sales.units is None:
        return None
    sample = sales.table.sample
    lines = pd.DataFrame({"units": values.numbers(sample[sales.units]), "price": values.numbers(sample[money])}).abs()
    logs = np.log(lines.where(lines > 0)).assign(code=as_text(sample[sales.product.column]).to_numpy()).dropna()
    logs = logs[logs.groupby("code")["units"].transform("nunique") > 1]
    if len(logs) < FEWEST_TELLING_LINES:
        return None
    readings = pd.DataFrame({"price": logs["price"], "total": logs["price"] - logs["units"]})
    gaps = (readings - readings.groupby(logs["code"]).transform("median")).abs().mean()
    return gaps["price"], gaps["total"]


def no_products(sales: Lines) -> dict[str, str]:
    """The names of the fees, postage and adjustments among what is sold, by their codes."""
    catalog, key = sales.product.parent, sales.product.key
    names = {code: code for code in sales.table.codes(sales.product.column)}
    for table, code in ((sales.table, sales.product.column), (catalog, key)):
        if title := table.title():
            names |= table.commonest(title, by=code)
    return {code: name for code, name in sorted(names.items()) if "*" not in code and meanings.NO_PRODUCT.fits(name)}
