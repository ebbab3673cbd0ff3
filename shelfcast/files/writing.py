"""Writes a table to a file, batch by batch. It appears whole or not at all, and no cell in it can run as a formula."""

import base64
import io
import math
import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import date
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from traceback import clear_frames
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shelfcast.columns.json_keys import cell_text, json_text
from shelfcast.columns.lists import LIST, lists_as_json
from shelfcast.columns.values import TEXT, utf8_bytes
from shelfcast.errors import InputError, ShelfcastError

SHEET_ROWS = 1_048_576
SHEET_CELL_LETTERS = 32_767

Tables = Iterator[pa.Table]

_WITH_LISTS = (".parquet", ".jsonl")
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_SIGNED_NUMBER = r"^[+-]\d+(\.\d+)?$"
# Spreadsheets in other countries split at a semicolon, and what follows one could be a formula.
_NEEDS_QUOTES = '[,;\t"\r\n]'


def write_file(path: Path, batches: Iterable[pd.DataFrame]) -> int:
    """Write at least one batch in the format that the path's ending names, and count the rows."""
    writers: dict[str, Callable[[BinaryIO, Tables], None]] = {
        ".csv": partial(_write_delimited, ","),
        ".tsv": partial(_write_delimited, "\t"),
        ".xlsx": _write_workbook,
        ".parquet": _write_parquet,
        ".jsonl": _write_json_lines,
    }
    if path.suffix.lower() not in writers:
        raise InputError(f"{path}: its ending names no format that is written. Use {', '.join(writers)}.")
    sizes = []

    def tables() -> Tables:
        for batch in batches:
            sizes.append(len(batch))
            batch = batch if path.suffix.lower() in _WITH_LISTS else lists_as_json(batch)
            yield pa.table([_array(column) for _, column in batch.items()], list(map(str, batch.columns)))

    with _replacing(path) as file:
        writers[path.suffix.lower()](file, tables())
    return sum(sizes)


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    target = path.resolve()
    if not target.parent.is_dir() or target.is_dir():
        raise InputError(f"{path} cannot be written. Name a file in a folder that exists.")
    draft = target.with_name(f".unfinished-{secrets.token_hex(6)}")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.filename not in (None, str(draft)):  # from the reader that feeds this write
            raise
        raise ShelfcastError(f"{path} could not be written: {error.strerror}. Mend that and run again.") from None
    finally:
        draft.unlink(missing_ok=True)


def _array(column: pd.Series) -> pa.Array:
    with suppress(pa.ArrowException, OverflowError, UnicodeError):
        array = pa.table([pa.array(column, from_pandas=True)], ["cells"])[0].combine_chunks()
        if pa.types.is_dictionary(array.type):
            return array.dictionary_decode()
        if array.type == LIST:
            return array
        if not (pa.types.is_nested(array.type) or isinstance(array.type, pa.BaseExtensionType)):
            return array.cast(TEXT) if array.type in (pa.null(), pa.string()) else array
    return pa.array([cell_text(cell) or None for cell in column], TEXT)


def _without_bytes(array: pa.ChunkedArray) -> pa.Array:
    if array.type not in (pa.binary(), pa.large_binary()):
        return array.combine_chunks()
    return pa.array([base64.b64encode(cell) if cell else None for cell in array.to_pylist()], TEXT)


def _rows(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    try:
        return zip(*(_without_bytes(array).to_pylist() for array in table.columns), strict=True)
    except OverflowError:
        raise InputError("A date lies outside the years 1 to 9999. Correct it, or write .csv or .parquet.") from None


def _write_delimited(separator: str, file: BinaryIO, tables: Tables) -> None:
    first = next(tables)
    header = pa.table([pa.array([name], TEXT) for name in first.column_names], first.column_names)
    for table in chain([header, first], tables):
        cells = [_csv_cells(_without_bytes(array)) for array in table.columns]
        file.write(utf8_bytes(_joined(_joined(*cells, between=separator), "\n")).data)


def _csv_cells(array: pa.Array) -> pa.Array:
    cells = array.cast(TEXT).fill_null("")
    if pa.types.is_timestamp(array.type):
        return pc.replace_substring_regex(cells, r"\.0+(\D|$)", r"\1")
    if array.type != TEXT:
        return cells
    if (formula := pc.match_substring_regex(cells, _FORMULA)).true_count:
        formula = pc.and_not(formula, pc.match_substring_regex(cells, _SIGNED_NUMBER))
        cells = pc.if_else(formula, _joined("'", cells), cells)
    if (special := pc.match_substring_regex(cells, _NEEDS_QUOTES)).true_count:
        cells = pc.if_else(special, _joined('"', pc.replace_substring(cells, '"', '""'), '"'), cells)
    return cells


def _joined(*parts: pa.Array | str, between: str = "") -> pa.Array:
    operands = (pa.scalar(part, TEXT) if isinstance(part, str) else part for part in (*parts, between))
    return pc.binary_join_element_wise(*operands)


def _write_json_lines(file: BinaryIO, tables: Tables) -> None:
    for table in tables:
        names = table.column_names
        file.writelines(f"{json_text(dict(zip(names, row, strict=True)))}\n".encode() for row in _rows(table))


def _write_parquet(file: BinaryIO, tables: Tables) -> None:
    from pyarrow.parquet import ParquetWriter

    first = next(tables)
    repeating = [field.name for field in first.schema if field.type == TEXT]
    with ParquetWriter(file, first.schema, use_dictionary=repeating) as writer:
        for table in chain([first], tables):
            try:
                writer.write_table(table.cast(first.schema))
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
                raise InputError(f"A column changes its type part of the way down ({error}). Write .csv.") from None


def _write_workbook(file: BinaryIO, tables: Tables) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    options = {"constant_memory": True, "use_zip64": True, "remove_timezone": True}
    packed = io.BytesIO()
    try:
        with TemporaryDirectory() as scratch, Workbook(packed, {**options, "tmpdir": scratch}) as workbook:
            _fill_sheet(workbook, tables)
    except FileCreateError as error:
        clear_frames(error.args[0].__traceback__)  # frees the unfinished zip now; at exit it would print a traceback
        raise error.args[0] from None
    file.write(packed.getbuffer())


def _fill_sheet(workbook: Any, tables: Tables) -> None:
    first = next(tables)
    sheet = workbook.add_worksheet()
    sheet.freeze_panes(1, 0)
    sheet.set_column(0, first.num_columns - 1, 18)
    day, moment = (workbook.add_format({"num_format": shown}) for shown in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"))
    formats = [
        day if pa.types.is_date(kind) else moment if pa.types.is_timestamp(kind) else None
        for kind in first.schema.types
    ]
    rows = chain([first.column_names], chain.from_iterable(map(_rows, chain([first], tables))))
    for at, row in enumerate(rows):
        if at == SHEET_ROWS:
            raise InputError(f"A sheet holds {SHEET_ROWS - 1:,} rows, and there are more. Write .csv or .parquet.")
        for place, cell in enumerate(row):
            if cell is not None:
                _write_cell(sheet, at, place, cell, formats[place])


def _write_cell(sheet: Any, row: int, column: int, cell: Any, shown: Any) -> None:
    if _is_beyond_a_sheet(cell):
        cell = str(cell)
    if not isinstance(cell, str):
        sheet.write(row, column, cell, shown)
    elif len(cell) <= SHEET_CELL_LETTERS:
        sheet.write_string(row, column, cell)
    else:
        raise InputError(f"Row {row + 1} has a text longer than a sheet's cell holds. Write .csv or .parquet.")


def _is_beyond_a_sheet(cell: Any) -> bool:
    """A spreadsheet keeps 15 digits of a number, and has neither infinity nor dates before March 1900."""
    if isinstance(cell, date):
        return (cell.year, cell.month) < (1900, 3)
    return (isinstance(cell, int) and abs(cell) >= 10**15) or (isinstance(cell, float) and math.isinf(cell))
