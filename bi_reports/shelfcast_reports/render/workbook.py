"""The report as a workbook: a first sheet with the decisions and figures, then every list and purchase order."""

import io
import re
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import chain, count
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter

from shelfcast_reports.formats import Formats
from shelfcast_reports.parts import Column, Kind, Report, Section, Table, filled

SHEET_ROWS = 1_048_570
LIST_ROWS = 5_000
"""Of a list that holds no decisions. Writing every row of each would take a large shop minutes."""
HEADER = {"bold": True, "font_color": "white", "bg_color": "#14665c", "valign": "vcenter"}
NUMBERS = {"align": "right", "indent": 2}
"""The indent keeps a number clear of the text beside it, and its title clear of the filter's button."""
NARROWEST, WIDEST = 16, 110
SUMMED = ("units", "value")
EXCEL_EPOCH, FIRST_DAY = pd.Timestamp("1899-12-30"), 61
"""Spreadsheets have no sound dates before March 1900."""


def render_workbook(report: Report, listed: Mapping[Table, pd.DataFrame], formats: Formats) -> bytes:
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True, "use_zip64": True}) as book:
        _Writer(book, report, formats).write(listed)
    return file.getvalue()


class _Writer:
    def __init__(self, book: Any, report: Report, formats: Formats) -> None:
        self.book, self.report, self.formats = book, report, formats
        self.names = report.products["name"]
        self.taken = {"history"}  # Excel keeps this name for itself
        self.sheets: dict[Table, str] = {}
        self.style = cache(lambda **properties: book.add_format(properties))

    def write(self, listed: Mapping[Table, pd.DataFrame]) -> None:
        summary = self._add_sheet("Overview")
        for table in self.report.tables:
            if len(rows := listed[table]):
                self._write_list(table, rows.head(_most_rows(table)))
        for order in (order for section in self.report.sections for order in section.orders):
            self._write_order(order)
        summary.set_column(0, 0, 44)
        summary.set_column(1, 1, NARROWEST + 2, self.style(bold=True, **NUMBERS))
        summary.set_column(2, 2, 160)
        lines = (
            (cells, None if number else self.style(**HEADER))
            for section in self.report.sections
            for number, cells in enumerate(self._summary_lines(section, listed))
        )
        for line, (cells, style) in enumerate(lines):
            for place, cell in enumerate(cells):
                _write_text(summary, line, place, cell, style)

    def _write_list(self, table: Table, rows: pd.DataFrame) -> None:
        sheet, columns = self._write_rows(table, rows, top=0)
        sheet.freeze_panes(1, 1)
        sheet.autofilter(0, 0, len(rows), len(columns) - 1)

    def _write_order(self, order: Table) -> None:
        """A sheet that can be printed or sent as it is."""
        sheet, columns = self._write_rows(order, order.rows, top=3)
        _write_text(sheet, 0, 0, order.title, self.style(bold=True, font_size=15))
        _write_text(sheet, 1, 0, self.formats.say(order.note))
        last = len(order.rows) + 4
        for place, column in enumerate(columns):
            style = self.style(**self._look(column.kind), bold=True, top=1)
            if column.key in SUMMED:
                sheet.write_number(last, place, order.rows[column.key].sum(), style)
            else:
                sheet.write_string(last, place, "" if place else "Total", style)
        sheet.freeze_panes(4, 0)

    def _write_rows(self, table: Table, rows: pd.DataFrame, top: int) -> tuple[Any, list[Column]]:
        sheet = self._add_sheet(table.title)
        self.sheets[table] = sheet.name
        columns = [part for column in filled(table.columns, rows) for part in (column, *column.under)]
        sheet.set_row(top, 32)
        sheet.repeat_rows(top)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        for place, column in enumerate(columns):
            cells, width = self._cells(rows[column.key], column), NARROWEST
            write = sheet.write_number
            if cells.dtype.kind != "f":
                write, width = sheet.write_string, np.clip(cells.str.len().max() + 2, NARROWEST, WIDEST)
                if cells.str.startswith("<r>").any():
                    write = lambda *cell: _write_text(sheet, *cell)  # noqa: E731
            sheet.set_column(place, place, width, self.style(**self._look(column.kind)))
            title = self.style(**HEADER, **NUMBERS if column.is_numeric else {}, text_wrap=True)
            _write_text(sheet, top, place, column.title, title)
            for line, cell in zip((cells.index + top + 1).tolist(), cells.tolist(), strict=True):
                write(line, place, cell)
        return sheet, columns

    def _cells(self, values: pd.Series, column: Column) -> pd.Series:
        """Those that are not empty, by their row's number: numbers, or text on one line."""
        values = values.reset_index(drop=True).dropna()
        if column.kind == "date":
            days = (values - EXCEL_EPOCH).dt.days.astype(float)
            return days if (days >= FIRST_DAY).all() else values.dt.strftime("%Y-%m-%d")
        if column.is_numeric:
            return values.astype(float).round(4)[np.isfinite]
        if column.kind == "lookalikes":
            values = values.map(lambda cell: "; ".join(f"{self.names[past]} ({words})" for past, words in cell))
        return values.astype("str").str.replace(r"\s*[\r\n]\s*", " · ", regex=True).str[:32_000]

    def _look(self, kind: Kind) -> dict[str, Any]:
        shown = self.formats.spreadsheet(kind)
        return {"num_format": shown, **({} if shown == "@" else NUMBERS)}

    def _summary_lines(self, section: Section, listed: Mapping[Table, pd.DataFrame]) -> Iterator[tuple[str, ...]]:
        """Each is a label, a value and words about it."""
        say = self.formats.say
        yield ": ".join(filter(None, (section.title, section.subject))), "", section.intro
        yield from ((f"{notice.title}. {notice.text}",) for notice in section.notices)
        if section is self.report.sections[0]:
            yield from ((card.verb, say(card.headline), say(card.detail)) for card in section.cards)
        else:
            yield from ((each.label, say(each.value), "; ".join(map(say, each.details))) for each in section.figures)
        for table in (*section.tables, *section.orders):
            if table not in self.sheets:
                yield table.title, "", table.if_empty
                continue
            rows, most = len(listed.get(table, ())), _most_rows(table)
            cut = f"The first {most:,} of {rows:,} rows: index.html saves them all as CSV. " * (rows > most)
            yield f"Sheet: {self.sheets[table]}", "", cut + say(table.note)
        yield ()

    def _add_sheet(self, title: str) -> Any:
        # Excel allows 31 UTF-16 units, and refuses some marks.
        plain = re.sub(r"[\[\]:*?/\\'\x00-\x1f\U00010000-\U0010ffff]", "", title)[:31].strip()
        names = chain([plain], (f"{plain[:25]} {n}" for n in count(2)))
        name = next(free for free in names if free.lower() not in self.taken)
        self.taken.add(name.lower())
        return self.book.add_worksheet(name)


def _most_rows(table: Table) -> int:
    return SHEET_ROWS if table.in_full else LIST_ROWS


def _write_text(sheet: Any, line: int, place: int, text: str, style: Any = None) -> None:
    """Never a formula or a link. XlsxWriter takes text inside <r> tags for markup, unless it comes in pieces."""
    if text.startswith("<r>") and text.endswith("</r>"):
        sheet.write_rich_string(line, place, text[0], text[1], text[2:32_000])
    else:
        sheet.write_string(line, place, text[:32_000], style)
