"""Finds the table in a grid of cells: below any title, above any totals or note, without its empty rows and columns."""

import logging
import re
import textwrap
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shelfcast.columns.values import TEXT
from shelfcast.errors import InputError
from shelfcast.files.table import FileTable, require_few_columns, text_frame

TOP_ROWS = 100
FOOTER_ROWS = 20

Row = Sequence[str]

_LETTER = re.compile(r"[^\W\d_]")
_FIGURE = re.compile(r"\W{0,3}\d[\d\s.,:/-]*\W{0,3}")
_TOTALS = re.compile(r"(grand )?totals?:?|sum(me)?:?|gesamt:?", re.IGNORECASE)
_UNIT = re.compile(r"(?i)[(\[]?(?:in )?([-%$€£¥]|usd|eur|gbp|[km]?g|[cmk]?m|m?l|lbs?|oz|pcs|units|days|weeks)[)\]]?")
_WORD = re.compile(r"\b[^\W\d_]+\b")
_NOTE = re.compile(r"(?is)(\*|(notes?|source) ?:|(generated|exported|printed|end of|\(?\d+ rows?)\b).*|.* \w\w\w+[.!]")
# What exports put around a cell so that a spreadsheet neither runs it nor makes a number of it: '-1, '0123, ="0123"
_GUARDED = r"""(?s)^(?:'([-+=@].*|\d[\w./-]*[\dA-Z]|\d)|="([^"]*)")$"""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Header:
    row: int
    """As a spreadsheet numbers it."""
    names: tuple[str, ...]
    """Empty for a column that has neither a name nor values."""
    titled: bool
    """Something is written above it."""


@dataclass(frozen=True)
class Block:
    """Rows below the header, as one text array a column."""

    columns: list[pa.Array]
    cut_short: dict[int, str] = field(default_factory=dict)
    """By row number, why a row that lacks cells is refused, unless it turns out to close the file as a note."""


def find_header(top: Sequence[Row]) -> Header:
    """The first row that is wordy enough: titles, export details and group headings fill only a few cells."""
    require_few_columns(max(map(len, top), default=0))
    words = [len({cell for cell in row if _LETTER.search(cell)}) for row in top]
    widths = Counter(map(len, top))  # a row as wide as no other has slipped, and must not outbid the header
    regular = [count for count, row in zip(words, top, strict=True) if widths[len(row)] > 1]
    if not (most := max(regular, default=0) or max(words, default=0)):
        raise InputError("it has no header. Give it a first row that names the columns.")
    place = next(place for place, count in enumerate(words) if count >= most or count > max(2, most / 2))
    names = [" ".join(cell.split()) for cell in top[place]]
    if re.search(r"[\x00-\x08]", "".join(names)):
        raise InputError('its header is not plain text. Save it as "CSV UTF-8", or give it the ending of its format.')
    for at, name in enumerate(names):  # sizes and years may name columns, but not the first, and prices none
        if _FIGURE.fullmatch(name) and (at == 0 or re.search(r"\d[.,]\d", name)):
            raise InputError(f'row {place + 1} holds "{name}" where a column\'s name belongs. Add a header row.')
    used = {at for row in top[place + 1 :] for at, cell in enumerate(row) if cell.strip()}
    names = [name or f"column_{at + 1}" * (at in used) for at, name in enumerate(names)]
    return Header(place + 1, tuple(names), any(words[:place]))


def grid_table(path: Path, header: Header, body: Callable[[], Iterable[Block]]) -> FileTable:
    @cache  # the rows are read more than once
    def leave_out(row: int, content: str) -> None:
        log.warning("%s: row %d holds %s, and is left out.", path, row, content)

    def batches(wanted: Sequence[str]) -> Iterator[pd.DataFrame]:
        return (frame[list(wanted)] for frame in _table_rows(_frames(header, body()), leave_out))

    if header.titled:
        log.warning("%s: the header is in row %d, and what lies above it is left out.", path, header.row)
    return FileTable(path, [name for name in header.names if name], batches)


def as_columns(rows: Sequence[Row]) -> list[pa.Array]:
    return [pa.array([cell or None for cell in cells], TEXT) for cells in zip(*rows, strict=True)]


def _frames(header: Header, body: Iterable[Block]) -> Iterator[tuple[pd.DataFrame, Block]]:
    first = header.row + 1
    for block in body:
        columns = block.columns
        row_numbers = np.arange(first, first + len(columns[0]))
        first += len(row_numbers)
        for at, (name, cells) in enumerate(zip(header.names, columns, strict=True)):
            if not name and len(stray := row_numbers[~_blank(cells)]):
                raise InputError(f"row {stray[0]} has a value in column {at + 1}, which has no name. Name the column.")
        named = {name: _unguarded(cells) for name, cells in zip(header.names, columns, strict=True) if name}
        frame = text_frame(named, row_numbers)
        if _blank(columns[0]).any():
            frame = frame[~np.all([_blank(cells) for cells in columns], axis=0)]
        if len(frame):
            yield frame, block


def _table_rows(
    frames: Iterable[tuple[pd.DataFrame, Block]], leave_out: Callable[[int, str], None]
) -> Iterator[pd.DataFrame]:
    """Each frame is held back until the next shows that the table does not end in it."""
    held, cut_short = None, dict[int, str]()

    def whole(frame: pd.DataFrame) -> pd.DataFrame:
        if faulty := [row for row in cut_short if row in frame.index]:
            raise InputError(cut_short[faulty[0]])
        return frame

    for frame, block in frames:
        cut_short |= block.cut_short
        if held is None and _starts_with_units(frame):
            leave_out(frame.index[0], "units of measure")
            frame = frame.iloc[1:]
        joined = pd.concat([held, frame]) if held is not None and len(frame) <= FOOTER_ROWS else None
        if joined is not None and frame.index[-1] in _footer(joined, cut_short):
            frame = joined  # a footer is told by the rows above it
        elif held is not None:
            yield whole(held)
        held = frame
    if held is not None:
        footer = _footer(held, cut_short)
        rows = whole(held.iloc[: len(held) - len(footer)])
        for row, content in footer.items():
            leave_out(row, content)
        yield rows


def _blank(cells: pa.Array) -> np.ndarray:
    return np.asarray(pc.utf8_is_space(cells).fill_null(True))


def _unguarded(cells: pa.Array) -> pa.Array:
    is_guarded = pc.any(pc.or_(pc.starts_with(cells, "'"), pc.starts_with(cells, '="'))).as_py()
    return pc.replace_substring_regex(cells, _GUARDED, r"\1\2") if is_guarded else cells


def _starts_with_units(frame: pd.DataFrame) -> bool:
    """Whether the first row has nothing but units, such as "kg" or "$", and one of them above a figure."""
    if len(frame) < 2:
        return False
    first, second = frame.iloc[:2].to_numpy(object, na_value="")
    filled = [(cell.strip(), below) for cell, below in zip(first, second, strict=True) if cell.strip()]
    above_figure = any(cell != "-" and _FIGURE.fullmatch(below) for cell, below in filled)
    return len(first) > 1 and above_figure and all(_UNIT.fullmatch(cell) for cell, _ in filled)


def _footer(frame: pd.DataFrame, cut_short: Collection[int]) -> dict[int, str]:
    """By row number, what the last rows hold that are no part of the table."""
    frame = frame.iloc[-TOP_ROWS:]
    rows = [[cell.strip() for cell in row] for row in frame.to_numpy(object, na_value="")]
    follows_gap = np.diff(frame.index, prepend=frame.index[0]) > 1
    footer: dict[int, str] = {}
    for at in range(max(1, len(rows) - FOOTER_ROWS), len(rows)):
        number, filled, above = frame.index[at], list(filter(None, rows[at])), at - len(footer)
        text = ", ".join(filled)
        is_sparse = 2 * len(filled) <= max(len(list(filter(None, row))) for row in rows[:above])
        set_apart = bool(footer) or (follows_gap[at] and not follows_gap[:at].any())
        if _is_totals(filled):
            footer[number] = "totals"
        elif is_sparse and (
            _is_remark(rows[at][0], [row[0] for row in rows[:above]])
            or (set_apart and " " in text and (number in cut_short or text == rows[at][0]))
        ):
            footer[number] = f'a note, "{textwrap.shorten(text, 60, placeholder="...")}"'
        else:
            footer = {}
    return footer


def _is_remark(cell: str, column: list[str]) -> bool:
    """Whether a row's first cell reads as a sentence, which those above it do not."""
    if _NOTE.fullmatch(cell):
        return not any(map(_NOTE.fullmatch, column))
    return len(_WORD.findall(cell)) > max(1, 2 * max(len(_WORD.findall(other)) for other in column))


def _is_totals(row: Row) -> bool:
    return len(row) > 1 and bool(_TOTALS.fullmatch(row[0])) and all(map(_FIGURE.fullmatch, row[1:]))
