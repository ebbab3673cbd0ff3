"""Reorders and markdowns as tables for the buyer, each row with its reason."""

from typing import Any

import pandas as pd

from shelfcast_reports.catalog import PRODUCT
from shelfcast_reports.formats import Formats
from shelfcast_reports.parts import Column, Decision, Notice, Table, top_picks
from shelfcast_reports.sections.stock_advice import MARK_DOWN, REORDER

SOLD = Column("sold", "Sold so far", "count", (Column("days_live", "Days on sale", "count", caption="by day {}"),))
STOCK = Column("in_stock", "In stock", "count", (Column("coming", "On order", "count", caption="+{} on order"),))
COVER = Column("cover", "Weeks of cover", "decimal")
SELL_THROUGH = Column("sell_through", "Sell-through", "percent")
REASON = Column("reason", "Why", "prose")


def reorders(rows: pd.DataFrame, lead_weeks: float, trust: Notice, formats: Formats) -> Decision:
    rows = _by_money(rows[rows["advice"] == REORDER], "reorder")
    units, worth = Column("reorder", "Reorder", "count"), Column("worth", "Sales to gain", "total")
    table = Table(
        "What to reorder",
        rows.assign(reason=[_why_reorder(row, formats) for row in rows.itertuples()]),
        (PRODUCT, units, worth, SOLD, STOCK, COVER, REASON),
        f"An order takes {formats.count(7 * lead_weeks, 'day')}. "
        "Each covers what would sell from its arrival to the end of the selling window, and no more.",
        "Nothing needs reordering.",
    )
    picks = top_picks(rows, lambda row: f"Reorder {formats.count(row.reorder)}; {formats.count(row.in_stock)} in stock")
    summary = _summary(table, f"An order now would sell {formats.count(rows['reorder'].sum(), 'more unit')}", formats)
    return Decision(REORDER, *summary, picks, "in sales to gain", trust, table)


def markdowns(rows: pd.DataFrame, trust: Notice, formats: Formats) -> Decision:
    rows = _by_money(rows[rows["advice"] == MARK_DOWN], "left_over")
    units, worth = Column("left_over", "Left at the end", "count"), Column("worth", "Worth at today's price", "total")
    table = Table(
        "What to mark down",
        rows.assign(reason=[_why_mark_down(row, formats) for row in rows.itertuples()]),
        (PRODUCT, units, worth, SOLD, STOCK, SELL_THROUGH, COVER, REASON),
        "Products on course to sell under half of their buy in the selling window.",
        "Nothing needs marking down.",
    )
    picks = top_picks(rows, lambda row: f"{formats.count(row.left_over)} would be left over")
    summary = _summary(table, f"Set to end with {formats.count(rows['left_over'].sum(), 'unit')} left over", formats)
    return Decision(MARK_DOWN, *summary, picks, "at today's price", trust, table)


def _by_money(rows: pd.DataFrame, units: str) -> pd.DataFrame:
    return rows.assign(worth=rows[units] * rows["price"]).sort_values(["worth", units], ascending=False)


def _why_reorder(row: Any, formats: Formats) -> str:
    reason = f"{_demand_to_come(row, formats)}, against {formats.count(row.supply)} in stock or on order."
    if row.before_arrival > row.supply:
        reason += f" An order would be too late for the first {formats.count(row.before_arrival)}."
    if row.discount > 0:
        reason += f" Its recent sales were at {formats.percent(row.discount)} off: expect fewer at full price."
    return reason


def _why_mark_down(row: Any, formats: Formats) -> str:
    reason = f"{_demand_to_come(row, formats)}, so {formats.percent(row.final_sell_through)} of the buy would sell."
    return f"{reason} It is already {formats.percent(row.discount)} off." if row.discount > 0 else reason


def _demand_to_come(row: Any, formats: Formats) -> str:
    basis = "The forecast is" if row.by_forecast else f"At {formats.count(row.pace)} a week there is demand"
    return f"{basis} for {formats.count(row.to_come)} more in the {formats.count(row.days_left, 'day')} left"


def _summary(table: Table, outlook: str, formats: Formats) -> tuple[str, str]:
    """A decision's headline and its detail."""
    rows = table.rows
    if rows.empty:
        return "Nothing", table.if_empty
    worth = f", worth {formats.total(rows['worth'].sum())}" if rows["worth"].count() else ""
    return formats.count(len(rows), "product"), f"{outlook}{worth}."
