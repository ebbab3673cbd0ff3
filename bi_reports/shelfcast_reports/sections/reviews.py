"""Reviews: how products are rated, and where a review's words and its stars part ways."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from shelfcast.columns import meanings, values
from shelfcast.data.dataset import Dataset
from shelfcast.errors import InputError
from shelfcast_reports.catalog import summed_for_filter, text_or_missing
from shelfcast_reports.evidence import Evidence
from shelfcast_reports.formats import Formats
from shelfcast_reports.parts import PRODUCT, Chart, Column, Figure, Section, Table, Total
from shelfcast_reports.shop import Shop

DISAGREEMENT = 2
"""In stars."""
PRIOR_REVIEWS = 5
"""A product is ranked as if it also had this many average reviews, so that one angry customer does not top the list."""
CHARTED_DAYS = 730
LATEST_REVIEWS, MOST_QUOTED, LONGEST_QUOTE = 3, 4_000, 600
STARS, WRITTEN = Column("stars", "Stars given", "count"), Column("written", "Written", "date")
WORDS = Column("words", "Review", "prose", under=(Column("review", "Review id", caption="Review {}"),))


def reviews(evidence: Evidence, shop: Shop, formats: Formats) -> Iterator[Section]:
    if evidence.dataset is None or (rows := _reviews(evidence, evidence.dataset, shop)).empty:
        return
    rows["at_odds"] = ((rows["stars"] - rows["by_words"]).abs() >= DISAGREEMENT) & rows["words"].notna()
    rows["given"] = rows["stars"].map({stars: formats.count(stars, "star") for stars in rows["stars"].unique()})
    rows["month"] = rows["written"].dt.to_period("M").dt.to_timestamp()
    rows["month"] = rows["month"].where(rows["month"] > rows["month"].max() - pd.Timedelta(days=CHARTED_DAYS))
    counted = rows.assign(reviews=1, checked=rows["by_words"].notna()).drop(columns="by_words")
    sums = summed_for_filter(counted, shop.products, "given", "month")
    figures = [
        _average(sums),
        Figure("Poor ratings", Total(sums, "poor", "percent", per="reviews"), ("below the middle of the scale",)),
    ]
    named, tables, details = rows.dropna(subset="id"), list[Table](), list[Figure | Table]()
    if len(named):
        tables.append(_by_product(named))
        details = [_average(tables[0].rows.assign(stars=lambda each: each["stars"] * each["reviews"]))]
        details += _latest(named, formats)
    if rows["words"].notna().any() and not evidence.card.validation.baseline_published:
        tables.append(_at_odds(rows[rows["at_odds"]], formats))
        checked = t"of {Total(sums, 'checked', noun='review')} checked"
        figures.append(Figure("Words and stars disagree", Total(sums, "at_odds"), (checked,)))
    yield Section(
        "Reviews",
        "What customers say, and where their words do not match the stars that they gave.",
        figures=tuple(figures),
        charts=tuple(_charts(sums)),
        tables=tuple(tables),
        details=tuple(details),
    )


def _reviews(evidence: Evidence, dataset: Dataset, shop: Shop) -> pd.DataFrame:
    source, inputs = dataset.rows.set_axis(dataset.ids), evidence.card.inputs
    rows = pd.DataFrame({"review": dataset.ids, "stars": dataset.target}, dataset.ids)
    if evidence.held:
        rows["stars"] = evidence.holdout["actual"]
    rows["by_words"] = evidence.holdout["expected"]
    rows["poor"] = rows["stars"] < (max(rows["stars"].max(), 5) + 1) / 2

    texts = [text_or_missing(source[each.column]) for each in inputs if each.kind == "text" and not each.key]
    rows["words"] = texts[0].str.cat(texts[1:], sep="\n", na_rep="").str.strip().replace("", None) if texts else None

    columns = source.columns.drop(dataset.id)
    shared = (each.model.manifest.id for each in shop.models if each.model.manifest.id in columns)
    product = next(shared, None) or meanings.PRODUCT_CODE.find(columns)
    rows["id"] = text_or_missing(source[product]) if product else pd.Series(index=rows.index, dtype="str")
    rows["written"] = _written_on(source.drop(columns=[dataset.id, product], errors="ignore"), evidence.settings.time)
    return rows.dropna(subset="stars")


def _written_on(source: pd.DataFrame, time: str | None) -> Any:
    """Without `time`, the first column of dates, whether or not the model uses it."""
    for column in [time] if time else [column for column in source if not is_numeric_dtype(source[column])]:
        with suppress(InputError):
            if not np.isnan(values.days(source[column].dropna().head(50))).all():
                return pd.to_datetime(values.days(source[column]), unit="D")
    return pd.NaT


def _average(sums: pd.DataFrame) -> Figure:
    count = Total(sums, "reviews", noun="review")
    return Figure("Average rating", Total(sums, "stars", "decimal", per="reviews"), (t"from {count}",))


def _by_product(rows: pd.DataFrame) -> Table:
    groups = rows.groupby("id")
    products = (
        groups[["stars", "by_words", "poor"]].mean().assign(reviews=groups.size(), latest=groups["written"].max())
    )
    standing = (groups["stars"].sum() + PRIOR_REVIEWS * rows["stars"].mean()) / (groups.size() + PRIOR_REVIEWS)
    return Table(
        "Ratings by product",
        products.loc[standing.sort_values(kind="stable").index].reset_index(),
        (
            PRODUCT,
            Column("reviews", "Reviews", "count"),
            Column("stars", "Average stars", "decimal"),
            Column("by_words", "Stars by the words", "decimal"),
            Column("poor", "Poor ratings", "percent"),
            Column("latest", "Latest review", "date"),
        ),
        "The worst first, allowing for how few reviews some have.",
    )


def _latest(rows: pd.DataFrame, formats: Formats) -> Iterator[Table]:
    rows = rows.dropna(subset="words").sort_values("written", ascending=False, kind="stable")
    place = rows.groupby("id").cumcount().to_numpy()
    # Where they do not all fit, each product's last review comes before any product's second.
    quoted = rows.iloc[np.argsort(place, kind="stable")[: (place < LATEST_REVIEWS).sum()]]
    if len(quoted):
        note = f"This file quotes the shop's latest {formats.count(MOST_QUOTED)}. Your table of reviews has the rest."
        yield Table("Latest reviews", _quotes(quoted), (WORDS, STARS, WRITTEN), note * (len(quoted) > MOST_QUOTED))


def _at_odds(rows: pd.DataFrame, formats: Formats) -> Table:
    rows = rows.loc[(rows["stars"] - rows["by_words"]).abs().sort_values(ascending=False, kind="stable").index]
    cut = f" These are the first {formats.count(MOST_QUOTED)}: the table shelfcast_holdout has all."
    return Table(
        "Words and stars disagree",
        _quotes(rows),
        (PRODUCT, WORDS, STARS, Column("by_words", "Stars by the words", "decimal"), WRITTEN),
        f"Reviews that read at least {DISAGREEMENT} stars better or worse than they were rated: "
        "a slip of the finger, a hidden complaint, or sarcasm." + cut * (len(rows) > MOST_QUOTED),
        "No review reads much better or worse than its stars.",
    )


def _quotes(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.head(MOST_QUOTED)
    words = rows["words"]
    return rows.assign(words=words.where(words.str.len() <= LONGEST_QUOTE, words.str[:LONGEST_QUOTE] + "…"))


def _charts(sums: pd.DataFrame) -> Iterator[Chart]:
    best_first = tuple((sums["stars"] / sums["reviews"]).groupby(sums["given"]).max().sort_values().index[::-1])
    count = Column("reviews", "Reviews", "count")
    yield Chart(
        "bars", "Stars given", "Reviews by their rating.", sums, Column("given", "Stars"), count, order=best_first
    )
    if sums["month"].nunique() > 1:
        mean = Column("mean", "Stars", "decimal", ratio=("stars", "reviews"))
        reading = "A month with few reviews swings widely."
        yield Chart("line", "Average rating by month", reading, sums, Column("month", "Month", "date"), mean)
