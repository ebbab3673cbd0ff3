"""One sheet of a workbook. Its cells become text, so that they get their types by the same rules as a CSV's."""

import logging
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, time
from itertools import islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from shelfcast.columns.json_keys import cell_text
from shelfcast.errors import InputError, suggestion
from shelfcast.files.grid import TOP_ROWS, Block, Row, as_columns, find_header, grid_table
from shelfcast.files.table import BATCH_ROWS, FileTable

MAX_UNPACKED_BYTES = 2 << 30
BEFORE_1900 = (
    '%s: column "%s" has dates before 1900, which a sheet cannot hold. They are read as missing. '
    "To keep one, type it as text, like 1899-12-31."
)

log = logging.getLogger(__name__)


def open_sheet(path: Path, name: str | None) -> FileTable:
    try:
        _require_small(path)
        with CalamineWorkbook.from_path(path) as workbook:
            sheet = _choose(workbook, name)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"it cannot be read as a workbook ({error}). Save it again, or as CSV.") from None
    header = find_header(list(islice(_rows(sheet, set()), TOP_ROWS)))
    # Whole numbers are stored as floats too, and say nothing about decimal points.
    stored = {
        (at, type(cell))
        for row in sheet.iter_rows()
        for at, cell in enumerate(row)
        if type(cell) is not float or cell % 1
    }
    dated = {at for at, kind in stored if kind in (date, datetime)}
    for at in sorted(dated & {at for at, kind in stored if kind is time}):
        log.warning(BEFORE_1900, path, header.names[at])

    def body() -> Iterator[Block]:
        rows = islice(_rows(sheet, dated), header.row, None)
        while batch := list(islice(rows, BATCH_ROWS)):
            yield Block(as_columns(batch))

    fractions = {header.names[at] for at, kind in stored if kind is float}
    return replace(grid_table(path, header, body), stored_fractions=fractions)


def _require_small(path: Path) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(f"it unpacks past the limit of {MAX_UNPACKED_BYTES >> 30} GB. Save it as CSV.")


def _choose(workbook: CalamineWorkbook, wanted: str | None) -> CalamineSheet:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is None:
        names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    elif not (names := [sheet.name for sheet in sheets if sheet.name.casefold() == wanted.casefold()]):
        raise InputError(f'it has no sheet "{wanted}". {suggestion(wanted, [sheet.name for sheet in sheets])}')
    loaded = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names)
    filled = [sheet for sheet in loaded if sheet.height]
    tables = [sheet for sheet in filled if sheet.height > 1 and sheet.width > 1] or filled  # not a page of notes
    if not tables:
        raise InputError("it has no cells to read. Check the file, or name a hidden sheet with --sheet.")
    if len(tables) > 1:
        listed = ", ".join(f'"{sheet.name}"' for sheet in tables)
        raise InputError(f"it has several sheets with a table: {listed}. Name one with --sheet.")
    if len(filled) > 1:
        log.warning('%s: only the sheet "%s" holds a table, and is read.', workbook.path, tables[0].name)
    return tables[0]


def _rows(sheet: CalamineSheet, dated: set[int]) -> Iterator[Row]:
    """A sheet counts days from 1900. Of an earlier date only the time of day is left."""
    for row in sheet.iter_rows(preserve_errors=True):
        yield ["" if type(cell) is time and at in dated else _text(cell) for at, cell in enumerate(row)]


def _text(cell: Any) -> str:
    return cell.value if isinstance(cell, CellError) else cell_text(cell) or ""
