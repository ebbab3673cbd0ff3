"""Finds the table in a grid of cells: below any title, above any totals, without its empty rows and columns."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shelfcast.columns.values import TEXT
from shelfcast.errors import InputError
from shelfcast.files.table import FileTable, require_few_columns, text_frame

TOP_ROWS = 100

Row = Sequence[str]

_LETTER = re.compile(r"[^\W\d_]")
_FIGURE = re.compile(r"\W{0,3}\d[\d\s.,:/-]*\W{0,3}")
_TOTALS = re.compile(r"(grand )?totals?:?|sum(me)?:?|gesamt:?", re.IGNORECASE)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Header:
    row: int
    """As a spreadsheet numbers it."""
    names: tuple[str, ...]
    """Empty for a column that has neither a name nor values."""
    titled: bool
    """Something is written above it."""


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


def grid_table(path: Path, header: Header, body: Callable[[], Iterable[list[pa.Array]]]) -> FileTable:
    """`body` reads every row below the header, in batches of one text array a column."""
    warn_once = cache(log.warning)

    def batches(wanted: Sequence[str]) -> Iterator[pd.DataFrame]:
        frames = (frame for frame in _frames(header, body()) if len(frame))
        for frame, following in pairwise(chain(frames, [None])):
            assert frame is not None
            if following is None and _is_totals(frame.iloc[-1]):
                warn_once("%s: row %d holds totals, and is left out.", path, frame.index[-1])
                frame = frame.iloc[:-1]
            yield frame[list(wanted)]

    if header.titled:
        log.warning("%s: the header is in row %d, and what lies above it is left out.", path, header.row)
    return FileTable(path, [name for name in header.names if name], batches)


def as_columns(rows: Sequence[Row]) -> list[pa.Array]:
    return [pa.array([cell or None for cell in cells], TEXT) for cells in zip(*rows, strict=True)]


def _frames(header: Header, body: Iterable[list[pa.Array]]) -> Iterator[pd.DataFrame]:
    first = header.row + 1
    for columns in body:
        row_numbers = np.arange(first, first + len(columns[0]))
        first += len(row_numbers)
        for at, (name, cells) in enumerate(zip(header.names, columns, strict=True)):
            if not name and len(stray := row_numbers[~_blank(cells)]):
                raise InputError(f"row {stray[0]} has a value in column {at + 1}, which has no name. Name the column.")
        named = {name: cells for name, cells in zip(header.names, columns, strict=True) if name}
        frame = text_frame(named, row_numbers)
        if _blank(columns[0]).any():
            frame = frame[~np.all([_blank(cells) for cells in columns], axis=0)]
        yield frame


def _blank(cells: pa.Array) -> np.ndarray:
    return np.asarray(pc.utf8_is_space(cells).fill_null(True))


def _is_totals(row: pd.Series) -> bool:
    label, *figures = [cell.strip() for cell in row.dropna() if cell.strip()]
    return bool(figures and _TOTALS.fullmatch(label)) and all(map(_FIGURE.fullmatch, figures))
