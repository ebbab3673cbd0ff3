"""In season: how launched products are selling, and which to reorder or mark down."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from shelfcast.sales.season import in_season as read_season
from shelfcast_reports import verdicts
from shelfcast_reports.catalog import PRODUCT
from shelfcast_reports.evidence import Evidence
from shelfcast_reports.formats import Formats
from shelfcast_reports.parts import Chart, Column, Decision, Figure, Notice, Section, Table, span, top_picks
from shelfcast_reports.render import charts
from shelfcast_reports.sections.stock_advice import MARK_DOWN, REORDER, TOO_EARLY, TOO_LATE, advise
from shelfcast_reports.sections.stock_decisions import COVER, SELL_THROUGH, SOLD, STOCK, markdowns, reorders

FORECAST = ["expected", "low", "high"]
AHEAD, ON_TRACK, BEHIND = "Ahead", "On track", "Behind"

WITHHELD = Notice("warn", "No reorders or markdowns today", "They would rest on data that was not accepted.")
NO_STOCK = Notice("plain", "Stock is not known", "Reorders and markdowns need [receipts] or [stock] in the settings.")


def in_season(evidence: Evidence, lead_weeks: float, formats: Formats) -> Section | None:
    if evidence.dataset is None or (season := read_season(evidence.dataset)).empty:
        return None
    rows = _outlook(season.set_index("id"), evidence, lead_weeks)
    intro = f"Products in their first {formats.count(evidence.settings.weeks, 'week')} on sale."
    if evidence.held:
        last_good = _everything(rows[["name", "code", "category", "photo", *FORECAST]])
        return Section("In season", intro, notices=(WITHHELD,), tables=(last_good,))

    everything, trust = _everything(rows), verdicts.trust(evidence, in_season=True)
    section = Section("In season", intro, figures=tuple(_figures(rows, formats)), charts=tuple(_charts(rows, formats)))
    if rows["advice"].isna().all():
        watch_list = _watch_list(everything, trust, formats)
        return replace(section, notices=(NO_STOCK,), tables=(everything,), decisions=(watch_list,))
    decisions = reorders(rows, lead_weeks, trust, formats), markdowns(rows, trust, formats)
    return replace(section, tables=(*(decision.table for decision in decisions), everything), decisions=decisions)


def _outlook(season: pd.DataFrame, evidence: Evidence, lead_weeks: float) -> pd.DataFrame:
    settings = evidence.settings
    forecast = evidence.answers(season.index)[FORECAST]
    rows = advise(season.join(forecast), settings.weeks, settings.known_weeks, lead_weeks).join(evidence.catalog)
    rows["price"] = rows["recent_price"].fillna(rows["first_price"]).fillna(rows["price"])
    rows["coming"] = rows["on_order"].where(rows["on_order"] > 0)
    rows["heading_for"] = heading_for = rows["sold"] + rows["to_come"]
    # A product that launched before the first run has no kept forecast, and gets the live model's without its sales.
    kept = evidence.launches.set_index("id")[FORECAST].reindex(rows.index)
    at_launch = kept.fillna(evidence.answers(rows.index, at_launch=True)[FORECAST])
    rows = rows.join(at_launch.add_prefix("launch_"))
    beyond = [rows["untested"], heading_for > at_launch["high"], heading_for < at_launch["low"]]
    rows["standing"] = np.select(beyond, [TOO_EARLY, AHEAD, BEHIND], ON_TRACK)
    rows["worth"] = rows["sold"] * rows["price"]
    return rows.sort_values(["worth", "sold"], ascending=False)


def _everything(rows: pd.DataFrame) -> Table:
    discount = Column("discount", "Marked down by", "percent", caption="{} off")
    forecast = (
        Column("launch_expected", "Forecast at launch", "count", under=span("count", "launch_"))
        if "launch_expected" in rows
        else Column("expected", "Last good forecast", "count", under=span("count"))
    )
    return Table(
        "Everything in season",
        rows,
        (
            PRODUCT,
            SOLD,
            Column("heading_for", "Heading for", "count"),
            forecast,
            Column("standing", "Against forecast", "tag", tones={AHEAD: "good", BEHIND: "bad"}),
            Column("price", "Selling at", "money", under=(discount,)),
            STOCK,
            SELL_THROUGH,
            COVER,
            Column("advice", "Advice", "tag", tones={REORDER: "good", MARK_DOWN: "bad", TOO_LATE: "warn"}),
        ),
        "Forecasts are demand over the whole selling window, whether or not stock lasts. "
        "A product is ahead or behind when it is heading outside the range that it had at launch.",
    )


def _watch_list(everything: Table, trust: Notice, formats: Formats) -> Decision:
    """Without stock counts nothing can be ordered, but the buyer can be told where to look."""
    rows = everything.rows
    return Decision(
        "Check stock",
        formats.count(len(rows), "product"),
        "In season, with stock not known. These have taken the most money.",
        top_picks(rows, lambda row: f"Sold {formats.count(row.sold)}, heading for {formats.count(row.heading_for)}"),
        "sold, at today's price",
        trust,
        everything,
    )


def _figures(rows: pd.DataFrame, formats: Formats) -> Iterator[Figure]:
    ahead, behind = ((rows["standing"] == standing).sum() for standing in (AHEAD, BEHIND))
    yield Figure(
        formats.count(len(rows)), "Products in season", f"{formats.count(ahead)} ahead, {formats.count(behind)} behind"
    )
    yield Figure(
        formats.count(rows["sold"].sum()),
        "Sold so far",
        f"units, {formats.count(rows['sold_last_7_days'].sum())} in the last 7 days",
    )
    forecast = f"units, against {formats.count(rows['launch_expected'].sum())} forecast at launch"
    yield Figure(formats.count(rows["heading_for"].sum()), "Heading for", forecast)
    counted = rows.dropna(subset="in_stock")
    if bought := (counted["sold"] + counted["in_stock"]).sum():
        in_stock = f"{formats.count(counted['in_stock'].sum(), 'unit')} in stock"
        yield Figure(formats.percent(counted["sold"].sum() / bought), "Sell-through so far", in_stock)


def _charts(rows: pd.DataFrame, formats: Formats) -> Iterator[Chart]:
    yield Chart(
        "Against the forecast at launch",
        "Each dot is a product. Those above the dashed line are heading for more than was forecast.",
        charts.against(
            rows["launch_expected"], rows["heading_for"], ("Forecast at launch", "Heading for"), money=False
        ),
    )
    if rows["in_stock"].notna().any():
        cover = rows["cover"].mask(rows["in_stock"] == 0, 0).fillna(np.inf)[rows["in_stock"].notna()]
        counts = np.histogram(cover, [0, 1, 2, 4, 8, 16, np.inf])[0]
        yield Chart(
            "Weeks of cover",
            f"How long stock lasts at the last week's pace. Under a week: {formats.count(counts[0], 'product')}.",
            charts.columns(["Under 1", "1–2", "2–4", "4–8", "8–16", "Over 16"], counts, "Weeks", "Products"),
        )
