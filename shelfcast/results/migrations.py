"""Bringing the result tables and their views up to this release, with their rows and what users built on them kept."""

import re
from importlib.resources import files
from typing import TYPE_CHECKING

from sqlalchemy import Column, Connection, Engine, func, inspect, select

from shelfcast.database import explained, reading, writing
from shelfcast.errors import InputError
from shelfcast.results.tables import PLACE, SCHEMA, SCHEMA_VERSION, TABLES

if TYPE_CHECKING:
    from alembic.operations import Operations

# A view is redefined in place, because DROP would take its grants, and PostgreSQL refuses it under a user's view.
REDEFINE = {"sqlite": "CREATE", "mssql": "CREATE OR ALTER"}


def migrate(engine: Engine) -> None:
    """Each step looks at what is there first. MariaDB commits them one by one, so a broken-off migration resumes."""
    with explained(PLACE):
        with reading(engine) as connection:
            if _is_current(connection):
                return
        with writing(engine) as connection:
            TABLES.create_all(connection)
            _add_columns(connection)
            _redefine_views(connection)
            connection.execute(SCHEMA.delete())
            connection.execute(SCHEMA.insert().values(version=SCHEMA_VERSION))


def stored_version(connection: Connection) -> int:
    """Release 0.1.0 recorded none, and counts as 1. Tables of a later release are refused."""
    recorded = inspect(connection).has_table(SCHEMA.name) and connection.scalar(select(func.max(SCHEMA.c.version)))
    if recorded and recorded > SCHEMA_VERSION:
        raise InputError(
            f"The result tables have version {recorded}, from a later release, and this one knows {SCHEMA_VERSION}. "
            'Upgrade Shelfcast, or name another "results_database".'
        )
    return recorded or 1


def view_queries() -> dict[str, str]:
    """Each view's SELECT, from `views.sql`, in the order that they depend on each other."""
    script = files("shelfcast_sql").joinpath("views.sql").read_text(encoding="utf-8")
    return dict(re.findall(r"CREATE VIEW (\w+) AS\s+([^;]+);", script))


def _is_current(connection: Connection) -> bool:
    inspector = inspect(connection)
    present = {*inspector.get_table_names(), *inspector.get_view_names()}
    return stored_version(connection) == SCHEMA_VERSION and present >= {*TABLES.tables, *view_queries()}


def _add_columns(connection: Connection) -> None:
    inspector = inspect(connection)
    for table in TABLES.tables.values():
        present = {column["name"] for column in inspector.get_columns(table.name)}
        for column in table.c:
            if column.name not in present:
                _operations(connection).add_column(table.name, Column(column.name, column.type))


def _operations(connection: Connection) -> Operations:
    # Imported here, since most nights migrate nothing.
    from alembic.migration import MigrationContext
    from alembic.operations import Operations

    return Operations(MigrationContext.configure(connection))


def _redefine_views(connection: Connection) -> None:
    dialect = connection.dialect.name
    for name, query in view_queries().items():
        if dialect == "sqlite":  # it has no other way, and the views on top come to no harm
            connection.exec_driver_sql(f"DROP VIEW IF EXISTS {name}")
        connection.exec_driver_sql(f"{REDEFINE.get(dialect, 'CREATE OR REPLACE')} VIEW {name} AS {query}")
