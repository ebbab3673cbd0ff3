"""Settles how a column is spelled, from all of its rows, so that the last batch is read like the first."""

import logging
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shelfcast.columns import meanings
from shelfcast.columns.values import NOT_A_DATE, NOT_A_NUMBER, PLACEHOLDERS, TEXT, CellError, texts
from shelfcast.errors import InputError
from shelfcast.files import spellings
from shelfcast.files.spellings import COMMA, DAY, FRACTION, MOMENT, POINT, TRUTH, WHOLE, ZONED, Hints, Spelling
from shelfcast.files.table import FileTable

Kind = Literal["number", "date", "text", "any", "numeric", "verbatim"]
"""What a column must be. "any" is whatever fits all its cells, and "numeric" is numbers if they fit, whatever the
column's name. "verbatim" is text that keeps even its outer spaces."""

YEAR_FIRST = "may have a short year first. Write years in full or, if it comes last, add --day-first or --month-first"

# A leading zero, a phone number or more digits than an integer holds would come back from a number changed.
_LIKE_A_CODE = r"^(0[0-9xX]|\+\d{7}|-?\d{19})"
_SHORT_DATE = r"^(?P<first>\d\d)[-/.](?:0?[1-9]|1[0-2])[-/.](?P<last>0[1-9]|[12]\d|3[01])(?:$|[ Tt,])"
_INTEGER_CODE = r"^(0|[1-9]\d{0,17}|[1-9]\d{0,14}\.0)$"
_PLACEHOLDERS = pa.array([form for word in PLACEHOLDERS for form in (word, word.lower(), word.upper())], TEXT)
_NARROWEST = {"truth": TRUTH, "number": WHOLE, "date": DAY}
_WIDENING = (pa.null(), TRUTH, WHOLE, FRACTION, DAY, MOMENT, ZONED)
_PANDAS_TYPES = {
    TRUTH: pd.BooleanDtype(),
    WHOLE: pd.Int64Dtype(),
    DAY: pd.ArrowDtype(DAY),
    TEXT: pd.StringDtype(na_value=float("nan")),
}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reading:
    """How a column is read. With no spelling it stays text."""

    spelling: Spelling | None = None
    type: pa.DataType = TEXT

    def apply(self, column: pd.Series) -> pd.Series:
        cells = _trimmed(column)
        if self.spelling:
            cells = self.spelling.read(_without_placeholders(cells)).cast(self.type, safe=False)
        return cells.to_pandas(types_mapper=_PANDAS_TYPES.get).set_axis(column.index)


@dataclass
class Tally:
    """A count of cells, and the first of them."""

    count: int = 0
    first: pd.Series = field(default_factory=pd.Series)

    def add(self, column: pd.Series, which: pa.Array) -> None:
        if which.true_count and not self.count:
            self.first = column.iloc[[pc.index(which, True).as_py()]]
        self.count += which.true_count


@dataclass
class Trial:
    """How one spelling has fared on a column so far."""

    spelling: Spelling
    type: pa.DataType
    misfits: Tally = field(default_factory=Tally)
    disputed: Tally = field(default_factory=Tally)
    """Cells that its rival spelling reads too, but as another value."""


class Survey:
    """What the batches seen so far say about one column."""

    def __init__(self, table: FileTable, name: str, kind: Kind, hints: Hints) -> None:
        self.table, self.name, self.kind = table, name, kind
        self.may_be_text = kind in ("any", "numeric")
        self.holds_codes = kind == "any" and meanings.STRICT_CODE.fits(name)
        dated = kind == "date" or meanings.STRICT_DATE.fits(name)
        dates = spellings.date_spellings(hints, dated)
        numbers = spellings.number_spellings(hints, name in table.stored_fractions) + spellings.truth_spellings()
        either = dates + numbers if dated else numbers + dates
        likeliest_first = {"number": numbers, "numeric": numbers, "date": dates, "any": either}
        self.trials = [Trial(spelling, _NARROWEST[spelling.kind]) for spelling in likeliest_first.get(kind, [])]
        self.filled = Tally()
        self.placeholders = Tally()
        self.currencies: set[str] = set()
        self.short_dates: dict[str, set[str]] | None = {"first": set(), "last": set()} if len(dates) > 1 else None
        """The different ends of dates such as 24-01-05, for as long as each may have its year first."""

    def see(self, column: pd.Series) -> None:
        written = _trimmed(column)
        cells = _without_placeholders(written)
        self.filled.add(column, cells.is_valid())
        if cells.null_count > written.null_count:
            self.placeholders.add(column, pc.xor(cells.is_null(), written.is_null()))
        readings = [(trial, self._try(trial, column, cells)) for trial in self.trials]
        for (trial, values), (rival, others) in pairwise(readings):
            if trial.spelling.kind == rival.spelling.kind and not (trial.misfits.count or rival.misfits.count):
                common = _wider(trial.type, rival.type)
                trial.disputed.add(column, pc.not_equal(*(side.cast(common, safe=False) for side in (values, others))))
        fewest = min(trial.misfits.count for trial in self.trials)
        self.trials = [trial for trial in self.trials if trial.misfits.count == fewest]
        if fewest and not self.may_be_text:
            raise self._misfit()
        if fewest and (self.holds_codes or fewest * 2 >= self.filled.count):
            self.trials = []

    def shows(self) -> set[str]:
        """The spelling that this column shows beyond doubt, as evidence for the file's other columns."""
        contenders = self._contenders()
        if (
            len(contenders) != 1
            or self._may_have_year_first()
            or (contenders[0].spelling.option == POINT and self.name in self.table.stored_fractions)
        ):
            return set()
        return {contenders[0].spelling.option}

    def reading(self, shown: set[str], told: set[str]) -> Reading:
        """The verdict, given the spellings that the file shows and that the user named."""
        if not self.trials:
            return Reading()
        if self.may_be_text and not self.filled.count:  # "NA" may be a region, but "NULL" is a database's own word
            is_null = self.placeholders.first.isin(["NULL", "\\N"]).any()
            return Reading(self.trials[0].spelling if is_null else None)
        if obstacle := self._obstacle(shown):
            if not self.may_be_text:
                raise obstacle
            log.warning("%s: %s Until then the column is text.", self.table.path, obstacle)
            return Reading()
        if self._may_have_year_first() and shown.isdisjoint(spellings.DATE_OPTIONS.values()):
            raise CellError(self.filled.first, 0, YEAR_FIRST)
        trial = self._choose(told, shown)
        if blanks := self.placeholders.count:
            problem = f"is read as missing ({blanks:,} such in the column)"
            log.warning("%s: %s", self.table.path, CellError(self.placeholders.first, 0, problem))
        return Reading(trial.spelling, WHOLE if self.holds_codes and trial.type == FRACTION else trial.type)

    def _try(self, trial: Trial, column: pd.Series, cells: pa.Array) -> pa.Array:
        is_number = trial.spelling.kind == "number"
        if trial.spelling.kind == "date" and self.short_dates:
            self._note_short_dates(self.short_dates, cells)
        if (values := trial.spelling.read_plain(cells)) is None:
            values = trial.spelling.read_each(cells)
            if is_number:
                amounts = pc.unique(cells.filter(values.is_valid())).to_pylist()
                self.currencies.update(spellings.CURRENCY.findall("\n".join(amounts)))
        trial.type = _wider(trial.type, values.type)
        if values.null_count > cells.null_count:
            trial.misfits.add(column, pc.xor(values.is_null(), cells.is_null()))
        elif is_number and self.holds_codes:
            trial.misfits.add(column, pc.invert(pc.match_substring_regex(cells, _INTEGER_CODE)))
        elif is_number and self.may_be_text and pc.match_substring_regex(cells, _LIKE_A_CODE).true_count:
            self.holds_codes = True
            trial.misfits.add(column, cells.is_valid())
        return values

    def _note_short_dates(self, seen: dict[str, set[str]], cells: pa.Array) -> None:
        ends = pc.extract_regex(cells.drop_null(), _SHORT_DATE)
        for end, parts in seen.items():
            parts.update(ends.drop_null().field(end).unique().to_pylist())
        if ends.null_count:
            self.short_dates = None

    def _may_have_year_first(self) -> bool:
        """Only a first part that varies far more than years do shows that it is a day."""
        if not self.short_dates or not self.filled.count or self._contenders()[0].spelling.kind != "date":
            return False
        return len(self.short_dates["first"]) <= 2 * len(self.short_dates["last"]) + 10

    def _contenders(self) -> list[Trial]:
        fitting = [trial for trial in self.trials if not trial.misfits.count]
        return [trial for trial in fitting if trial.spelling.kind == fitting[0].spelling.kind]

    def _misfit(self) -> CellError:
        trial = self.trials[0]
        problem = {"number": NOT_A_NUMBER, "date": NOT_A_DATE, "truth": "is neither true nor false. Correct it"}
        return CellError(trial.misfits.first, 0, problem[trial.spelling.kind])

    def _obstacle(self, shown: set[str]) -> InputError | None:
        if not self._contenders():
            return self._misfit()
        if len(self.currencies) > 1:
            mixed = " and ".join(sorted(self.currencies)[:3])
            return InputError(f'column "{self.name}" mixes the currencies {mixed}. Convert them to one.')
        if self.kind == "any" and self.shows() == {COMMA} and POINT in shown and self.table.separator != ";":
            # Beside decimal points, "38,40" is more likely two sizes.
            return InputError(f'column "{self.name}" has commas where others have points. If it is numbers, use one.')
        return None

    def _choose(self, told: set[str], shown: set[str]) -> Trial:
        first, *rivals = contenders = self._contenders()
        if not (rivals and first.disputed.count):
            return first
        for evidence in (told, shown):
            if len(backed := [trial for trial in contenders if trial.spelling.option in evidence]) == 1:
                return backed[0]
        cell = first.disputed.first
        if first.spelling.option == POINT and self.table.separator != ";" and "," not in cell.iloc[0]:
            return first
        either = " or ".join(str(trial.spelling.read_one(cell.iloc[0].strip())) for trial in contenders)
        options = " or ".join(trial.spelling.option for trial in contenders)
        raise CellError(cell, 0, f"may mean {either}, and nothing in the file says which. Add {options}")


def _wider(one: pa.DataType, other: pa.DataType) -> pa.DataType:
    return max(one, other, key=_WIDENING.index)


def _trimmed(column: pd.Series) -> pa.Array:
    cells = pc.utf8_trim_whitespace(texts(column))
    return _masked(cells, pc.equal(pc.binary_length(cells), 0))


def _without_placeholders(cells: pa.Array) -> pa.Array:
    return _masked(cells, pc.is_in(cells, _PLACEHOLDERS))


def _masked(cells: pa.Array, missing: pa.Array) -> pa.Array:
    return pc.if_else(missing, None, cells) if missing.true_count else cells
