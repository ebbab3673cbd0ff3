"""Parquet, whose columns keep the types that the file declares."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from shelfcast.columns.json_keys import cell_text
from shelfcast.columns.values import TEXT
from shelfcast.errors import InputError
from shelfcast.files.table import BATCH_BYTES, BATCH_ROWS, FileTable

_PANDAS_INDEX = re.compile(r"__index_level_\d+__")


def open_parquet(path: Path) -> FileTable:
    with _opened(path) as file:
        schema = file.schema_arrow
    names = [name for name in schema.names if not _PANDAS_INDEX.fullmatch(name)]
    return FileTable(path, names, partial(_batches, path), declared=schema)


@contextmanager
def _opened(path: Path) -> Iterator[ParquetFile]:
    with path.open("rb") as source:
        try:
            yield ParquetFile(source, pre_buffer=False, buffer_size=1 << 20)
        except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
            reason = str(error).partition("\n")[0].rstrip(". ")
            raise InputError(f"it cannot be read as Parquet ({reason}). Export it again.") from None


def _batches(path: Path, wanted: Sequence[str]) -> Iterator[pd.DataFrame]:
    with _opened(path) as file:
        if not file.metadata.num_rows:
            yield _frame(file.schema_arrow.empty_table(), wanted, 0)
            return
        size = sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups))
        rows = max(1, min(BATCH_ROWS, 2 * BATCH_BYTES * file.metadata.num_rows // max(size, 1)))
        done = 0
        for batch in file.iter_batches(rows, columns=list(wanted), use_threads=False):
            yield _frame(batch, wanted, done)
            done += len(batch)


def _frame(batch: pa.RecordBatch | pa.Table, wanted: Sequence[str], done: int) -> pd.DataFrame:
    frame = pa.table({name: _flat(batch[name]) for name in wanted}).to_pandas(types_mapper=_exact, split_blocks=True)
    return frame.set_axis(range(done + 1, done + len(frame) + 1))


def _flat(array: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(array.type):
        return array.cast(array.type.value_type)
    if _is_series(array.type):
        return array
    if pa.types.is_nested(array.type) or isinstance(array.type, pa.BaseExtensionType):
        return pa.array([cell_text(value) for value in array.to_pylist(maps_as_pydicts="lossy")], TEXT)
    return array


def _is_series(kind: pa.DataType) -> bool:
    """A list of numbers, which a weekly model reads far sooner than its text."""
    is_list = pa.types.is_list(kind) or pa.types.is_large_list(kind)
    return is_list and any(
        is_kind(kind.value_type) for is_kind in (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean)
    )


def _exact(kind: pa.DataType) -> pd.ArrowDtype | None:
    """Left to numpy, integers beside a null would become floats, and dates, decimals and lists slow objects."""
    lossy = (pa.types.is_integer, pa.types.is_boolean, pa.types.is_date, pa.types.is_decimal, _is_series)
    return pd.ArrowDtype(kind) if any(is_kind(kind) for is_kind in lossy) else None
