"""One sheet of a workbook. Its cells become text, so that they get their types by the same rules as a CSV's."""

import logging
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from shelfcast.columns.json_keys import cell_text
from shelfcast.errors import InputError, suggestion
from shelfcast.files.grid import TOP_ROWS, Row, as_columns, find_header, grid_table
from shelfcast.files.table import BATCH_ROWS, FileTable

MAX_UNPACKED_BYTES = 2 << 30

log = logging.getLogger(__name__)


def open_sheet(path: Path, name: str | None) -> FileTable:
    try:
        _require_small(path)
        with CalamineWorkbook.from_path(path) as workbook:
            sheet = _choose(workbook, name)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"it cannot be read as a workbook ({error}). Save it again, or as CSV.") from None
    header = find_header(list(islice(_rows(sheet), TOP_ROWS)))

    def body() -> Iterator[list[pa.Array]]:
        rows = islice(_rows(sheet), header.row, None)
        while batch := list(islice(rows, BATCH_ROWS)):
            yield as_columns(batch)

    fractions = {at for row in sheet.iter_rows() for at, cell in enumerate(row) if type(cell) is float and cell % 1}
    return replace(grid_table(path, header, body), stored_fractions={header.names[at] for at in fractions})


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


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    return ([_text(cell) for cell in row] for row in sheet.iter_rows(preserve_errors=True))


def _text(cell: Any) -> str:
    return cell.value if isinstance(cell, CellError) else cell_text(cell) or ""
