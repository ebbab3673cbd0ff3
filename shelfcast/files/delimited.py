"""CSV and TSV. Arrow reads the blocks that hold one row a line, and Python's strict reader takes the rest."""

import csv
import io
import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, filterfalse, islice
from pathlib import Path
from typing import Any, TextIO

import chardet
import pyarrow as pa
import pyarrow.csv

from shelfcast.columns.values import TEXT
from shelfcast.errors import InputError
from shelfcast.files.grid import FOOTER_ROWS, TOP_ROWS, Block, Header, as_columns, find_header, grid_table
from shelfcast.files.table import BATCH_BYTES, MAX_LINE, FileTable, require_short_line

SEPARATORS = ",;\t|"
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Dialect:
    encoding: str
    separator: str
    spaced: bool = False
    """A space follows each separator."""

    def rows(self, lines: Iterator[str], strict: bool = False) -> Any:
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=self.spaced, strict=strict)


def open_delimited(path: Path) -> FileTable:
    csv.field_size_limit(MAX_LINE)
    encoding = _encoding(path)
    dialect = max(
        (Dialect(encoding, separator, spaced=True) for separator in SEPARATORS),
        key=lambda dialect: _evenness(_top(path, dialect)),
    )
    top = _top(path, dialect)
    header = _as_wide_as_the_rows(find_header(top), top)
    unspaced = Dialect(encoding, dialect.separator)
    if not any(name.startswith(" ") for name in _top(path, unspaced)[header.row - 1]):
        dialect = unspaced
    if not encoding.lower().startswith("utf"):
        log.warning('%s is read as %s. If its letters come out wrong, save it as "CSV UTF-8".', path, encoding)
    return replace(grid_table(path, header, partial(_body, path, dialect, header)), separator=dialect.separator)


def _encoding(path: Path) -> str:
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(1 << 16) + file.readline(1 << 16), b"")
        sample = next(filterfalse(bytes.isascii, blocks), b"")  # given only ASCII, chardet may name any of them
    if encoding := chardet.detect(sample, include_encodings=ENCODINGS, no_match_encoding="utf-8")["encoding"]:
        return encoding
    raise InputError('it is not plain text. Save it as "CSV UTF-8", or give it the ending of its format.')


@contextmanager
def _opened(path: Path, dialect: Dialect) -> Iterator[TextIO]:
    try:
        with path.open(encoding=dialect.encoding, newline="") as file:
            yield file
    except UnicodeError:
        raise InputError(f'part of it is not {dialect.encoding} text. Save it as "CSV UTF-8".') from None


def _lines(file: TextIO) -> Iterator[str]:
    while line := file.readline(MAX_LINE):
        require_short_line(line)
        yield line


def _top(path: Path, dialect: Dialect) -> list[list[str]]:
    rows: list[list[str]] = []
    with _opened(path, dialect) as file, suppress(csv.Error):  # a wrong separator may leave a quote open
        rows.extend(islice(dialect.rows(_lines(file)), TOP_ROWS))
    return rows


def _evenness(rows: list[list[str]]) -> tuple[int, int]:
    """How many rows split into the same number of cells, and into how many."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _as_wide_as_the_rows(header: Header, top: list[list[str]]) -> Header:
    """Some exports end every row with a separator, or only the header. One odd row has slipped, and is refused."""
    widths = [len(row) for row in top[header.row :] if 2 * len(row) > len(header.names)]
    if len(widths) < 2 or len(set(widths)) > 1 or any(header.names[widths[0] :]):
        return header
    return replace(header, names=(*header.names, "")[: widths[0]])


def _body(path: Path, dialect: Dialect, header: Header) -> Iterator[Block]:
    with _opened(path, dialect) as file:
        lines = _lines(file)
        done = sum(1 for _ in islice(dialect.rows(lines), header.row))
        while block := file.read(BATCH_BYTES) + next(lines, ""):
            rows = _one_row_a_line(block, dialect, header) or _row_by_row(block, lines, dialect, header, done)
            done += len(rows.columns[0])
            yield rows


def _one_row_a_line(block: str, dialect: Dialect, header: Header) -> Block | None:
    """Arrow lets an unclosed quote swallow rows, so its reading stands only if every line became a row."""
    if dialect.spaced:
        return None
    # One more line shows a quote left open at the end, and the first keeps Arrow from dropping a leading U+FEFF.
    content = b"\n" + block.encode() + (b"\n" if block.endswith("\n") else b"\n\n")
    names = [str(at) for at in range(len(header.names))]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content)),
            pyarrow.csv.ParseOptions(delimiter=dialect.separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, TEXT), null_values=[""], strings_can_be_null=True
            ),
        )
    except pa.ArrowInvalid:
        return None
    return Block(table[1:-1].columns) if len(table) == content.count(b"\n") else None


def _row_by_row(block: str, rest: Iterator[str], dialect: Dialect, header: Header, done: int) -> Block:
    """The block's rows. The last may run on into the rest of the file."""
    lines = io.StringIO(block, newline="").readlines()
    reader, width = dialect.rows(chain(lines, rest), strict=True), len(header.names)
    rows: list[list[str]] = []
    cut_short = {}
    while reader.line_num < len(lines):
        number = done + len(rows) + 1
        try:
            row = next(reader)
        except csv.Error:
            raise InputError(
                f'row {number} has a stray or unclosed quote. Inside a quoted cell, write " as "".'
            ) from None
        if len(row) != width and "".join(row).strip():
            cut_short[number] = (
                f"row {number} has {len(row)} cells where the header has {width}. "
                f"Mend or remove it; a cell that holds {dialect.separator!r} needs quotes."
            )
            if len(row) > width or len(cut_short) > FOOTER_ROWS:
                raise InputError(cut_short[min(cut_short)])
        rows.append(row if len(row) == width else (row + [""] * width)[:width])
    return Block(as_columns(rows), cut_short)
