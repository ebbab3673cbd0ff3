"""Decisions as the rows of `shelfcast_decisions` and `shelfcast_stock`. Each frame here has `model` and `version`."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from shelfcast.decisions import reasons

LABELS = ["model", "version", "id", "location", "supplier", "category"]
STOCK_FIGURES = [
    "on_hand",
    "counted_on",
    "on_order",
    "next_due",
    "overdue",
    "weekly_demand",
    "to_cover",
    "price",
    "cost",
]
ONLY_FOR_SOME = {"source": None, "in_stores": float("nan")}


def order_rows(orders: pd.DataFrame) -> pd.DataFrame:
    rows = _complete(orders[orders["units"] > 0])
    is_order = rows["action"] != "cover"
    return rows[[*LABELS, "action", "units", "source"]].assign(
        value=(rows["units"] * rows["cost"]).where(is_order),
        due=rows["due"].where(is_order),
        reason=_each(reasons.why_order, rows),
    )


def stock_rows(orders: pd.DataFrame) -> pd.DataFrame:
    rows = _complete(orders)
    note = _each(reasons.why_not, rows)
    return rows[[*LABELS, *STOCK_FIGURES, "cut", "status"]].assign(cut_value=rows["cut"] * rows["cost"], note=note)


def markdown_rows(markdowns: pd.DataFrame) -> pd.DataFrame:
    rows = markdowns.reset_index(names="id").assign(location="", action="mark_down")
    return rows[[*LABELS, "action", "units"]].assign(
        price=rows["new_price"],
        value=rows["units"] * rows["new_price"].fillna(rows["price"]),
        due=rows["ends"],
        reason=_each(reasons.why_mark_down, rows),
    )


def reprice_rows(reprices: pd.DataFrame) -> pd.DataFrame:
    rows = reprices.reset_index(names="id").assign(location="", action="reprice", units=pd.col("sold_in_year"))
    return rows[[*LABELS, "action", "units"]].assign(
        price=rows["new_price"],
        value=(rows["new_price"] - rows["price"]).abs() * rows["units"].fillna(1),
        reason=_each(reasons.why_reprice, rows),
    )


def without_conflicts(decisions: pd.DataFrame) -> pd.DataFrame:
    """Of two models' word on one thing the first stands, and a product has one price action."""
    marked_down = decisions.loc[decisions["action"] == "mark_down", "id"]
    contradicts = decisions["action"].isin(["reprice", "reorder"]) & decisions["id"].isin(marked_down)
    return decisions[~contradicts].drop_duplicates(["id", "location", "action"])


def _complete(orders: pd.DataFrame) -> pd.DataFrame:
    return orders.assign(**{name: blank for name, blank in ONLY_FOR_SOME.items() if name not in orders})


def _each(sentence: Callable[[Any], str | None], rows: pd.DataFrame) -> pd.Series:
    return pd.Series(map(sentence, rows.itertuples(index=False)), rows.index, "str")
