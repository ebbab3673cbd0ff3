"""What a report is made of. Sections describe these once, and the page and the workbook each draw them.

A part carries its rows, not only its result, so that the page can work it out again for a filter. Rows follow the
filter by their `id`, which names a product, and by their `location`, `category` and `supplier`.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from string.templatelib import Template
from typing import Any, Literal

import numpy as np
import pandas as pd

type Kind = Literal[
    "product", "text", "prose", "lines", "tag", "lookalikes", "date",
    "count", "decimal", "money", "total", "percent", "change",
]  # fmt: skip
"""`tag` is a verdict, `total` money without cents, `change` a signed percentage, and `lookalikes` a list of pairs: a
product's id and words about it."""

type Tone = Literal["good", "warn", "bad", "plain"]

type Words = str | Template
"""A t-string may hold `Total`s, which follow the filter."""

NUMBERS = ("count", "decimal", "money", "total", "percent", "change")
FILTERS = ("category", "location", "supplier")


@dataclass(frozen=True)
class Photo:
    """A cell of a photo column, read only if the page shows it."""

    cell: Any
    folder: Path


def ratio(amount: Any, per: Any, kind: Kind) -> Any:
    return amount / np.where(per > 0, per, np.nan) - (kind == "change")


@dataclass(frozen=True, eq=False)
class Total:
    """The sum of a column, or its ratio to the sum of another. The total of `id` counts products."""

    rows: pd.DataFrame
    key: str
    kind: Kind = "count"
    per: str | None = None
    noun: str = ""

    @property
    def value(self) -> float:
        if self.key == "id":
            return self.rows["id"].nunique()
        amount = self.rows[self.key].sum(min_count=min(len(self.rows), 1))
        return float(ratio(amount, self.rows[self.per].sum(), self.kind) if self.per else amount)


@dataclass(frozen=True)
class Column:
    key: str
    title: str
    kind: Kind = "text"
    under: tuple[Column, ...] = ()
    """Small print below the value on the page, and columns of their own in a spreadsheet."""
    caption: str = "{}"
    """How the value is worded when it is small print."""
    tones: Mapping[str, Tone] = field(default_factory=dict)
    ratio: tuple[str, str] | None = None
    """In a table whose rows are added up: the two columns whose sums this one divides."""

    @property
    def is_numeric(self) -> bool:
        return self.kind in NUMBERS


CATEGORY = Column("category", "Category", caption="· {}")
LOCATION = Column("location", "Location")
SUPPLIER = Column("supplier", "Supplier")
PRODUCT = Column("name", "Product", "product", under=(Column("id", "Code"), CATEGORY))


def span(kind: Kind, prefix: str = "") -> tuple[Column, Column]:
    """A forecast's range, as small print."""
    return Column(f"{prefix}low", "Low", kind), Column(f"{prefix}high", "High", kind, caption="to {}")


@dataclass(frozen=True)
class Weeks:
    """Adds up rows whose cells hold a figure for each week, into a row for each week."""

    starts: Mapping[str, date]
    """The Monday on which each column begins."""
    shared_spread: float = 0
    """With `variance`: the share of their total by which all series are off together, at the ends of the range."""

    def add_up(self, rows: pd.DataFrame) -> pd.DataFrame:
        sums = {}
        for key, start in self.starts.items():
            figures = pd.DataFrame(np.array(rows[key].dropna().to_list())).sum(min_count=1)
            sums[key] = figures.set_axis(pd.date_range(start, periods=len(figures), freq="7D"))
        weeks = pd.DataFrame(sums)
        if "variance" in weeks:
            spread = np.sqrt(weeks["variance"] + (self.shared_spread * weeks["expected"]) ** 2)
            weeks["low"], weeks["high"] = (weeks["expected"] - spread).clip(lower=0), weeks["expected"] + spread
        return weeks.reset_index(names="week")


@dataclass(frozen=True, eq=False)
class Table:
    title: str
    rows: pd.DataFrame
    """The most important first. What they lack of a product is filled in from the report's products."""
    columns: tuple[Column, ...]
    note: Words = ""
    if_empty: str = "None."
    by: str | Weeks | None = None
    """Once filtered, rows are added up for each value of this column, or for each week."""
    rank: str | None = None
    """With `by`: the column whose size orders the sums."""
    most: int | None = None
    in_full: bool = False
    """The workbook has every row, however many there are."""

    def listed(self, products: pd.DataFrame) -> pd.DataFrame:
        """The rows as the page lists them without a filter."""
        rows = self.rows
        parts = [part for column in self.columns for part in (column, *column.under)]
        if isinstance(self.by, Weeks):
            rows = self.by.add_up(rows)
        elif self.by:
            rows = _with_products(rows, products, [self.by])
            groups = rows.drop(columns=self.by).select_dtypes(["number", "bool"]).groupby(rows[self.by], sort=False)
            rows = groups.sum(min_count=1).reset_index()
            rows = rows.sort_values(self.rank, key=abs, ascending=False, kind="stable") if self.rank else rows
        ratios = {part.key: ratio(rows[keys[0]], rows[keys[1]], part.kind) for part in parts if (keys := part.ratio)}
        return _with_products(rows.assign(**ratios).iloc[: self.most], products, [part.key for part in parts])


def _with_products(rows: pd.DataFrame, products: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    if "id" not in rows:
        return rows
    lacking = products.columns.intersection(keys).difference(rows.columns)
    return rows.join(products[lacking], on="id")


def filled(columns: tuple[Column, ...], rows: pd.DataFrame) -> Iterator[Column]:
    """A shop without stock counts or locations, say, gets no empty column for them."""
    for column in columns:
        cells = rows.get(column.key)
        if cells is not None and (cells.str.len().any() if cells.dtype == "str" else cells.count()):
            yield replace(column, under=tuple(filled(column.under, rows)))


@dataclass(frozen=True, eq=False)
class Chart:
    """`bars`, `columns` and `line` add `y` up for each `x`. `dots` sets `y` against `x`, a dot for each row, and
    `weeks` draws sales and their forecast."""

    form: Literal["bars", "columns", "line", "dots", "weeks"]
    title: str
    reading: Words
    """What to take from the chart, so that nobody has to see it."""
    rows: pd.DataFrame
    x: Column
    y: Column
    weeks: Weeks | None = None
    order: tuple[str, ...] = ()
    """Of the bars or columns. Without it, the largest few."""
    stressed: str | None = None
    """The bar that stands out."""


def fixed_chart(
    form: Literal["bars", "columns", "line"],
    title: str,
    reading: str,
    figures: Mapping[Any, float],
    kind: Kind,
    axes: tuple[str, str] = ("", ""),
    stressed: str | None = None,
) -> Chart:
    """A chart of a few figures that no filter changes."""
    rows = pd.DataFrame({"x": list(figures), "y": list(figures.values())})
    x, y = Column("x", axes[0], "count" if form == "line" else "text"), Column("y", axes[1], kind)
    return Chart(form, title, reading, rows, x, y, order=tuple(map(str, figures)), stressed=stressed)


@dataclass(frozen=True)
class Figure:
    label: str
    value: Words | Total
    details: tuple[Words, ...] = ()


@dataclass(frozen=True)
class Notice:
    tone: Tone
    title: str
    text: str = ""


@dataclass(frozen=True)
class Card:
    """One kind of decision on the overview. Its totals and its picks come from the table that it opens."""

    verb: str
    headline: Total
    detail: Words
    table: Table
    pick: tuple[Column, ...]
    """The small print under each of the first products."""
    trust: Notice | None


@dataclass(frozen=True)
class Section:
    title: str
    """Sections of one title share an entry in the menu."""
    intro: str
    subject: str = ""
    """Tells apart the sections of one title."""
    notices: tuple[Notice, ...] = ()
    figures: tuple[Figure, ...] = ()
    charts: tuple[Chart, ...] = ()
    tables: tuple[Table, ...] = ()
    cards: tuple[Card, ...] = ()
    """For the overview."""
    details: tuple[Figure | Chart | Table, ...] = ()
    """For the view of a product, which shows that product's rows of each."""
    orders: tuple[Table, ...] = ()
    """Purchase orders, for the workbook."""
    headlines: bool = False
    """The overview repeats its figures."""
    whole_shop: bool = False
    """Its figures are a model's own, which no filter changes."""


@dataclass(frozen=True)
class Report:
    day: date
    sections: tuple[Section, ...]
    details: tuple[Figure | Chart | Table, ...]
    """Those of all sections, in the order of a product's view."""
    products: pd.DataFrame
    """By id, the best sellers first: `name`, `category`, `supplier`, `price`, `cost` and `photo`."""
    locations: tuple[str, ...]

    @property
    def tables(self) -> list[Table]:
        return [table for section in self.sections for table in section.tables]
