"""A file's table before its columns have types: what every format's reader hands over."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from shelfcast.columns.values import TEXT
from shelfcast.errors import InputError

MAX_COLUMNS = 2_000
MAX_LINE = 64 << 20
BATCH_ROWS = 50_000
BATCH_BYTES = 8 << 20


@dataclass(frozen=True)
class FileTable:
    path: Path
    columns: Sequence[str]
    batches: Callable[[Sequence[str]], Iterator[pd.DataFrame]]
    """Reads the named columns from the top, indexed by row number. It may be called again."""
    separator: str | None = None
    """For delimited text. A semicolon suggests a country that writes decimal commas."""
    stored_fractions: Collection[str] = ()
    """Columns in which the file stores numbers as numbers. Their points are Shelfcast's own, not the author's."""
    declared: pa.Schema | None = None
    """The columns' types, where the file states them."""

    def __post_init__(self) -> None:
        require_few_columns(len(self.columns))
        seen = set()
        for name in self.columns:
            if name.casefold() in seen:
                raise InputError(f'two columns are named "{name}". Rename or remove one.')
            seen.add(name.casefold())


def require_few_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise InputError(f"it has {count:,} columns, past the limit of {MAX_COLUMNS:,}. Remove some.")


def require_short_line(line: str | bytes) -> None:
    if len(line) >= MAX_LINE:
        raise InputError(f"a line is longer than the limit of {MAX_LINE >> 20} MB. Save it with one row a line.")


def text_frame(columns: dict[str, pa.Array], row_numbers: ArrayLike) -> pd.DataFrame:
    return pa.table({name: cells.cast(TEXT) for name, cells in columns.items()}).to_pandas().set_axis(row_numbers)


@contextmanager
def blaming(place: object) -> Iterator[None]:
    """Put the name of the file or table in front of what is wrong with it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
