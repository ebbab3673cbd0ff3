"""Each decision's reason, and why there is no order, in a buyer's words. A `row` is a named tuple."""

from functools import cache
from typing import Any

import pandas as pd

from shelfcast.decisions.status import Status


def why_order(row: Any) -> str:
    """For a reorder, transfer, buy or demand to cover."""
    if row.action == "cover":
        return f"Stock is not known, so this is demand to cover, before stock and open orders. {_demand(row)}"
    if row.action == "buy":
        return _sentences(
            _launch(row), _held(row), _lots(row, row.units_in_all + row.cut_in_all), _cut(row), _late(row)
        )
    lost = f"About {_count(row.lost)} will be lost before this arrives." if row.lost >= 1 else ""
    if row.action == "transfer":
        return _sentences(_demand(row), _supply(row), _overdue(row), lost, _short(row) * (row.units < row.needed))
    return _sentences(_demand(row), _supply(row), _overdue(row), lost, _lots(row, row.units + row.cut), _cut(row))


def why_not(row: Any) -> str | None:
    """Why a shelf gets no order, or a smaller one than it needs."""
    match row.status:
        case Status.ORDER:
            return _overdue(row) or None
        case Status.ENOUGH if row.action == "buy":
            return _sentences(_launch(row), _held(row))
        case Status.ENOUGH:
            return _sentences(_demand(row), _supply(row), _overdue(row))
        case Status.TOO_FEW:
            return f"It needs {_count(row.needed)}, but so much stock would cost more to keep than it would earn."
        case Status.WAREHOUSE_SHORT:
            return _short(row)
        case Status.CUT:
            return _cut(row)
        case Status.ENDED:
            return f"No order can arrive by its last day on sale, {_day(row.ends)}."
        case Status.OLD_COUNT:
            return f"The last count is of {_day(row.counted_on)}, and not all that moved since is known. Count it."
        case Status.MARKED_DOWN if row.price < row.regular:
            return f"It is marked down from {_money(row.regular)} to {_money(row.price)}."
    return _PLAIN[row.status]


_PLAIN = {
    Status.NO_COUNT: "Its stock is not known, so there is only the demand to cover.",
    Status.NEGATIVE_STOCK: "Its stock works out below 0, so a count or a delivery is missing. Count it.",
    Status.MARKED_DOWN: "It has more stock than will sell, and is to be marked down.",
    Status.NO_ORDERS: "The planner has stopped its orders.",
    Status.NEVER_SOLD: "It has never sold. To order it, give it weekly units in the overrides.",
    Status.DORMANT: "It has no stock, and no sale for a quarter. To order it, give it weekly units in the overrides.",
    Status.CLOSED: "This location has sold nothing for a week, so it has closed or its sales are missing.",
    Status.NO_LAUNCH_DATE: "It has never sold, and has no launch date, planned buy or order, so it may not be new.",
}


def why_mark_down(row: Any) -> str:
    stock = f"{_count(row.stock)} in stock" + " and on order" * (row.stock > row.on_hand)
    period = "in a year" if pd.isna(row.ends) else f"by its last day, {_day(row.ends)}"
    outlook = f"{stock}, and {_count(row.expected)} should sell {period}, which leaves {_count(row.units)}."
    if row.has_ended:
        return f"Its last day on sale was {_day(row.ends)}, and {_count(row.units)} are left."
    if not row.can_price:
        return f"{outlook} How demand responds to a price cut could not be learnt from past prices, so none is given."
    if pd.isna(row.new_price):
        return f"{outlook} No cut that the shop has made, above cost, takes more than staying at {_money(row.price)}."
    return (
        f"{outlook} At {_money(row.new_price)}, {row.depth:.0%} off, about {_count(row.would_sell)} would sell, "
        f"and take {_count(row.gain)} more than at {_money(row.price)}."
    )


def why_reprice(row: Any) -> str:
    now = "It is listed at" if pd.isna(row.charged) else "It last sold at"
    going = f"{_money(row.prediction)} ({_money(row.low)} to {_money(row.high)})"
    sold = "" if pd.isna(row.units) else f" It sold {_count(row.units)} in the last year."
    floor = " The new price is its cost." * (row.new_price == row.cost)
    return f"{now} {_money(row.price)}, and products like it go for {going}.{sold}{floor}"


def _demand(row: Any) -> str:
    whose = " in the whole chain" * (not pd.isna(row.in_stores))
    until = "it ends" if row.end >= row.sells_until else "the order after this one arrives"
    return (
        f"{_count(row.expected)} should sell{whose} before {_day(row.until)}, when {until}; "
        f"the aim is to cover {_count(row.to_cover)}."
    )


def _supply(row: Any) -> str:
    stock = f"{_count(row.on_hand)} in stock"
    if not pd.isna(row.in_stores):
        stock = f"{_count(row.in_stores)} of use in the stores, {_count(row.on_hand)} in the warehouse"
    if pd.isna(row.on_order):
        return f"{stock}, before open orders."
    later = f" ({_count(row.on_order - row.coming)} more come later)" * (row.on_order - row.coming >= 1)
    return f"{stock} and {_count(row.coming)} on order{later}."


def _launch(row: Any) -> str:
    period = "" if pd.isna(row.weeks) else f" in its first {row.weeks:.0f} week{'s' * (row.weeks != 1)}"
    text = f"{_count(row.expected)} should sell{period} ({_count(row.low)} to {_count(row.high)})"
    text += f", so the buy is {_count(row.recommended_buy)}"
    if row.factor != 1:
        text += f", but the planner's figure makes it {_count(row.target)}" + " for this size" * (row.part < 1)
    elif row.part < 1:
        text += f", of which this size takes {_count(row.target)}"
    return text + f". Similar products sell {row.share:.0%} here" * (0 < row.share < 1) + "."


def _held(row: Any) -> str:
    if row.held > 0:
        return f"{_count(row.held)} already in stock or on order."
    return "That is before open orders." * pd.isna(row.on_order)


def _late(row: Any) -> str:
    return f"It would arrive after the launch on {_day(row.launched_on)}." if row.due > row.launched_on else ""


def _overdue(row: Any) -> str:
    if not row.overdue > 0:
        return ""
    return f"An order of {_count(row.overdue)} due on {_day(row.next_due)} is overdue, and still counts. Chase it."


def _lots(row: Any, units: float) -> str:
    if units == row.needed:
        return ""
    lot = f"the minimum of {_count(row.minimum)}" if row.needed < row.minimum else f"packs of {row.pack:g}"
    return f"The need of {_count(row.needed)} is rounded to {lot}."


def _short(row: Any) -> str:
    has = "has no usable count" if pd.isna(row.in_warehouse) else f"has {_count(row.in_warehouse)} for all stores"
    return f"It needs {_count(row.needed)}, but {row.source} {has}."


def _cut(row: Any) -> str:
    if not row.cut:
        return ""
    why = "it has no cost to set against the budget" if pd.isna(row.cost) else "the budget earns more elsewhere"
    return f"{_count(row.cut)} of {_count(row.units + row.cut)} were cut, because {why}."


def _sentences(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def _count(units: float) -> str:
    return f"{units:,.0f}"


def _money(amount: float) -> str:
    return f"{amount:,.2f}"


@cache
def _day(day: pd.Timestamp) -> str:
    return f"{day.day} {day:%b %Y}"
