"""`shelfcast import`: a file's rows into a table, all of them or none."""

import logging
import os
import textwrap
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import chain
from pathlib import Path

import pandas as pd
import typer
from sqlalchemy import Engine, inspect, select
from sqlalchemy import types as sql

from shelfcast.columns import meanings
from shelfcast.columns.names import match_columns, shortened
from shelfcast.database import explained, read_frame, selectable, write_table
from shelfcast.database.connections import FILE_DATABASES
from shelfcast.database.sources import table_columns
from shelfcast.database.table_names import find_table
from shelfcast.database.writes import IfExists
from shelfcast.errors import InputError
from shelfcast.files import Hints, Kind, blaming, open_file, typed_batches
from shelfcast.files.platforms import layout_of
from shelfcast.photos.decoding import looks_like_photos
from shelfcast.settings import Source
from shelfcast_cli.photo_paths import share_found
from shelfcast_cli.shop_database import EMBEDDED, describe_table, open_database, shop_zone

NUMERIC = sql.Integer | sql.Float | sql.Numeric | sql.Boolean
TYPE_WORDS = {"b": "true or false", "i": "whole numbers", "u": "whole numbers", "f": "numbers", "M": "dates"}
SAMPLE_ROWS = 1_000
EXPORTED_ON = "Exported on"
ISO_DAY = r"\d{4}-\d\d-\d\d"
ISO_TIME, OFFSET = rf"{ISO_DAY} [\d:.]+", r"[+-]\d\d:\d\d"

log = logging.getLogger(__name__)


def import_file(config: Path, path: Path, table: str, if_exists: IfExists, sheet: str | None, hints: Hints) -> None:
    source = open_file(path, sheet)
    declared = _declared_types(open_database(config, create=True), table) if if_exists == "append" else {}
    with blaming(path):
        names = match_columns(declared, source.columns)
    types = {column: declared.get(names.get(column, column)) for column in source.columns}
    zoned = _zoned_columns(open_database(config), table) if declared else []
    kinds = {column: "date" if names.get(column) in zoned else _kind(kind) for column, kind in types.items()}
    batches = typed_batches(source, kinds, hints)
    first = next(batches)  # most faults show here, before an embedded database is created
    engine = open_database(config, create=True)
    if if_exists == "fail" and _declared_types(engine, table):
        raise InputError(f'Table "{table}" already exists. Add --replace to overwrite it, or --append to add to it.')
    if not declared and engine.dialect.name not in FILE_DATABASES:
        names = _short_names(path, source.columns)
    stamp = _stamp(path, source.columns) if not declared or EXPORTED_ON in declared else {}
    photos, zone = _photo_folders(first, path.parent, config.parent), shop_zone(config) if declared else None

    def stored(batch: pd.DataFrame) -> pd.DataFrame:
        paths = {column: folder + batch[column] for column, folder in photos.items()}
        return _fitted(path, batch, types, zone).assign(**paths, **stamp).rename(columns=names)

    rows = write_table(engine, table, map(stored, chain([first], batches)), if_exists)
    typer.echo(f"Imported {rows:,} {'row' if rows == 1 else 'rows'} into {describe_table(engine, table)}.")
    for line in _column_lines(first.rename(columns=names)):
        typer.echo(line)
    if not config.exists():
        option = "" if os.environ.get("SHELFCAST_DATABASE") else f" --database {EMBEDDED}"
        typer.echo(f"When all your tables are in, write the settings with: shelfcast init{option}")


def _declared_types(engine: Engine, table: str) -> dict[str, sql.TypeEngine]:
    """The table's columns, if it exists."""
    with explained(f'Table "{table}"'), engine.connect() as connection:
        existing = find_table(inspect(connection), table)
        return dict(table_columns(connection, existing)) if existing else {}


def _zoned_columns(engine: Engine, table: str) -> list[str]:
    """The columns of text in which an earlier import stored times with their offsets."""
    with explained(f'Table "{table}"'):
        rows = read_frame(engine, select(selectable(engine, Source(table=table), "")).limit(SAMPLE_ROWS))
    return [str(name) for name, cells in rows.items() if _holds_zoned_times(cells)]


def _holds_zoned_times(cells: pd.Series) -> bool:
    if not isinstance(cells.dtype, pd.StringDtype):
        return False
    return bool(cells.str.fullmatch(rf"{ISO_TIME}{OFFSET}").any() and cells.dropna().str.match(ISO_DAY).all())


def _short_names(path: Path, columns: Sequence[str]) -> dict[str, str]:
    names = {column: short for column in columns if (short := shortened(column)) != column}
    for column, short in names.items():
        log.warning('%s: the name "%s" is too long for the database, and becomes "%s".', path, column, short)
    return names


def _stamp(path: Path, columns: Sequence[str]) -> dict[str, date]:
    """A shop system's export does not say when its stock was counted, and a table cannot show its own age."""
    layout = layout_of(columns)
    if layout and layout.holds != "sales" and layout.meaning("on_hand", meanings.ON_HAND).find(columns):
        return {} if EXPORTED_ON in columns else {EXPORTED_ON: date.fromtimestamp(path.stat().st_mtime)}
    return {}


def _photo_folders(rows: pd.DataFrame, beside_file: Path, beside_settings: Path) -> dict[str, str]:
    """What to put before the photo paths that start at the file's folder, so that training finds them."""
    if beside_file.resolve() == beside_settings.resolve():
        return {}
    paths = [str(name) for name, cells in rows.items() if cells.dtype == "str" and looks_like_photos(cells)]
    moved = [name for name in paths if share_found(rows[name], beside_file) > share_found(rows[name], beside_settings)]
    return dict.fromkeys(moved, f"{Path(os.path.relpath(beside_file, beside_settings)).as_posix()}/")


def _kind(declared: sql.TypeEngine | None) -> Kind:
    if isinstance(declared, sql.String | sql.JSON):
        return "text"
    if isinstance(declared, sql.Date | sql.DateTime):
        return "date"
    return "numeric" if isinstance(declared, NUMERIC) else "any"


def _fitted(path: Path, batch: pd.DataFrame, types: dict[str, sql.TypeEngine | None], zone: str | None) -> pd.DataFrame:
    """The batch as the table's columns take it. SQLite would store any text, and any database make 7 of "007"."""
    for column, declared in types.items():
        cells = batch[column]
        if isinstance(cells.dtype, pd.DatetimeTZDtype):  # from Parquet
            cells = batch[column] = cells.astype("str")
        if not isinstance(cells.dtype, pd.StringDtype):
            continue
        if isinstance(declared, sql.Date | sql.DateTime):
            batch[column] = _moments(cells, getattr(declared, "timezone", False), zone)
        elif isinstance(declared, NUMERIC) and cells.notna().any():
            raise InputError(
                f'{path}: column "{column}" holds text or codes with leading zeros, where the table has numbers. '
                "Correct it, or import all the rows as one file with --replace."
            )
    return batch


def _moments(cells: pd.Series, keeps_zones: bool, zone: str | None) -> pd.Series:
    """Zoned times for a column of times. Unless that keeps zones, they become what the shop's clock showed."""
    as_written = pd.to_datetime(cells.str.replace(rf"({ISO_TIME}){OFFSET}", r"\1", regex=True), format="ISO8601")
    moments = pd.to_datetime(cells, format="ISO8601", utc=True)
    if keeps_zones:
        return moments
    has_offset = cells.str.fullmatch(ISO_TIME + OFFSET)
    return as_written.mask(has_offset, moments.dt.tz_convert(zone).dt.tz_localize(None)) if zone else as_written


def _column_lines(batch: pd.DataFrame) -> Iterator[str]:
    columns: dict[str, list[str]] = {}
    for name, cells in batch.items():
        words = "text" if cells.dtype == "str" else TYPE_WORDS.get(cells.dtype.kind, "as in the file")
        words = "dates with their offsets" if _holds_zoned_times(cells) else words
        columns.setdefault(words, []).append(str(name))
    for words, names in columns.items():
        yield textwrap.shorten(f"{words}: {', '.join(names)}", 400, placeholder=" ...", initial_indent="  ")
