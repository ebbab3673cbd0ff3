"""The keys of a JSON column, each as a column of text."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

import orjson
import pandas as pd
import pyarrow as pa

from shelfcast.columns.values import CellError, text_array, text_of, texts

MAX_DEPTH = 64

_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]', re.DOTALL)
_DEPTH_STEP = {"[": 1, "{": 1, "]": -1, "}": -1}

log = logging.getLogger(__name__)


def look_up(column: pd.Series, keys: Sequence[tuple[str, ...]]) -> list[pa.Array]:
    """Each key's value in every row. An absent key, an object and malformed JSON are all empty."""
    found: list[list[Any]] = [[] for _ in keys]
    malformed = []
    for position, document in enumerate(_documents(column)):
        if document is None:
            malformed.append(position)
        for key, values in zip(keys, found, strict=True):
            value: Any = document
            for name in key:
                value = value.get(name, "") if isinstance(value, dict) else ""
            values.append(value)
    if malformed:
        message = 'Column "%s" holds malformed JSON in %d of %d rows, first in row %s. It is read as empty.'
        log.warning(message, column.name, len(malformed), len(column), column.index[malformed[0]])
    return [text_array(values) for values in found]


def coverage(column: pd.Series) -> dict[tuple[str, ...], int]:
    """How many rows have a value under each key, nested ones too, the commonest first."""
    counts = Counter(key for document in _documents(column) if document for key in _leaves(document))
    return dict(counts.most_common())


def json_text(value: Any) -> str:
    """An object or a list as compact JSON, with what numpy, Arrow and database drivers put inside it."""
    options = orjson.OPT_NON_STR_KEYS | orjson.OPT_SERIALIZE_NUMPY
    return orjson.dumps(value, default=_plain, option=options).decode()


def cell_text(value: Any) -> str | None:
    """A value as a table stores it in text: objects as JSON, and a list of plain values as a model reads it."""
    if isinstance(value, dict) or (isinstance(value, list) and any(isinstance(part, dict | list) for part in value)):
        return json_text(value)
    if isinstance(value, bool):
        return str(value).lower()
    return None if value is None else text_of(value)


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    return None if pd.isna(value) else str(value)


def _leaves(document: dict[str, Any], path: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    for name, value in document.items():
        if isinstance(value, dict):
            yield from _leaves(value, (*path, name))
        elif value not in (None, "", []):
            yield (*path, name)


def _documents(column: pd.Series) -> Iterator[dict[str, Any] | None]:
    """Each cell's object: empty where it has none, and None where it is malformed."""
    too_deep = f"is nested deeper than the limit of {MAX_DEPTH} levels. Flatten it"
    for position, text in enumerate(_json_texts(column)):
        if text.count("{") + text.count("[") > MAX_DEPTH and _depth(text) > MAX_DEPTH:
            raise CellError(column, position, too_deep)
        try:
            document = orjson.loads(text) if text and not text.isspace() else {}
        except orjson.JSONDecodeError:
            yield None
        else:
            yield document if isinstance(document, dict) else {}


def _json_texts(column: pd.Series) -> list[str]:
    """Cells that are already dicts go through text too, so that both forms get the same answers and limits."""
    if not isinstance(column.dtype, pd.StringDtype):
        cells = column.tolist()
        for position, cell in enumerate(cells):
            try:
                cells[position] = json_text(cell) if isinstance(cell, dict) else cell
            except orjson.JSONEncodeError as error:
                raise CellError(column, position, f"cannot be written as JSON ({error}). Correct it") from None
        column = pd.Series(cells, column.index, object, column.name)
    return texts(column).to_pylist()


def _depth(text: str) -> int:
    return max(accumulate(_DEPTH_STEP.get(token, 0) for token in _STRING_OR_BRACKET.findall(text)))
