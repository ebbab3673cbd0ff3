"""New range: what to buy of the products that have not launched."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from shelfcast.columns import values
from shelfcast.data.dataset import Dataset
from shelfcast_reports import verdicts
from shelfcast_reports.catalog import CATEGORY, PRODUCT
from shelfcast_reports.evidence import EXPLAINED_ROWS, Evidence
from shelfcast_reports.formats import Formats
from shelfcast_reports.parts import Chart, Column, Decision, Figure, Lookalike, Notice, Section, Table, span, top_picks
from shelfcast_reports.render import charts
from shelfcast_reports.sections import similar

LIKELY = 0.5
LOOKALIKE_SIDE = 44
COVERED = "What is ordered already covers the new range."
DEMAND = Column("expected", "Expected demand", "count", under=span("count"))
SALES = Column("worth", "Expected sales", "total")


def new_range(evidence: Evidence, formats: Formats) -> Section | None:
    if (dataset := evidence.dataset) is None or (rows := _unlaunched(evidence, dataset)).empty:
        return None
    gap = rows["recommended_buy"] - rows["ordered"]
    rows["short"], rows["over"] = gap.where(gap > 0), -gap.where(gap < 0)
    rows["still_to_buy"] = (rows["recommended_buy"] - rows["ordered"].fillna(0)).clip(lower=0)
    rows["worth"] = rows["expected"] * rows["price"]
    rows["outlay"] = rows["recommended_buy"] * rows["cost"]
    rows["likely_flop"] = rows["p_flop"] >= LIKELY
    rows = rows.sort_values(["worth", "expected"], ascending=False)
    rows["reasons"] = evidence.reasons(rows.index)
    rows["lookalikes"] = None if evidence.held else _lookalikes(evidence, dataset, rows.index, formats)

    window = _window(evidence, formats)
    table, categories = _products_table(rows, window, evidence, formats), _by_category(rows, window)
    return Section(
        "New range",
        f"Products that have not launched. Demand and buys are {window} only, not for a product's whole life.",
        notices=tuple(_notices(rows, formats)),
        figures=tuple(_figures(rows, window, formats)),
        charts=tuple(_charts(rows, categories.rows, formats)),
        tables=(table, categories) if len(categories.rows) > 1 else (table,),
        decisions=(_decision(table, window, evidence, formats),),
    )


def _unlaunched(evidence: Evidence, dataset: Dataset) -> pd.DataFrame:
    products, buy = evidence.products, evidence.settings.buy
    quantities = pd.DataFrame({"planned": values.numbers(products[buy]) if buy else np.nan}, products.index)
    trading = dataset.trading
    quantities["ordered"] = np.nan if trading is None else trading[["on_hand", "on_order"]].sum(axis=1).to_numpy()
    rows = evidence.answers(products.index[dataset.unlaunched])
    rows = rows.join(quantities.where(quantities > 0)).join(evidence.catalog)
    return rows.assign(undated=trading is not None and products["launched_on"].isna().reindex(rows.index))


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
    new, past = evidence.inputs(ids), evidence.inputs(dataset.ids[latest])
    nearest = [latest[places] for places in similar.most_similar(evidence.model, new, past)]
    used = np.unique(np.concatenate(nearest))
    described = {
        row: Lookalike(
            product.name,
            f"{'sold out at' if dataset.sold_out[row] else 'sold'} {formats.count(dataset.target[row])}",
            product.photo and replace(product.photo, side=LOOKALIKE_SIDE),
        )
        for row, product in zip(used, evidence.catalog.loc[dataset.ids[used]].itertuples(), strict=True)
    }
    return pd.Series([[described[row] for row in rows] or None for rows in nearest], ids)


def _products_table(rows: pd.DataFrame, window: str, evidence: Evidence, formats: Formats) -> Table:
    plan = Column("sell_through", "Sell-through of the plan", "percent", caption="sells {}")
    short = Column("short", "Short of the buy", "count", caption="{} short")
    over = Column("over", "Over the buy", "count", caption="{} over")
    peers = f" of the same {within}" if (within := evidence.settings.compare_within) else ""
    cut = f" Reasons and look-alikes are given for the first {formats.count(EXPLAINED_ROWS)}."
    return Table(
        "What to buy",
        rows,
        (
            PRODUCT,
            Column("recommended_buy", f"Buy {window}", "count"),
            Column("planned", "Planned buy", "count", under=(plan,)),
            Column("ordered", "Already ordered", "count", under=(short, over)),
            DEMAND,
            Column("p_flop", "Flop risk", "percent"),
            SALES,
            Column("reasons", "Why", "lines"),
            Column("lookalikes", "Most like", "lookalikes"),
        ),
        f"The buy is enough to meet demand {formats.percent(evidence.settings.service_level)} of the time. "
        f"Demand should land in its range 8 times in 10. A flop sells like the slowest quarter of past products{peers}."
        + (cut if len(rows) > EXPLAINED_ROWS else ""),
    )


def _by_category(rows: pd.DataFrame, window: str) -> Table:
    groups = rows.groupby("category")
    totals = groups[["expected", "recommended_buy", "worth", "outlay", "likely_flop"]].sum(min_count=1)
    return Table(
        "New range by category",
        totals.assign(products=groups.size()).sort_values(["worth", "expected"], ascending=False).reset_index(),
        (
            CATEGORY,
            Column("products", "Products", "count"),
            Column("recommended_buy", f"Buy {window}", "count"),
            Column("outlay", "Cost of the buy", "total"),
            Column("expected", "Expected demand", "count"),
            SALES,
            Column("likely_flop", "Likely flops", "count"),
        ),
    )


def _notices(rows: pd.DataFrame, formats: Formats) -> Iterator[Notice]:
    if undated := rows["undated"].sum():
        yield Notice(
            "warn",
            f"No launch date for {formats.count(undated, 'product')}",
            "They count as new because they have never sold. Check that they are, and are not dead lines or fees.",
        )


def _figures(rows: pd.DataFrame, window: str, formats: Formats) -> Iterator[Figure]:
    yield Figure(formats.count(len(rows)), "New products", f"{formats.count(rows['likely_flop'].sum())} likely to flop")
    yield Figure(formats.count(rows["expected"].sum()), "Expected demand", f"units {window}")
    cost = f", costing {formats.total(rows['outlay'].sum())}" if rows["outlay"].notna().all() else ""
    yield Figure(formats.count(rows["recommended_buy"].sum()), "Recommended buy", f"units {window}{cost}")
    if rows["ordered"].count():
        short, over = (formats.count(rows[name].sum()) for name in ("still_to_buy", "over"))
        detail = f"units: {short} short of the buy on some products, {over} over it on others"
        yield Figure(formats.count(rows["ordered"].sum()), "Already ordered", detail)
    if priced := rows["worth"].count():
        detail = "at full price" if priced == len(rows) else f"from the {formats.count(priced)} that have a price"
        yield Figure(formats.total(rows["worth"].sum()), "Expected sales", detail)


def _charts(rows: pd.DataFrame, categories: pd.DataFrame, formats: Formats) -> Iterator[Chart]:
    if len(categories) > 1:
        demand = categories.set_index("category")["expected"].nlargest(6)
        share = formats.percent(demand.iloc[0] / rows["expected"].sum())
        yield Chart(
            "Where the demand is", f"{demand.index[0]} has {share} of the expected units.", charts.bars(demand, ",d")
        )
    counts = np.histogram(rows["p_flop"], bins=5, range=(0, 1))[0]
    yield Chart(
        "How risky the range is",
        f"{formats.count(rows['likely_flop'].sum())} of {formats.count(len(rows))} are more likely to flop than not. "
        "For an ordinary product the risk is 25%.",
        charts.columns([f"{low}–{low + 20}%" for low in range(0, 100, 20)], counts, "Flop risk", "Products"),
    )


def _decision(table: Table, window: str, evidence: Evidence, formats: Formats) -> Decision:
    rows = table.rows[table.rows["still_to_buy"] > 0]
    rows = rows.assign(worth=rows["still_to_buy"] * rows["price"]).sort_values(
        ["worth", "still_to_buy"], ascending=False
    )
    beyond = ", beyond what is ordered" * bool(table.rows["ordered"].count())
    worth = f" Worth {formats.total(rows['worth'].sum())} at full price." * bool(rows["worth"].notna().all())
    doubt = " Some have no launch date, and may not be new." * bool(rows["undated"].any())
    return Decision(
        "Buy",
        formats.count(rows["still_to_buy"].sum(), "unit") if len(rows) else "Nothing",
        f"Of {formats.count(len(rows), 'new product')}, {window}{beyond}.{worth}{doubt}" if len(rows) else COVERED,
        top_picks(
            rows,
            lambda row: (
                f"Buy {formats.count(row.still_to_buy)}{' more' * (row.ordered > 0)}; "
                f"demand {formats.count(row.low)} to {formats.count(row.high)}"
            ),
        ),
        "at full price",
        verdicts.trust(evidence),
        table,
    )
