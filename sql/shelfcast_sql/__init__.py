"""SQL that people read, and that Shelfcast runs."""
