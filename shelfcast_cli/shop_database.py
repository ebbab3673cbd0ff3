"""The database of the commands that must work before there is a settings file."""

import os
from pathlib import Path

from sqlalchemy import Engine

from shelfcast.database import connect
from shelfcast.database.connections import FILE_DATABASES
from shelfcast.settings import read_settings

EMBEDDED = "sqlite:///shop.db"


def open_database(config: Path, create: bool = False) -> Engine:
    """SHELFCAST_DATABASE, else the settings' database, else the embedded one where the settings would lie."""
    url = os.environ.get("SHELFCAST_DATABASE") or (read_settings(config).database if config.exists() else EMBEDDED)
    return connect(url, config.resolve().parent, create)


def shop_zone(config: Path) -> str | None:
    return read_settings(config).timezone if config.exists() else None


def describe_table(engine: Engine, table: str) -> str:
    """Where a table lies, without the URL, which may hold a password."""
    database = engine.url.database
    home = database if engine.dialect.name in FILE_DATABASES else f'the {engine.dialect.name} database "{database}"'
    return f'table "{table}" of {home}'
