"""A first look at a database: its tables, a sample of each, and how they link."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from sqlalchemy import Engine, FromClause, Select, func, inspect, select

from shelfcast.columns import values
from shelfcast.columns.names import is_named, words_of
from shelfcast.database import explained, read_frame, selectable
from shelfcast.database.table_names import TableName, all_tables
from shelfcast.errors import InputError
from shelfcast.settings import Source
from shelfcast_cli.init import vocabulary as called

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

    @property
    def columns(self) -> list[str]:
        return list(self.rows.c.keys())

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
        own_names = (f"{self.noun}_?(id|code|key|no|number)", *called.OWN_ID)
        return self.find(own_names, self.is_unique)

    @property
    def noun(self) -> str:
        """What a row is: a row of `product_variants` is a variant."""
        last = (words_of(self.name.name) or ("",))[-1]
        return re.sub("ies$", "y", last).removesuffix("s")

    def rank(self, patterns: Sequence[str]) -> int:
        """How well the table's name fits: 0 for not at all."""
        return next((len(patterns) - place for place, each in enumerate(patterns) if self.is_named(each)), 0)

    def is_named(self, pattern: str) -> bool:
        return is_named(self.name.name, pattern)

    def named(self, pattern: str) -> list[str]:
        return [column for column in self.columns if is_named(column, pattern)]

    def find(self, patterns: Iterable[str], test: Callable[[str], bool] = bool) -> str | None:
        return next((column for pattern in patterns for column in self.named(pattern) if test(column)), None)

    def number(self, patterns: Iterable[str]) -> str | None:
        return self.find(patterns, lambda column: len(_readable(values.numbers, self.sample[column])) > 0)

    def time(self, patterns: Iterable[str]) -> str | None:
        return self.find(patterns, self.is_time)

    def stars(self) -> str | None:
        def holds_stars(column: str) -> bool:
            given = _readable(values.numbers, self.sample[column])
            return len(given) > 0 and bool(np.isin(given, np.arange(0, 10.5, 0.5)).all())

        return self.find(called.STARS, holds_stars)

    def is_unique(self, *columns: str) -> bool:
        """A few repeats or gaps are a flaw in a key, not a sign that it is none."""
        filled = self.sample[list(columns)].dropna()
        return len(filled) > len(self.sample) / 2 and len(filled.drop_duplicates()) >= 0.9 * len(filled)

    def has_repeats(self, *columns: str) -> bool:
        """In the whole table: the first rows of a history may all be of one day."""
        fields = [self.rows.c[column] for column in columns]
        return len(self._ask(select(*fields).group_by(*fields).having(func.count() > 1).limit(1))) > 0

    def has_negatives(self, column: str) -> bool:
        lowest = self._ask(select(func.min(self.rows.c[column]).label(column)))[column]
        return bool((_readable(values.numbers, lowest) < 0).any())

    def codes(self, column: str) -> set[str]:
        return _codes(self._ask(select(self.rows.c[column]).distinct().limit(MOST_KEYS))[column])

    def is_time(self, column: str) -> bool:
        if len(_readable(values.numbers, self.sample[column])) and self.sample[column].dtype.kind != "M":
            return is_named(column, called.TIME_AS_NUMBER) and len(_readable(values.days, self.sample[column])) > 0
        return len(_readable(values.days, self.sample[column])) > 0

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


def link(child: Table, parent: Table) -> Link | None:
    """By a declared foreign key, else by a name: `variant_id` for `product_variants.id`, or a key's own name."""
    if child is parent or child.name.schema != parent.name.schema:
        return _declared_link(child, parent)
    return _declared_link(child, parent) or _named_link(child, parent)


def product_link(child: Table, catalog: Table) -> Link | None:
    """As `link`, or else by a column of product codes that are mostly found in the catalog."""
    if child is catalog:
        return None
    if found := link(child, catalog):
        return found
    columns = [column for column in child.named(called.PRODUCT_CODE) if column not in child.foreign_keys]
    for key in dict.fromkeys([*filter(None, [catalog.key]), *catalog.named(called.PRODUCT_CODE)]) if columns else ():
        known = catalog.codes(key) if catalog.is_unique(key) else set()
        for column in columns:
            wanted = _codes(child.sample[column])
            if len(wanted & known) > len(wanted) / 2:
                return Link(column, catalog, key)
    return None


def _declared_link(child: Table, parent: Table) -> Link | None:
    for column, (table, key) in child.foreign_keys.items():
        keys = [name for name in parent.columns if name.casefold() == key.casefold()]
        if child is not parent and table.casefold() == parent.name.name.casefold() and keys:
            return Link(column, parent, keys[0])
    return None


def _named_link(child: Table, parent: Table) -> Link | None:
    whole_name = "".join(words_of(parent.name.name)[:-1]) + parent.noun
    last_two = "".join(words_of(parent.name.name)[-2:-1]) + parent.noun
    squeezed = {"".join(words_of(column)): column for column in child.columns if column not in child.foreign_keys}
    keys = dict.fromkeys([*parent.primary_key[:1], *(key for each in called.OWN_ID for key in parent.named(each))])
    for key in keys:
        word = "".join(words_of(key))
        spellings = [whole_name + word, last_two + word, parent.noun + word, word + parent.noun]
        for spelling in spellings if word == "id" else [word, *spellings]:
            column = squeezed.get(spelling)
            if column and parent.is_unique(key) and child.sample[column].notna().any():
                return Link(column, parent, key)
    return None


def _codes(column: pd.Series) -> set[str]:
    return set(values.texts(column).unique().to_pylist()) - {""}


def _readable(read: Callable[[pd.Series], np.ndarray], column: pd.Series) -> np.ndarray:
    """The values that are not missing, or none if one cannot be read."""
    with suppress(values.CellError):
        found = read(column)
        return found[~np.isnan(found)]
    return np.empty(0)
