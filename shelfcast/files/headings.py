"""Finds the columns that a model or a table asks for among those that a file has."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable

from shelfcast.errors import InputError


def match_columns(wanted: Collection[str], present: Iterable[str]) -> dict[str, str]:
    """The wanted name of each column that has one. "List Price" is `list_price`, but an exact name comes first."""
    matches, alike = {}, defaultdict(list)
    for name in present:
        if name in wanted:
            matches[name] = name
        else:
            alike[_folded(name)].append(name)
    for name in wanted:
        found = [] if name in matches else alike.pop(_folded(name), [])
        if len(found) > 1:
            raise InputError(f'the columns "{found[0]}" and "{found[1]}" could both be "{name}". Rename one.')
        matches |= dict.fromkeys(found, name)
    return matches


def _folded(name: str) -> str:
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", name).casefold())
