"""Data: what each live model learnt from, and what was left out."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from babel.numbers import format_compact_decimal

from shelfcast.columns import json_keys
from shelfcast.store.card import Card
from shelfcast_reports.evidence import Evidence
from shelfcast_reports.formats import Formats
from shelfcast_reports.parts import Chart, Column, Figure, Notice, Section, Table, fixed_chart
from shelfcast_reports.shop import Shop

USED, LEFT_OUT = "Used", "Left out"


def data(evidence: Evidence, shop: Shop, formats: Formats) -> Iterator[Section]:
    card = evidence.card
    used = Figure("Rows learnt from", formats.count(card.rows_used), (f"of {formats.count(card.rows_read)} read",))
    left_out = (Figure("Rows left out", formats.count(count), (reason,)) for reason, count in card.dropped.items())
    columns = Figure("Columns used", formats.count(len(card.inputs)), (f"{len(card.left_out)} left out",))
    yield Section(
        "Data",
        f"What the forecast of {formats.show(card.trained_at, 'date')} learnt from.",
        evidence.title,
        notices=(Notice("plain", "Noted while reading", " ".join(card.notes)),) if card.notes else (),
        figures=(used, *left_out, columns),
        charts=tuple(_spread(evidence, formats)),
        tables=tuple(table for table in (_columns(card, evidence.title), _json_keys(evidence)) if len(table.rows)),
        whole_shop=True,
    )


def _spread(evidence: Evidence, formats: Formats) -> Iterator[Chart]:
    task, dataset = evidence.task, evidence.dataset
    target = evidence.holdout["actual"].to_numpy() if evidence.held or dataset is None else dataset.target
    if not len(target):
        return
    show = formats.money if evidence.kind == "money" else formats.count
    edges = np.unique(target) if task.scale else _round_steps(target)
    labels = [format_compact_decimal(edge, locale=formats.locale, fraction_digits=2) for edge in edges]
    counts = dict(zip(labels, np.histogram(target, [*edges, np.inf])[0].tolist(), strict=True))
    low, middle, high = map(show, np.quantile(target, [0.1, 0.5, 0.9]))
    reading = f"The middle one is {middle}, and eight in ten lie between {low} and {high}."
    across = task.unit.capitalize() if task.scale else "From"
    title = f"How {evidence.subject.answer} are spread"
    yield fixed_chart("columns", title, reading, counts, "count", (across, "Rows"))


def _round_steps(target: np.ndarray) -> np.ndarray:
    """Bands that start at 1, 2, 5, 10, 20..., because prices and sales have long tails."""
    steps = np.append(0, np.outer(10.0 ** np.arange(-2, 13), (1, 2, 5)))
    starts = steps[np.searchsorted(steps, np.unique(target), side="right") - 1]
    return np.union1d(starts[:1], steps[(steps >= starts[starts > 0].min(initial=np.inf)) & (steps <= starts[-1])])


def _columns(card: Card, title: str) -> Table:
    used = [
        {"label": column.label, "use": USED, "kind": column.kind.capitalize(), "missing": 1 - column.filled}
        for column in card.profile.columns
        if column.label not in card.left_out
    ]
    left_out = [{"label": label, "use": LEFT_OUT, "why": why} for label, why in card.left_out.items()]
    return Table(
        f"{title}: columns",
        pd.DataFrame(used + left_out),
        (
            Column("label", "Column"),
            Column("use", "Use", "tag", tones={USED: "good"}),
            Column("kind", "Read as"),
            Column("missing", "Missing", "percent"),
            Column("why", "Why it was left out", "prose"),
        ),
    )


def _json_keys(evidence: Evidence) -> Table:
    used, products = {source.label for source in evidence.card.inputs}, evidence.products
    found = [
        {"label": (label := ".".join((column, *key))), "rows": count, "use": USED if label in used else LEFT_OUT}
        for column in dict.fromkeys(source.column for source in evidence.card.inputs if source.key)
        if column in products
        for key, count in json_keys.coverage(products[column]).items()
    ]
    rows = pd.DataFrame(found, columns=["label", "rows", "use"]).sort_values("rows", ascending=False, kind="stable")
    return Table(
        f"{evidence.title}: JSON keys",
        rows.assign(share=rows["rows"] / len(products)),
        (
            Column("label", "Key"),
            Column("use", "Use", "tag", tones={USED: "good"}),
            Column("rows", "Rows that have it", "count"),
            Column("share", "Share of rows", "percent"),
        ),
        "Keys that few products have cannot be learnt from. Filling them in may improve the forecast.",
    )
