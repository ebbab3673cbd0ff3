"""A first look at a database: its tables, and a sample of each."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from sqlalchemy import Engine, FromClause, Select, func, inspect, select

from shelfcast.columns import meanings, values
from shelfcast.columns.meanings import Meaning
from shelfcast.columns.names import words_of
from shelfcast.data.catalog import as_text
from shelfcast.database import explained, read_frame, selectable
from shelfcast.database.table_names import TableName, all_tables
from shelfcast.errors import InputError
from shelfcast.files.platforms import Layout, Role, layout_of
from shelfcast.settings import Source

SAMPLE_ROWS = 1_000
MOST_KEYS = 1_000_000


@dataclass(frozen=True, eq=False)
class Table:
    """Rows are read only when they are asked for, so a database of many tables is quick to survey."""

    engine: Engine
    name: TableName
    is_view: bool
    primary_key: tuple[str, ...]
    foreign_keys: dict[str, tuple[str, str]]
    """By column: the table and the column that it refers to."""
    rows: FromClause
    query: str | None = None
    """What stands in for the stored table, where that cannot be used as it is."""
    made_code: str | None = None
    """The column in which that query gives each product a code."""
    _distinct: dict[str, set[str]] = field(default_factory=dict, init=False)

    def through(self, query: str, made_code: str | None = None) -> Table:
        rows = selectable(self.engine, Source(query=query), f'Table "{self.name}"')
        return replace(self, rows=rows, query=query, made_code=made_code)

    @property
    def source(self) -> dict[str, str]:
        return {"query": self.query} if self.query else {"table": str(self.name)}

    @property
    def origin(self) -> str:
        return f'"{self.name}"' + (f" (an export of {self.layout.platform})" if self.layout else "")

    @property
    def columns(self) -> list[str]:
        return list(self.rows.c.keys())

    @cached_property
    def layout(self) -> Layout | None:
        return layout_of(self.columns)

    @property
    def holds(self) -> str | None:
        return self.layout.holds if self.layout else None

    @cached_property
    def sample(self) -> pd.DataFrame:
        with suppress(InputError):  # the login may lack the right
            return self._ask(select(self.rows).limit(SAMPLE_ROWS))
        return pd.DataFrame(columns=self.columns)

    @cached_property
    def key(self) -> str | None:
        """The column that tells rows apart."""
        if len(self.primary_key) == 1:
            return self.primary_key[0]
        return self.find(Meaning(f"{self.noun}_?(id|code|key|no|number)") | meanings.OWN_ID, self.is_unique)

    @cached_property
    def product_key(self) -> str | None:
        """The key of a catalog. People know a product by its SKU, and in the end by its name."""
        sku = self.find(
            self.role("code", meanings.SKU), lambda code: self.is_unique(code) and not self.has_blanks(code)
        )
        if sku and not self.primary_key:
            return self.made_code or sku
        return self.made_code or self.key or self.find(meanings.NAME, self.is_unique)

    @property
    def product_codes(self) -> list[str]:
        """The columns that may say which product a row is about, the likeliest first."""
        codes = [self.made_code] if self.made_code else self.named(self.role("code", meanings.PRODUCT_CODE))
        return sorted(filter(self.share_filled, codes), key=lambda code: self.share_filled(code) < 1 / 2)

    @property
    def noun(self) -> str:
        """What a row is: a row of `product_variants` is a variant."""
        last = (words_of(self.name.name) or ("",))[-1]
        return re.sub("ies$", "y", last).removesuffix("s")

    def rank(self, meaning: Meaning) -> int:
        """How well the table's name fits: 0 for not at all."""
        return meaning.rank(self.name.name)

    def role(self, role: Role, otherwise: Meaning) -> Meaning:
        """The names that a kind of column has here."""
        return self.layout.meaning(role, otherwise) if self.layout else otherwise

    def named(self, meaning: Meaning) -> list[str]:
        return meaning.among(self.columns)

    def find(self, meaning: Meaning, test: Callable[[str], bool] = bool) -> str | None:
        return meaning.find(self.columns, test)

    def number(self, meaning: Meaning) -> str | None:
        return self.find(meaning, lambda column: len(self.numbers(column)) > 0)

    def time(self, meaning: Meaning) -> str | None:
        return self.find(meaning, self.is_time)

    def price(self) -> str | None:
        return self.find(self.role("price", meanings.PRICE), lambda column: bool(self.numbers(column).any()))

    def units(self) -> str | None:
        return self.number(self.role("units", meanings.UNITS))

    def title(self) -> str | None:
        return self.find(self.role("name", meanings.NAME), lambda column: self.share_filled(column) > 0)

    def stars(self) -> str | None:
        def holds_stars(column: str) -> bool:
            given = self.numbers(column)
            return len(given) > 0 and bool(np.isin(given, np.arange(0, 10.5, 0.5)).all())

        return self.find(meanings.STARS, holds_stars)

    def numbers(self, column: str) -> np.ndarray:
        return _readable(values.numbers, self.sample[column])

    def share_filled(self, column: str) -> float:
        return (as_text(self.sample[column]) != "").sum() / max(len(self.sample), 1)

    def is_unique(self, column: str) -> bool:
        """A few repeats or gaps are a flaw in a key, not a sign that it is none."""
        filled = self.sample[column].dropna()
        return len(filled) > len(self.sample) / 2 and len(filled.drop_duplicates()) >= 0.9 * len(filled)

    def is_time(self, column: str) -> bool:
        may_be = self.sample[column].dtype.kind == "M" or not len(self.numbers(column)) or meanings.DATE.fits(column)
        return may_be and len(_readable(values.days, self.sample[column])) > 0

    # What follows asks the whole table, whose first rows may all be of one day or one store.

    def has_repeats(self, *columns: str) -> bool:
        fields = [self.rows.c[column] for column in columns]
        return len(self._ask(select(*fields).group_by(*fields).having(func.count() > 1).limit(1))) > 0

    def has_blanks(self, column: str) -> bool:
        return "" in self._values(column)

    def has_negatives(self, column: str) -> bool:
        lowest = self._ask(select(func.min(self.rows.c[column]).label(column)))[column]
        return bool((_readable(values.numbers, lowest) < 0).any())

    def span(self, time: str) -> np.ndarray:
        """The numbers of the first and the last day, if there are any."""
        ends = self._ask(select(func.min(self.rows.c[time]).label("first"), func.max(self.rows.c[time]).label("last")))
        return np.concatenate([_readable(values.days, ends[end]) for end in ends])

    def codes(self, column: str) -> set[str]:
        return self._values(column) - {""}

    def commonest(self, column: str, by: str) -> dict[str, str]:
        """For each value of `by`, the column's commonest value."""
        fields = [self.rows.c[by].label("code"), self.rows.c[column].label("cell")]
        pairs = self._ask(select(*fields).group_by(*fields).order_by(func.count()).limit(MOST_KEYS)).dropna()
        return dict(zip(as_text(pairs["code"]), as_text(pairs["cell"]), strict=True))

    def _values(self, column: str) -> set[str]:
        if column not in self._distinct:
            self._distinct[column] = set(
                as_text(self._ask(select(self.rows.c[column]).distinct().limit(MOST_KEYS))[column])
            )
        return self._distinct[column]

    def _ask(self, statement: Select) -> pd.DataFrame:
        with explained(f'Table "{self.name}"'):
            return read_frame(self.engine, statement)


@dataclass(frozen=True)
class Link:
    """`column` of one table holds the `key` of `parent`."""

    column: str
    parent: Table
    key: str


def survey(engine: Engine) -> list[Table]:
    """The user's tables, then their views."""
    tables = []
    with explained("The database"), engine.connect() as connection:
        inspector = inspect(connection)
        for name in all_tables(inspector):
            if name.name.startswith("shelfcast_"):
                continue
            with suppress(InputError):  # a view that no longer works
                rows = selectable(engine, Source(table=str(name)), "")
                is_view = name.name in inspector.get_view_names(name.schema)
                primary_key = inspector.get_pk_constraint(name.name, name.schema)["constrained_columns"]
                foreign_keys = {
                    key["constrained_columns"][0]: (key["referred_table"], key["referred_columns"][0])
                    for key in inspector.get_foreign_keys(name.name, name.schema)
                    if len(key["referred_columns"]) == 1
                }
                tables.append(Table(engine, name, is_view, tuple(primary_key), foreign_keys, rows))
    return sorted(tables, key=lambda table: table.is_view)


def _readable(read: Callable[[pd.Series], np.ndarray], column: pd.Series) -> np.ndarray:
    """The values that are not missing, or none if one cannot be read."""
    with suppress(values.CellError):
        found = read(column)
        return found[~np.isnan(found)]
    return np.empty(0)
