"""What a report is made of. Sections describe these once, and the page and the workbook each draw them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import pandas as pd

PAGE_ROWS = 300
"""The rows of a table that go on the page. The workbook has them all."""

Kind = Literal[
    "text", "prose", "lines", "tag", "lookalikes", "count", "decimal", "money", "total", "percent", "change", "date"
]
"""`prose` wraps and `lines` do not. `tag` is a verdict, `total` money without cents, `change` a signed percentage."""

Tone = Literal["good", "warn", "bad", "plain"]


@dataclass(frozen=True)
class Photo:
    """A cell of a photo column, read only if the page shows it."""

    cell: Any
    folder: Path
    side: int = 80
    """In pixels."""


@dataclass(frozen=True)
class Lookalike:
    """A past product, as a cell lists it."""

    name: str
    sold: str
    photo: Photo | None = None


@dataclass(frozen=True)
class Column:
    key: str
    title: str
    kind: Kind = "text"
    under: tuple[Column, ...] = ()
    """Small print below the value on the page, and columns of their own in the workbook."""
    caption: str = "{}"
    """How the value is worded when it is small print."""
    tones: dict[str, Tone] = field(default_factory=dict)
    photo: str | None = None
    """The key of the `Photo` to show beside the value."""

    @property
    def is_numeric(self) -> bool:
        return self.kind not in ("text", "prose", "lines", "tag", "lookalikes")


def span(kind: Kind, prefix: str = "") -> tuple[Column, Column]:
    """A forecast's range, as small print."""
    return Column(f"{prefix}low", "Low", kind), Column(f"{prefix}high", "High", kind, caption="to {}")


@dataclass(frozen=True)
class Table:
    title: str
    rows: pd.DataFrame
    """The most important first."""
    columns: tuple[Column, ...]
    note: str = ""
    if_empty: str = "None."

    @property
    def filled_columns(self) -> list[Column]:
        """A shop without stock counts, say, gets no empty column for them."""
        return [column for column in self.columns if self.has(column)]

    def has(self, column: Column) -> bool:
        return column.key in self.rows and bool(self.rows[column.key].notna().any())


@dataclass(frozen=True)
class Chart:
    title: str
    reading: str
    """What to take from the chart, so that nobody has to see it."""
    spec: dict[str, Any]
    """In Vega-Lite."""


@dataclass(frozen=True)
class Figure:
    value: str
    label: str
    detail: str = ""


@dataclass(frozen=True)
class Notice:
    tone: Tone
    title: str
    text: str = ""


@dataclass(frozen=True)
class Pick:
    """One product in a decision."""

    name: str
    action: str
    worth: float
    photo: Photo | None


def top_picks(rows: pd.DataFrame, action: Callable[[Any], str]) -> tuple[Pick, ...]:
    return tuple(Pick(row.name, action(row), row.worth, row.photo) for row in rows.head(3).itertuples())


@dataclass(frozen=True)
class Decision:
    """What a section asks the buyer to do, for the overview."""

    verb: str
    headline: str
    detail: str
    picks: tuple[Pick, ...]
    stake: str
    """What the money of a pick is, such as "in sales to gain"."""
    trust: Notice
    table: Table
    """Where the rest are."""


@dataclass(frozen=True)
class Section:
    title: str
    intro: str
    subject: str = ""
    """Tells apart the sections of one title."""
    notices: tuple[Notice, ...] = ()
    figures: tuple[Figure, ...] = ()
    charts: tuple[Chart, ...] = ()
    tables: tuple[Table, ...] = ()
    decisions: tuple[Decision, ...] = ()
