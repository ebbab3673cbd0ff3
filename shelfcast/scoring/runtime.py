"""Packs prepared columns into tensors, and runs them through ONNX Runtime in batches side by side."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import onnxruntime
import pyarrow as pa
import pyarrow.compute as pc

# The variable that `shelfcast/__init__.py` sets covers neither Windows nor a program that imported the runtime first.
onnxruntime.disable_telemetry_events()

Prepared = Mapping[str, Any]
"""One row-aligned array for each input: numbers or embeddings from numpy, text from Arrow."""

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# Batches that stay in the processor's cache are the fastest.
BATCH_ROWS = 2200
SERIES_BATCH_ROWS = 256
BATCH_BYTES = 40_000

_WAVE = 64 * CORES
_NOTHING, _ROW_END = pa.scalar("", pa.large_string()), pa.scalar("\0", pa.large_string())


def take_rows(prepared: Prepared, rows: np.ndarray) -> dict[str, Any]:
    return {name: array.take(rows) if isinstance(array, pa.Array) else array[rows] for name, array in prepared.items()}


def open_session(graph: bytes, threads: int = 1) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # text batches never repeat a shape
    options.log_severity_level = 4  # failures arrive as exceptions
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


@dataclass(frozen=True)
class _Bytes:
    """Each row's UTF-8 and then a 0 byte. Slices by row."""

    content: np.ndarray
    offsets: np.ndarray

    @classmethod
    def pack(cls, texts: pa.Array) -> _Bytes:
        _, offsets, content = pc.binary_join_element_wise(texts, _NOTHING, _ROW_END).buffers()
        return cls(np.frombuffer(content, np.uint8), np.frombuffer(offsets, np.int64, len(texts) + 1))

    def __getitem__(self, rows: slice) -> np.ndarray:
        return self.content[self.offsets[rows.start] : self.offsets[rows.stop]]


def run_batches(
    session: onnxruntime.InferenceSession, outputs: Sequence[str], prepared: Prepared, rows: int = BATCH_ROWS
) -> Iterator[list[np.ndarray]]:
    """The outputs for each batch, in the rows' order."""
    count = len(next(iter(prepared.values())))
    packed = {name: _Bytes.pack(array) if isinstance(array, pa.Array) else array for name, array in prepared.items()}

    def run(bounds: tuple[int, int]) -> list[np.ndarray]:
        batch = slice(*bounds)
        return session.run(outputs, {name: array[batch] for name, array in packed.items()})

    batches = [(0, 1)] if count == 1 else list(pairwise(_batch_bounds(packed, count, rows)))
    if len(batches) == 1:
        yield run(batches[0])
        return
    for first in range(0, len(batches), _WAVE):  # so that outputs do not pile up before a slower reader
        yield from _workers(os.getpid()).map(run, batches[first : first + _WAVE])


def _batch_bounds(packed: Mapping[str, Any], count: int, rows: int) -> list[int]:
    load = (np.arange(count) + 0.5) / rows
    for array in packed.values():
        if isinstance(array, _Bytes):
            load += array.offsets[:-1] / BATCH_BYTES
    # Of equal size, and a multiple of the cores, so that none waits for the last.
    batches = CORES * math.ceil(load[-1] / CORES) if load[-1] > 0.5 else 1
    return sorted({*np.searchsorted(load, np.arange(batches) * load[-1] / batches).tolist(), count})


@cache
def _workers(process: int) -> ThreadPoolExecutor:
    """One pool for each process: threads do not survive a fork."""
    return ThreadPoolExecutor(CORES, thread_name_prefix=f"shelfcast-{process}")
