"""Going prices: how the catalog's prices stand against those of products like them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from shelfcast.data.dataset import Dataset
from shelfcast.decisions.repricing import standing
from shelfcast_reports.evidence import Evidence
from shelfcast_reports.formats import Formats
from shelfcast_reports.parts import PRODUCT, Chart, Column, Figure, Notice, Section, Table, Total, span
from shelfcast_reports.sections.explanations import explain, limit_of
from shelfcast_reports.shop import Shop

STANDINGS = ("Above", "Inside", "Below")
GOING_PRICE = Column("prediction", "Going price", "money", under=span("money"))
LISTED = Column("listed", "Catalog price", "money")
STANDING = Column("standing", "Against the range", "tag", tones={"Above": "warn", "Below": "warn"})
REASONS = Column("reasons", "What sets the going price", "lines")


def going_prices(evidence: Evidence, shop: Shop, formats: Formats) -> Iterator[Section]:
    if (dataset := evidence.dataset) is None:
        return
    judged, unpriced = _judged(evidence, dataset), evidence.answers(evidence.products.index.drop(dataset.ids))
    tables = [_outside_table(judged, evidence, shop, formats)] if len(judged) else []
    if len(unpriced):
        tables.append(_unpriced_table(unpriced, evidence, formats))
    judged = judged.reset_index(names="id")
    everyone = pd.concat([judged, unpriced.reset_index(names="id")])
    low, going, high = (Total(everyone, key, "money") for key in ("low", "prediction", "high"))
    yield Section(
        "Pricing",
        "The going price is what products like this one are priced at in your own catalog. "
        "It is not the most profitable price, and a price may be right for a reason that the catalog does not show.",
        "Going prices",
        notices=tuple(_notices(evidence, len(judged), len(dataset.ids), formats)),
        charts=tuple(_charts(judged)) if len(judged) else (),
        tables=tuple(tables),
        details=(Figure("Going price", going, (t"{low} to {high}",)),),
    )


def _judged(evidence: Evidence, dataset: Dataset) -> pd.DataFrame:
    """A model learns a wrong price along with the right ones, so each is judged by an answer from without it."""
    held_out = evidence.holdout
    listed = held_out["actual"] if evidence.held else pd.Series(dataset.target, dataset.ids)
    rows = held_out[["prediction", "low", "high"]].join(listed.rename("listed"), how="inner")
    beyond = np.sign(standing(rows.assign(price=rows["listed"]))).astype(int)
    gap = rows["listed"] / rows["prediction"] - 1
    return rows.assign(standing=np.array(STANDINGS)[1 - beyond], gap=gap, inside=beyond == 0, products=1)


def _outside_table(judged: pd.DataFrame, evidence: Evidence, shop: Shop, formats: Formats) -> Table:
    rows = judged[~judged["inside"]].sort_values("gap", key=lambda gap: np.log1p(gap).abs(), ascending=False)
    charged = shop.products["price"].reindex(rows.index)
    rows = rows.assign(
        reasons=explain(evidence, rows.index, formats), charged=charged.where((charged - rows["listed"]).abs() >= 0.01)
    )
    selling_at = Column("charged", "Selling at", "money", caption="selling at {}")
    return Table(
        "Prices outside their range",
        rows.reset_index(names="id"),
        (
            PRODUCT,
            Column("listed", LISTED.title, "money", under=(selling_at,)),
            GOING_PRICE,
            Column("gap", "Difference", "change"),
            STANDING,
            REASONS,
        ),
        "The furthest out first, whether on sale or not. It is for checking the catalog, and is no advice."
        + limit_of(len(rows), "Reasons", formats),
        "Every price is inside its range.",
    )


def _unpriced_table(rows: pd.DataFrame, evidence: Evidence, formats: Formats) -> Table:
    rows = rows.sort_values("prediction", ascending=False)
    return Table(
        "Products without a price",
        rows.assign(reasons=explain(evidence, rows.index, formats)).reset_index(names="id"),
        (PRODUCT, GOING_PRICE, REASONS),
        "Their price is empty, or 0 or less." + limit_of(len(rows), "Reasons", formats),
    )


def _notices(evidence: Evidence, judged: int, priced: int, formats: Formats) -> Iterator[Notice]:
    if judged < priced and not evidence.held:
        remedy = " To judge them all, remove “time” from this model's settings." * bool(evidence.settings.time)
        yield Notice(
            "plain",
            f"{formats.count(judged)} of {formats.count(priced)} prices are judged",
            f"A price is judged only by a forecast that was made without seeing it.{remedy}",
        )


def _charts(judged: pd.DataFrame) -> Iterator[Chart]:
    reading = "Each dot is a product. Those above the dashed line cost more than products like them."
    yield Chart("dots", "Your prices against the going price", reading, judged, GOING_PRICE, LISTED)
    inside = Total(judged, "inside", "percent", per="products")
    yield Chart(
        "bars",
        "Where prices stand",
        t"{inside} are inside their range. One price in five falls a little outside by chance.",
        judged,
        Column("standing", STANDING.title),
        Column("products", "Products", "count"),
        order=STANDINGS,
    )
