"""`shelfcast import`: a file's rows into a table, all of them or none."""

import os
import textwrap
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import pandas as pd
import typer
from sqlalchemy import Engine, inspect
from sqlalchemy import types as sql

from shelfcast.columns.names import match_columns
from shelfcast.database import explained, write_table
from shelfcast.database.sources import table_columns
from shelfcast.database.table_names import find_table
from shelfcast.database.writes import IfExists
from shelfcast.errors import InputError
from shelfcast.files import Hints, Kind, blaming, open_file, typed_batches
from shelfcast_cli.shop_database import EMBEDDED, describe_table, open_database

NUMERIC = sql.Integer | sql.Float | sql.Numeric | sql.Boolean
TYPE_WORDS = {"b": "true or false", "i": "whole numbers", "u": "whole numbers", "f": "numbers", "M": "dates"}


def import_file(config: Path, path: Path, table: str, if_exists: IfExists, sheet: str | None, hints: Hints) -> None:
    source = open_file(path, sheet)
    declared = _declared_types(open_database(config, create=True), table) if if_exists == "append" else {}
    with blaming(path):
        names = match_columns(declared, source.columns)
    types = {column: declared.get(names.get(column, column)) for column in source.columns}
    batches = typed_batches(source, {column: _kind(kind) for column, kind in types.items()}, hints)
    first = next(batches)  # most faults show here, before an embedded database is created
    engine = open_database(config, create=True)
    if if_exists == "fail" and _declared_types(engine, table):
        raise InputError(f'Table "{table}" already exists. Add --replace to overwrite it, or --append to add to it.')
    fitting = (_fitted(path, batch, types).rename(columns=names) for batch in chain([first], batches))
    rows = write_table(engine, table, fitting, if_exists)
    typer.echo(f"Imported {rows:,} {'row' if rows == 1 else 'rows'} into {describe_table(engine, table)}.")
    for line in _column_lines(first):
        typer.echo(line)
    if not config.exists():
        option = "" if os.environ.get("SHELFCAST_DATABASE") else f" --database {EMBEDDED}"
        typer.echo(f"When all your tables are in, write the settings with: shelfcast init{option}")


def _declared_types(engine: Engine, table: str) -> dict[str, sql.TypeEngine]:
    """The table's columns, if it exists."""
    with explained(f'Table "{table}"'), engine.connect() as connection:
        existing = find_table(inspect(connection), table)
        return dict(table_columns(connection, existing)) if existing else {}


def _kind(declared: sql.TypeEngine | None) -> Kind:
    if isinstance(declared, sql.String | sql.JSON):
        return "text"
    if isinstance(declared, sql.Date | sql.DateTime):
        return "date"
    return "numeric" if isinstance(declared, NUMERIC) else "any"


def _fitted(path: Path, batch: pd.DataFrame, types: dict[str, sql.TypeEngine | None]) -> pd.DataFrame:
    """Refuse text for a column of numbers. SQLite would take it as it is, and any database would make 7 of "007"."""
    for column, declared in types.items():
        cells = batch[column]
        if isinstance(declared, NUMERIC) and isinstance(cells.dtype, pd.StringDtype) and cells.notna().any():
            raise InputError(
                f'{path}: column "{column}" holds text or codes with leading zeros, where the table has numbers. '
                "Correct it, or import all the rows as one file with --replace."
            )
    return batch


def _column_lines(batch: pd.DataFrame) -> Iterator[str]:
    columns: dict[str, list[str]] = {}
    for name, dtype in batch.dtypes.items():
        words = "text" if isinstance(dtype, pd.StringDtype) else TYPE_WORDS.get(dtype.kind, "as in the file")
        columns.setdefault(words, []).append(str(name))
    for words, names in columns.items():
        yield textwrap.shorten(f"{words}: {', '.join(names)}", 400, placeholder=" ...", initial_indent="  ")
