"""Table names as people write them: with or without a schema, quotes or the right case."""

import re
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import Inspector

PART = r'"(?:[^"]|"")+"|`[^`]+`|[^."`]+'


@dataclass(frozen=True)
class TableName:
    schema: str | None
    name: str

    @classmethod
    def parse(cls, written: str) -> TableName:
        if match := re.fullmatch(rf"(?:({PART})\.)?({PART})", written):
            return cls(match[1] and _unquoted(match[1]), _unquoted(match[2]))
        return cls(None, written)

    def __str__(self) -> str:
        parts = filter(None, (self.schema, self.name))
        return ".".join('"' + part.replace('"', '""') + '"' if re.search('[."`]', part) else part for part in parts)


def find_table(inspector: Inspector, written: str) -> TableName | None:
    """The table or view of this name, or else the only one that differs from it by case."""
    wanted = TableName.parse(written)
    tables = tables_in(inspector, None)
    if wanted.schema:
        schemas = [schema for schema in inspector.get_schema_names() if schema.casefold() == wanted.schema.casefold()]
        tables += [table for schema in schemas for table in tables_in(inspector, schema)]
    for exact in (wanted, TableName(None, written)):
        if exact in tables:
            return exact
    alike = [table for table in tables if str(table).casefold() == str(wanted).casefold()]
    return alike[0] if len(alike) == 1 else None


def all_tables(inspector: Inspector) -> list[TableName]:
    """The default schema's tables and views and, on PostgreSQL, the others'. MySQL's schemas are other databases."""
    tables = tables_in(inspector, None)
    if inspector.dialect.name == "postgresql":
        for schema in sorted(set(inspector.get_schema_names()) - {"information_schema", inspector.default_schema_name}):
            tables += tables_in(inspector, schema)
    return tables


def tables_in(inspector: Inspector, schema: str | None) -> list[TableName]:
    names = inspector.get_table_names(schema) + inspector.get_view_names(schema)
    with suppress(NotImplementedError):
        names += inspector.get_materialized_view_names(schema)
    if hasattr(inspector, "get_foreign_table_names"):
        names += inspector.get_foreign_table_names(schema)
    return [TableName(schema, name) for name in sorted(names)]


def _unquoted(part: str) -> str:
    return part[1:-1].replace('""', '"') if part[0] in '"`' else part
