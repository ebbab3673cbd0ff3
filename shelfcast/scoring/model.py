"""A model file, opened for scoring."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from onnxruntime import InferenceSession
from onnxruntime.capi import onnxruntime_pybind11_state as failures

from shelfcast.errors import InputError
from shelfcast.scoring.inputs import find_column, prepare_columns, with_photo_flags
from shelfcast.scoring.manifest import Input, Manifest, read_manifest
from shelfcast.scoring.runtime import BATCH_ROWS, Prepared, open_session, run_batches
from shelfcast.store import versions as store

if TYPE_CHECKING:
    from shelfcast.photos.embeddings import Embedder

_UNREADABLE = (failures.InvalidProtobuf, failures.InvalidGraph, failures.InvalidArgument, failures.Fail)


class Model:
    """Scores DataFrames. Any number of threads may share one."""

    def __init__(self, content: bytes, origin: str = "The model", threads: int = 1) -> None:
        try:
            self._session = open_session(content, threads)
        except _UNREADABLE:
            raise InputError(f"{origin} is damaged, or is no ONNX file. Copy it again, or train anew.") from None
        self.manifest: Manifest = read_manifest(self._session.get_modelmeta().custom_metadata_map, origin)
        self._columns = pd.Index(self.manifest.outputs)
        self._embedder: Embedder | None = None
        self._photo = next((spec for spec in self.manifest.inputs if spec.kind == "photo"), None)
        if self._photo:
            self._embedder, self._session = _cut_at_embedding(content, self.manifest, self._photo, threads)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Model:
        file = Path(path)
        if file.is_dir():
            file = (store.live_folder(file) or file) / "model.onnx"
        if not file.is_file():
            raise InputError(f"There is no model at {path}. Name a .onnx file or a model's folder, or train one first.")
        return cls(file.read_bytes(), str(file))

    def score(self, frame: pd.DataFrame, photo_folder: Path | str = Path(), embedding: bool = False) -> pd.DataFrame:
        """The id column, if `frame` has it, and then the answers. Relative photo paths start at `photo_folder`."""
        prepared = self.prepare(frame, photo_folder)
        answers = pd.DataFrame(self._run(prepared).T, frame.index, self._columns, copy=False)
        if (id_column := find_column(frame, self.manifest.id)) is not None:
            answers.insert(0, self.manifest.id, frame[id_column].array, allow_duplicates=True)
        if embedding and self._photo:
            answers["embedding"] = list(prepared[self._photo.name])
        return answers

    def prepare(self, frame: pd.DataFrame, photo_folder: Path | str = Path()) -> dict[str, Any]:
        """One array for each input. A photo is prepared as its embedding."""
        embedder = self._embedder
        embed = None if embedder is None else lambda photos: embedder.embed(photos, Path(photo_folder))
        return prepare_columns(frame, self.manifest.inputs, embed)

    def answer(self, prepared: Prepared, batch_rows: int = BATCH_ROWS) -> dict[str, np.ndarray]:
        return dict(zip(self.manifest.outputs, self._run(prepared, batch_rows), strict=True))

    def _run(self, prepared: Prepared, batch_rows: int = BATCH_ROWS) -> np.ndarray:
        """`float64[outputs, rows]`."""
        if not len(next(iter(prepared.values()))):
            return np.empty((len(self._columns), 0))
        if self._photo and self.manifest.embedding:
            prepared = with_photo_flags(prepared, [self._photo])
            prepared[self.manifest.embedding.name] = prepared.pop(self._photo.name)
        return np.concatenate(list(run_batches(self._session, self.manifest.outputs, prepared, batch_rows)), axis=1)


def _cut_at_embedding(
    content: bytes, manifest: Manifest, photo: Input, threads: int
) -> tuple[Embedder, InferenceSession]:
    """The backbone and the rest, apart, so that a photo's embedding can be cached."""
    import onnx.utils

    from shelfcast.photos.embeddings import Embedder

    assert manifest.embedding
    parts = onnx.utils.Extractor(onnx.load_from_string(content))
    backbone = parts.extract_model([photo.name], [manifest.embedding.name])
    others = [spec.flag or spec.name for spec in manifest.inputs]
    rest = parts.extract_model([*others, manifest.embedding.name], list(manifest.outputs))
    return Embedder(backbone.SerializeToString(), manifest.embedding), open_session(rest.SerializeToString(), threads)
