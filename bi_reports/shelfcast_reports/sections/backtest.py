"""Trust, first of all: what following the advice would have done, beside a planner's simple rule."""

from collections.abc import Iterator

import pandas as pd

from shelfcast_reports.formats import Formats
from shelfcast_reports.parts import Figure, Kind, Notice, Section, fixed_chart
from shelfcast_reports.shop import Shop

ADVICE, RULE = "Following the advice", "The simple rule"
SUBJECT = "What following the advice would have done"
LOST = ("lost_sales", "lost_units")
HELD = ("stock_value", "stock_units")
"""Each in money or, without prices, in units."""


def backtest(shop: Shop, formats: Formats) -> Iterator[Section]:
    rows = shop.backtests
    if rows.empty:
        if shop.series and len(shop.stock):
            yield Section("Trust", "There is too little history yet to replay the orders.", SUBJECT)
        return
    found = rows[rows["as_of"] == rows["as_of"].max()].drop_duplicates("metric").set_index("metric")
    lost, held = (next(name for name in names if name in found.index) for names in (LOST, HELD))
    measures: dict[str, tuple[str, Kind]] = {
        lost: ("Sales lost to empty shelves", "total") if lost == LOST[0] else ("Units lost to empty shelves", "count"),
        held: ("Stock held, on average", "total") if held == HELD[0] else ("Units held, on average", "count"),
        "cost": ("Cost of both together", "total"),
        "service": ("Orders that lasted until the next", "percent"),
    }
    measures = {name: measure for name, measure in measures.items() if name in found.index}
    shown = {
        name: [formats.show(found.at[name, whose], kind) for whose in ("value", "baseline")]
        for name, (_, kind) in measures.items()
    }
    units = {name: " units" * (kind == "count") for name, (_, kind) in measures.items()}
    intro = (
        f"Over the last {formats.count(found.at['weeks', 'value'], 'week')}, ordering as advised would have lost "
        f"{shown[lost][0]}{units[lost]} of sales to empty shelves, with {shown[held][0]}{units[held]} of stock on "
        f"average. The simple rule would have lost {shown[lost][1]}, with {shown[held][1]}."
    )
    if "cost" in shown:
        saved = found.at["cost", "baseline"] - found.at["cost", "value"]
        intro += f" In all, the advice would have cost {formats.total(abs(saved))} {'less' if saved >= 0 else 'more'}."
    yield Section(
        "Trust",
        intro,
        SUBJECT,
        notices=(_simulated(found["value"], formats),),
        figures=tuple(
            Figure(label, shown[name][0], (f"simulated; the simple rule: {shown[name][1]}",))
            for name, (label, _) in measures.items()
        ),
        charts=tuple(
            fixed_chart(
                "bars",
                label,
                "Simulated. Shorter is better.",
                {ADVICE: found.at[name, "value"], RULE: found.at[name, "baseline"]},
                kind,
                stressed=ADVICE,
            )
            for name, (label, kind) in measures.items()
            if kind != "percent"
        ),
        whole_shop=True,
    )


def _simulated(found: pd.Series, formats: Formats) -> Notice:
    text = (
        "Each week's orders were replayed against the sales that followed, with made-up stock. "
        "The simple rule orders up to four weeks of the last 13 weeks' average, adjusted for the season."
    )
    if found["series"] < found["all_series"]:
        sample, whole = (formats.count(found[name]) for name in ("series", "all_series"))
        text += f" The sums are for a sample: {sample} of {whole} products and locations."
    if not found.get("unseen"):
        text += " The forecast had learnt from those weeks, so `shelfcast backtest` is the stricter test."
    return Notice("plain", "Simulated", text)
