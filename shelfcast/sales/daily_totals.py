"""One source of trade in memory: what moved on each day, by product and location."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shelfcast.columns.values import TEXT, texts

FIGURES = ("units", "gross", "takings", "lines")


class Day(NamedTuple):
    number: int
    """Days since 1970."""
    series: np.ndarray
    """Rows of the source's `keys`, each at most once."""
    units: np.ndarray
    """Net of returns. For stock, the day's last count."""
    gross: np.ndarray
    """Before returns."""
    takings: np.ndarray
    """What the gross units were sold for, 0 without a price."""
    lines: np.ndarray

    def take(self, rows: np.ndarray) -> Day:
        return Day(self.number, *(column[rows] for column in self[1:]))

    def onto(self, places: np.ndarray) -> Day:
        """With `places[series]` in place of each series, so that several may share one. A place of -1 drops it."""
        moved = self._replace(series=places[self.series])
        return moved if moved.series.min(initial=0) >= 0 else moved.take(moved.series >= 0)


def merge_days(pieces: Iterable[Day], are_counts: bool) -> Day:
    """Pieces of one day as one, in the smallest types that lose nothing. Of several counts, the last stands."""
    numbers, *columns = zip(*pieces, strict=True)
    series, row_of = np.unique(np.concatenate(columns[0]), return_inverse=True)
    figures = [np.concatenate(parts) for parts in columns[1:]]
    sums = [np.bincount(row_of, figure, len(series)) for figure in figures]
    if are_counts:
        sums[0][row_of] = figures[0]
    return Day(numbers[0], series.astype(np.int32), *map(_compact, sums))


def _compact(figures: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore", over="ignore"):
        smaller = (figures.astype(kind) for kind in (np.int8, np.int16, np.float32))
        return next((each for each in smaller if np.array_equal(each, figures)), figures)


def no_keys() -> pd.DataFrame:
    return pd.DataFrame({"id": [], "location": []}, dtype="str")


@dataclass(frozen=True)
class DailyTotals:
    """Iterating gives each `Day` on which something moved, earliest first, with `float64` figures."""

    keys: pd.DataFrame = field(default_factory=no_keys)
    """The `id` and `location` of each series, as text, in order of first appearance."""
    stored: tuple[Day, ...] = ()
    lines_by_day: Mapping[int, int] = field(default_factory=dict)
    """Every dated line, even those that were left out."""
    left_out: Mapping[str, int] = field(default_factory=dict)
    """The number of lines, by the reason."""

    def __iter__(self) -> Iterator[Day]:
        return (Day(day.number, day.series, *(figure.astype(float) for figure in day[2:])) for day in self.stored)

    def __bool__(self) -> bool:
        return bool(self.stored)

    @property
    def days(self) -> np.ndarray:
        return np.array([day.number for day in self.stored], int)

    def since(self, first_day: float) -> Self:
        """From that day on. The keys stay as they are."""
        return replace(self, stored=tuple(day for day in self.stored if day.number >= first_day))

    def until(self, last_day: float) -> Self:
        """Up to and including that day. Series that appear only later go, and the others keep their rows."""
        stored = tuple(day for day in self.stored if day.number <= last_day)
        known = max((int(day.series.max()) + 1 for day in stored), default=0)
        lines = {day: count for day, count in self.lines_by_day.items() if day <= last_day}
        return replace(self, keys=self.keys[:known], stored=stored, lines_by_day=lines)

    def total(self, figure: str = "units", after: np.ndarray | None = None) -> np.ndarray:
        """The sum for each series. With `after`, only of the days later than that series' own."""
        totals = np.zeros(len(self.keys))
        for day in self.stored:
            totals[day.series] += getattr(day, figure) * (1 if after is None else day.number > after[day.series])
        return totals

    def latest(self, having: str | None = None) -> pd.DataFrame:
        """`keys`, with the `day` and figures of each one's last row, or its last with `having` above 0. Else NaN."""
        last = np.full((1 + len(FIGURES), len(self.keys)), np.nan)
        for whole in self.stored:
            day = whole.take(getattr(whole, having) > 0) if having else whole
            last[0, day.series], last[1:, day.series] = day.number, day[2:]
        return self.keys.assign(**dict(zip(("day", *FIGURES), last, strict=True)))

    def frame(self) -> pd.DataFrame:
        """A row for each series and day, with `series` as its row in `keys`. Cut a long history with `since` first."""
        days = list(self) or [Day(0, np.zeros(0, int), *np.zeros((len(FIGURES), 0)))]
        columns = {name: np.concatenate([getattr(day, name) for day in days]) for name in ("series", *FIGURES)}
        numbers = np.repeat([day.number for day in days], [len(day.series) for day in days])
        return self.keys.take(columns["series"]).reset_index(drop=True).assign(day=numbers, **columns)

    def changes(self) -> Iterator[Day]:
        """For counts: each one less the one before it. These add up to the sum of every series' latest count."""
        standing = np.zeros(len(self.keys))
        for day in self:
            change, standing[day.series] = day.units - standing[day.series], day.units
            yield day._replace(units=change)


def rows_in(keys: pd.DataFrame, wanted: pd.DataFrame) -> np.ndarray:
    """The row of `keys` that has each of the `wanted` ids and locations, or -1."""
    found = pc.index_in(key_names(wanted["id"], wanted["location"]), key_names(keys["id"], keys["location"]))
    return found.fill_null(-1).to_numpy()


def key_names(ids: pd.Series, locations: pd.Series) -> pa.Array:
    """One text for each pair. The text rule leaves no NUL in either half."""
    return pc.binary_join_element_wise(texts(ids), texts(locations), pa.scalar("\0", TEXT))


def is_among(codes: pd.Series | pd.Index, known: pd.Series | pd.Index | list[str]) -> np.ndarray:
    """pandas' `isin` converts the known texts one at a time, which takes seconds for a large catalog."""
    sought, among = (texts(pd.Series(each, dtype="str")) for each in (codes, known))
    return pc.is_in(sought, among).to_numpy(zero_copy_only=False)
