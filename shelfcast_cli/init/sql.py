"""The SQL that `init` writes into the settings: for people to read and edit, in their database's dialect."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass

from shelfcast.database.connections import MYSQL
from shelfcast_cli.init.survey import Link, Table


@dataclass(frozen=True)
class Alias:
    """A table under a short name in a query."""

    table: Table
    name: str

    def __getitem__(self, column: str) -> str:
        return f"{self.name}.{self.quoted(column)}"

    def __str__(self) -> str:
        if self.table.query:
            return f"(\n{textwrap.indent(self.table.query, '    ')}\n) AS {self.name}"
        parts = filter(None, (self.table.name.schema, self.table.name.name))
        return f"{'.'.join(map(self.quoted, parts))} AS {self.name}"

    @property
    def dialect(self) -> str:
        return "mysql" if self.table.engine.name in MYSQL else self.table.engine.name

    def quoted(self, name: str) -> str:
        """Always in quotes: which words are reserved differs between releases of one database."""
        mark = self.table.engine.dialect.identifier_preparer.initial_quote
        return mark + name.replace(mark, mark * 2) + self.table.engine.dialect.identifier_preparer.final_quote

    def text(self, column: str) -> str:
        """SQLite and MySQL take any value for text, and other databases must be told."""
        return self[column] if self.dialect in ("sqlite", "mysql") else f"CAST({self[column]} AS VARCHAR)"

    def concatenated(self, *parts: str) -> str:
        """NULL if any part is."""
        return f"CONCAT({', '.join(parts)})" if self.dialect == "mysql" else " || ".join(parts)

    def holds(self, column: str, words: Iterable[str], operator: str = "IN") -> str:
        """The condition that a cell is one of the words, whatever its case. A blank is the empty word."""
        escapes = {"'": "''"} | ({"\\": "\\\\"} if self.dialect == "mysql" else {})
        listed = ", ".join(f"'{word.translate(str.maketrans(escapes))}'" for word in dict.fromkeys(words))
        return f"COALESCE(LOWER(TRIM({self.text(column)})), '') {operator} ({listed})"

    def days_after(self, column: str, days: str) -> str:
        day = {"sqlite": "DATE(SUBSTR({}, 1, 10), ({}) || ' days')", "mysql": "DATE({}) + INTERVAL ({}) DAY"}
        return day.get(self.dialect, "CAST({} AS DATE) + ({})").format(self[column], days)

    def joined(self, link: Link, name: str, join: str = "JOIN") -> tuple[Alias, str]:
        """The link's parent, and the clause that joins it."""
        parent = Alias(link.parent, name)
        return parent, f"{join} {parent} ON {parent[link.key]} = {self[link.column]}"


def select_sql(columns: list[str], tables: list[str], conditions: list[str] | None = None) -> str:
    lines = ["SELECT " + ",\n       ".join(columns), "FROM " + "\n".join(tables)]
    return "\n".join([*lines, "WHERE " + "\n  AND ".join(conditions)] if conditions else lines)
