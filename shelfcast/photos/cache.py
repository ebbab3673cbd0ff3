"""Embeddings kept on disk, so that each photo is computed once.

An entry is one small file that ends in a checksum. One that is torn, damaged or being written reads as absent, so
the cache needs no lock and no repair. It only saves time: a disk that refuses it changes no answer.
"""

import hashlib
import os
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

ENTRIES_PER_SHELF = 256
"""Entries fall evenly on 4,096 shelves, so the cache holds about a million."""


def cache_folder() -> Path:
    return Path(os.environ.get("SHELFCAST_CACHE") or user_cache_path("shelfcast")) / "embeddings"


@dataclass(frozen=True)
class Entry:
    path: Path

    @classmethod
    def of(cls, photo: bytes, encoder: str, folder: Path) -> Entry:
        """The place for a photo's embedding. `encoder` identifies the decoding and the network."""
        key = hashlib.sha256(encoder.encode() + hashlib.sha256(photo).digest()).hexdigest()
        return cls(folder / key[:3] / key[3:])

    def read(self) -> np.ndarray | None:
        try:
            stored = self.path.read_bytes()
        except OSError:
            return None
        if stored != self._sealed(stored[:-4]):
            return None
        with suppress(OSError):
            os.utime(self.path)
        return np.frombuffer(stored[:-4], "<f4")

    def write(self, embedding: np.ndarray) -> None:
        shelf = self.path.parent
        shelf.mkdir(parents=True, exist_ok=True)
        self.path.write_bytes(self._sealed(embedding.astype("<f4").tobytes()))
        entries = list(shelf.iterdir())
        if len(entries) > ENTRIES_PER_SHELF:
            with suppress(FileNotFoundError):  # another process is clearing the same shelf
                for unused in sorted(entries, key=os.path.getmtime)[:-ENTRIES_PER_SHELF]:
                    unused.unlink()

    def _sealed(self, vector: bytes) -> bytes:
        return vector + zlib.crc32(self.path.name.encode() + vector).to_bytes(4)
