"""Sales, deliveries and stock, a day at a time. The database sums each product's day, so no order line is read."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Engine

from shelfcast.columns.values import TEXT, CellError, days, numbers, texts
from shelfcast.database import explained, read_batches
from shelfcast.errors import InputError
from shelfcast.sales.daily_totals import Flaw, daily_totals
from shelfcast.settings import Movements

BATCH_ROWS = 50_000
UNKNOWN_CODE = "with a code that is not in the catalog"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Day:
    """What moved on one day. A product appears once for each of its sizes."""

    number: float
    """Days since 1970."""
    product: np.ndarray
    """Positions in the catalog."""
    units: np.ndarray
    """Net of returns. For stock, the change in the units on hand."""
    gross: np.ndarray
    """Before returns."""
    takings: np.ndarray
    """What the gross units were sold for."""


@dataclass(frozen=True)
class Feed:
    """One of [sales], [receipts] and [stock]. Reading it counts its lines, and those that were left out."""

    engine: Engine
    source: Movements
    place: str
    positions: pd.Series
    until: float
    """The last day to read."""
    lines_by_day: Counter[float] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)
    unknown_codes: set[str] = field(default_factory=set)

    def days(self) -> Iterator[Day]:
        """The days on which something moved, earliest first."""
        previous = -np.inf
        for number, pieces in groupby(self._pieces(), key=lambda piece: piece[0]):
            if number < previous:
                raise InputError(
                    f'{self.place}: column "{self.source.time}" mixes spellings of a date, so the database cannot '
                    "put it in order. Load the table with `shelfcast import`, or convert the column in a query."
                )
            previous = number
            product, units, gross, takings = np.concatenate([figures for _, figures in pieces], axis=1)
            yield Day(number, product.astype(int), units, gross, takings)
        if self.unknown_codes and previous == -np.inf and len(self.positions):
            message = '%s: no code in column "%s" is in the catalog. They look like %r, and its ids like %r.'
            log.warning(message, self.place, self.source.product, min(self.unknown_codes), self.positions.index[0])

    def notes(self) -> list[str]:
        codes = f" ({len(self.unknown_codes):,} different)"
        return [
            f"[{self.place}] left out {lines:,} line{'s' * (lines > 1)} {reason}{codes * (reason == UNKNOWN_CODE)}."
            for reason, lines in sorted(self.left_out.items())
            if lines
        ]

    def _pieces(self) -> Iterator[tuple[float, np.ndarray]]:
        """Each day's figures. A day that spans batches comes in several pieces."""
        catalog_codes = pa.array(self.positions.index, TEXT)
        with explained(self.place):
            for totals in read_batches(self.engine, daily_totals(self.engine, self.source, self.place), BATCH_ROWS):
                codes = texts(totals["code"])
                found = pc.index_in(codes, catalog_codes).fill_null(-1).to_numpy()
                day = self._day_numbers(totals["day"], codes)
                kept = self._sift(totals, codes, day, found >= 0)
                figures = [np.nan_to_num(numbers(totals[name])[kept]) for name in ("units", "gross", "takings")]
                table = np.array([self.positions.to_numpy()[found[kept]], *figures])
                starts = np.flatnonzero(np.diff(day[kept], prepend=np.nan))
                yield from zip(day[kept][starts].tolist(), np.split(table, starts, axis=1)[1:], strict=True)

    def _day_numbers(self, moments: pd.Series, codes: pa.Array) -> np.ndarray:
        rows = "of product " + pd.Index(pd.array(codes, "str"))
        try:
            return days(moments.rename(self.source.time).set_axis(rows))
        except CellError as error:
            raise InputError(f"{self.place}: {error}") from None

    def _sift(self, totals: pd.DataFrame, codes: pa.Array, day: np.ndarray, known: np.ndarray) -> np.ndarray:
        """Which totals to use. Each line that is left out counts under the first rule that it breaks."""
        lines, flaw = numbers(totals["lines"]).astype(int), numbers(totals["flaw"])
        if len(rivals := codes.filter(flaw == Flaw.RIVAL_COUNT)):
            raise InputError(
                f'{self.place}: product "{rivals[0]}" has different counts at one "{self.source.time}". '
                'Name the column that tells stores apart as "location".'
            )
        dated = day <= self.until
        self.lines_by_day.update(pd.Series(lines[dated]).groupby(day[dated]).sum().to_dict())
        rules = {
            "without a date": np.isnan(day),
            "dated after today": day > self.until,
            "without units": flaw == Flaw.NO_UNITS,
            "at a price of 0 or less (write-offs)": flaw == Flaw.WRITE_OFF,
            UNKNOWN_CODE: ~known,
        }
        kept = np.ones(len(totals), bool)
        for reason, broken in rules.items():
            self.left_out[reason] += int(lines[kept & broken].sum())
            kept &= ~broken
        self.unknown_codes.update(codes.filter(dated & (flaw == Flaw.NONE) & ~known).unique().to_pylist())
        return kept
