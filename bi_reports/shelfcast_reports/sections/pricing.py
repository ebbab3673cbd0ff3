"""Pricing: products priced outside the going range for products like them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from shelfcast.data.dataset import Dataset
from shelfcast.sales.season import units_sold
from shelfcast.settings import Settings
from shelfcast_reports import verdicts
from shelfcast_reports.catalog import PRODUCT
from shelfcast_reports.evidence import EXPLAINED_ROWS, Evidence, noting
from shelfcast_reports.formats import Formats
from shelfcast_reports.parts import Chart, Column, Decision, Figure, Notice, Section, Table, Tone, span, top_picks
from shelfcast_reports.render import charts

SALES_WEEKS = 52
FAR = 3
"""A price is far out at this many times the distance to the end of its range, or at half or double that end."""

STANDINGS: dict[str, Tone] = {
    "Far below": "bad",
    "Below": "warn",
    "Inside": "plain",
    "Above": "warn",
    "Far above": "bad",
}
GOING_PRICE = Column("prediction", "Going price", "money", under=span("money"))
REASONS = Column("reasons", "What sets the going price", "lines")


def pricing(evidence: Evidence, settings: Settings, formats: Formats) -> Section | None:
    if (dataset := evidence.dataset) is None:
        return None
    sold, notices = pd.Series(), list[Notice]()
    with noting("Money at stake is for one unit, because sales cannot be read", notices):
        sold = units_sold(settings, SALES_WEEKS).reindex(evidence.products.index)
    has_sales = bool(sold.count())
    judged = _judge(_priced(evidence, dataset).assign(units=sold.fillna(0) if has_sales else np.nan))
    outside = judged[judged["standing"] != "Inside"].sort_values("worth", ascending=False)
    table = _outside_table(outside.assign(reasons=evidence.reasons(outside.index)), has_sales, formats)
    unpriced = _unpriced_table(evidence, dataset)
    return Section(
        "Pricing",
        "The going price is what products like this one are priced at in your own catalog. "
        "It is not the most profitable price, and a price may be right for a reason that the catalog does not show.",
        notices=(*notices, *_notices(evidence, len(judged), len(dataset.ids), formats)),
        figures=tuple(_figures(judged, formats)) if len(judged) else (),
        charts=tuple(_charts(judged)) if len(judged) else (),
        tables=(table,) * bool(len(judged)) + (unpriced,) * bool(len(unpriced.rows)),
        decisions=(_decision(table, evidence, formats),) if len(judged) else (),
    )


def _judge(rows: pd.DataFrame) -> pd.DataFrame:
    """Adds where each price stands, and the money at stake: its distance from the range, on each unit sold."""
    price, going, low, high = (rows[name] for name in ("price", "prediction", "low", "high"))
    beyond = (price - price.clip(low, high)).round(2)
    far = (price < np.maximum(going * (low / going) ** FAR, low / 2)) | (
        price > np.minimum(going * (high / going) ** FAR, high * 2)
    )
    steps = np.sign(beyond).astype(int) * (1 + far)
    return rows.assign(
        standing=np.array(list(STANDINGS))[steps + 2],
        far=steps.abs() == 2,
        gap=price / going - 1,
        worth=beyond.abs() * np.fmax(rows["units"], 1),
    )


def _priced(evidence: Evidence, dataset: Dataset) -> pd.DataFrame:
    """A model learns a wrong price along with the right ones, so each is judged by an answer from without it."""
    held_out = evidence.holdout
    price = held_out["actual"] if evidence.held else pd.Series(dataset.target, dataset.ids)
    rows = held_out[["prediction", "low", "high"]].join(price.rename("price"), how="inner")
    return rows.join(evidence.catalog.drop(columns="price"), how="inner")


def _outside_table(rows: pd.DataFrame, has_sales: bool, formats: Formats) -> Table:
    units = f", times the units sold in the last {SALES_WEEKS} weeks (at least one)" if has_sales else ", on one unit"
    cut = f" Reasons are given for the first {formats.count(EXPLAINED_ROWS)}."
    return Table(
        "Prices to review",
        rows,
        (
            PRODUCT,
            Column("price", "Your price", "money"),
            GOING_PRICE,
            Column("gap", "Difference", "change"),
            Column("standing", "Against the range", "tag", tones=STANDINGS),
            Column("units", "Units sold", "count"),
            Column("worth", "At stake", "total" if has_sales else "money"),
            REASONS,
        ),
        f"At stake is the distance from the price to its range{units}." + cut * (len(rows) > EXPLAINED_ROWS),
        "Every price is inside its range.",
    )


def _unpriced_table(evidence: Evidence, dataset: Dataset) -> Table:
    rows = evidence.answers(evidence.products.index.drop(dataset.ids)).join(evidence.catalog)
    rows = rows.sort_values("prediction", ascending=False)
    return Table(
        "Products without a price",
        rows.assign(reasons=evidence.reasons(rows.index)),
        (PRODUCT, GOING_PRICE, REASONS),
        "Their price is empty, or 0 or less.",
    )


def _notices(evidence: Evidence, judged: int, priced: int, formats: Formats) -> Iterator[Notice]:
    if judged < priced and not evidence.held:
        remedy = " To judge them all, remove “time” from this model's settings." * bool(evidence.settings.time)
        yield Notice(
            "plain",
            f"{formats.count(judged)} of {formats.count(priced)} prices are judged",
            f"A price is judged only by a forecast that was made without seeing it.{remedy}",
        )


def _figures(judged: pd.DataFrame, formats: Formats) -> Iterator[Figure]:
    counts = judged["standing"].value_counts().reindex(list(STANDINGS), fill_value=0)
    inside = formats.percent(counts["Inside"] / len(judged))
    yield Figure(formats.count(len(judged)), "Prices judged", f"{inside} inside their range; about 80% is normal")
    for standing in ("Far below", "Far above"):
        stake = judged.loc[judged["standing"] == standing, "worth"].sum()
        yield Figure(formats.count(counts[standing]), standing + " the range", f"{formats.total(stake)} at stake")


def _charts(judged: pd.DataFrame) -> Iterator[Chart]:
    counts = judged["standing"].value_counts().reindex(list(STANDINGS), fill_value=0)
    yield Chart(
        "Your prices against the going price",
        "Each dot is a product. Those above the dashed line cost more than products like them.",
        charts.against(judged["prediction"], judged["price"], ("Going price", "Your price"), money=True),
    )
    yield Chart(
        "Where prices stand",
        "One price in five falls a little outside its range by chance. Those far outside are the ones to check.",
        charts.bars(counts.iloc[::-1], ",d"),
    )


def _decision(table: Table, evidence: Evidence, formats: Formats) -> Decision:
    far = table.rows[table.rows["far"]]
    headline, detail = "Nothing", "No price is far outside the going range."
    if len(far):
        headline = formats.count(len(far), "product")
        detail = f"Far outside the going range, with {formats.total(far['worth'].sum())} at stake."
    picks = top_picks(far, lambda row: f"Now {formats.money(row.price)}; going price {formats.money(row.prediction)}")
    return Decision("Reprice", headline, detail, picks, "at stake", verdicts.trust(evidence), table)
