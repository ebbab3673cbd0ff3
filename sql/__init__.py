"""SQL that people read, installed as the package data of `shelfcast.sql`."""
