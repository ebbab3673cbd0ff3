"""Columns whose cells are lists of numbers, as a weekly model takes and gives them."""

from contextlib import suppress
from typing import Any

import numpy as np
import orjson
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shelfcast.columns.values import TEXT, CellError, numbers

MAX_LENGTH = 10_000
LIST = pa.list_(pa.float64())
NOT_A_LIST = "is not a list of numbers. Write it like [3, 0, 5], or leave it empty"


def padded(column: pd.Series, width: int, ahead: bool) -> np.ndarray:
    """`float64[rows, width]`: each list's last numbers, with NaN in front, or if `ahead` its first, with NaN behind."""
    lists = _lists(column)
    lengths = lists.value_lengths().fill_null(0).to_numpy()
    values = lists.flatten().to_numpy(zero_copy_only=False)
    rows = np.repeat(np.arange(len(lists), dtype=np.int32), lengths)
    if (too_long := lengths > MAX_LENGTH).any():
        raise CellError(column, int(too_long.argmax()), f"is longer than the limit of {MAX_LENGTH:,} weeks. Shorten it")
    if (infinite := np.isinf(values)).any():
        raise CellError(column, rows[infinite.argmax()], NOT_A_LIST)
    ends = np.cumsum(lengths)
    places = np.arange(len(values)) - (ends - lengths if ahead else ends - width)[rows]
    kept = (places >= 0) & (places < width)
    table = np.full((len(lists), width), np.nan)
    table[rows[kept], places[kept]] = values[kept]
    return table


def as_lists(table: np.ndarray) -> pd.arrays.ArrowExtensionArray:
    """A list for each row, with None for NaN."""
    values = pa.array(table.ravel().astype(np.float64), from_pandas=True)
    ends = np.arange(len(table) + 1, dtype=np.int32) * table.shape[1]
    return pd.arrays.ArrowExtensionArray(pa.ListArray.from_arrays(ends, values))


def lists_as_json(frame: pd.DataFrame) -> pd.DataFrame:
    """For files and tables that have no lists."""

    def spelled(column: pd.Series) -> pd.Series:
        lists = _arrow(column)
        cells = pa.ListArray.from_arrays(lists.offsets, lists.values.cast(pa.string()).fill_null("null"))
        joined = pc.binary_join_element_wise("[", pc.binary_join(cells, ","), "]", "")
        return pd.Series(pd.array(joined.cast(TEXT), "str"), column.index)

    return frame.assign(
        **{str(name): spelled(column) for name, column in frame.items() if column.dtype == pd.ArrowDtype(LIST)}
    )


def _lists(column: pd.Series) -> pa.ListArray:
    with suppress(pa.ArrowException, OverflowError, UnicodeError):
        given = _arrow(column)
        if given.null_count == len(given):
            return pa.nulls(len(given), LIST)
        if pa.types.is_nested(given.type) and not pa.types.is_string(getattr(given.type, "value_type", pa.string())):
            return given.cast(LIST)
    cells = [_cell(column, position, cell) for position, cell in enumerate(column)]
    return pa.array(cells, LIST)


def _cell(column: pd.Series, position: int, cell: Any) -> np.ndarray | None:
    try:
        if isinstance(cell, str):
            # An imported list is stored by the rule for text, as "3, , 5".
            cell = cell.split(", ") if ", " in cell and "[" not in cell else orjson.loads(cell.strip() or "null")
        if not pd.api.types.is_list_like(cell) and pd.isna(cell):
            return None
        if pd.api.types.is_list_like(cell) and not isinstance(cell, dict | set):
            cell = list(cell)
            is_plain = set(map(type, cell)) <= {int, float, bool, type(None)}
            if is_plain:
                return np.array(cell, np.float64)
            if not any(map(pd.api.types.is_list_like, cell)):
                return numbers(pd.Series(cell, dtype=object))
    except ValueError, OverflowError, CellError:
        pass
    raise CellError(column, position, NOT_A_LIST)


def _arrow(column: pd.Series) -> pa.Array:
    return pa.table([pa.array(column, from_pandas=True)], ["cells"])[0].combine_chunks()
