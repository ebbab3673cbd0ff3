"""New range: the demand for products that have not launched, and how those that just have are selling."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from shelfcast.columns import values
from shelfcast.data.dataset import Dataset
from shelfcast_reports.evidence import Evidence
from shelfcast_reports.formats import Formats
from shelfcast_reports.parts import CATEGORY, PRODUCT, Chart, Column, Figure, Notice, Section, Table, Total, span
from shelfcast_reports.sections import similar
from shelfcast_reports.sections.explanations import EXPLAINED_ROWS, explain, limit_of
from shelfcast_reports.sections.in_season import in_season
from shelfcast_reports.shop import Shop

LIKELY = 0.5
RISKS = tuple(f"{low}–{low + 20}%" for low in range(0, 100, 20))
DEMAND = Column("expected", "Expected demand", "count", under=span("count"))
SALES = Column("worth", "Expected sales", "total")
FLOP = Column("p_flop", "Flop risk", "percent")
WHY = (Column("reasons", "Why", "lines"), Column("lookalikes", "Most like", "lookalikes"))


def new_range(evidence: Evidence, shop: Shop, formats: Formats) -> Iterator[Section]:
    if (dataset := evidence.dataset) is None:
        return
    if len(rows := _unlaunched(evidence, dataset, shop)):
        rows["reasons"] = explain(evidence, rows.index, formats)
        rows["lookalikes"] = None if evidence.held else _lookalikes(evidence, dataset, rows.index, formats)
        rows, window = rows.reset_index(names="id"), _window(evidence, formats)
        by_category = shop.products["category"].reindex(rows["id"]).nunique() > 1
        yield Section(
            "New range",
            f"Products that have not launched. Demand is {window} only, not for a product's whole life. "
            "What is still to buy is under Orders.",
            notices=tuple(_notices(rows, formats)),
            figures=tuple(_figures(rows, window)),
            charts=tuple(_charts(rows, by_category)),
            tables=(_products_table(rows, evidence, formats), *[_by_category(rows)] * by_category),
            details=(Table("Forecast for its launch", rows, (DEMAND, FLOP, *WHY), f"Demand {window}."),),
        )
    yield from in_season(evidence, dataset, shop, formats)


def _unlaunched(evidence: Evidence, dataset: Dataset, shop: Shop) -> pd.DataFrame:
    products, buy, trading = evidence.products, evidence.settings.buy, dataset.trading
    quantities = pd.DataFrame({"planned": values.numbers(products[buy]) if buy else np.nan}, products.index)
    quantities["ordered"] = np.nan if trading is None else trading[["on_hand", "on_order"]].sum(axis=1).to_numpy()
    rows = evidence.answers(products.index[dataset.unlaunched])
    rows = rows.join(quantities.where((quantities > 0) & (not evidence.held)))
    return rows.assign(
        undated=trading is not None and products["launched_on"].isna().reindex(rows.index),
        worth=rows["expected"] * shop.products["price"].reindex(rows.index),
        likely_flop=rows["p_flop"] >= LIKELY,
        risk=np.array(RISKS)[(rows["p_flop"] * len(RISKS)).clip(upper=len(RISKS) - 1).astype(int)],
        products=1,
    ).sort_values(["worth", "expected"], ascending=False)


def _window(evidence: Evidence, formats: Formats) -> str:
    """A ready target covers a period that only the settings can name."""
    settings = evidence.settings
    if settings.labels_from_sales or "weeks" in settings.model_fields_set:
        return "for the first week" if settings.weeks == 1 else f"for the first {formats.count(settings.weeks, 'week')}"
    return f"for the period of “{settings.target}”"


def _lookalikes(evidence: Evidence, dataset: Dataset, ids: pd.Index, formats: Formats) -> pd.Series | None:
    oldest_first = np.arange(len(dataset.ids)) if dataset.times is None else np.argsort(dataset.times, kind="stable")
    latest, ids = oldest_first[-similar.LATEST_PRODUCTS :], ids[:EXPLAINED_ROWS]
    if not len(latest):
        return None

    def described(row: int) -> tuple[str, str]:
        sold = "sold out at" if dataset.sold_out[row] else "sold"
        return dataset.ids[row], f"{sold} {formats.count(dataset.target[row])}"

    nearest = similar.most_similar(evidence.model, evidence.inputs(ids), evidence.inputs(dataset.ids[latest]))
    return pd.Series([[described(row) for row in latest[places]] or None for places in nearest], ids)


def _products_table(rows: pd.DataFrame, evidence: Evidence, formats: Formats) -> Table:
    plan = Column("sell_through", "Sell-through of the plan", "percent", caption="sells {}")
    ordered = Column("ordered", "Already ordered", "count", caption="{} ordered")
    peers = f" of the same {within}" if (within := evidence.settings.compare_within) else ""
    return Table(
        "Forecasts for the new range",
        rows,
        (
            PRODUCT,
            DEMAND,
            Column("recommended_buy", "Units needed", "count", under=(ordered,)),
            Column("planned", "Planned buy", "count", under=(plan,)),
            FLOP,
            *WHY,
        ),
        f"The units needed meet demand {formats.percent(evidence.settings.service_level)} of the time. "
        f"Demand should land in its range 8 times in 10. A flop sells like the slowest quarter of past products{peers}."
        + limit_of(len(rows), "Reasons", formats),
    )


def _by_category(rows: pd.DataFrame) -> Table:
    columns = (
        CATEGORY,
        Column("products", "Products", "count"),
        Column("expected", "Expected demand", "count"),
        Column("recommended_buy", "Units needed", "count"),
        SALES,
        Column("likely_flop", "Likely flops", "count"),
    )
    return Table("New range by category", rows, columns, by="category", rank="expected")


def _notices(rows: pd.DataFrame, formats: Formats) -> Iterator[Notice]:
    if undated := rows["undated"].sum():
        yield Notice(
            "warn",
            f"No launch date for {formats.count(undated, 'product')}",
            "They count as new because they have never sold. Check that they are, and are not dead lines or fees.",
        )


def _figures(rows: pd.DataFrame, window: str) -> Iterator[Figure]:
    yield Figure("New products", Total(rows, "id"), (t"{Total(rows, 'likely_flop')} likely to flop",))
    yield Figure("Expected demand", Total(rows, "expected"), (f"units {window}",))
    ordered = (t"{Total(rows, 'ordered')} are already ordered",) * bool(rows["ordered"].count())
    yield Figure("Units needed", Total(rows, "recommended_buy"), ordered)
    if priced := rows["worth"].count():
        detail = "at full price" if priced == len(rows) else "of those that have a price"
        yield Figure("Expected sales", Total(rows, "worth", "total"), (detail,))


def _charts(rows: pd.DataFrame, by_category: bool) -> Iterator[Chart]:
    if by_category:
        yield Chart("bars", "Where the demand is", "Expected units of the largest categories.", rows, CATEGORY, DEMAND)
    yield Chart(
        "columns",
        "How risky the range is",
        t"{Total(rows, 'likely_flop')} of {Total(rows, 'id')} are more likely to flop than not. "
        t"For an ordinary product the risk is 25%.",
        rows,
        Column("risk", "Flop risk"),
        Column("products", "Products", "count"),
        order=RISKS,
    )
