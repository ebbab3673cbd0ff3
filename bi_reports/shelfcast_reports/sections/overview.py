"""Overview: the decisions worth most money, what changed since the last run, and what went wrong."""

from collections.abc import Iterator, Sequence

import pandas as pd

from shelfcast_reports import verdicts
from shelfcast_reports.evidence import Evidence
from shelfcast_reports.formats import Formats
from shelfcast_reports.parts import PRODUCT, Column, Notice, Section, Table, span
from shelfcast_reports.sections.decisions import age
from shelfcast_reports.shop import Shop

NOTICEABLE_MOVE = 0.1


def overview(shop: Shop, sections: Sequence[Section], failures: Sequence[Notice], formats: Formats) -> Section:
    models, cards = shop.models, tuple(card for section in sections for card in section.cards)
    moves = {evidence.title: _moves(evidence) for evidence in models}
    tables = [_forecasts(models, moves, formats)] if models else []
    tables += [_moves_table(evidence, moves[evidence.title]) for evidence in models if len(moves[evidence.title])]
    tables += [_last_good(evidence) for evidence in models if evidence.dataset is None and len(evidence.stored)]
    troubles = [notice for evidence in models for notice in verdicts.troubles(evidence)]
    intro = "The decisions worth most money, and how far to trust each." if cards else "There is no advice today."
    if shop.series:
        intro += f" Sales run up to {formats.show(shop.trade.last_day, 'date')}."
    return Section(
        "Overview",
        intro,
        notices=(*failures, *troubles, *age(shop, shop.decisions, formats), *_archive(shop, formats)),
        figures=tuple(figure for section in sections if section.headlines for figure in section.figures),
        tables=tuple(tables),
        cards=cards,
    )


def _archive(shop: Shop, formats: Formats) -> Iterator[Notice]:
    if shop.series and shop.trade.is_archive:
        now = formats.show(shop.trade.now, "date")
        yield Notice("plain", "This is an archive", f"Sales ended long ago, so everything here is as of {now}.")


def _moves(evidence: Evidence) -> pd.DataFrame:
    """The forecasts that moved noticeably on the last good night. Those of finished launches interest nobody."""
    if evidence.dataset is None or evidence.held or evidence.task.scale:
        return pd.DataFrame()
    rows = evidence.stored[["prediction", "previous_prediction"]]
    step = (rows["prediction"] - rows["previous_prediction"]).abs()
    moved = step >= NOTICEABLE_MOVE * rows["previous_prediction"]
    if evidence.task.before_launch:
        moved &= (step >= 1) & (pd.Index(evidence.dataset.ids).get_indexer(rows.index) < 0)
    return rows.loc[step[moved].sort_values(ascending=False).index].reset_index()


def _moves_table(evidence: Evidence, rows: pd.DataFrame) -> Table:
    return Table(
        f"{evidence.title}: biggest moves",
        rows,
        (
            PRODUCT,
            Column("previous_prediction", "Before", evidence.kind),
            Column("prediction", "Now", evidence.kind),
            Column("change", "Change", "change", ratio=("prediction", "previous_prediction")),
        ),
        "Where the forecast moved by a tenth or more in the last run.",
    )


def _last_good(evidence: Evidence) -> Table:
    """With the products' table unreadable, their codes are all that is known of them."""
    return Table(
        f"{evidence.title}: last good forecasts",
        evidence.stored.reset_index(names="code"),
        (
            Column("code", "Code"),
            Column("prediction", "Forecast", evidence.kind, span(evidence.kind)),
            Column("scored_at", "Made on", "date"),
        ),
    )


def _forecasts(models: Sequence[Evidence], moves: dict[str, pd.DataFrame], formats: Formats) -> Table:
    rows = [
        {
            "title": evidence.title,
            "trust": verdicts.trust(evidence).title,
            "error": "{}, against {} for {}".format(*verdicts.mean_errors(evidence, formats), evidence.subject.rule),
            "trained": pd.Timestamp(evidence.card.trained_at.date()),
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
        news.append(f"{formats.count(unseen.sum(), f'new {evidence.subject.row}')}.")
    if moved:
        news.append(f"{formats.count(moved, 'forecast')} moved by a tenth or more.")
    return " ".join(news)
