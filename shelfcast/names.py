"""The words in a table's or a column's name, however they are joined."""

import re


def words_of(name: str) -> tuple[str, ...]:
    """`UnitPrice`, `unit_price` and `Unit Price` are all ("unit", "price")."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    return tuple(re.findall(r"[^\W\d_]+|\d+", spaced.casefold()))


def is_named(name: str, pattern: str) -> bool:
    """Whether the name's words, joined by "_", match the whole pattern."""
    return re.fullmatch(pattern, "_".join(words_of(name))) is not None
