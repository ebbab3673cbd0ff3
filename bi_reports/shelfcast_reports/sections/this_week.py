"""This week: how last week went, what moved most, and what is being lost to empty shelves."""

from collections.abc import Iterator
from datetime import timedelta

import numpy as np
import pandas as pd

from shelfcast.decisions.status import Status
from shelfcast.sales.series import WeeklySeries
from shelfcast_reports.catalog import summed_for_filter
from shelfcast_reports.formats import Formats
from shelfcast_reports.outlook import SERIES, past_forecast
from shelfcast_reports.parts import LOCATION, PRODUCT, Column, Figure, Kind, Notice, Section, Table, Total
from shelfcast_reports.sections.weekly_charts import YEAR, shop_weeks, weeks_chart
from shelfcast_reports.shop import OFF_SALE, Shop

MEASURES: dict[str, tuple[str, Kind]] = {
    "units": ("Units last week", "count"),
    "revenue": ("Revenue last week", "total"),
    "margin": ("Margin last week", "total"),
}
EARLIER = {"before": (1, "the week before"), "year": (YEAR, "last year")}
MOVERS = 100
LEAST_DEMAND = 0.1
"""A week. An empty shelf with less loses next to nothing."""
GONE = (*OFF_SALE, Status.NO_ORDERS, Status.MARKED_DOWN)
"""Such products are not meant to be in stock."""
WITHHELD = Notice("warn", "Last week's sales are not shown", "They would come from data that was not accepted.")


def this_week(shop: Shop, formats: Formats) -> Iterator[Section]:
    series = shop.series if shop.series and shop.series.past_weeks else None
    if not (series or shop.outlook or shop.sales_in_doubt):
        return
    intro, notices, figures, tables = "", [WITHHELD] * shop.sales_in_doubt, list[Figure](), list[Table]()
    if series:
        monday = series.first_week - timedelta(weeks=1)
        intro = f"Last week ran from {formats.show(monday, 'date')} to {formats.show(monday + timedelta(6), 'date')}."
        forecast, is_test = past_forecast(shop.weekly_models, monday)
        if len(forecast):
            intro += " Only what was in stock is set against the forecast"
            intro += ", which for now is that of the model's test, on a sample." if is_test else "."
        rows = _last_week(shop, series, forecast)
        if rows["units"].notna().any():
            figures += _figures(summed_for_filter(rows, shop.products), rows, series, is_test)
            tables += _movers(rows)
        else:
            notices.append(Notice("warn", "Last week has no sales", "The shop was closed, or they have not come in."))
        if len(empty := _empty_shelves(shop, series)):
            figures.append(_lost(empty))
            tables.append(_empty_shelves_table(empty))
    charts = [weeks_chart(*_chart_words(shop), *shop_weeks(shop))] if series or shop.selling else []
    yield Section(
        "This week",
        intro,
        notices=tuple(notices),
        figures=tuple(figures),
        charts=tuple(charts),
        tables=tuple(tables),
        headlines=True,
    )


def _chart_words(shop: Shop) -> tuple[str, str]:
    if shop.outlook:
        return "Sales, and the coming weeks", (
            "The forecast is demand, whether or not stock lasts, for the products that are still sold. "
            "It should land in the shaded range about 8 weeks in 10."
        )
    return "Sales by week", 'For the coming weeks, add a model with task = "weekly" to the settings.'


def _last_week(shop: Shop, series: WeeklySeries, forecast: pd.Series) -> pd.DataFrame:
    """For each series and measure: last week, the earlier weeks, the forecast, and what met that forecast."""
    price, cost = (shop.trait(name, series.keys["id"]) for name in ("price", "cost"))

    def measures(units: np.ndarray, back: int, suffix: str) -> dict[str, np.ndarray]:
        charged = price if series.prices is None else series.prices[:, -back]
        charged = np.where(np.isnan(charged), price, charged)
        amounts = units, units * charged, units * (charged - cost)
        return {name + suffix: np.asarray(amount, float) for name, amount in zip(MEASURES, amounts, strict=True)}

    sold = series.units[:, -1]
    columns = measures(sold, 1, "")
    for name, (weeks, _) in EARLIER.items():
        if weeks < series.past_weeks:
            columns |= measures(series.units[:, -1 - weeks], 1 + weeks, f"_{name}")
    if len(forecast):
        expected = forecast.reindex(pd.MultiIndex.from_frame(series.keys[SERIES])).to_numpy()
        compared = ~np.isnan(expected + sold) & ~series.out_of_stock[:, -1]
        columns |= measures(np.where(compared, expected, np.nan), 1, "_forecast")
        columns |= measures(np.where(compared, sold, np.nan), 1, "_met")
    return series.keys.assign(**columns)


def _figures(sums: pd.DataFrame, rows: pd.DataFrame, series: WeeklySeries, is_test: bool) -> Iterator[Figure]:
    for name, (label, kind) in MEASURES.items():
        if sums[name].isna().all():
            continue
        rivals = [(f"{name}_met", f"{name}_forecast", "a test forecast" if is_test else "the forecast")]
        rivals += [(name, f"{name}_{key}", words) for key, (_, words) in EARLIER.items()]
        details = [
            t"{Total(sums, ours, 'change', per=theirs)} on {words}"
            for ours, theirs, words in rivals
            if theirs in sums and sums[theirs].sum() > 0
        ]
        if name == "revenue" and series.prices is None:
            details.append(t"at catalog prices")
        if name == "margin" and rows.loc[rows["units"] > 0, name].isna().any():
            details.append(t"of products whose cost is known")
        yield Figure(label, Total(sums, name, kind), tuple(details))


def _movers(rows: pd.DataFrame) -> Iterator[Table]:
    if "units_before" not in rows:
        return
    measure = "revenue" if rows["revenue"].notna().any() else "units"
    rows = rows[(rows["units"] > 0) | (rows["units_before"] > 0)]
    rows = rows.assign(move=rows[measure].fillna(0) - rows[f"{measure}_before"].fillna(0))
    yield Table(
        "What moved most",
        rows,
        (
            PRODUCT,
            Column("units", "Sold last week", "count"),
            Column("units_before", "The week before", "count"),
            Column("change", "Change", "change", ratio=("units", "units_before")),
            Column("units_year", "Last year", "count"),
            Column("revenue", "Revenue", "total"),
            Column("move", f"Change in {measure}", MEASURES[measure][1]),
        ),
        f"The products whose {measure} rose or fell most, up to {MOVERS}.",
        "Nothing sold in either week.",
        by="id",
        rank="move",
        most=MOVERS,
    )


def _empty_shelves(shop: Shop, series: WeeklySeries) -> pd.DataFrame:
    stock = shop.stock
    rows = stock[(stock["on_hand"] <= 0) & (stock["weekly_demand"] >= LEAST_DEMAND) & ~stock["status"].isin(GONE)]
    rows = rows.merge(series.keys[np.nansum(series.units, axis=1) > 0], on=SERIES)
    rows["lost"] = rows["weekly_demand"] * rows["price"]
    return rows.sort_values(["lost", "weekly_demand"], ascending=False)


def _lost(rows: pd.DataFrame) -> Figure:
    units, products = Total(rows, "weekly_demand", noun="unit"), Total(rows, "id", noun="product")
    if rows["lost"].isna().all():
        return Figure("Lost to empty shelves", units, ("a week, by the forecast", t"of {products}"))
    details = ("a week, by the forecast", t"{units} of {products}")
    return Figure("Lost to empty shelves", Total(rows, "lost", "total"), details)


def _empty_shelves_table(rows: pd.DataFrame) -> Table:
    return Table(
        "Empty shelves",
        rows,
        (
            PRODUCT,
            LOCATION,
            Column("weekly_demand", "Demand a week", "decimal"),
            Column("lost", "Sales lost a week", "total"),
            Column("on_order", "On order", "count"),
            Column("next_due", "Next delivery", "date"),
        ),
        "Out of stock now, and still in demand. Some customers will buy something else instead.",
    )
