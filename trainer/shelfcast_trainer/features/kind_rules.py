"""What kind of column is this? The rules look at values and names, never at how a database happens to store them.

They rest on shares and averages, which barely move from one night to the next.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import orjson
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shelfcast.columns import meanings, values
from shelfcast.photos.decoding import looks_like_photos
from shelfcast.settings import ColumnKind

SAMPLE_ROWS = 5_000
UNIQUE = 0.9
"""With this share of rows alone in their value, a column tells rows apart and groups none."""
PHRASE_WORDS, SENTENCE_WORDS = 2.5, 8
ROWS_PER_CATEGORY = 10
FEW_CATEGORIES = 30

WEB_ADDRESS = r"^(?:[a-z][a-z0-9+]*://|//|www\.)\S+$"
EMAIL_ADDRESS = r"^[^@\s]+@[^@\s]+\.[a-z]+$"
PLAIN_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)$"
SERIAL = r"^[!-~]*\d[!-~]*$"
AMOUNT = r"^[$#]?[\d.,]+(x[\d.,]+)*[a-zA-Z%\"]{0,3}$"
PATH = r"^[^/>|.!?<]{2,60}([/>|][^/>|.!?<]{2,60})+$"
UNSPACED_LETTER = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Guess:
    kind: ColumnKind
    numeric: bool = False


@dataclass(frozen=True)
class Unusable:
    reason: str


IDENTIFIER = Unusable("an identifier: nearly every row has its own")


def guess_kind(name: str, column: pd.Series) -> Guess | Unusable:
    """`column` has at least one value, and none that is missing or blank."""
    if column.dtype.kind in "biuf":
        return _guess_from_numbers(name, column, values.numbers(column))
    if column.dtype.kind == "M":
        return _guess_from_dates(name)
    sample = spread(column, SAMPLE_ROWS)
    if looks_like_photos(sample):
        return Guess("photo")
    if isinstance(sample.iloc[0], bytes):
        return Unusable("bytes that are no JPEG, PNG or WebP photo")
    cells = pc.utf8_trim_whitespace(values.texts(sample))
    if np.mean([is_json_object(cell) for cell in cells.to_pylist()]) > 0.5:
        return Guess("json")
    if (numbers := _parsed(values.numbers, sample, column)) is not None:
        return _guess_from_numbers(name, column, numbers, padded=_share(cells, r"^0\d+$") > 0.01)
    if _share(cells, PLAIN_NUMBER) < 0.5 and _parsed(values.days, sample, column) is not None:
        return _guess_from_dates(name)
    return _mention_strays(name, column, cells, guess_from_words(name, column))


def guess_from_words(name: str, column: pd.Series) -> Guess | Unusable:
    """A category or a text, for a column or a JSON key that has no blanks."""
    cells = pc.utf8_trim_whitespace(values.texts(spread(column, SAMPLE_ROWS)))
    if _share(cells, WEB_ADDRESS) > 0.5:
        return Unusable("web addresses")
    if _share(cells, EMAIL_ADDRESS) > 0.5:
        return Unusable("email addresses")
    distinct = cells.unique()
    words = _mean_words(distinct)
    is_path = _share(distinct, PATH) > 0.8
    if meanings.PROSE.fits(name) or (words > SENTENCE_WORDS and not is_path):
        return Guess("text")

    counts = pc.value_counts(values.texts(column)).field("counts").to_numpy()
    alone = _share_alone(counts)
    is_serial = _share(distinct, SERIAL) > 0.8 and _share(distinct, AMOUNT) < 0.8
    is_code = (meanings.CODE | meanings.ROW_NUMBER).fits(name) and words <= PHRASE_WORDS
    if alone >= UNIQUE and (is_serial or is_code):
        return IDENTIFIER
    well_repeated = counts.mean() >= ROWS_PER_CATEGORY or (len(counts) <= FEW_CATEGORIES and alone < 0.5)
    short_and_repeated = alone < UNIQUE and (is_path or _mean_words(cells) <= PHRASE_WORDS)
    return Guess("category" if well_repeated or short_and_repeated or meanings.GROUP.fits(name) else "text")


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind != "M" and _parsed(values.numbers, spread(column, SAMPLE_ROWS), column) is not None


def is_json_object(cell: str) -> bool:
    try:
        return isinstance(orjson.loads(cell), dict)
    except orjson.JSONDecodeError:
        return False


def spread(column: pd.Series, most: int) -> pd.Series:
    """At most this many rows, from all over the column."""
    return column.iloc[np.linspace(0, len(column) - 1, most).astype(int)] if len(column) > most else column


def _guess_from_numbers(name: str, column: pd.Series, numbers: np.ndarray, padded: bool = False) -> Guess | Unusable:
    """Only a name, a leading zero or a barcode's length tells a code from a size or a count."""
    if (numbers != np.round(numbers)).any():
        return Guess("number")
    if meanings.DATE.fits(name) and numbers.min() > 19_000_000 and _parsed(values.days, column) is not None:
        return _guess_from_dates(name)
    if padded or numbers.min() >= 1e11 or (meanings.CODE | meanings.ROW_NUMBER | meanings.NUMBERED_GROUP).fits(name):
        if _share_alone(column.value_counts().to_numpy()) >= UNIQUE:
            return IDENTIFIER
        if not meanings.ROW_NUMBER.fits(name):
            return Guess("category", numeric=True)
    return Guess("number")


def _guess_from_dates(name: str) -> Guess | Unusable:
    return Unusable("says when the row was last changed") if meanings.UPDATED.fits(name) else Guess("date")


def _mention_strays(name: str, column: pd.Series, cells: pa.Array, guess: Guess | Unusable) -> Guess | Unusable:
    """One "n/a" makes words of a column of numbers or dates. That is never an error, but its owner should know."""
    if isinstance(guess, Guess) and meanings.CODE.fits(name):
        return guess
    for read, pattern in ((values.numbers, PLAIN_NUMBER), (values.days, r"^\d{4}-\d\d-\d\d")):
        if _share(cells, pattern) >= 0.95:
            try:
                read(column)
            except values.CellError as error:
                log.warning("The %s Until then the column is taken for words.", error)
    return guess


def _parsed(read: Callable[[pd.Series], np.ndarray], *columns: pd.Series) -> np.ndarray | None:
    """The last column's values, if all can be read. A sample goes first, to spare the whole column."""
    try:
        return [read(column) for column in columns][-1]
    except values.CellError:
        return None


def _share(cells: pa.Array, pattern: str) -> float:
    return pc.match_substring_regex(cells, pattern).true_count / len(cells)


def _share_alone(counts: np.ndarray) -> float:
    return np.count_nonzero(counts == 1) / counts.sum()


def _mean_words(cells: pa.Array) -> float:
    """Chinese, Japanese and Thai have no spaces: two letters count as a word."""
    spaced, unspaced = (pc.mean(pc.count_substring_regex(cells, part)).as_py() for part in (r"\S+", UNSPACED_LETTER))
    return max(spaced, unspaced / 2)
