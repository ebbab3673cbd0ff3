"""Types of text and time that keep every character and microsecond on each database."""

from sqlalchemy import DateTime, Dialect, String, Text, TypeDecorator
from sqlalchemy.dialects import mssql, mysql, oracle
from sqlalchemy.types import TypeEngine

from shelfcast.database.connections import MYSQL

# By default these servers would take "85123a" for "85123A".
EXACT_ON_MYSQL, EXACT_ON_SQL_SERVER = "utf8mb4_bin", "Latin1_General_100_BIN2"

TIME = (
    DateTime()
    .with_variant(mysql.DATETIME(fsp=6), *MYSQL)
    .with_variant(mssql.DATETIME2(), "mssql")
    .with_variant(oracle.TIMESTAMP(), "oracle")
)
LONG_TEXT = Text().with_variant(mssql.NVARCHAR(), "mssql")
IMPORTED_TEXT = (
    Text()
    .with_variant(mysql.LONGTEXT(collation=EXACT_ON_MYSQL), *MYSQL)
    .with_variant(mssql.NVARCHAR(collation=EXACT_ON_SQL_SERVER), "mssql")
    .with_variant(String(), "duckdb")  # as it reports them
    .with_variant(String(4000), "oracle")  # it can neither sort nor group a longer one
)


class _NeverEmpty(TypeDecorator[str]):
    """Oracle stores empty text as NULL, which a key may not be. There, one space stands for it."""

    impl, cache_ok = String, True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return " " if value == "" else value

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        return "" if value == " " else value


def short_text(length: int | None = None) -> TypeEngine[str]:
    """Text that every database can group by."""
    bounded = length or 1000
    plain = String(length) if length else Text()
    return plain.with_variant(mssql.NVARCHAR(bounded), "mssql").with_variant(String(bounded), "oracle")


def key_text(length: int, sql_server: int) -> TypeEngine[str]:
    """Text in a primary key. The lengths hold only on the databases whose keys need one."""
    return (
        Text()
        .with_variant(mysql.VARCHAR(length, collation=EXACT_ON_MYSQL), *MYSQL)
        .with_variant(mssql.NVARCHAR(sql_server, collation=EXACT_ON_SQL_SERVER), "mssql")
        .with_variant(_NeverEmpty(length), "oracle")
    )
