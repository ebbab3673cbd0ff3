"""The weekly forecast: the coming weeks in figures, and the planner's overrides beside the model's."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from shelfcast.monitoring import metrics
from shelfcast.results.reads import read_rows
from shelfcast.results.tables import WEEKLY_HISTORY
from shelfcast_reports.evidence import Evidence
from shelfcast_reports.formats import Formats
from shelfcast_reports.outlook import SERIES, Outlook
from shelfcast_reports.parts import LOCATION, PRODUCT, Column, Section, Table, Total
from shelfcast_reports.sections.weekly_charts import WEEK, shop_weeks
from shelfcast_reports.shop import Shop

PLANNER, MODEL, NEITHER = "Planner", "Model", "Level"
FIGURES = (Column("override", "Planner's figure", "count"), Column("expected", "Model's figure", "count"))


def coming_weeks(evidence: Evidence, shop: Shop, formats: Formats) -> Iterator[Section]:
    tables = list(_closer(evidence))
    if shop.selling and evidence is shop.weekly_models[0]:  # the outlook is that of all weekly models
        tables = [_by_week(shop), *_overrides(shop.selling), *tables]
    if tables:
        yield Section("This week", "", tables=tuple(tables))


def _by_week(shop: Shop) -> Table:
    rows, weeks = shop_weeks(shop, past=False)
    columns = (
        WEEK,
        Column("expected", "Expected units", "count"),
        Column("low", "Low", "count"),
        Column("high", "High", "count"),
        Column("override", "With the planner's figures", "count"),
        Column("last_year", "A year before", "count"),
    )
    note = "The range allows for each product's own ups and downs, and for the whole shop's."
    return Table("The coming weeks", rows, columns, note, by=weeks)


def _overrides(outlook: Outlook) -> Iterator[Table]:
    series, week = np.nonzero(~np.isnan(outlook.override))
    if not len(series):
        return
    cells = outlook.keys.iloc[series].assign(
        week=pd.Timestamp(outlook.first_week) + pd.to_timedelta(7 * week, "D"),
        override=outlook.override[series, week],
        expected=outlook.expected[series, week],
    )
    rows = _over_weeks(cells, "override", "expected")
    yield Table(
        "The planner's overrides",
        rows.sort_values("override", key=lambda units: (units - rows["expected"]).abs(), ascending=False),
        (
            PRODUCT,
            LOCATION,
            Column("week", "From the week of", "date"),
            Column("weeks", "Weeks", "count"),
            *FIGURES,
            Column("change", "Difference", "change", ratio=("override", "expected")),
        ),
        "Units over the weeks that the planner has set. Decisions follow the planner.",
    )


def _closer(evidence: Evidence) -> Iterator[Table]:
    table = WEEKLY_HISTORY
    settled = table.c.weeks_ahead == 1, table.c.override.is_not(None), table.c.actual.is_not(None)
    cells = read_rows(evidence.results, table, evidence.card.model, *settled)
    if cells.empty:
        return
    cells["sold_out"] = cells["sold_out"].fillna(False)
    cells["planner_miss"], cells["model_miss"] = (metrics.misses(cells, name) for name in ("override", "expected"))
    rows = _over_weeks(cells, "override", "expected", "actual", "planner_miss", "model_miss")
    lead = (rows["model_miss"] - rows["planner_miss"]).round()
    rows["closer"] = np.select([lead > 0, lead < 0], [PLANNER, MODEL], NEITHER)
    rows = rows.loc[lead.abs().sort_values(ascending=False).index]
    planner, model = Total(rows, "planner_miss", noun="unit"), Total(rows, "model_miss")
    yield Table(
        "Which was closer",
        rows,
        (
            PRODUCT,
            LOCATION,
            Column("weeks", "Weeks", "count"),
            *FIGURES,
            Column("actual", "Sold", "count"),
            Column("closer", "Closer", "tag", tones={PLANNER: "good", MODEL: "warn"}),
        ),
        t"In the overridden weeks that have ended, the planner missed by {planner} in all, and the model by {model}.",
    )


def _over_weeks(cells: pd.DataFrame, *summed: str) -> pd.DataFrame:
    groups = cells.groupby(SERIES)
    return groups[list(summed)].sum().assign(week=groups["week"].min(), weeks=groups.size()).reset_index()
