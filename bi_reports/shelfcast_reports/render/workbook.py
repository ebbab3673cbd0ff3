"""The sections as a workbook: a first sheet with the decisions and figures, then every table in full."""

import io
import re
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
import xlsxwriter

from shelfcast_reports.formats import Formats
from shelfcast_reports.parts import Column, Section, Table

SHEET_ROWS = 1_048_575
HEADER = {"bold": True, "font_color": "white", "bg_color": "#14665c", "valign": "vcenter"}
NUMBERS = {"align": "right", "indent": 2}
"""The indent keeps a number clear of the text beside it, and its title clear of the filter's button."""
NARROWEST, WIDEST = 18, 110


def render_workbook(sections: Sequence[Section], formats: Formats) -> bytes:
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        summary = book.add_worksheet("Overview")
        names = {}
        for table in (table for section in sections for table in section.tables if len(table.rows)):
            sheet = book.add_worksheet(_sheet_name(table.title, [sheet.name for sheet in book.worksheets()]))
            names[id(table)] = sheet.name
            _write_table(book, sheet, table, formats)
        _write_summary(book, summary, sections, names)
    return file.getvalue()


def _write_table(book: Any, sheet: Any, table: Table, formats: Formats) -> None:
    columns = [part for column in table.filled_columns for part in (column, *column.under) if table.has(part)]
    rows = table.rows.head(SHEET_ROWS)
    cells_by_column = [_cells(rows[column.key], column) for column in columns]
    sheet.set_row(0, 32)
    for place, column in enumerate(columns):
        alignment = NUMBERS if column.is_numeric else {}
        longest = max((len(cell) for cell in cells_by_column[place] if isinstance(cell, str)), default=0)
        style = book.add_format({"num_format": formats.spreadsheet(column.kind), **alignment})
        sheet.set_column(place, place, min(max(longest + 2, NARROWEST), WIDEST), style)
        _write_text(sheet, 0, place, column.title, book.add_format({**HEADER, **alignment, "text_wrap": True}))
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, len(rows), len(columns) - 1)
    for line, cells in enumerate(zip(*cells_by_column, strict=True), 1):
        for place, cell in enumerate(cells):
            if isinstance(cell, str):
                _write_text(sheet, line, place, cell)
            elif isinstance(cell, float):
                sheet.write_number(line, place, cell)
            elif cell is not None:
                sheet.write_datetime(line, place, cell)


def _cells(values: pd.Series, column: Column) -> list[Any]:
    if column.kind == "lookalikes":
        values = values.map(lambda past: "; ".join(f"{one.name} ({one.sold})" for one in past), na_action="ignore")
    if not column.is_numeric:  # a cell of several lines would run into the rows around it
        values = values.astype("str").str.replace(r"\s*[\r\n]\s*", " · ", regex=True)
    elif column.kind != "date":
        values = values.astype(float).round(4).where(lambda numbers: numbers.abs() < float("inf"))
    return values.astype(object).where(values.notna(), None).tolist()


def _write_summary(book: Any, sheet: Any, sections: Sequence[Section], names: dict[int, str]) -> None:
    heading = book.add_format(HEADER)
    sheet.set_column(0, 0, 44)
    sheet.set_column(1, 1, NARROWEST, book.add_format({"bold": True, **NUMBERS}))
    sheet.set_column(2, 2, 160)
    lines = (
        (cells, None if number else heading)
        for section in sections
        for number, cells in enumerate(_summary_lines(section, names, with_decisions=section is sections[0]))
    )
    for line, (cells, style) in enumerate(lines):
        for place, cell in enumerate(cells):
            _write_text(sheet, line, place, cell, style)


def _summary_lines(section: Section, names: dict[int, str], with_decisions: bool) -> Iterator[tuple[str, ...]]:
    """Each is a label, a value and words about it."""
    yield ": ".join(filter(None, (section.title, section.subject))), "", section.intro
    yield from ((f"{notice.title}. {notice.text}",) for notice in section.notices)
    if with_decisions:
        yield from ((each.verb, each.headline, f"{each.detail} {each.trust.title}.") for each in section.decisions)
    yield from ((figure.label, figure.value, figure.detail) for figure in section.figures)
    for table in section.tables:
        if len(table.rows):
            cut = f" Cut at {SHEET_ROWS:,} rows, all that a sheet holds." if len(table.rows) > SHEET_ROWS else ""
            yield f"Sheet: {names[id(table)]}", "", table.note + cut
        else:
            yield table.title, "", table.if_empty
    yield ()


def _write_text(sheet: Any, line: int, place: int, text: str, style: Any = None) -> None:
    """Never a formula or a link. XlsxWriter takes text inside <r> tags for markup, unless it comes in pieces."""
    if text.startswith("<r>") and text.endswith("</r>"):
        sheet.write_rich_string(line, place, text[0], text[1], text[2:32_000])
    else:
        sheet.write_string(line, place, text[:32_000], style)


def _sheet_name(title: str, taken: Sequence[str]) -> str:
    name = re.sub(r"[\[\]:*?/\\']", "", title)[:28].strip()
    used = {other.casefold() for other in taken}
    return next(free for n in range(1, 100) if (free := name if n == 1 else f"{name} {n}").casefold() not in used)
