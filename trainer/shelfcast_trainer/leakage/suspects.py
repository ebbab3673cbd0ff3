"""A sample of each column and JSON key, in the forms that the rules for leaks can compare with a target."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from shelfcast.columns import json_keys
from shelfcast.columns.meanings import Meaning
from shelfcast.columns.values import days
from shelfcast.data.catalog import as_text
from shelfcast_trainer.features.kind_rules import is_json_object

MOST_KEYS = 200
MOSTLY = 0.8
FIRST_NUMBER = r"^\D{0,200}?(-?\d[\d,]*(?:\.\d+)?)"


@dataclass(frozen=True)
class Suspect:
    column: str
    key: tuple[str, ...]
    texts: np.ndarray
    numbers: np.ndarray
    """The first number in each cell, as in "$12.99" or "#1,204 in Toys". For dates, days since 1970."""
    is_date: bool

    @property
    def label(self) -> str:
        return ".".join((self.column, *self.key))

    @property
    def is_prose(self) -> bool:
        return any(" " in text for text in self.texts)

    def take(self, rows: np.ndarray) -> Suspect:
        return replace(self, texts=self.texts[rows], numbers=self.numbers[rows])

    def is_listed(self, names: Iterable[str]) -> bool:
        return not spellings(self.column, self.key).isdisjoint(names)

    def is_named(self, meaning: Meaning) -> bool:
        return meaning.fits(" ".join(self.key or [self.column]))


def spellings(column: str, key: tuple[str, ...]) -> set[str]:
    """What a setting may call a field: its label or any level above, and for a key the same without its column."""
    paths = [(column, *key[:depth]) for depth in range(len(key) + 1)]
    return {".".join(path[start:]) for path in paths for start in (0, 1) if path[start:]}


def read_suspects(sample: pd.DataFrame) -> Iterator[Suspect]:
    for name, column in sample.items():
        if column.dtype == np.object_:  # of a photo's bytes, only their presence matters
            column = column.map(lambda cell: "photo" * bool(cell) if isinstance(cell, bytes) else cell)
        cells = as_text(column).str.strip()
        braced = cells.str.startswith("{")
        if not _mostly(braced, cells):
            yield _suspect(str(name), (), cells)
            continue
        documents = cells.where(cells.map(is_json_object), "")
        keys = list(json_keys.coverage(documents))[:MOST_KEYS]
        for key, found in zip(keys, json_keys.look_up(documents, keys), strict=True):
            yield _suspect(str(name), key, pd.Series(found, dtype="str").str.strip())


def _suspect(column: str, key: tuple[str, ...], cells: pd.Series) -> Suspect:
    dates = pd.to_datetime(cells.str.slice(0, 10), format="%Y-%m-%d", errors="coerce")
    if _mostly(dates.notna(), cells):
        return Suspect(column, key, cells.to_numpy(object), days(dates), is_date=True)
    spelled = cells.str.extract(FIRST_NUMBER, expand=False).str.replace(",", "")
    found = pd.to_numeric(spelled, errors="coerce").astype(float)
    numbers = found.where(np.isfinite(found) & _mostly(found.notna(), cells)).to_numpy()
    return Suspect(column, key, cells.to_numpy(object), numbers, is_date=False)


def _mostly(matches: pd.Series, cells: pd.Series) -> bool:
    return bool(matches.sum() > MOSTLY * (cells != "").sum())
