"""Orders: what to reorder, buy and transfer, each supplier's purchase order, and what is not ordered."""

from collections.abc import Iterator

import pandas as pd

from shelfcast.decisions.status import Status
from shelfcast_reports.formats import Formats
from shelfcast_reports.parts import LOCATION, PRODUCT, SUPPLIER, Column, Section, Table, Total
from shelfcast_reports.sections.decisions import COST, DUE, age, cards
from shelfcast_reports.shop import Shop

PURCHASES = ("reorder", "buy")
UNDECIDED = (Status.NO_COUNT, Status.OLD_COUNT, Status.NEGATIVE_STOCK, Status.NO_LAUNCH_DATE)
"""The statuses in `shelfcast_stock` that someone must put right before there can be an order."""
NOTE = Column("note", "Why", "prose")


def orders(shop: Shop, formats: Formats) -> Iterator[Section]:
    found = tuple(cards(shop, "reorder", "cover", "buy", "transfer"))
    if not found and shop.stock.empty:
        return
    purchases = _purchases(shop)
    tables = [*(card.table for card in found), *_by_supplier(purchases), *_not_ordered(shop.stock)]
    day = formats.show(pd.concat([shop.stock["as_of"], shop.decisions["as_of"]]).max(), "date")
    intro = f"As decided on {day}." if found else f"Nothing needed ordering on {day}."
    if len(purchases):
        intro += " The workbook, report.xlsx, has a purchase order for each supplier."
    yield Section(
        "Orders",
        intro,
        notices=tuple(age(shop, pd.concat([purchases, *(card.table.rows for card in found)]), formats)),
        tables=tuple(tables),
        cards=found,
        orders=tuple(_purchase_orders(purchases, formats)),
    )


def _purchases(shop: Shop) -> pd.DataFrame:
    rows = shop.decisions[shop.decisions["action"].isin(PURCHASES)]
    traits = {name: shop.trait(name, rows["id"]) for name in ("name", "supplier")}
    return rows.assign(**traits, unit_cost=rows["value"] / rows["units"], lines=1)


def _by_supplier(purchases: pd.DataFrame) -> Iterator[Table]:
    if purchases["supplier"].nunique() > 1:
        rows = purchases[["supplier", "id", "location", "lines", "units", "value"]]
        columns = (SUPPLIER, Column("lines", "Lines", "count"), Column("units", "Units", "count"), COST)
        rank = "value" if rows["value"].notna().any() else "units"
        yield Table("Orders by supplier", rows, columns, "Reorders and buys together.", by="supplier", rank=rank)


def _not_ordered(stock: pd.DataFrame) -> Iterator[Table]:
    if len(cut := stock[stock["cut"] > 0].sort_values("cut_value", ascending=False)):
        columns = (Column("cut", "Units cut", "count"), Column("cut_value", "Would have cost", "total"))
        note = t"It would take {Total(cut, 'cut_value', 'total')} more to order these too."
        yield Table("Cut by the budget", cut, (PRODUCT, LOCATION, *columns, SUPPLIER, NOTE), note, in_full=True)
    undecided = stock[stock["status"].isin(UNDECIDED)]
    if stock["on_hand"].isna().all():  # in a shop that counts no stock, that is no news
        undecided = undecided[undecided["status"] != Status.NO_COUNT]
    if len(undecided := undecided.sort_values("weekly_demand", ascending=False)):
        columns = (Column("weekly_demand", "Demand a week", "decimal"), Column("counted_on", "Last counted", "date"))
        note = t"No order can be worked out for {Total(undecided, 'id', noun='product')} until this is put right."
        yield Table("To check first", undecided, (PRODUCT, LOCATION, *columns, NOTE), note)
    if len(late := stock[stock["overdue"] > 0].sort_values("overdue", ascending=False)):
        columns = (Column("overdue", "Units overdue", "count"), Column("on_hand", "In stock", "count"))
        note = t"{Total(late, 'overdue', noun='unit')} should have arrived, and still count as on order."
        yield Table("Deliveries to chase", late, (PRODUCT, LOCATION, *columns, SUPPLIER), note)


def _purchase_orders(purchases: pd.DataFrame, formats: Formats) -> Iterator[Table]:
    columns = (
        Column("id", "Code"),
        Column("name", "Product"),
        Column("location", "Deliver to"),
        Column("units", "Units", "count"),
        Column("unit_cost", "Unit cost", "money"),
        Column("value", "Cost", "money"),
        DUE,
    )
    for supplier, rows in purchases.sort_values(["id", "location"]).groupby("supplier", dropna=False):
        title = "Purchase order" if pd.isna(supplier) else f"Order: {supplier}"
        yield Table(
            title, rows, columns, f"A purchase order, as decided on {formats.show(rows['as_of'].min(), 'date')}."
        )
