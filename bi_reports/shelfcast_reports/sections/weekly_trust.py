"""Trust in the weekly forecast: how it did on weeks that it had not seen, and how it has done since."""

from collections.abc import Iterator
from datetime import timedelta

import pandas as pd

from shelfcast.monitoring import metrics
from shelfcast.results.reads import read_rows
from shelfcast.results.tables import WEEKLY_HISTORY
from shelfcast_reports import verdicts
from shelfcast_reports.catalog import summed_for_filter
from shelfcast_reports.evidence import Evidence
from shelfcast_reports.formats import Formats
from shelfcast_reports.parts import CATEGORY, Chart, Column, Figure, Section, Table, Total
from shelfcast_reports.shop import Shop

REAL_WEEKS = 4
MISS = Column("share", "Miss", "percent", ratio=("miss", "actual"))


def weekly_trust(evidence: Evidence, shop: Shop, formats: Formats) -> Iterator[Section]:
    rule = evidence.subject.rule
    tested = _misses(evidence.holdout.reset_index(), shop)
    figures, charts, tables = [*_real_weeks(evidence, shop)], [], []
    if len(tested):
        inside = Total(tested, "inside", "percent", per="weeks")
        total = Total(tested, "expected_in_stock", "percent", per="actual_in_stock")
        figures[:0] = [
            _miss_figure("Miss in its tests", tested, rule),
            Figure("Landed inside the range", inside, ("the aim is 80%; weeks without a sale lift it",)),
            Figure("Total forecast", total, ("of the actual total; the aim is 100%",)),
        ]
        ahead = Column("weeks_ahead", "Weeks ahead", "count")
        charts = [Chart("line", "The miss, by weeks ahead", "Lower is better.", tested, ahead, MISS)]
    if tested["category"].nunique() > 1:
        rival = Column("rival", f"Miss of {rule}", "percent", ratio=("rule_miss", "actual"))
        columns = (CATEGORY, Column("actual", "Units sold", "count"), MISS, rival)
        tables = [Table(f"{evidence.title}: miss by category", tested, columns, by="category", rank="actual")]
    yield Section(
        "Trust",
        "Checked on weeks that it had not learnt from. The miss is how far off it was for each product, location and "
        "week, as a share of the units sold. Slow sellers make it large, and totals are much closer.",
        evidence.title,
        notices=(verdicts.trust(evidence),),
        figures=tuple(figures),
        charts=tuple(charts),
        tables=tuple(tables),
    )


def _misses(weeks: pd.DataFrame, shop: Shop) -> pd.DataFrame:
    in_stock = ~weeks["sold_out"]
    rows = weeks[["id", "location", "weeks_ahead", "actual"]].assign(
        miss=metrics.misses(weeks),
        rule_miss=metrics.misses(weeks, "baseline"),
        weeks=in_stock,
        inside=in_stock & weeks["actual"].between(weeks["low"], weeks["high"]),
        expected_in_stock=weeks["expected"] * in_stock,
        actual_in_stock=weeks["actual"] * in_stock,
    )
    return summed_for_filter(rows, shop.products, "weeks_ahead")


def _miss_figure(label: str, rows: pd.DataFrame, rule: str) -> Figure:
    ours, theirs = (Total(rows, key, "percent", per="actual") for key in ("miss", "rule_miss"))
    return Figure(label, ours, (t"{rule} missed by {theirs}",))


def _real_weeks(evidence: Evidence, shop: Shop) -> Iterator[Figure]:
    if shop.outlook is None:
        return
    table, since = WEEKLY_HISTORY, shop.outlook.first_week - timedelta(weeks=REAL_WEEKS)
    settled = table.c.weeks_ahead == 1, table.c.week >= since, table.c.actual.is_not(None)
    weeks = read_rows(evidence.results, table, evidence.card.model, *settled)
    if weeks.empty:
        yield Figure("Miss in real weeks", "Not yet", ("known once a week that it forecast has ended",))
    else:
        rows = _misses(weeks.assign(sold_out=weeks["sold_out"].fillna(False).astype(bool)), shop)
        label = f"Miss in the last {weeks['week'].nunique()} weeks".replace(" 1 weeks", " week")
        yield _miss_figure(label, rows, evidence.subject.rule)
