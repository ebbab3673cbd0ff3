"""Reviews: how products are rated, and where a review's words and its stars part ways."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from shelfcast.columns import values
from shelfcast.data.dataset import Dataset
from shelfcast.errors import InputError
from shelfcast_reports.catalog import PRODUCT, guess_column, text_or_missing
from shelfcast_reports.evidence import Evidence
from shelfcast_reports.formats import Formats
from shelfcast_reports.parts import Chart, Column, Figure, Section, Table
from shelfcast_reports.render import charts

PRODUCT_COLUMNS = ("(product|item|article)(id|code|no|number)?|sku|asin",)
DISAGREEMENT = 2
"""In stars."""
PRIOR_REVIEWS = 5
"""A product is ranked as if it also had this many average reviews, so that one angry customer does not top the list."""


def reviews(evidence: Evidence, shops: Sequence[Evidence], formats: Formats) -> Section | None:
    """`shops` are the models whose tables may name the reviewed products."""
    if evidence.dataset is None or (rows := _reviews(evidence, evidence.dataset, shops)).empty:
        return None
    at_odds = rows[(rows["stars"] - rows["by_words"]).abs() >= DISAGREEMENT]
    tables = [_by_product(rows)] if rows["code"].notna().any() else []
    figures = [
        Figure(
            formats.show(rows["stars"].mean(), "decimal"),
            "Average rating",
            f"from {formats.count(len(rows), 'review')}",
        ),
        Figure(formats.percent(rows["poor"].mean()), "Poor ratings", "below the middle of the scale"),
    ]
    if rows["words"].notna().any() and not evidence.card.validation.baseline_published:
        tables.append(_at_odds(at_odds.dropna(subset="words")))
        read = f"of {formats.count(rows['by_words'].count(), 'review')} checked"
        figures.append(Figure(formats.count(len(tables[-1].rows)), "Words and stars disagree", read))
    return Section(
        "Reviews",
        "What customers say, and where their words do not match the stars that they gave.",
        figures=tuple(figures),
        charts=tuple(_charts(rows, formats)),
        tables=tuple(tables),
    )


def _reviews(evidence: Evidence, dataset: Dataset, shops: Sequence[Evidence]) -> pd.DataFrame:
    source, inputs = dataset.rows.set_axis(dataset.ids), evidence.card.inputs
    rows = pd.DataFrame({"review": dataset.ids, "stars": dataset.target}, dataset.ids)
    if evidence.held:
        rows["stars"] = evidence.holdout["actual"]
    rows["by_words"] = evidence.holdout["expected"]
    rows["poor"] = rows["stars"] < (max(rows["stars"].max(), 5) + 1) / 2

    texts = [text_or_missing(source[each.column]) for each in inputs if each.kind == "text" and not each.key]
    rows["words"] = texts[0].str.cat(texts[1:], sep="\n", na_rep="").str.strip().replace("", None) if texts else None

    columns = source.columns.drop(dataset.id)
    shared = [shop for shop in shops if shop.model.manifest.id in columns]
    product = shared[0].model.manifest.id if shared else guess_column(columns, PRODUCT_COLUMNS)
    rows["code"] = text_or_missing(source[product]) if product else None
    rows["written"] = _written_on(source.drop(columns=[dataset.id, product], errors="ignore"), evidence.settings.time)
    known = ["name", "category", "photo"]
    catalog = (shared or shops)[0].catalog[known] if shops and product else pd.DataFrame(columns=known)
    rows[known] = catalog.reindex(rows["code"]).set_axis(rows.index)
    return rows.assign(name=rows["name"].fillna(rows["code"])).dropna(subset="stars")


def _written_on(source: pd.DataFrame, time: str | None) -> Any:
    """Without `time`, the first column of dates, whether or not the model uses it."""
    for column in [time] if time else [column for column in source if not is_numeric_dtype(source[column])]:
        with suppress(InputError):
            if not np.isnan(values.days(source[column].dropna().head(50))).all():
                return pd.to_datetime(values.days(source[column]), unit="D")
    return pd.NaT


def _by_product(rows: pd.DataFrame) -> Table:
    groups = rows.groupby("code")
    products = groups[["name", "category", "photo"]].first().join(groups[["stars", "by_words", "poor"]].mean())
    products["reviews"], products["latest"] = groups.size(), groups["written"].max()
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


def _at_odds(rows: pd.DataFrame) -> Table:
    return Table(
        "Words and stars disagree",
        rows.loc[(rows["stars"] - rows["by_words"]).abs().sort_values(ascending=False).index],
        (
            PRODUCT,
            Column("words", "Review", "prose", under=(Column("review", "Review id", caption="Review {}"),)),
            Column("stars", "Stars given", "count"),
            Column("by_words", "Stars by the words", "decimal"),
            Column("written", "Written", "date"),
        ),
        f"Reviews that read at least {DISAGREEMENT} stars better or worse than they were rated: "
        "a slip of the finger, a hidden complaint, or sarcasm.",
        "No review reads much better or worse than its stars.",
    )


def _charts(rows: pd.DataFrame, formats: Formats) -> Iterator[Chart]:
    counts = rows["stars"].value_counts().sort_index(ascending=False)
    yield Chart(
        "Stars given",
        f"{formats.percent(counts.max() / len(rows))} of reviews give {formats.count(counts.idxmax(), 'star')}.",
        charts.bars(counts.rename(lambda stars: formats.count(stars, "star")), ",d"),
    )
    months = rows.groupby(rows["written"].dt.to_period("M").dt.to_timestamp())["stars"].agg(["mean", "size"])
    months = months.loc[months["size"] >= PRIOR_REVIEWS, "mean"]
    if len(months) > 1:
        yield Chart(
            "Average rating by month",
            f"The latest month averages {formats.show(months.iloc[-1], 'decimal')}.",
            charts.line(months, None, "Stars", ".1f", (counts.index.min(), counts.index.max())),
        )
