"""Products: every one of them in a list, and what the view of each one shows of its sales, stock and decisions."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from shelfcast_reports.formats import Formats
from shelfcast_reports.outlook import SERIES
from shelfcast_reports.parts import LOCATION, PRODUCT, SUPPLIER, Chart, Column, Figure, Section, Table, Total
from shelfcast_reports.sections.decisions import ACTIONS, REASON
from shelfcast_reports.sections.weekly_charts import product_weeks, weeks_chart
from shelfcast_reports.shop import RECENT_WEEKS, Shop

COMING_WEEKS = 4
MOST_BY_LOCATION = 25_000
"""With more series than this, a product's chart is for all its locations together."""
MOST_CHARTS = 100_000
IN_STOCK, ON_ORDER = Column("on_hand", "In stock", "count"), Column("on_order", "On order", "count")
COVER = Column("cover", "Weeks of cover", "decimal", ratio=("on_hand", "weekly_demand"))


def products(shop: Shop, formats: Formats) -> Iterator[Section]:
    if shop.products.empty:
        return
    rows = _by_series(shop)
    table = Table(
        "All products",
        rows,
        (
            PRODUCT,
            Column("price", "Price", "money"),
            Column("last_week", "Sold last week", "count"),
            Column("recently", f"Sold in {RECENT_WEEKS} weeks", "count"),
            Column("coming", f"Forecast for {COMING_WEEKS} weeks", "count"),
            IN_STOCK,
            ON_ORDER,
            COVER,
            SUPPLIER,
        ),
        t"{Total(rows, 'id', noun='product')}{', the best sellers first' * bool(shop.series)}.",
        by="id",
    )
    charts = list(_chart(shop, formats))
    intro = "Choose a product, here or in any list, to see all that is known of it."
    if charts and len(shop.products) > MOST_CHARTS:
        intro += f" Only the {formats.count(MOST_CHARTS)} best sellers have a chart: see the table shelfcast_weekly."
    details: tuple[Figure | Chart | Table, ...] = (*_figures(shop, rows), *_decisions(shop), *charts, *_stock(shop))
    yield Section("Products", intro, tables=(table,), details=details)


def _by_series(shop: Shop) -> pd.DataFrame:
    """A row for each product and location, and one without a location for a product that is nowhere."""
    tables = [shop.stock[[*SERIES, "on_hand", "on_order", "weekly_demand"]]]
    if (series := shop.series) and series.past_weeks:
        recently = np.nansum(series.units[:, -RECENT_WEEKS:], axis=1, dtype=float)
        tables.append(series.keys.assign(last_week=series.units[:, -1].astype(float), recently=recently))
    if (outlook := shop.selling) and outlook.expected.shape[1] >= COMING_WEEKS:
        tables.append(outlook.keys.assign(coming=outlook.planned[:, :COMING_WEEKS].sum(axis=1)))
    rows = pd.concat(tables).groupby(SERIES, sort=False).first().reset_index()
    ids = shop.products.index
    for styles in (each.products.index for each in shop.models if each.settings.level):
        ids = ids.difference(styles.difference(rows["id"]), sort=False)  # their sizes are listed
    return ids.to_frame(index=False, name="id").merge(rows, how="left", on="id").fillna({"location": ""})


def _figures(shop: Shop, rows: pd.DataFrame) -> Iterator[Figure]:
    prices = shop.products[["price", "cost"]].reset_index(names="id")
    cost = (t"costs {Total(prices, 'cost', 'money')}",) * bool(prices["cost"].notna().any())
    yield Figure("Price", Total(prices, "price", "money"), cost)
    if "last_week" in rows:
        yield Figure(
            "Sold last week", Total(rows, "last_week"), (t"{Total(rows, 'recently')} in {str(RECENT_WEEKS)} weeks",)
        )
    if "coming" in rows:
        yield Figure("Should sell", Total(rows, "coming"), (f"in {COMING_WEEKS} weeks",))
    on_order = (t"{Total(rows, 'on_order')} on order",) * bool(rows["on_order"].notna().any())
    yield Figure("In stock", Total(rows, "on_hand"), on_order)


def _decisions(shop: Shop) -> Iterator[Table]:
    if len(rows := shop.decisions):
        verbs = {name: action.verb for name, action in ACTIONS.items()}
        columns = (
            Column("verb", "Decision", "tag", tones=dict.fromkeys(verbs.values(), "warn")),
            LOCATION,
            Column("units", "Units", "count"),
            Column("price", "New price", "money"),
            REASON,
        )
        units = rows["units"].where(rows["action"] != "reprice")  # those are what it sold, not what to do
        yield Table("What to do", rows.assign(verb=rows["action"].map(verbs), units=units), columns)


def _chart(shop: Shop, formats: Formats) -> Iterator[Chart]:
    if not (counts := [len(part.keys) for part in (shop.series, shop.outlook) if part]):
        return
    by_location = max(counts) <= MOST_BY_LOCATION
    reading = "Demand should land in the shaded range 8 weeks in 10, while the product is on sale." * bool(shop.outlook)
    if shop.locations and not by_location:
        reading += " To keep this file small, all locations are added up. The table shelfcast_weekly has each one."
    rows, weeks = product_weeks(shop, shop.products.index[:MOST_CHARTS], by_location)
    yield weeks_chart("Sales and forecast" if shop.outlook else "Sales", reading, rows, weeks)


def _stock(shop: Shop) -> Iterator[Table]:
    if len(rows := shop.stock):
        demand = Column("weekly_demand", "Demand a week", "decimal")
        due = Column("next_due", "Next delivery", "date")
        note = Column("note", "Note", "prose")
        yield Table("Stock and open orders", rows, (LOCATION, IN_STOCK, ON_ORDER, due, demand, COVER, note))
