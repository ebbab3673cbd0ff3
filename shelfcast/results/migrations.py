"""Bringing the result tables and their views up to this release, with their rows and what users built on them kept."""

import re
from importlib.resources import files
from typing import TYPE_CHECKING

from sqlalchemy import Column, Connection, Engine, Table, func, inspect, select, text

from shelfcast.database import explained, reading, writing
from shelfcast.database.connections import MYSQL
from shelfcast.errors import InputError
from shelfcast.results.tables import KEY, LOCATION, PLACE, SCHEMA, SCHEMA_VERSION, TABLES

if TYPE_CHECKING:
    from alembic.operations import Operations

# A view is redefined in place, because DROP would take its grants, and PostgreSQL refuses it under a user's view.
REDEFINE = {"sqlite": "CREATE", "mssql": "CREATE OR ALTER"}
KEY_LENGTHS = "key_lengths"


def migrate(engine: Engine) -> None:
    """Each step looks at what is there first. MariaDB commits them one by one, so a broken-off migration resumes."""
    with explained(PLACE):
        with reading(engine) as connection:
            if _is_current(connection):
                return
        with writing(engine) as connection:
            TABLES.create_all(connection)
            for table in TABLES.tables.values():
                _add_columns(connection, table)
                if engine.name in MYSQL:
                    _hold_any_text(connection, table)
            _redefine_views(connection)
            connection.execute(SCHEMA.delete())
            connection.execute(SCHEMA.insert().values(version=SCHEMA_VERSION))


def stored_tables(connection: Connection) -> set[str]:
    """The names of the database's tables. Result tables of a later release are refused."""
    names = set(inspect(connection).get_table_names())
    if SCHEMA.name in names and (version := _recorded_version(connection)) > SCHEMA_VERSION:
        raise InputError(
            f"The result tables have version {version}, from a later release, and this one knows {SCHEMA_VERSION}. "
            'Upgrade Shelfcast, or name another "results_database".'
        )
    return names


def column_names(connection: Connection, table: Table) -> set[str]:
    """Those that the table has in the database. This is far quicker than reflecting it."""
    return set(connection.exec_driver_sql(f"SELECT * FROM {table} WHERE 1 = 0").keys())


def view_queries() -> dict[str, str]:
    """Each view's SELECT, from `views.sql`, in the order that they depend on each other."""
    script = files("shelfcast_sql").joinpath("views.sql").read_text(encoding="utf-8")
    return dict(re.findall(r"CREATE VIEW (\w+) AS\s+([^;]+);", script))


def _recorded_version(connection: Connection) -> int:
    """Release 0.1.0 recorded none, and counts as 1."""
    return connection.scalar(select(func.max(SCHEMA.c.version))) or 1


def _is_current(connection: Connection) -> bool:
    present = stored_tables(connection).union(inspect(connection).get_view_names())
    return present >= {*TABLES.tables, *view_queries()} and _recorded_version(connection) == SCHEMA_VERSION


def _add_columns(connection: Connection, table: Table) -> None:
    present = column_names(connection, table)
    for column in table.c:
        if column.name not in present:
            _operations(connection).add_column(table.name, Column(column.name, column.type))


def _hold_any_text(connection: Connection, table: Table) -> None:
    """On MariaDB and MySQL, text takes the database's character set, and a key ignores trailing spaces.

    A collation that counts those spaces would break users' joins to imported tables, so the key gets a hidden column.
    """
    found = "SELECT column_name, character_set_name FROM information_schema.columns WHERE table_schema = DATABASE()"
    rows = connection.execute(text(f"{found} AND table_name = '{table}'"))
    character_sets = {row[0]: row[1] for row in rows}
    quoted = connection.dialect.identifier_preparer.quote_identifier
    changes = [
        f"MODIFY {quoted(each.name)} {each.type.compile(connection.dialect)} CHARACTER SET utf8mb4"
        + " NOT NULL" * (not each.nullable)
        for each in table.c
        if character_sets[each.name] not in (None, "utf8mb4")
    ]
    texts = [quoted(each.name) for each in table.primary_key if each.type in (KEY, LOCATION)]
    if texts and KEY_LENGTHS not in character_sets:
        lengths = " * 1000 + ".join(f"CHAR_LENGTH({name})" for name in texts)
        key = ", ".join(quoted(each.name) for each in table.primary_key)
        changes.append(f"ADD {KEY_LENGTHS} INTEGER NOT NULL DEFAULT ({lengths}) INVISIBLE")
        changes.append(f"DROP PRIMARY KEY, ADD PRIMARY KEY ({key}, {KEY_LENGTHS})")
    if changes:
        connection.exec_driver_sql(f"ALTER TABLE {table} {', '.join(changes)}")


def _operations(connection: Connection) -> Operations:
    # Imported here, since most nights migrate nothing.
    from alembic.migration import MigrationContext
    from alembic.operations import Operations

    if connection.dialect.name == "duckdb":
        import duckdb_sqlalchemy.alembic_impl  # noqa: F401
    return Operations(MigrationContext.configure(connection))


def _redefine_views(connection: Connection) -> None:
    dialect = connection.dialect.name
    for name, query in view_queries().items():
        if dialect == "sqlite":  # it has no other way, and the views on top come to no harm
            connection.exec_driver_sql(f"DROP VIEW IF EXISTS {name}")
        connection.exec_driver_sql(f"{REDEFINE.get(dialect, 'CREATE OR REPLACE')} VIEW {name} AS {query}")
