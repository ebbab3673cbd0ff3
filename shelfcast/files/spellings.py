"""The ways in which people write numbers, dates and truths, each as a reader for a column of text."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any, Literal

import pyarrow as pa
import pyarrow.compute as pc

from shelfcast.columns.values import TEXT

WHOLE, FRACTION = pa.int64(), pa.float64()
DAY, MOMENT = pa.date32(), pa.timestamp("us")
ZONED = TEXT
"""A time with an offset stays ISO text. Arrow and the databases would keep the moment, but lose the shop's own day."""
TRUTH = pa.bool_()

POINT, COMMA = "--decimal-point", "--decimal-comma"
DATE_OPTIONS = {True: "--day-first", False: "--month-first"}

LONGEST = 60
"""No number or date takes more characters."""
HOPELESS = 20
"""After so many different misfits, a spelling is not tried on the rest of a column."""

_SIGNS = "$£¤¥฿֏؋৳៛\u20a0-\u20c0元円"
_CODES = "USD|EUR|GBP|JPY|CNY|INR|CAD|AUD|NZD|CHF|SEK|NOK|DKK|PLN|CZK|HUF|TRY|BRL|MXN|ZAR|SGD|HKD|KRW|AED"
CURRENCY = re.compile(
    rf"(?:US|CA|AU|NZ|HK|MX|[ACRS])?\$|[{_SIGNS}]|^(?:{_CODES})(?=\s)|(?:{_CODES}|kr\.?|zł|Kč)$", re.MULTILINE
)
_TYPOGRAPHY = str.maketrans("−–－．，’\u00a0\u202f\u2009", "---.,'   ")
_NO_CENTS = re.compile(r"(?<=\d)([.,])(?:--?|—)$")  # "12,-" is twelve, and its dash no minus
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH = {name[:length]: number for number, name in enumerate(_MONTHS, 1) for length in (3, 4, len(name))}
_DATE = re.compile(r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(\w+?)([-/. ]) ?(\w+?)(?:[-/. ]|[,.] )(\d{1,4})")
_ZONES = {
    **{"hst": -10, "akst": -9, "akdt": -8, "pst": -8, "pdt": -7, "mst": -7, "mdt": -6, "cst": -6, "cdt": -5},
    **{"est": -5, "edt": -4, "brt": -3, "z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1},
    **{"cest": 2, "mez": 1, "mesz": 2, "met": 1, "mest": 2, "eet": 2, "eest": 3, "ist": 5.5, "sgt": 8, "hkt": 8},
    **{"awst": 8, "jst": 9, "kst": 9, "acst": 9.5, "acdt": 10.5, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13},
}
"""Hours ahead of UTC."""
_CLOCK = re.compile(
    r"(?:t|,? +)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? ?(?:([ap])\.? ?m\.?)? ?"
    rf"(?:({'|'.join(_ZONES)})|(?:utc|gmt)?([+-])(\d\d?):?(\d\d)?)?$"
)
_ISO_ZONED = r"^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(\.\d+)? ?([+-]\d\d):?(\d\d)$"
_SERIAL_DAYS = range(20_000, 60_000)  # as spreadsheets count them: 1954 to 2064


@dataclass(frozen=True)
class Hints:
    """What the user says about spellings that the file itself may leave open."""

    day_first: bool | None = None
    decimal_comma: bool | None = None

    @property
    def options(self) -> set[str]:
        dates = set() if self.day_first is None else {DATE_OPTIONS[self.day_first]}
        return dates if self.decimal_comma is None else {*dates, COMMA if self.decimal_comma else POINT}


@dataclass(frozen=True)
class Spelling:
    kind: Literal["truth", "number", "date"]
    option: str
    """The command line's name for it."""
    plain: tuple[pa.DataType, ...]
    """The types that Arrow's own fast reading gets right in this spelling."""
    read_one: Callable[[str], Any]

    def read(self, cells: pa.Array) -> pa.Array:
        """The values in the narrowest type that holds them, null where a cell does not fit."""
        values = self.read_plain(cells)
        return self.read_each(cells) if values is None else values

    def read_plain(self, cells: pa.Array) -> pa.Array | None:
        for kind in self.plain:
            with suppress(pa.ArrowInvalid):
                _cast(cells[:64], kind)  # a cast is slow to fail, so try a few cells first
                values = _cast(cells, kind)
                if kind != FRACTION or not pc.is_finite(values).false_count:
                    return values
        return None

    def read_each(self, cells: pa.Array) -> pa.Array:
        coded = cells.dictionary_encode()
        values: list[Any] = [None] * len(coded.dictionary)
        misfits = 0
        for at, text in enumerate(coded.dictionary.to_pylist()):
            try:
                values[at] = self.read_one(text if len(text) <= LONGEST else "")
            except ValueError, OverflowError:
                if (misfits := misfits + 1) > HOPELESS:
                    break
        return _as_array(values).take(coded.indices)


def truth_spellings() -> list[Spelling]:
    return [Spelling("truth", "", (), lambda text: bool(["false", "true"].index(text.lower())))]


def number_spellings(hints: Hints, stored_as_numbers: bool) -> list[Spelling]:
    """Where numbers are stored as numbers, as in a workbook, "1.234" cannot be a thousand and more."""
    point = Spelling("number", POINT, (WHOLE, FRACTION), partial(_number, _grouped(".", ", '")))
    pattern = (r"(?!\d+\.\d+$)" if stored_as_numbers else "") + _grouped(",", ". '")
    comma = Spelling("number", COMMA, (WHOLE,), partial(_number, pattern))
    if hints.decimal_comma is None or stored_as_numbers:
        return [point, comma]
    return [comma if hints.decimal_comma else point]


def date_spellings(hints: Hints, expected: bool) -> list[Spelling]:
    """Only where a date is `expected` do bare numbers and two-digit years count: else they are sizes or codes."""
    # The marks between which the day comes first. Unless the user says so, points never follow the month.
    day_marks = {True: "-/.", False: "." if hints.day_first is None else ""}
    return [
        Spelling("date", option, (DAY, MOMENT, ZONED), partial(_moment, day_marks[day_first], expected))
        for day_first, option in DATE_OPTIONS.items()
        if hints.day_first in (None, day_first)
    ]


def _cast(cells: pa.Array, kind: pa.DataType) -> pa.Array:
    if kind != ZONED:
        return cells.cast(kind)
    with_offset = pc.replace_substring_regex(cells, "Z$", "+00:00")
    if pc.match_substring_regex(with_offset, _ISO_ZONED).false_count:
        raise pa.ArrowInvalid
    written = pc.replace_substring_regex(with_offset, _ISO_ZONED, r"\1 \2\3\4:\5")
    written.cast(pa.timestamp("us", "UTC"))  # fails unless each is a real time
    return written


def _as_array(values: list[Any]) -> pa.Array:
    kinds = set(map(type, values))
    if any(getattr(value, "tzinfo", None) for value in values):
        return pa.array([value and str(value) for value in values], ZONED)
    if datetime in kinds:
        return pa.array([datetime.combine(day, time()) if type(day) is date else day for day in values], MOMENT)
    return (
        pa.array([None if value is None else float(value) for value in values], FRACTION)
        if float in kinds
        else pa.array(values)
    )


def _grouped(point: str, marks: str) -> str:
    """Digits in threes, or in the Indian manner, and then any decimals."""
    whole = rf"[1-9]\d{{0,2}}(?P<mark>[{marks}])(?:(?:\d{{3}}(?P=mark))*|(?:\d\d,)+)\d{{3}}|\d*"
    return rf"(?P<whole>{whole})(?:[{point}](?P<decimals>\d*))?(?P<exponent>[eE][+-]?\d\d?)?"


def _number(pattern: str, text: str) -> int | float:
    before, *after = CURRENCY.split(text.translate(_TYPOGRAPHY), maxsplit=1)
    if after and re.search(r"\d", before) and re.search(r"\d", after[0]):  # "12€50" is not 1250
        raise ValueError(text)
    text = _NO_CENTS.sub(r"\g<1>00", "".join((before, *after)).strip())
    negative = text.startswith("-") or text.endswith("-") or text[:1] + text[-1:] == "()"
    if negative or text.startswith("+"):
        text = (text[1:-1] if text[0] == "(" else text[1:] if text[0] in "+-" else text[:-1]).strip()
    match = re.fullmatch(pattern, text)
    if not match or not (match["whole"] or match["decimals"]):
        raise ValueError(text)
    digits = "-" * negative + (match["whole"].replace(match["mark"] or " ", "") or "0")
    if match["decimals"] is None and not match["exponent"] and len(digits) < 19:
        return int(digits)
    return float(f"{digits}.{match['decimals'] or 0}{match['exponent'] or ''}")


def _moment(day_marks: str, expected: bool, text: str) -> date:
    text = " ".join(text.lower().split())
    if expected and re.fullmatch(r"\d+([.,]\d+)?", text):
        return _counted(Decimal(text.replace(",", ".")))
    if not (clock := _CLOCK.search(text)):
        return _day(day_marks, expected, text)
    hour, minute, second, fraction, half, zone, sign, hours_ahead, minutes_ahead = clock.groups("")
    if half:
        hour = str(int(hour) % 12 + 12 * (half == "p"))
    day = _day(day_marks, True, text[: clock.start()])
    offset = sign and f"{sign}{hours_ahead:0>2}:{minutes_ahead or '00'}"
    moment = datetime.fromisoformat(f"{day}T{hour:0>2}:{minute}:{second or '00'}.{fraction or 0}{offset}")
    return moment.replace(tzinfo=timezone(timedelta(hours=_ZONES[zone]))) if zone else moment


def _counted(number: Decimal) -> date:
    """A spreadsheet's serial day, 20240131, or Unix seconds or milliseconds."""
    whole = int(number)
    if whole in _SERIAL_DAYS:
        moment = datetime(1899, 12, 30) + timedelta(seconds=round(number * 86_400))
        return moment.date() if number == whole else moment
    if 19_000_000 < number < 22_000_000:
        return date.fromisoformat(str(whole))
    for per_second in (1, 1_000):
        if 3e8 < number / per_second < 4.2e9:
            return datetime.fromtimestamp(float(number / per_second), UTC)
    raise ValueError(number)


@lru_cache(maxsize=4096)
def _day(day_marks: str, short_years: bool, text: str) -> date:
    if not (match := _DATE.fullmatch(text)):
        raise ValueError(text)
    first, mark, second, last = match.groups()
    if first.isdigit() and len(first) == 4:
        return date(int(first), _MONTH.get(second) or int(second), int(last))
    named = first in _MONTH or second in _MONTH
    if not (len(last) == 4 or (len(last) == 2 and (short_years or named))) or (mark == " " and not named):
        raise ValueError(text)
    day_leads = second in _MONTH if named else mark in day_marks
    day, month = (first, second) if day_leads else (second, first)
    year = int(last) + (0 if len(last) == 4 else 2000 if int(last) < 70 else 1900)
    return date(year, _MONTH.get(month) or int(month), int(re.sub("(st|nd|rd|th)$", "", day)))
