"""A model file, opened for scoring."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from onnxruntime import InferenceSession
from onnxruntime.capi import onnxruntime_pybind11_state as failures

from shelfcast.columns.lists import as_lists
from shelfcast.errors import InputError
from shelfcast.scoring.inputs import find_column, prepare_columns, with_photo_flags
from shelfcast.scoring.manifest import Input, Manifest, read_manifest
from shelfcast.scoring.runtime import BATCH_ROWS, SERIES_BATCH_ROWS, Prepared, open_session, run_batches
from shelfcast.scoring.series_columns import LOCATION
from shelfcast.store import versions as store
from shelfcast.tasks import TASKS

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
        self._by_week = TASKS[self.manifest.task].by_week
        self.keys = [
            self.manifest.id,
            *(spec.column for spec in self.manifest.inputs if self._by_week and spec.name == LOCATION),
        ]
        """The columns that name a row."""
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
        """The `keys` that `frame` has, and then the answers. Relative photo paths start at `photo_folder`."""
        prepared = self.prepare(frame, photo_folder)
        if self._by_week:
            answers = pd.DataFrame({name: as_lists(own) for name, own in self.answer(prepared).items()}, frame.index)
        else:
            answers = pd.DataFrame(self._run(prepared).T, frame.index, self._columns, copy=False)
        for key in reversed(self.keys):
            if (column := find_column(frame, key)) is not None:
                answers.insert(0, key, frame[column].array, allow_duplicates=True)
        if embedding and self._photo:
            answers["embedding"] = list(prepared[self._photo.name])
        return answers

    def prepare(
        self, frame: pd.DataFrame, photo_folder: Path | str = Path(), inputs: Sequence[Input] | None = None
    ) -> dict[str, Any]:
        """One array for each input, or for those given. A photo is prepared as its embedding."""
        embedder = self._embedder
        embed = None if embedder is None else lambda photos: embedder.embed(photos, Path(photo_folder))
        return prepare_columns(frame, self.manifest.inputs if inputs is None else inputs, embed)

    def answer(self, prepared: Prepared, batch_rows: int | None = None) -> dict[str, np.ndarray]:
        return dict(zip(self.manifest.outputs, self._run(prepared, batch_rows), strict=True))

    def _run(self, prepared: Prepared, batch_rows: int | None = None) -> np.ndarray:
        """`float64[outputs, rows]`, or `[outputs, rows, weeks]`."""
        batch_rows = batch_rows or (SERIES_BATCH_ROWS if self._by_week else BATCH_ROWS)
        if not len(next(iter(prepared.values()))):
            return np.empty((len(self._columns), 0, *[self.manifest.weeks or 0] * self._by_week))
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
