"""Overview: the decisions worth most money, what changed since the last run, and what went wrong."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from shelfcast_reports import verdicts
from shelfcast_reports.catalog import PRODUCT
from shelfcast_reports.evidence import Evidence
from shelfcast_reports.formats import Formats
from shelfcast_reports.parts import Column, Kind, Notice, Section, Table, span

NOTICEABLE_MOVE = 0.1


def overview(
    models: Sequence[Evidence], sections: Sequence[Section], failures: Sequence[Notice], formats: Formats
) -> Section:
    decisions = tuple(
        replace(decision, verb=f"{decision.verb}: {section.subject}") if section.subject else decision
        for section in sections
        for decision in section.decisions
    )
    moves = {evidence.title: _moves(evidence) for evidence in models}
    tables = [_forecasts(models, moves, formats)] if models else []
    tables += [_moves_table(evidence, moves[evidence.title]) for evidence in models if len(moves[evidence.title])]
    tables += [_last_good(evidence) for evidence in models if evidence.dataset is None and len(evidence.stored)]
    notices = (*failures, *(notice for evidence in models for notice in verdicts.troubles(evidence)))
    intro = "The decisions worth most money, and how far to trust each." if decisions else "There is no advice today."
    if last_days := [each.dataset.sales.last_day for each in models if each.dataset and each.dataset.sales]:
        intro += f" Sales run up to {formats.show(max(last_days), 'date')}."
    return Section("Overview", intro, notices=notices, tables=tuple(tables), decisions=decisions)


def _moves(evidence: Evidence) -> pd.DataFrame:
    """The forecasts that moved noticeably on the last good night. Those of finished launches interest nobody."""
    if evidence.dataset is None or evidence.held or evidence.card.task == "rating":
        return pd.DataFrame()
    rows = evidence.stored[["prediction", "previous_prediction"]].join(evidence.catalog, how="inner")
    step = (rows["prediction"] - rows["previous_prediction"]).abs()
    moved = step >= NOTICEABLE_MOVE * rows["previous_prediction"]
    if evidence.card.task == "sell_through":
        moved &= (step >= 1) & ~rows.index.isin(evidence.dataset.ids)
    rows["change"] = rows["prediction"] / rows["previous_prediction"].where(lambda before: before > 0) - 1
    return rows.loc[step[moved].sort_values(ascending=False).index]


def _moves_table(evidence: Evidence, rows: pd.DataFrame) -> Table:
    priced = evidence.card.task == "price"
    return Table(
        f"{evidence.title}: biggest moves",
        rows,
        (
            PRODUCT,
            Column("previous_prediction", "Before", "money" if priced else "count"),
            Column("prediction", "Now", "money" if priced else "count"),
            Column("change", "Change", "change"),
        ),
        f"Where the {'going price' if priced else 'likeliest demand'} moved by a tenth or more in the last run.",
    )


def _last_good(evidence: Evidence) -> Table:
    """With the products' table unreadable, their codes are all that is known of them."""
    kind: Kind = "money" if evidence.card.task == "price" else "count"
    return Table(
        f"{evidence.title}: last good forecasts",
        evidence.stored.reset_index(),
        (
            Column("id", "Code"),
            Column("prediction", "Forecast", kind, span(kind)),
            Column("scored_at", "Made on", "date"),
        ),
    )


def _forecasts(models: Sequence[Evidence], moves: dict[str, pd.DataFrame], formats: Formats) -> Table:
    rows = [
        {
            "title": evidence.title,
            "trust": verdicts.trust(evidence).title,
            "error": "{}, against {} for the plain average".format(*verdicts.mean_errors(evidence, formats)),
            "trained": evidence.card.trained_at.date(),
            "news": _news(evidence, len(moves[evidence.title]), formats),
        }
        for evidence in models
    ]
    columns = (
        Column("title", "Forecast"),
        Column("trust", "Trust", "tag", tones=verdicts.TRUST_TONES),
        Column("error", "Off by, on average", "prose"),
        Column("news", "Since the last run", "prose"),
        Column("trained", "Learnt on", "date"),
    )
    return Table("The forecasts behind this", pd.DataFrame(rows), columns)


def _news(evidence: Evidence, moved: int, formats: Formats) -> str:
    if evidence.held:
        return "Nothing: the last update did not go through."
    if evidence.rolled_back:
        news = ["Rolled back to an earlier version, until someone promotes another."]
    elif evidence.last_run and evidence.last_run["status"] == "unchanged":
        news = ["There was nothing new to learn from."]
    elif champion := evidence.card.gate.overall("champion"):
        accuracy = {"better": "more accurate than", "level": "as accurate as", "worse": "less accurate than"}
        news = [f"Updated, and {accuracy[champion.verdict]} before."]
    else:
        news = ["Updated." if evidence.card.gate.champion else "This is its first version."]
    unseen = evidence.stored["previous_prediction"].isna()
    if unseen.any() and not unseen.all():
        news.append(
            f"{formats.count(unseen.sum(), 'new review' if evidence.card.task == 'rating' else 'new product')}."
        )
    if moved:
        news.append(f"{formats.count(moved, 'forecast')} moved by a tenth or more.")
    return " ".join(news)
