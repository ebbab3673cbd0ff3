"""The sections as a workbook: a first sheet that says what the page says, then every table in full."""

import io
import re
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
import xlsxwriter

from bi_reports.formats import Formats
from bi_reports.parts import Column, Section, Table

SHEET_ROWS = 1_048_575
HEADER = {"bold": True, "font_color": "white", "bg_color": "#14665c", "text_wrap": True, "valign": "vcenter"}
WIDTHS = {"text": 24, "tag": 18, "prose": 60, "lookalikes": 60}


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
    header = book.add_format(HEADER)
    sheet.set_row(0, 32)
    for place, column in enumerate(columns):
        style = book.add_format({"num_format": formats.spreadsheet(column.kind)})
        sheet.set_column(place, place, WIDTHS.get(column.kind, 15), style)
        _write_text(sheet, 0, place, column.title, header)
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, len(rows), len(columns) - 1)
    for line, cells in enumerate(zip(*(_cells(rows[column.key], column) for column in columns), strict=True), 1):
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
    elif column.is_numeric and column.kind != "date":
        values = values.astype(float).round(4).where(lambda numbers: numbers.abs() < float("inf"))
    return values.astype(object).where(values.notna(), None).tolist()


def _write_summary(book: Any, sheet: Any, sections: Sequence[Section], names: dict[int, str]) -> None:
    heading, plain = book.add_format(HEADER), book.add_format({"text_wrap": True, "valign": "top"})
    sheet.set_column(0, 0, 44)
    sheet.set_column(1, 1, 110)
    lines = (
        (cells, plain if number else heading)
        for section in sections
        for number, cells in enumerate(_summary_lines(section, names))
    )
    for line, (cells, style) in enumerate(lines):
        for place, cell in enumerate(cells):
            _write_text(sheet, line, place, cell, style)


def _summary_lines(section: Section, names: dict[int, str]) -> Iterator[tuple[str, str]]:
    yield ": ".join(filter(None, (section.title, section.subject))), section.intro
    yield from ((notice.title, notice.text) for notice in section.notices)
    yield from ((decision.verb, f"{decision.headline}. {decision.detail}") for decision in section.decisions)
    yield from ((figure.label, f"{figure.value} {figure.detail}") for figure in section.figures)
    yield from ((chart.title, chart.reading) for chart in section.charts)
    for table in section.tables:
        cut = f" Cut at {SHEET_ROWS:,} rows, all that a sheet holds." if len(table.rows) > SHEET_ROWS else ""
        yield (f"Sheet: {names[id(table)]}", table.note + cut) if len(table.rows) else (table.title, table.if_empty)
    yield "", ""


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
