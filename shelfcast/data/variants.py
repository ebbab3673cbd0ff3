"""Finds the rows that are variants of one product. A model that has seen the red one has not forecast the blue one."""

import string
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from shelfcast.columns import meanings
from shelfcast.columns.values import texts

FEWEST_GROUPS, MOST_VARIANTS = 10, 250
"""Rows that would make up a larger group have a kind or a placeholder in common, and are no one product."""
ROWS_PER_STYLE = 12
"""With more on average, a column such as `style` or `model` holds kinds of product."""
COMMON_ENDINGS, COMMON_SHARE = 100, 0.7
"""Sizes and colours are few and recur. Where this many endings cover a smaller share of the cells, they are neither."""
TELLING_BYTES = 60
"""Unrelated products do not have the same description if it is this long."""
BATCH_ROWS = 100_000

_COLOURS = (
    "black|white|gr[ae]y|silver|gold|red|pink|orange|yellow|green|blue|purple|brown|beige|cream|ivory|navy|teal|mint"
    "|olive|khaki|tan|lilac|violet|turquoise|aqua|burgundy|maroon|coral|charcoal|bronze|copper|clear|multi|dark|pale"
)
_SIZES = r"\d?x*[sml]|small|medium|large|size \w+"
_OPTION_WORDS = rf"\b(({_COLOURS})(\W+\d\d?(\.5)?$)?|{_SIZES})\b[ [:punct:]]*"
_CODE_ENDINGS = (
    r"^(?P<stem>.*?\d{3})(?P<ending>\D.*)$",  # 84509a, TS-001-RED-M, 12345-001
    rf"^(?P<stem>.{{3,}}?)(?P<ending>(?:[-_./ ](?:(?i:{_COLOURS}|{_SIZES})|[A-Z]{{1,3}}))+)$",  # ALDER-BLK-S
)
_TITLE_ENDINGS = (r"^(?P<stem>.+)(?P<ending>\s(?:\p{Pd}\s|\().{1,30})$",)  # Alder Jacket - Sand / 38


@dataclass(frozen=True)
class Variants:
    groups: np.ndarray
    """For each row, the first id of its group. It changes only when that group does."""
    note: str


def find_variants(
    rows: pd.DataFrame, id_column: str, columns: Sequence[str], ignored: Collection[str] = ()
) -> Variants | None:
    """`rows` are ordered by id, and `columns` are those that describe a product. None if no two rows are variants."""
    firsts, used = np.arange(len(rows)), []
    # A parent column is often ignored as a feature just because it names the product.
    usable = [name for name in columns if name not in ignored or meanings.PARENT.fits(name)]
    for clue, keys in _clues(rows.set_axis(rows[id_column]), id_column, usable):
        joined = _join(firsts, keys, largest=min(len(rows) // FEWEST_GROUPS, MOST_VARIANTS))
        if not np.array_equal(joined, firsts):
            firsts = joined
            used.append(clue)
    if not used:
        return None
    sizes = np.bincount(firsts)
    note = (
        f"{sizes[sizes > 1].sum():,} rows are variants of {np.sum(sizes > 1):,} products, going by "
        f'{" and ".join(used)}, and each product is held out whole. "group" overrides this.'
    )
    return Variants(texts(rows[id_column]).to_numpy(zero_copy_only=False)[firsts], note)


def _clues(rows: pd.DataFrame, id_column: str, columns: Sequence[str]) -> Iterator[tuple[str, np.ndarray]]:
    """What variants share, the surest first: its description, and for each row a number, or -1 for none."""
    ids = texts(rows[id_column])
    for name in meanings.PARENT.among(columns):
        parents = texts(rows[name])
        keys = _numbered(pc.if_else(pc.equal(parents, ""), ids, parents))  # a parent may be a row itself
        if (meanings.CODE | meanings.ROW_NUMBER).fits(name) or len(rows) <= ROWS_PER_STYLE * (keys.max(initial=0) + 1):
            yield f'"{name}"', keys
    for name in dict.fromkeys(filter(None, [id_column, meanings.SKU.find(columns)])):
        if rows[name].dtype.kind not in "iuf":
            yield f'the stem of "{name}"', _numbered(_stems(texts(rows[name]), _CODE_ENDINGS))

    labels = filter(None, [meanings.BRAND.find(columns), meanings.CATEGORY.find(columns)])
    kinds = sum(_hashes(texts(rows[name])) for name in labels)
    if title := meanings.NAME.find(columns):
        yield f'the words of "{title}"', _numbered(_plain_words(texts(rows[title])), kinds)
    for name in meanings.PROSE.among(name for name in columns if name != title):
        cells = texts(rows[name])
        is_telling = pc.binary_length(cells).to_numpy() >= TELLING_BYTES
        yield f'the same "{name}"', np.where(is_telling, _numbered(cells, kinds), -1)


def _stems(cells: pa.Array, patterns: Sequence[str]) -> pa.Array:
    """Each cell in lower case, without the ending that tells a size or a colour."""
    # Finding a pattern's parts is much slower than finding that it does not fit.
    parts = (pc.extract_regex(pc.if_else(pc.match_substring_regex(cells, p), cells, None), p) for p in patterns)
    stems, endings = pc.coalesce(*parts).flatten()
    counts = np.sort(pc.value_counts(endings.drop_null()).field("counts").to_numpy())
    endings_recur = counts[counts > 1][-COMMON_ENDINGS:].sum() > COMMON_SHARE * counts.sum()
    return pc.utf8_lower(pc.coalesce(stems, cells) if endings_recur else cells)


def _plain_words(titles: pa.Array) -> pa.Array:
    """Each title without its colours, sizes and spaces."""
    bare = pc.replace_substring_regex(_stems(titles, _TITLE_ENDINGS), _OPTION_WORDS, "")
    return pc.replace_substring(pc.ascii_trim(bare, f"{string.punctuation} "), " ", "")


def _numbered(cells: pa.Array, kinds: np.ndarray | int = 0) -> np.ndarray:
    """From 0 up, the same number for equal cells in rows of one kind. -1 for an empty cell."""
    return np.where(pc.binary_length(cells).to_numpy() > 0, pd.factorize(_hashes(cells) + kinds)[0], -1)


def _hashes(cells: pa.Array) -> np.ndarray:
    """In batches, so that long texts are never copied whole."""
    batches = (cells[start : start + BATCH_ROWS].dictionary_encode() for start in range(0, len(cells) or 1, BATCH_ROWS))
    return np.concatenate(
        [pd.util.hash_array(np.array(each.dictionary), categorize=False)[each.indices] for each in batches]
    )


def _join(firsts: np.ndarray, keys: np.ndarray, largest: int) -> np.ndarray:
    """For each row, the first row of its group, once groups that share a key are one. None grows past `largest`."""
    rows = np.arange(len(keys))
    is_shared = (keys >= 0) & (np.bincount(keys + 1)[keys + 1] <= largest)
    links = np.r_[rows, rows], np.r_[firsts, np.where(is_shared, _first_rows(keys), rows)]
    graph = sparse.coo_array((np.ones(2 * len(rows), bool), links), (len(rows), len(rows)))
    groups = connected_components(graph, directed=False)[1]
    return np.where(np.bincount(groups)[groups] <= largest, _first_rows(groups), firsts)


def _first_rows(keys: np.ndarray) -> np.ndarray:
    """For each row, the first that has its key, which is from -1 to below the number of rows."""
    firsts = np.full(len(keys) + 1, len(keys))
    np.minimum.at(firsts, keys, np.arange(len(keys)))
    return firsts[keys]
