"""JSON Lines: an object a line. Its values become text, so that they get their types by the same rules as a CSV's."""

import codecs
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import orjson
import pandas as pd
import pyarrow as pa

from shelfcast.columns.json_keys import cell_text
from shelfcast.columns.values import TEXT, texts
from shelfcast.errors import InputError
from shelfcast.files.table import (
    BATCH_BYTES,
    MAX_LINE,
    FileTable,
    require_few_columns,
    require_short_line,
    text_frame,
)

BATCH_CELLS = 500_000


def open_json_lines(path: Path) -> FileTable:
    names: dict[str, Any] = {}
    for _, record, _ in _records(path):
        names |= record
        require_few_columns(len(names))
    if not names:
        raise InputError("it has no rows, so its columns are unknown. Check the export that made it.")
    return FileTable(path, list(names), partial(_batches, path), stored_fractions=set(names))


def _records(path: Path) -> Iterator[tuple[int, dict[str, Any], int]]:
    """Each line's number, object and size."""
    with path.open("rb") as file:
        for number, line in enumerate(iter(partial(file.readline, MAX_LINE), b""), 1):
            require_short_line(line)
            if not (line := line.removeprefix(codecs.BOM_UTF8).strip()):
                continue
            try:
                record = orjson.loads(line)
            except orjson.JSONDecodeError as error:
                raise InputError(
                    f"line {number} is not JSON ({error.msg}). Write one object a line, in UTF-8."
                ) from None
            if not isinstance(record, dict):
                raise InputError(f"line {number} is not a JSON object. Write one {{...}} a line.")
            yield number, record, len(line)


def _batches(path: Path, wanted: Sequence[str]) -> Iterator[pd.DataFrame]:
    records, held = {}, 0
    for number, record, size in _records(path):
        records[number] = record
        held += size
        if held >= BATCH_BYTES or len(records) * len(wanted) >= BATCH_CELLS:
            yield _frame(records, wanted)
            records, held = {}, 0
    if records:
        yield _frame(records, wanted)


def _frame(records: dict[int, dict[str, Any]], wanted: Sequence[str]) -> pd.DataFrame:
    columns = {}
    for name in wanted:
        values = [record.get(name) for record in records.values()]
        _require_exact(name, records, values)
        try:
            columns[name] = _column(values)
        except orjson.JSONEncodeError:
            raise InputError(f'"{name}" is nested too deeply to store. Flatten it.') from None
    return text_frame(columns, list(records))


def _require_exact(name: str, lines: Iterable[int], values: list[Any]) -> None:
    """orjson rounds an integer past 64 bits to a float, which would make one id of several."""
    for line, value in zip(lines, values, strict=True) if float in map(type, values) else ():
        if type(value) is float and abs(value) >= 2**63:
            raise InputError(f'line {line} has a number in "{name}" too long to keep its digits. Put it in quotes.')


def _column(values: list[Any]) -> pa.Array:
    kinds = set(map(type, values)) - {type(None)}
    with suppress(OverflowError, pa.ArrowInvalid):  # an integer too long for the column's type
        if kinds in ({str}, {int}, {bool}):
            return pa.array(values)
        if kinds <= {int, float}:
            return texts(pa.array(values, pa.float64()).to_pandas())
    return pa.array(map(cell_text, values), TEXT, size=len(values))
