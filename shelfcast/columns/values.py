"""The rules by which a column becomes a model's numbers, days or texts. The Java library follows the same ones."""

import math
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shelfcast.errors import InputError

MAX_TEXT_BYTES = 1_000_000
TEXT = pa.large_string()
NOT_A_NUMBER = "is not a number. Correct it, or leave it empty"
NOT_A_DATE = "is not a date. Write it like 2024-01-31, or leave it empty"
PLACEHOLDERS = ("NULL", "NA", "N/A", "#N/A", "NaN", "NaT", "None", "\\N", "-", "0000-00-00", "0000-00-00 00:00:00")
"""In place of a number or a date, these are missing, in any case."""

_MISSING = {"", *map(str.casefold, PLACEHOLDERS)}
_NUMBER = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]{1,3})?")
_UNIX_SECONDS = re.compile(r"[0-9]{9,10}(\.[0-9]+)?")
_SURROGATE = re.compile("[\ud800-\udfff]")
_TRUTHS = {"true": "1", "false": "0"}
_EMPTY, _NULL = pa.scalar("", TEXT), pa.scalar(None, TEXT)


class CellError(InputError):
    """One value is wrong. Whoever knows the file or table puts its name in front."""

    def __init__(self, column: pd.Series, position: int, problem: str) -> None:
        shown = " ".join(str(column.iloc[position])[:200].split())
        shown = _SURROGATE.sub("\ufffd", shown[:40] + "..." * (len(shown) > 40))
        super().__init__(f'column "{column.name}", row {column.index[position]}: "{shown}" {problem}.')


def numbers(column: pd.Series) -> np.ndarray:
    """Finite float64, NaN where missing. It may share the column's memory, so copy it before changing it."""
    if column.dtype.kind in "biuf":
        stored = column.values
        plain = isinstance(stored, np.ndarray)
        result = np.asarray(stored, np.float64) if plain else stored.to_numpy(np.float64, na_value=np.nan)
    else:
        result = _spelled_numbers(column)
    if np.count_nonzero(infinite := np.isinf(result)):
        raise CellError(column, int(infinite.argmax()), NOT_A_NUMBER)
    return result


def days(column: pd.Series) -> np.ndarray:
    """Whole days since 1970 as float64, NaN where missing. A time with a zone counts by its date in UTC."""
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        column = column.dt.tz_convert(None)
    if column.dtype.kind == "M":
        stored = column.values
        moments = stored if isinstance(stored, np.ndarray) else _arrow(column).to_numpy(zero_copy_only=False)
        return _whole_days(moments)
    cells = texts(column)
    for moment in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
        with suppress(pa.ArrowInvalid):
            return _whole_days(_blanks_as_nulls(cells).cast(moment).to_numpy(zero_copy_only=False))
    return _read_distinct(column, cells, _day, NOT_A_DATE)


def texts(column: pd.Series, numeric: bool = False) -> pa.Array:
    """Text with no null and no NUL. With `numeric`, "3.0" is "3" and "true" is "1", as they were in training."""
    if column.dtype.kind in "iu":
        return _filled(_arrow(column).cast(TEXT))
    cells = _within_limit(column, _without_nul(_filled(_strings(column))))
    return _rewrite_distinct(cells, _as_number) if numeric and column.dtype.kind not in "bf" else cells


def text_of(value: Any) -> str:
    """One value by the text rule."""
    if isinstance(value, str):
        return value if value.isascii() else _SURROGATE.sub("\ufffd", value)
    if type(value) is float and 1e-4 <= abs(value) < 1e16:  # where Python prints no exponent
        return repr(value).removesuffix(".0")
    if isinstance(value, (int, np.integer, np.bool_)):
        return str(int(value))
    if isinstance(value, (list, tuple, np.ndarray)):
        return ", ".join(map(text_of, value))
    if isinstance(value, (bytes, bytearray, memoryview)):
        return bytes(value).decode(errors="replace")
    if isinstance(value, dict) or pd.isna(value):
        return ""
    if isinstance(value, (float, np.floating, Decimal)):
        return _plain_decimal(Decimal(str(value)))
    if isinstance(value, datetime):
        moment = _in_utc(value)
        return moment.date().isoformat() if moment.time() == time() else moment.isoformat()
    return str(value)


def text_array(values: Iterable[Any]) -> pa.Array:
    """Python values by the text rule, with no null and no NUL."""
    return _without_nul(pa.array([text_of(value) for value in values], TEXT))


def _plain_decimal(number: Decimal) -> str:
    digits = format(number, "f") if number else "0"
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def _in_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment


def _as_number(text: str) -> str:
    spelling = text.strip()
    if _NUMBER.fullmatch(spelling):
        return _plain_decimal(Decimal(spelling))
    return _TRUTHS.get(spelling.lower(), text)


def _number(text: str) -> float:
    spelling = _TRUTHS.get(text.lower(), text)
    if not _NUMBER.fullmatch(spelling):
        raise ValueError(text)
    return float(spelling)


def _day(text: str) -> float:
    if _UNIX_SECONDS.fullmatch(text):
        return float(text) // 86_400
    return (_in_utc(datetime.fromisoformat(text)).date() - date(1970, 1, 1)).days


def _whole_days(moments: np.ndarray) -> np.ndarray:
    return (moments.astype("datetime64[D]") - np.datetime64(0, "D")) / np.timedelta64(1, "D")


def _spelled_numbers(column: pd.Series) -> np.ndarray:
    cells = texts(column)
    with suppress(pa.ArrowInvalid):
        parsed = _blanks_as_nulls(cells).cast(pa.float64())
        if not pc.any(pc.is_nan(parsed)).as_py():  # Arrow also reads "-nan" and the like, which are no placeholder
            return parsed.to_numpy(zero_copy_only=False)
    return _read_distinct(column, cells, _number, NOT_A_NUMBER)


def _read_distinct(column: pd.Series, cells: pa.Array, read: Callable[[str], float], problem: str) -> np.ndarray:
    coded = cells.dictionary_encode()
    codes = coded.indices.to_numpy()
    results = np.full(len(coded.dictionary), math.nan)
    for code, text in enumerate(coded.dictionary.to_pylist()):
        try:
            if (spelling := text.strip()).casefold() not in _MISSING:
                results[code] = read(spelling)
        except ValueError, OverflowError:
            raise CellError(column, int(np.argmax(codes == code)), problem) from None
    return results[codes]


def _rewrite_distinct(cells: pa.Array, write: Callable[[Any], str]) -> pa.Array:
    if len(cells) <= 16:  # fewer values than it takes to repay Arrow's calls
        return pa.array([write(cell) for cell in cells.to_pylist()], TEXT)
    coded = cells.dictionary_encode(null_encoding="encode")
    return pa.array([write(cell) for cell in coded.dictionary.to_pylist()], TEXT).take(coded.indices)


def _arrow(column: pd.Series) -> pa.Array:
    stored = column.values
    array = stored.__arrow_array__() if hasattr(stored, "__arrow_array__") else pa.array(stored, from_pandas=True)
    if isinstance(array, pa.ChunkedArray):
        return array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    return array


def _strings(column: pd.Series) -> pa.Array:
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy()
        return _strings(pd.Series(dtype.categories)).take(pa.array(codes, mask=codes < 0))
    if dtype.kind == "f" and dtype.itemsize == 4:  # as float64, the float32 0.1 would be 0.10000000149011612
        return _rewrite_distinct(_arrow(column), lambda number: text_of(np.float32(number)))
    if dtype.kind == "b" or (dtype.kind == "f" and dtype.itemsize == 8):
        return _rewrite_distinct(_arrow(column), text_of)
    with suppress(pa.ArrowException, UnicodeEncodeError):
        if isinstance(dtype, pd.StringDtype) or (isinstance(dtype, pd.ArrowDtype) and dtype.kind == "U"):
            array = _arrow(column)
            return array if array.type == TEXT else array.cast(TEXT)
        if dtype == np.object_:
            return pa.array(column.values, TEXT, from_pandas=True)
    return text_array(column)


def _filled(cells: pa.Array) -> pa.Array:
    return pc.coalesce(cells, _EMPTY) if cells.null_count else cells


def _blanks_as_nulls(cells: pa.Array) -> pa.Array:
    return pc.if_else(pc.equal(cells, _EMPTY), _NULL, cells)


def utf8_bytes(cells: pa.Array) -> np.ndarray:
    _, offsets, content = cells.buffers()
    if content is None or not len(cells):
        return np.empty(0, np.uint8)
    ends = np.frombuffer(offsets, np.int64)
    return np.frombuffer(content, np.uint8)[ends[cells.offset] : ends[cells.offset + len(cells)]]


def _without_nul(cells: pa.Array) -> pa.Array:
    content = utf8_bytes(cells)
    return cells if np.count_nonzero(content) == len(content) else pc.replace_substring(cells, "\0", " ")


def _within_limit(column: pd.Series, cells: pa.Array) -> pa.Array:
    if cells.get_total_buffer_size() > MAX_TEXT_BYTES:
        too_long = pc.binary_length(cells).to_numpy() > MAX_TEXT_BYTES
        if too_long.any():
            problem = f"is longer than the limit of {MAX_TEXT_BYTES:,} bytes. Shorten it"
            raise CellError(column, int(too_long.argmax()), problem)
    return cells
