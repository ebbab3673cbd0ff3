"""The retailer's database: the same reads, writes and errors on SQLite, PostgreSQL and MariaDB."""

from shelfcast.database.connections import connect, explained, reading, writing
from shelfcast.database.reads import read_batches, read_frame
from shelfcast.database.sources import require_columns, selectable
from shelfcast.database.writes import insert_rows, insert_spooled, spooled, write_table

__all__ = [
    "connect",
    "explained",
    "insert_rows",
    "insert_spooled",
    "read_batches",
    "read_frame",
    "reading",
    "require_columns",
    "selectable",
    "spooled",
    "write_table",
    "writing",
]
