"""Tables in files, read as people save them and written so that nothing in them can run."""

from shelfcast.files.reading import open_file, typed_batches
from shelfcast.files.spellings import Hints
from shelfcast.files.survey import Kind
from shelfcast.files.table import blaming
from shelfcast.files.writing import write_file

__all__ = ["Hints", "Kind", "blaming", "open_file", "typed_batches", "write_file"]
