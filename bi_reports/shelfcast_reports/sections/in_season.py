"""Just launched: how products in their selling window are doing against the forecast from before their launch."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from shelfcast.data.dataset import Dataset
from shelfcast.results.reads import read_launch_forecasts
from shelfcast.sales.labels import Stage
from shelfcast_reports.evidence import Evidence
from shelfcast_reports.formats import Formats
from shelfcast_reports.parts import PRODUCT, Chart, Column, Section, Table, span
from shelfcast_reports.shop import Shop

AHEAD, ON_TRACK, BEHIND = "Ahead", "On track", "Behind"
FIRST_DAYS = 7
"""Before this, few sales are no sign of anything."""
HEADING_FOR = Column("heading_for", "Heading for", "count")
AT_LAUNCH = Column("launch_expected", "Forecast at launch", "count", under=span("count", "launch_"))
FIGURES = (
    Column("days_live", "Days on sale", "count"),
    Column("sold", "Sold so far", "count"),
    HEADING_FOR,
    AT_LAUNCH,
    Column("standing", "Against that", "tag", tones={AHEAD: "good", BEHIND: "bad"}),
)


def in_season(evidence: Evidence, dataset: Dataset, shop: Shop, formats: Formats) -> Iterator[Section]:
    if dataset.trading is None or shop.sales_in_doubt:
        return
    trading = dataset.trading.set_axis(evidence.products.index)
    rows = trading.loc[trading["stage"] == Stage.IN_SEASON, ["days_live", "sold", "on_hand"]]
    if rows.empty:
        return
    kept = read_launch_forecasts(evidence.results, evidence.card.model).set_index("id")
    rows = rows.join(kept[["expected", "low", "high"]].add_prefix("launch_"))
    rows["heading_for"] = _heading_for(rows, evidence, shop)
    judged = rows["heading_for"].where(rows["days_live"] >= FIRST_DAYS)
    ahead = np.fmax(judged, rows["sold"]) > rows["launch_high"]
    standings = [ahead, judged < rows["launch_low"], judged >= rows["launch_low"]]
    rows["standing"] = pd.Series(np.select(standings, [AHEAD, BEHIND, ON_TRACK], ""), rows.index).replace("", None)
    rows = rows.sort_values("sold", ascending=False).reset_index(names="id")

    compared = rows.dropna(subset=["heading_for", "launch_expected"])
    reading = "Each dot is a product. Those above the dashed line are heading for more than was forecast."
    chart = Chart("dots", "Against the forecast at launch", reading, compared, AT_LAUNCH, HEADING_FOR)
    note = "A product is ahead or behind when it is heading outside the range that it had before its launch."
    if rows["launch_expected"].isna().any():
        note += " One that launched before the first run had no such forecast."
    price, stock = Column("price", "Selling at", "money"), Column("on_hand", "In stock", "count")
    yield Section(
        "New range",
        f"Products in their first {formats.count(evidence.settings.weeks, 'week')} on sale. Forecasts are demand "
        "over that whole time, whether or not stock lasts.",
        "Just launched",
        charts=(chart,) * (len(compared) > 1),
        tables=(Table("Launches so far", rows, (PRODUCT, *FIGURES, price, stock), note),),
        details=(Table("Its launch so far", rows, FIGURES),),
    )


def _heading_for(rows: pd.DataFrame, evidence: Evidence, shop: Shop) -> pd.Series:
    """What has sold and the weekly forecast of the days left, or else a re-forecast that has seen the first weeks."""
    has_seen_sales = (rows["days_live"] >= FIRST_DAYS) & (evidence.settings.known_weeks > 0)
    heading_for = np.maximum(evidence.stored["expected"].reindex(rows.index), rows["sold"]).where(has_seen_sales)
    if not (outlook := shop.outlook):
        return heading_for
    weekly = pd.DataFrame(outlook.planned).groupby(outlook.keys["id"]).sum().reindex(rows.index).to_numpy()
    start = (shop.trade.now - outlook.first_week).days / 7
    end = start + (evidence.settings.weeks - rows["days_live"].to_numpy(float)[:, None] / 7)
    weeks = np.arange(weekly.shape[1])
    shares = (np.minimum(end, weeks + 1) - np.maximum(start, weeks)).clip(0)
    to_come = np.where(end[:, 0] <= len(weeks), (weekly * shares).sum(axis=1), np.nan)
    return (rows["sold"] + to_come).fillna(heading_for)
