"""Joins the weekly model's parts into one ONNX file, checks it, and makes its golden rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import spox

from shelfcast.data.dataset import Dataset
from shelfcast.scoring import series_columns as columns
from shelfcast.scoring.manifest import SERIES_FORMAT, Input, Manifest, Provenance
from shelfcast.scoring.model import Model
from shelfcast.store import golden
from shelfcast_exporter.arrays import Array, beside
from shelfcast_exporter.compose import compose
from shelfcast_exporter.encoders.series.calendar import week_number
from shelfcast_exporter.encoders.series.encoder import SeriesEncoder, SeriesFeatures
from shelfcast_exporter.encoders.series.history import WINDOW, YEAR
from shelfcast_exporter.golden_rows import golden_rows
from shelfcast_exporter.heads.weekly import RECENT, SCALE, WeeklyHead
from shelfcast_trainer.weekly.cold_start import ColdStart
from shelfcast_trainer.weekly.keys import Key
from shelfcast_trainer.weekly.learners import Fitted


def series_inputs(encoder: SeriesEncoder) -> list[Input]:
    def series(name: str, ahead: bool = False) -> Input:
        width = encoder.weeks if ahead else WINDOW
        return Input(name=name, column=name, kind="series", optional=name != columns.UNITS, ahead=ahead, width=width)

    first_week = columns.FIRST_WEEK
    inputs = [Input(name=first_week, column=first_week, kind="date", optional=True, today_if_missing=True)]
    inputs += [series(columns.UNITS), series(columns.OUT_OF_STOCK)]
    for name in [*[columns.PRICES] * encoder.has_prices, *encoder.drivers]:
        inputs += [series(columns.past(name)), series(columns.planned(name), ahead=True)]
    return inputs


def signals_of(learners: Sequence[Fitted], features: SeriesFeatures[np.ndarray]) -> dict[str, np.ndarray]:
    own = {name: signal for learner in learners for name, signal in learner.predict(features).items()}
    return {SCALE: features.scale, RECENT: features.recent, **own}


@dataclass(frozen=True)
class WeeklyModel:
    keys: Sequence[Key]
    cold_start: ColdStart
    encoder: SeriesEncoder
    learners: Sequence[Fitted]
    head: WeeklyHead

    @property
    def inputs(self) -> tuple[Input, ...]:
        described = self.cold_start.encoded.inputs if self.cold_start.encoded else ()
        keys = [key.spec for key in self.keys if key.spec]
        return tuple(dict.fromkeys([*keys[:2], *series_inputs(self.encoder), *keys, *described]))

    def export(self, dataset: Dataset, version: str, sample: SeriesFeatures[np.ndarray]) -> bytes:
        assert dataset.series is not None
        encoded = self.cold_start.encoded
        arguments = {spec.name: _argument(spec) for spec in self.inputs}
        arguments |= encoded.preprocessor.arguments if encoded else {}
        given = {name: Array(var) for name, var in arguments.items()}
        only_location = given[columns.FIRST_WEEK].filled().reshape(-1, 1) * 0 + 1
        codes = [key.fragment(arguments[key.spec.name]) if key.spec else only_location for key in self.keys]
        # Enough of the tables to forecast from any week of the last year, as a replay of orders does.
        encoder = self.encoder.since(week_number(dataset.series.first_week) - WINDOW - YEAR)
        features = encoder.encode(given, beside(codes), self.cold_start.fragment(codes[1]))
        signals = {SCALE: features.scale, RECENT: features.recent}
        for learner in self.learners:
            signals |= learner.fragment(features, sample)
        answers = self.head.answers(signals)
        manifest = Manifest(
            format=SERIES_FORMAT,
            model=dataset.name,
            version=version,
            task=dataset.settings.task,
            id=dataset.id,
            inputs=self.inputs,
            outputs=tuple(answers),
            embedding=encoded.photos.embedding if encoded and encoded.photos else None,
            weeks=encoder.weeks,
            service_level=dataset.settings.service_level,
            provenance=Provenance.now(len(dataset.series), self.head.weights),
        )
        return compose(arguments, answers, manifest, encoded.photos.graph if encoded and encoded.photos else None)


def _argument(spec: Input) -> spox.Var:
    tensors = {"series": (np.float64, ("rows", None)), "date": (np.float64, ("rows",))}
    return spox.argument(spox.Tensor(*tensors.get(spec.kind, (np.uint8, (None,)))))


def golden_record(model: Model, prepared: Mapping[str, Any]) -> dict[str, Any]:
    """Made-up series of several lengths, beside made-up products."""
    random, inputs = np.random.default_rng(0), model.manifest.inputs
    unnamed = {spec.name: pa.array([], pa.large_string()) for spec in inputs if spec.column in model.keys}
    # A column that is both a number and a group gets its cells as a number.
    plain = sorted((spec for spec in inputs if spec.kind != "series"), key=lambda spec: spec.kind == "category")
    rows = golden_rows(plain, {**prepared, **unnamed})
    for place, row in enumerate(rows):
        row[columns.FIRST_WEEK] = str(np.datetime64(int(prepared[columns.FIRST_WEEK][0]), "D"))
        length = (len(rows) - 1 - place) ** 2
        for spec in (spec for spec in inputs if spec.kind == "series"):
            count = min(length, spec.width or 0) if spec.ahead else length
            is_price = spec.name.endswith(columns.PRICES)
            cells = random.choice([9.99, 9.99, 7.5], count) if is_price else random.poisson(0.2, count)
            row[spec.column] = (random.poisson(3 * place + 1, count) if spec.name == columns.UNITS else cells).tolist()
    return golden.record(model, rows)
