"""The rows of `shelfcast_decisions`, as a list for each action and the card that opens it."""

from collections.abc import Iterator
from dataclasses import dataclass
from string.templatelib import Template

import pandas as pd

from shelfcast.decisions.advisers import RECENT_AVERAGE
from shelfcast_reports import verdicts
from shelfcast_reports.formats import Formats
from shelfcast_reports.parts import LOCATION, PRODUCT, SUPPLIER, Card, Column, Notice, Table, Total
from shelfcast_reports.shop import Shop

REASON = Column("reason", "Why", "prose")
COST = Column("value", "Cost", "total", caption="· {}")
DUE = Column("due", "On sale from", "date")
NOW = Column("price_now", "Price now", "money", caption="Now {}")
NEW_PRICE = Column("price", "New price", "money", caption="→ {}")
WHERE = Column("location", "Location", caption="for {}")
SIMPLE_RULE = Notice("plain", "Recent average", "There is no weekly model, so demand is the recent average.")


@dataclass(frozen=True)
class Action:
    verb: str
    title: str
    columns: tuple[Column, ...]
    pick: tuple[Column, ...]
    worth: str
    """What its `value` is, as the words around the sum."""
    by_product: bool = False
    """Its headline counts products, not units."""


def _units(title: str, caption: str) -> Column:
    return Column("units", title, "count", caption=caption)


_ORDER, _BUY, _SEND = _units("Order", "Order {}"), _units("Buy", "Buy {}"), _units("Send", "Send {}")
_COVER, _SURPLUS = _units("Demand to cover", "Cover {}"), _units("Surplus", "· {} too many")
ACTIONS = {
    "reorder": Action(
        "Reorder", "What to reorder", (LOCATION, _ORDER, COST, SUPPLIER, DUE), (_ORDER, WHERE, COST), "costing {}"
    ),
    "cover": Action("Cover", "Demand to cover", (LOCATION, _COVER, SUPPLIER), (_COVER, WHERE), "{}"),
    "buy": Action("Buy", "What to buy", (LOCATION, _BUY, COST, SUPPLIER, DUE), (_BUY, WHERE, COST), "costing {}"),
    "transfer": Action(
        "Transfer",
        "What to transfer",
        (Column("source", "From"), Column("location", "To"), _SEND, Column("value", "At cost", "total"), DUE),
        (_SEND, Column("location", "To", caption="to {}")),
        "worth {} at cost",
    ),
    "mark_down": Action(
        "Mark down",
        "What to mark down",
        (_SURPLUS, NOW, NEW_PRICE, Column("value", "Surplus worth", "total"), Column("due", "Ends", "date")),
        (NOW, NEW_PRICE, _SURPLUS),
        "with a surplus worth {}",
        by_product=True,
    ),
    "reprice": Action(
        "Reprice",
        "What to reprice",
        (NOW, NEW_PRICE, _units("Sold in a year", "{}"), Column("value", "At stake", "total")),
        (NOW, NEW_PRICE),
        "with {} at stake",
        by_product=True,
    ),
}


def cards(shop: Shop, *actions: str) -> Iterator[Card]:
    """One for each of these actions that the shop has a decision for. Its totals are those of its list."""
    for name in actions:
        action, rows = ACTIONS[name], shop.decisions[shop.decisions["action"] == name]
        if rows.empty:
            continue
        rows = rows.sort_values(["value", "units"], ascending=False, kind="stable")
        rows = rows.assign(price_now=shop.trait("price", rows["id"]), lines=1)
        headline = Total(rows, "id", noun="product") if action.by_product else Total(rows, "units", noun="unit")
        detail = _detail(rows, action)
        table = Table(action.title, rows, (PRODUCT, *action.columns, REASON), t"{headline} " + detail, in_full=True)
        yield Card(action.verb, headline, detail, table, action.pick, _trust(shop, rows))


def age(shop: Shop, rows: pd.DataFrame, formats: Formats) -> Iterator[Notice]:
    """After a held or failed night the old decisions stay."""
    held = [each.card.model for each in shop.models if each.held]
    if len(stale := rows[rows["model"].isin(held) | (rows["as_of"] < shop.decisions["as_of"].max())]):
        yield Notice(
            "warn",
            f"Decided on {formats.show(stale['as_of'].min(), 'date')}",
            "No new decisions have come of the nights since. Check what has been done already before you act on these.",
        )


def _detail(rows: pd.DataFrame, action: Action) -> Template:
    """What follows the headline."""
    words = t"to change the price of" if action.by_product else t"of {Total(rows, 'id', noun='product')}"
    if rows["id"].duplicated().any():
        words += t" in {Total(rows, 'lines', noun='line')}"
    if rows["value"].notna().any():
        before, after = action.worth.split("{}")
        after += " where that is known" * bool(rows["value"].isna().any())
        words = (t"" if action.by_product else words + t", ") + t"{before}{Total(rows, 'value', 'total')}{after}"
    return words + t"."


def _trust(shop: Shop, rows: pd.DataFrame) -> Notice | None:
    first = rows.iloc[0]
    if first["version"] == RECENT_AVERAGE:
        return SIMPLE_RULE
    return next((verdicts.trust(each) for each in shop.models if each.card.model == first["model"]), None)
