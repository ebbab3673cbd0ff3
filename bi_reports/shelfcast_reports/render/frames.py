"""The rows behind the page, as compressed blocks that the browser unpacks only when it needs them."""

import base64
import gzip
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import orjson
import pandas as pd

from shelfcast_reports.parts import FILTERS

SHARD = 500
"""The products whose details share a block."""
ALWAYS = ("id", "source", *FILTERS)


class Frames:
    """Gathers the columns that parts ask for. Rows that several parts share are stored once."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._wanted: dict[int, tuple[str, pd.DataFrame, set[str]]] = {}

    def name(self, rows: pd.DataFrame, keys: Iterable[str | None]) -> str:
        name, _, wanted = self._wanted.setdefault(id(rows), (f"{self._prefix}{len(self._wanted)}", rows, set()))
        wanted.update(key for key in (*keys, *ALWAYS) if key is not None and key in rows)
        return name

    def whole(self) -> Iterator[tuple[str, Any]]:
        for name, rows, keys in self._wanted.values():
            yield name, columns_of(rows[sorted(keys)])

    def by_product(self, ids: pd.Index) -> Iterator[tuple[str, Any]]:
        """A block for each run of `ids`, with those products' rows of every frame."""
        firsts = np.arange(0, len(ids) + SHARD, SHARD)
        shards: list[dict[str, Any]] = [{} for _ in firsts[1:]]
        for name, rows, keys in self._wanted.values():
            places = ids.get_indexer(rows["id"])
            order = np.argsort(places, kind="stable")
            columns, edges = columns_of(rows[sorted(keys)].iloc[order]), np.searchsorted(places[order], firsts)
            for shard, start, end in zip(shards, edges, edges[1:], strict=False):
                shard[name] = {key: cells[start:end] for key, cells in columns.items()}
        return ((f"{self._prefix}s{number}", shard) for number, shard in enumerate(shards))


def columns_of(rows: pd.DataFrame) -> dict[str, Any]:
    """Cells as JSON takes them. Dates are milliseconds, and what is missing becomes null."""
    columns = {}
    for key, cells in rows.items():
        if cells.dtype.kind == "M":
            cells = (cells.dt.normalize() - np.datetime64(0, "s")).dt.total_seconds() * 1000
        if cells.dtype.kind in "biuf":
            columns[str(key)] = np.ascontiguousarray(cells.to_numpy(float, na_value=np.nan).round(4))
        else:
            columns[str(key)] = cells.to_numpy(object, na_value=None).tolist()
    return columns


def pack(blocks: Iterable[tuple[str, Any]]) -> dict[str, str]:
    def packed(content: Any) -> str:
        text = orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY)
        return base64.b64encode(gzip.compress(text, compresslevel=4, mtime=0)).decode()

    with ThreadPoolExecutor() as pool:
        pending = {name: pool.submit(packed, content) for name, content in blocks}
    return {name: block.result() for name, block in pending.items()}
