"""Fits the preprocessor to a dataset, and runs it for the learners' features."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from shelfcast.columns.values import CellError
from shelfcast.data.dataset import Dataset
from shelfcast.errors import InputError
from shelfcast.photos.embeddings import Embedder
from shelfcast.scoring.inputs import prepare_columns, with_photo_flags
from shelfcast.scoring.manifest import Input
from shelfcast.scoring.runtime import Prepared, take_rows
from shelfcast_exporter.encoders.photo import PhotoEncoder, photo_encoder
from shelfcast_exporter.features import Features, compute_features
from shelfcast_exporter.preprocessor import Preprocessor, fit_preprocessor
from shelfcast_trainer.features.interactions import find_interactions
from shelfcast_trainer.features.seasons import NOTES, date_uses
from shelfcast_trainer.learners.target import Target


@dataclass(frozen=True)
class Encoded:
    inputs: tuple[Input, ...]
    """Those of the learners, then the head's."""
    for_head: dict[str, Input]
    prepared: Prepared
    photos: PhotoEncoder | None
    preprocessor: Preprocessor
    features: Features
    notes: tuple[str, ...]

    @property
    def flag(self) -> str | None:
        return next((spec.flag for spec in self.inputs if spec.flag), None)

    @property
    def has_photo(self) -> np.ndarray:
        return self.prepared[self.flag] if self.flag else np.zeros(len(self.features), bool)

    def signals(self, rows: np.ndarray) -> Prepared:
        """What the head reads of those rows, besides the learners' forecasts."""
        of_rows = take_rows({signal: self.prepared[spec.name] for signal, spec in self.for_head.items()}, rows)
        return {"novelty": self.features.novelty[rows], **of_rows}


def encode(
    dataset: Dataset,
    inputs: tuple[Input, ...],
    for_head: dict[str, Input],
    target: Target,
    progress: Callable[[str, float], None],
) -> Encoded:
    every_input = tuple(dict.fromkeys([*inputs, *for_head.values()]))
    has_photos = any(spec.kind == "photo" for spec in inputs)
    encoder = photo_encoder(dataset.settings.backbone, dataset.folder) if has_photos else None

    def embed(photos: pd.Series) -> np.ndarray:
        assert encoder
        embedder = Embedder(encoder.graph.SerializeToString(), encoder.embedding)
        return embedder.embed(photos, dataset.folder, lambda share: progress("reading photos", 0.2 * share))

    try:
        prepared = with_photo_flags(prepare_columns(dataset.rows.set_axis(dataset.ids), every_input, embed), inputs)
    except CellError as error:
        raise InputError(f"models.{dataset.name}: {error}") from None
    progress("reading columns", 0.2)
    uses = date_uses(inputs, prepared, target, dataset.launch_column or dataset.settings.time)
    notes = [NOTES[use].format(name) for name, use in uses.items() if use in NOTES]

    fit = partial(fit_preprocessor, inputs, prepared, uses, sequences=dataset.settings.method == "gru")
    features = compute_features(preprocessor := fit(), prepared)
    if pairs := find_interactions(features, target):
        del features  # or both would be held at once
        features = compute_features(preprocessor := fit(crossed=pairs), prepared)
        names = [spec.name for spec in inputs if spec.kind == "number"]
        notes += [f'The model also reads "{names[first]}" and "{names[second]}" together.' for first, second in pairs]
    return Encoded(every_input, for_head, prepared, encoder, preprocessor, features, tuple(notes))
