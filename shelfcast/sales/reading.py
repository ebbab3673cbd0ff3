"""Reading [sales], [receipts] and [stock]. The database sums each day, so no order line is held in memory."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Engine

from shelfcast.columns.values import TEXT, CellError, numbers, texts
from shelfcast.database import explained, read_batches
from shelfcast.errors import InputError
from shelfcast.sales.calendar_days import day_numbers
from shelfcast.sales.daily_totals import FIGURES, DailyTotals, Day, key_names, merge_days
from shelfcast.sales.queries import Flaw, totals_query
from shelfcast.settings import Movements, Settings, Stock

BATCH_ROWS = 100_000


class KeyNumbers:
    """Gives each code and location a number when it is first seen."""

    def __init__(self) -> None:
        self._known = pa.array([], TEXT)

    def of(self, rows: pd.DataFrame) -> np.ndarray:
        """A column `code` or `location` that the rows lack counts as empty text."""
        blank = pd.Series("", rows.index, "str")
        names = key_names(rows.get("code", blank), rows.get("location", blank))
        found = pc.index_in(names, self._known)
        if found.null_count:
            self._known = pa.concat_arrays([self._known, names.filter(found.is_null()).unique()])
            found = pc.index_in(names, self._known)
        return found.to_numpy()

    @property
    def keys(self) -> pd.DataFrame:
        parts = pc.split_pattern(self._known, "\0")
        return pd.DataFrame({"id": pc.list_element(parts, 0), "location": pc.list_element(parts, 1)}, dtype="str")


def is_excluded(codes: pd.Series, settings: Settings) -> np.ndarray:
    """Which codes `exclude` in [sales] says are no product."""
    patterns = settings.sales.exclude if settings.sales else ()
    if not patterns:
        return np.zeros(len(codes), bool)
    pattern = "|".join(".*".join(map(re.escape, each.split("*"))) for each in patterns)
    return pc.match_substring_regex(texts(codes), f"(?s)^(?:{pattern})$").to_numpy(zero_copy_only=False)


def read_totals(engine: Engine, source: Movements, place: str, settings: Settings) -> DailyTotals:
    key_numbers, days = KeyNumbers(), dict[int, Day]()
    lines_by_day, left_out = Counter[int](), Counter[str]()
    with explained(place):
        for totals in read_batches(engine, totals_query(engine, source, place, settings.timezone), BATCH_ROWS):
            _refuse_rival_counts(totals, source, place)
            day, lines = read_days(totals, source.time, place, settings.timezone), numbers(totals["lines"])
            lines_by_day.update({int(number): int(n) for number, n in pd.Series(lines).groupby(day).sum().items()})
            kept = np.ones(len(totals), bool)
            for reason, broken in _reasons_to_leave_out(totals, day, settings).items():
                left_out[reason] += int(lines[kept & broken].sum())
                kept &= ~broken
            for piece in _split_by_day(totals[kept], day[kept], key_numbers):
                earlier = [days[piece.number]] if piece.number in days else []
                days[piece.number] = merge_days([*earlier, piece], isinstance(source, Stock))
    keys, stored = _in_order_of_appearance(key_numbers.keys, (days[number] for number in sorted(days)))
    return DailyTotals(keys, stored, dict(lines_by_day), +left_out)


def read_days(rows: pd.DataFrame, column: str, place: str, zone: str | None) -> np.ndarray:
    """The numbers of the rows' `day`. Each spelling is read once, and an error names a product that has it."""
    spelling, _ = pd.factorize(rows["day"], use_na_sentinel=False)
    examples = rows.take(np.unique(spelling, return_index=True)[1])
    names = "of product " + pd.Index(pd.array(texts(examples["code"]), "str")) if "code" in rows else examples.index + 1
    try:
        return day_numbers(examples["day"].rename(column).set_axis(names), zone)[spelling]
    except CellError as error:
        raise InputError(f"{place}: {error}") from None


def _refuse_rival_counts(totals: pd.DataFrame, source: Movements, place: str) -> None:
    if "least" in totals and not source.location:
        rivals = texts(totals["code"][numbers(totals["least"]) < numbers(totals["units"])])
        if len(rivals):
            raise InputError(
                f'{place}: product "{rivals[0]}" has different counts at one "{source.time}". '
                'Name the column that tells stores apart as "location".'
            )


def _reasons_to_leave_out(totals: pd.DataFrame, day: np.ndarray, settings: Settings) -> dict[str, np.ndarray]:
    """A line counts under the first reason that applies to it."""
    flaw = numbers(totals["flaw"])
    return {
        "without a date": np.isnan(day),
        "without units": flaw == Flaw.NO_UNITS,
        "at a price of 0 or less (write-offs)": flaw == Flaw.WRITE_OFF,
        "without a code": pc.binary_length(texts(totals["code"])).to_numpy() == 0,
        'with a code in "exclude"': is_excluded(totals["code"], settings),
    }


def _split_by_day(totals: pd.DataFrame, day: np.ndarray, key_numbers: KeyNumbers) -> Iterator[Day]:
    figures = (np.nan_to_num(numbers(totals[name])) if name in totals else np.zeros(len(day)) for name in FIGURES)
    batch = Day(0, key_numbers.of(totals), *figures)
    for number, rows in pd.Series(day).groupby(day).indices.items():
        yield batch.take(rows)._replace(number=int(number))


def _in_order_of_appearance(keys: pd.DataFrame, days: Iterable[Day]) -> tuple[pd.DataFrame, tuple[Day, ...]]:
    """Renumbers the series by their first day and then by name, so that every database gives the same rows."""
    stored, first_day = tuple(days), np.zeros(len(keys), int)
    for day in reversed(stored):
        first_day[day.series] = day.number
    order = keys.assign(first_day=first_day).sort_values(["first_day", "id", "location"]).index.to_numpy()
    renumbered = np.argsort(order)
    for day in stored:
        day.series[:] = renumbered[day.series]
    return keys.take(order).reset_index(drop=True), stored
