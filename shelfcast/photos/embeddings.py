"""A column of photos as the backbone's embeddings: each photo once, on every core."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd

from shelfcast.errors import InputError
from shelfcast.photos import decoding
from shelfcast.photos.cache import Entry, cache_folder
from shelfcast.photos.decoding import Photo, UnusablePhoto
from shelfcast.scoring.manifest import Embedding
from shelfcast.scoring.runtime import CORES, open_session

log = logging.getLogger(__name__)

DECODING = 1
"""Part of each cache key. Raise it whenever a photo would decode to other pixels."""
TOO_MANY_UNUSABLE = 10
"""From this many on, a majority of unusable photos means a wrong folder and not a few gaps."""
NAMED_IN_MESSAGES = 5
MAX_THREADS = 16
"""Each may hold a photo at the pixel limit."""


class Embedder:
    """Runs a graph from pixels to embedding. Any number of threads may share one."""

    def __init__(self, graph: bytes, embedding: Embedding) -> None:
        self._graph = graph
        self._embedding = embedding
        self._session: onnxruntime.InferenceSession | None = None
        self._starting = threading.Lock()
        self._cache_failed = False

    def embed(
        self, series: pd.Series, folder: Path, progress: Callable[[float], None] = lambda share: None
    ) -> np.ndarray:
        """`float32[rows, width]`, with NaN in the rows that have no usable photo."""
        rows_of: dict[Photo, list[int]] = {}
        for row, cell in enumerate(series):
            if photo := decoding.photo_in(cell):
                rows_of.setdefault(photo, []).append(row)

        embeddings = np.full((len(series), self._embedding.width), np.nan, np.float32)
        unusable: list[str] = []
        cache = cache_folder()
        pool = ThreadPoolExecutor(min(CORES, MAX_THREADS))
        try:
            outcomes = pool.map(lambda photo: self._embedding_or_fault(photo, folder, cache), rows_of)
            for done, ((photo, rows), outcome) in enumerate(zip(rows_of.items(), outcomes, strict=True), start=1):
                if isinstance(outcome, str):
                    unusable.append(f"{_name(photo, series.index[rows[0]])} ({outcome})")
                else:
                    embeddings[rows] = outcome
                progress(done / len(rows_of))
        finally:
            pool.shutdown(cancel_futures=True)  # Ctrl-C must not wait for the rest of the catalog
        if unusable:
            has_paths = any(isinstance(photo, str) for photo in rows_of)
            _tell_of(unusable, len(rows_of), str(series.name), folder if has_paths else None)
        return embeddings

    def _embedding_or_fault(self, photo: Photo, folder: Path, cache: Path) -> np.ndarray | str:
        try:
            content = decoding.read(photo, folder)
            entry = Entry.of(content, f"{self._embedding.digest}/{DECODING}", cache)
            if (embedding := entry.read()) is None:
                embedding = self._run(np.asarray(decoding.picture(content)))
                self._keep(entry, embedding, cache)
        except UnusablePhoto as fault:
            return str(fault)
        return embedding

    def _run(self, pixels: np.ndarray) -> np.ndarray:
        # One photo a call and one thread a photo: no answer can then depend on its batch or on the number of cores.
        with self._starting:
            if self._session is None:
                self._session = open_session(self._graph)
        return self._session.run(None, {self._session.get_inputs()[0].name: pixels[np.newaxis]})[0][0]

    def _keep(self, entry: Entry, embedding: np.ndarray, cache: Path) -> None:
        try:
            entry.write(embedding)
        except OSError as error:
            if not self._cache_failed:
                self._cache_failed = True
                log.warning(
                    f"Cannot write to {cache} ({error.strerror}), so photos will be computed again next time. "
                    "Set SHELFCAST_CACHE to a folder with room."
                )


def _name(photo: Photo, row: object) -> str:
    if isinstance(photo, bytes) or "://" in photo:  # an address may carry a password
        return f"row {row}"
    return repr(photo if len(photo) <= 200 else f"{photo[:200]}...")


def _tell_of(unusable: list[str], total: int, column: str, folder: Path | None) -> None:
    named = ", ".join(unusable[:NAMED_IN_MESSAGES])
    if (unnamed := len(unusable) - NAMED_IN_MESSAGES) > 0:
        named += f" and {unnamed:,} more"
    problem = f'column "{column}": {len(unusable):,} of {total:,} photos are missing or broken: {named}.'
    if folder:
        problem += f" Paths start from {folder.resolve()}."
    if len(unusable) >= TOO_MANY_UNUSABLE and len(unusable) > total / 2:
        raise InputError(f"{problem} Supply the photos, correct the column, or empty those cells.")
    log.warning(f"{problem} Their rows go without a photo.")
