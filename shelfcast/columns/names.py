"""Tables' and columns' names, however their words are joined and cased."""

import re
import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache

from shelfcast.errors import InputError

LONGEST_NAME = 63
"""The bytes that PostgreSQL keeps of a column's name. MySQL takes one more."""


@lru_cache(maxsize=4096)
def words_of(name: str) -> tuple[str, ...]:
    """`UnitPrice`, `unit_price` and `Unit Price` are all ("unit", "price")."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    return tuple(re.findall(r"[^\W\d_]+|\d+", spaced.casefold()))


def match_columns(wanted: Collection[str], present: Iterable[str]) -> dict[str, str]:
    """The wanted name of each column that has one. "List Price" is `list_price`, but an exact name comes first."""
    matches, alike = {}, defaultdict(list)
    for name in present:
        if name in wanted:
            matches[name] = name
        else:
            alike[_folded(shortened(name))].append(name)
    for name in wanted:
        found = [] if name in matches else alike.pop(_folded(shortened(name)), [])
        if len(found) > 1:
            raise InputError(f'the columns "{found[0]}" and "{found[1]}" could both be "{name}". Rename one.')
        matches |= dict.fromkeys(found, name)
    return matches


def shortened(name: str) -> str:
    """A name that any database takes: a long one keeps its start, and a checksum tells it from its likes."""
    if len(name.encode()) <= LONGEST_NAME:
        return name
    checksum = f"_{zlib.crc32(_folded(name).encode()):08x}"
    return name.encode()[: LONGEST_NAME - len(checksum)].decode(errors="ignore") + checksum


@lru_cache(maxsize=4096)
def _folded(name: str) -> str:
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", name).casefold())
