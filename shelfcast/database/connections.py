"""From a database URL to an engine, and from a driver's error to one line."""

import re
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Dialect, Engine, NullPool, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DataError, DBAPIError, IntegrityError, NoSuchModuleError, ProgrammingError

from shelfcast.errors import InputError, ShelfcastError

MYSQL = ("mysql", "mariadb")
FILE_DATABASES = ("sqlite", "duckdb")
CONNECT_SECONDS = 15
LOCK_SECONDS = 30

DEFAULT_DRIVERS = {
    "postgres": "postgresql+psycopg2",
    "postgresql": "postgresql+psycopg2",
    "mysql": "mysql+pymysql",
    "mariadb": "mariadb+pymysql",
}
DEFAULT_OPTIONS = {
    "sqlite": {"timeout": str(LOCK_SECONDS)},
    "postgresql+psycopg2": {"connect_timeout": str(CONNECT_SECONDS), "client_encoding": "utf8"},
}
PACKAGES = {
    "psycopg2": "psycopg2-binary",
    "psycopg": "psycopg[binary]",
    "pymysql": "pymysql[rsa]",
    "MySQLdb": "mysqlclient",
    "mysql": "mysql-connector-python",
}
# A server's limits on time are meant for a shop's own queries, and would cut a night's reads short. Those that the URL
# sets stay. Older servers print floats rounded. MySQL would hang up on a reader that pauses to score a batch.
SESSION_SETUP = {
    "postgresql": """SET TIME ZONE 'UTC'; SET extra_float_digits = 3;
        SELECT set_config(name, '0', false) FROM pg_settings WHERE source <> 'client'
        AND name IN ('statement_timeout', 'transaction_timeout', 'idle_in_transaction_session_timeout')""",
    # The comments are run by MariaDB alone and by MySQL alone. Strict InnoDB refuses a table of 400 text columns.
    **dict.fromkeys(
        MYSQL,
        """SET time_zone = '+00:00', net_write_timeout = 3600, default_storage_engine = 'InnoDB'
        /*M! , max_statement_time = 0, innodb_strict_mode = 0 */ /*!50708 , max_execution_time = 0 */""",
    ),
}
# SQL Server has no such statement, and Oracle's cannot read a table that has just been made. Reads never commit.
READ_ONLY = {
    "sqlite": "PRAGMA query_only = ON",
    "postgresql": "SET TRANSACTION READ ONLY",
    "duckdb": "ROLLBACK; BEGIN TRANSACTION READ ONLY",
    **dict.fromkeys(MYSQL, "START TRANSACTION READ ONLY"),
}

# The SQLSTATE classes and SQLite codes that blame the SQL, the data or the login's rights, not the server.
INPUT_SQLSTATES = ("0A", "21", "22", "23", "25", "2B", "3D", "3F", "42", "54")
INPUT_SQLITE_CODES = ("SQLITE_ERROR", "SQLITE_CONSTRAINT", "SQLITE_MISMATCH", "SQLITE_READONLY", "SQLITE_TOOBIG")
TOO_WIDE = ("row is too big", "row size too large")


def connect(url: str, folder: Path, create: bool = False) -> Engine:
    """An engine for a database that answers. A file's path starts at `folder`, and must exist unless `create`."""
    address = parse_url(url)
    if address.get_backend_name() in FILE_DATABASES:
        address = _locate_file(address, folder, create)
    engine = _engine(address)
    try:
        with engine.connect() as connection:
            if engine.dialect.name == "sqlite":
                connection.exec_driver_sql("PRAGMA schema_version")  # any file opens; only a read tells
    except DBAPIError as error:
        failure = f'Cannot open the database "{address.database}": {_reason(error)}.'
        if _is_locked(error.orig):
            raise ShelfcastError(f"{failure} Close the program that holds it.") from None
        raise InputError(f"{failure} Check its URL.") from None
    except RuntimeError as error:
        if not (needed := re.match(r"'(\w+)' package is required", str(error))):  # PyMySQL, for some logins
            raise
        raise InputError(f'This login needs a package that is not installed. Run: pip install "{needed[1]}"') from None
    except TypeError, ValueError:
        raise InputError('The database URL has an option that its driver refuses. Check what follows "?".') from None
    return engine


def parse_url(url: str) -> URL:
    # No message quotes the URL: in a malformed one, any part may be the password.
    try:
        address = make_url(url.strip())
    except ArgumentError, ValueError:
        raise InputError(
            "The database URL is malformed. Write it as sqlite:///shop.db or postgresql://user:password@host/shop."
        ) from None
    if address.username and "@" in f"{address.host}{address.database}{list(address.query)}":
        raise InputError('The database URL has more than one "@". Write an "@" in the password as %40.')
    return address


@contextmanager
def reading(engine: Engine) -> Iterator[Connection]:
    """A connection that never commits, and on which most databases refuse every write."""
    with engine.connect() as connection:
        if statement := READ_ONLY.get(engine.dialect.name):
            connection.exec_driver_sql(statement)
        yield connection


def writing(engine: Engine) -> AbstractContextManager[Connection]:
    """A transaction that will write."""
    return engine.execution_options(will_write=True).begin()


@contextmanager
def driver_errors(connection: Connection) -> Iterator[None]:
    """Around a use of the driver's own cursor, raise what SQLAlchemy would."""
    driver, any_error = connection.connection.driver_connection, connection.dialect.loaded_dbapi.Error
    try:
        yield
    except any_error as error:
        if getattr(driver, "closed", False):
            connection.invalidate()
        raise DBAPIError.instance(None, None, error, any_error) from None


@contextmanager
def explained(place: str) -> Iterator[None]:
    """Turn a driver's error into one line that starts with `place`."""
    try:
        yield
    except DBAPIError as error:
        if _blames_input(error):
            too_wide = _reason(error).lower().startswith(TOO_WIDE)
            reason = "a row is too wide for it. Remove some columns" if too_wide else _reason(error)
            raise InputError(f"{place}: the database says: {reason}.") from None
        raise ShelfcastError(f"{place}: the database failed: {_reason(error)}. Check it, then run again.") from None


def _locate_file(address: URL, folder: Path, create: bool) -> URL:
    if address.host or not address.database:
        raise InputError(
            f"The database URL names no file. Write it with three slashes: {address.drivername}:///shop.db."
        )
    scheme = "file:" if address.database.startswith("file:") else ""
    path = folder / Path(address.database.removeprefix(scheme)).expanduser()
    if not create and not path.exists():
        raise InputError(f"The database {path} does not exist. Check its URL, or fill it with `shelfcast import`.")
    return address.set(database=f"{scheme}{path}")


def _engine(address: URL) -> Engine:
    driver = DEFAULT_DRIVERS.get(address.drivername, address.drivername)
    address = address.set(drivername=driver, query={**DEFAULT_OPTIONS.get(driver, {}), **address.query})
    try:
        # No pool: a connection would go stale during training, or hand its read-only state to a writer.
        engine = create_engine(address, poolclass=NullPool, hide_parameters=True)
    except NoSuchModuleError:
        if driver == "duckdb":
            raise InputError('DuckDB needs a package. Run: pip install "duckdb-sqlalchemy"') from None
        raise InputError(
            f'The database URL starts with "{driver}", which is unknown. '
            "Use sqlite, postgresql, mysql, mariadb or duckdb, or install that database's SQLAlchemy package."
        ) from None
    except ImportError as error:
        module = (error.name or address.get_driver_name()).partition(".")[0]
        raise InputError(
            f'The database driver "{module}" is not installed. Run: pip install "{PACKAGES.get(module, module)}"'
        ) from None
    except ArgumentError, ValueError:
        raise InputError(f'The database URL has a part that "{driver}" does not take. Check it.') from None
    _set_up_sessions(engine)
    return engine


def _set_up_sessions(engine: Engine) -> None:
    @event.listens_for(engine, "connect")
    def on_connect(driver_connection: Any, _: Any) -> None:
        if engine.dialect.name == "sqlite":
            driver_connection.isolation_level = None
        elif statement := SESSION_SETUP.get(engine.dialect.name):
            driver_connection.cursor().execute(statement)
            driver_connection.commit()

    if engine.dialect.name == "sqlite":
        event.listen(engine, "begin", _begin_on_sqlite)
    if engine.dialect.name == "duckdb":
        event.listen(engine, "do_connect", _wait_for_duckdb)


def _wait_for_duckdb(dialect: Dialect, _: Any, arguments: Any, options: dict[str, Any]) -> Any:
    """One process at a time can have the file open, and DuckDB itself does not wait for it."""
    deadline = time.monotonic() + LOCK_SECONDS
    while True:
        try:
            return dialect.connect(*arguments, **options)
        except dialect.loaded_dbapi.Error as error:
            if not _is_locked(error) or time.monotonic() > deadline:
                raise
        time.sleep(0.2)


def _is_locked(error: BaseException | None) -> bool:
    return getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY" or "Could not set lock" in str(error)


def _begin_on_sqlite(connection: Connection) -> None:
    """Left to itself, sqlite3 commits DROP and CREATE at once, and a failed replace would lose the table.

    A writer takes its lock at the start: once a transaction has read, SQLite fails at a lock instead of waiting.
    """
    connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("will_write") else "BEGIN")


def _blames_input(error: DBAPIError) -> bool:
    sqlstate = getattr(error.orig, "pgcode", None) or getattr(error.orig, "sqlstate", None) or ""
    return (
        isinstance(error, ProgrammingError | IntegrityError | DataError)
        or "read-only mode" in str(error.orig)  # DuckDB has no codes
        or sqlstate.startswith(INPUT_SQLSTATES)
        or getattr(error.orig, "sqlite_errorname", "").startswith(INPUT_SQLITE_CODES)
    )


def _reason(error: DBAPIError) -> str:
    """The first line of the driver's message. Later lines quote the SQL and whole rows."""
    message = error.orig.args[-1] if error.orig and error.orig.args else ""
    return str(message).strip().partition("\n")[0].rstrip(".") or "the connection was lost"
