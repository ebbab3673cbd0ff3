"""Fits the front of the graph to a dataset, and runs it for the learners' features."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from exporter.features import Features, compute_features
from exporter.front import Front, fit_front
from exporter.photo import PhotoEncoder, photo_encoder
from shelfcast.columns import prepare_columns, with_photo_flags
from shelfcast.dataset import Dataset
from shelfcast.embeddings import Embedder
from shelfcast.errors import InputError
from shelfcast.labels import week_columns
from shelfcast.manifest import Input
from shelfcast.runtime import Prepared, take_rows
from shelfcast.values import CellError
from trainer.interplay import telling_pairs
from trainer.seasons import NOTES, date_uses
from trainer.target import Target


@dataclass(frozen=True)
class Encoded:
    inputs: tuple[Input, ...]
    """Those of the learners, then the head's."""
    for_head: dict[str, Input]
    prepared: Prepared
    photos: PhotoEncoder | None
    front: Front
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
    dataset: Dataset, inputs: tuple[Input, ...], target: Target, progress: Callable[[str, float], None]
) -> Encoded:
    for_head = _head_inputs(dataset, inputs)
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

    fit = partial(fit_front, inputs, prepared, uses, sequences=dataset.settings.method == "gru")
    features = compute_features(front := fit(), prepared)
    if pairs := telling_pairs(features, target):
        del features  # or both would be held at once
        features = compute_features(front := fit(crossed=pairs), prepared)
        names = [spec.name for spec in inputs if spec.kind == "number"]
        notes += [f'The model also reads "{names[first]}" and "{names[second]}" together.' for first, second in pairs]
    return Encoded(every_input, for_head, prepared, encoder, front, features, tuple(notes))


def _head_inputs(dataset: Dataset, features: tuple[Input, ...]) -> dict[str, Input]:
    """By the name of their signal. No learner sees the buy: it would learn to repeat the buyer."""
    settings = dataset.settings
    if settings.task != "sell_through":
        return {}
    inputs = {"buy": Input(name="buy", column=settings.buy or "buy", kind="number", optional=True)}
    for week, name in enumerate(week_columns(settings), 1):
        inputs[f"week {week}"] = Input(name=name, column=name, kind="number", optional=True)
    if column := settings.compare_within:
        numeric = dataset.rows[column].dtype.kind in "biuf"
        apart = Input(name=f"{column} (peers)", column=column, kind="category", numeric=numeric)
        same = (spec for spec in features if spec.column == column and spec.kind == "category" and not spec.key)
        inputs["peers"] = next(same, apart)
    return inputs
