"""A section of the settings that `init` writes, and the SQL in it."""

from dataclasses import dataclass, field
from typing import Any

from shelfcast_cli.init.survey import Link, Table


@dataclass(frozen=True)
class Section:
    title: str
    about: str
    """What it was made from, in a sentence."""
    settings: dict[str, Any]
    comments: dict[str, str] = field(default_factory=dict)
    """By setting."""
    fault: str | None = None
    """Why it is written as a comment."""


@dataclass(frozen=True)
class Alias:
    """A table under a short name in a query."""

    table: Table
    name: str

    def __getitem__(self, column: str) -> str:
        return f"{self.name}.{self.quoted(column)}"

    def __str__(self) -> str:
        parts = filter(None, (self.table.name.schema, self.table.name.name))
        return f"{'.'.join(map(self.quoted, parts))} AS {self.name}"

    def quoted(self, name: str) -> str:
        """Always in quotes: which words are reserved differs between releases of one database."""
        mark = self.table.engine.dialect.identifier_preparer.initial_quote
        return mark + name.replace(mark, mark * 2) + self.table.engine.dialect.identifier_preparer.final_quote

    def joined(self, link: Link, name: str, join: str = "JOIN") -> tuple[Alias, str]:
        """The link's parent, and the clause that joins it."""
        parent = Alias(link.parent, name)
        return parent, f"{join} {parent} ON {parent[link.key]} = {self[link.column]}"


def select_sql(columns: list[str], tables: list[str], conditions: list[str] | None = None) -> str:
    lines = ["SELECT " + ",\n       ".join(columns), "FROM " + "\n".join(tables)]
    return "\n".join([*lines, "WHERE " + "\n  AND ".join(conditions)] if conditions else lines)
