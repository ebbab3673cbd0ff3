"""From a dataset to a checked ONNX file: encode, try the learners, blend, calibrate, export."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from importlib.metadata import version as installed_version
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from exporter.check import check_export
from exporter.compose import compose, head_answers
from exporter.features import Features, compute_features
from exporter.front import Front, fit_front
from exporter.graph import argument, spread_rows
from exporter.made_up_rows import made_up_rows
from exporter.photo import PhotoEncoder, photo_encoder
from shelfcast import golden
from shelfcast.columns import prepare_columns
from shelfcast.dataset import Dataset
from shelfcast.embeddings import Embedder
from shelfcast.errors import InputError
from shelfcast.manifest import Input, Manifest, Provenance
from shelfcast.model import Model
from shelfcast.runtime import Prepared, take_rows
from shelfcast.validation import Entry, Validation
from shelfcast.values import CellError
from trainer import amounts, calibration, evaluation, splits, tasks
from trainer.blend import Blend, Weights, choose_weights
from trainer.linear import Linear
from trainer.plan import make_plan
from trainer.seasons import NOTES, date_uses
from trainer.target import Target
from trainer.tasks import Held, Verdict
from trainer.trials import Trials, hold_trials

Progress = Callable[[str, float], None]
"""Hears each step's name, and the share of the work that is done."""

CHECKED_ROWS = 200
_DONE_BEFORE = {"linear": 0.25, "mlp": 0.3, "gru": 0.3, "trees": 0.6, "photos": 0.75}


@dataclass(frozen=True)
class Trained:
    onnx: bytes
    golden: dict[str, Any]
    validation: Validation
    holdout: pd.DataFrame


@dataclass(frozen=True)
class _Encoded:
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

    def signals(self, rows: np.ndarray, location: np.ndarray, doubt: np.ndarray) -> Prepared:
        of_rows = take_rows({signal: self.prepared[spec.name] for signal, spec in self.for_head.items()}, rows)
        return {"location": location, "doubt": doubt, "novelty": self.features.novelty[rows], **of_rows}


def train(dataset: Dataset, inputs: Sequence[Input], version: str, progress: Progress) -> Trained:
    with threadpool_limits(1):  # folds run side by side instead, which is faster and repeatable
        return _train(dataset, tuple(inputs), version, progress)


def _train(dataset: Dataset, inputs: tuple[Input, ...], version: str, progress: Progress) -> Trained:
    settings, target = dataset.settings, tasks.make_target(dataset)
    encoded = _encode(dataset, inputs, target, progress)
    features, has_photo = encoded.features, encoded.has_photo
    plan = make_plan(features, target, settings)
    split = splits.split(dataset, target.buckets, plan.folds)
    trials = hold_trials(features, target, split, plan, settings, lambda step: progress(step, _DONE_BEFORE[step]))

    progress("final model", 0.8)
    rows, held_target = split.held, trials.target.take(split.held)
    learners = () if settings.inputs == "photo" else plan.learners
    weights = choose_weights(
        trials, held_target, learners, has_photo[rows], tasks.loss_judge(dataset, rows, held_target)
    )
    blend = Blend.fit(weights, trials, features)

    progress("ranges", 0.9)
    location = weights.location(trials.constant, trials.forecasts, has_photo[rows])
    doubt, doubts = None, np.zeros((len(rows), 1), np.float32)
    if not target.is_rating:
        doubt, doubts = calibration.fit_doubt(features.without_photo().take(rows), held_target, location)
    held = Held(split, held_target, encoded.signals(rows, location, doubts), trials.constant)
    verdict = _judge(dataset, encoded, trials, held)
    validation = _validation(dataset, encoded, trials, weights, held, verdict)

    progress("export", 0.95)
    content = _export(dataset, version, encoded, blend, doubt, verdict)
    made_up = made_up_rows(encoded.inputs, encoded.prepared)
    return Trained(content, golden.record(Model(content), made_up), validation, verdict.holdout)


def _encode(dataset: Dataset, inputs: tuple[Input, ...], target: Target, progress: Progress) -> _Encoded:
    for_head = tasks.head_inputs(dataset, inputs)
    every_input = tuple(dict.fromkeys([*inputs, *for_head.values()]))
    photo = next((spec for spec in inputs if spec.kind == "photo"), None)
    encoder = photo_encoder(dataset.settings.backbone, dataset.folder) if photo else None

    def embed(photos: pd.Series) -> np.ndarray:
        assert encoder
        embedder = Embedder(encoder.graph.SerializeToString(), encoder.embedding)
        return embedder.embed(photos, dataset.folder, lambda share: progress("reading photos", 0.2 * share))

    try:
        prepared = prepare_columns(dataset.rows.set_axis(dataset.ids), every_input, embed)
    except CellError as error:
        raise InputError(f"models.{dataset.name}: {error}") from None
    if photo:
        prepared[str(photo.flag)] = ~np.isnan(prepared[photo.name][:, 0])
    progress("reading columns", 0.2)
    uses = date_uses(inputs, prepared, target, dataset.launch_column or dataset.settings.time)
    front = fit_front(inputs, prepared, uses, sequences=dataset.settings.method == "gru")
    notes = tuple(NOTES[use].format(name) for name, use in uses.items() if use in NOTES)
    return _Encoded(every_input, for_head, prepared, encoder, front, compute_features(front, prepared), notes)


def _judge(dataset: Dataset, encoded: _Encoded, trials: Trials, held: Held) -> Verdict:
    rivals = {**trials.forecasts, "constant": trials.constant}
    categories = [encoded.prepared[spec.name] for spec in encoded.inputs if spec.kind == "category"]
    if (by_category := evaluation.category_average(categories, trials.target, held.split)) is not None:
        rivals["category average"] = by_category
    if dataset.settings.task == "rating":
        return tasks.judge_ratings(dataset, held, rivals)
    if dataset.settings.task == "price":
        return amounts.judge(dataset, held, rivals, amounts.fit_head(dataset, held, {}, trials.target))
    forecasts = amounts.unseen_forecasts(encoded.features, trials, held)
    doubts = np.zeros_like(forecasts)
    doubts[held.rows] = held.signals["doubt"]
    head = amounts.fit_head(dataset, held, encoded.signals(np.arange(len(doubts)), forecasts, doubts), trials.target)
    peers = encoded.prepared[encoded.for_head["peers"].name] if "peers" in encoded.for_head else None
    quartiles = calibration.fit_quartiles(trials.target, forecasts, peers)
    return amounts.judge(dataset, held, rivals, replace(head, quartiles=quartiles))


def _validation(
    dataset: Dataset, encoded: _Encoded, trials: Trials, weights: Weights, held: Held, verdict: Verdict
) -> Validation:
    used = {**weights.attributes, **weights.photos}
    shares = {name: weight / (sum(used.values()) or 1) for name, weight in used.items()}
    entries = [Entry(name=name, scores=scores, weight=shares.get(name, 0)) for name, scores in verdict.rivals.items()]
    entries.insert(0, Entry(name="published", scores=verdict.scores))
    photo = None
    if trials.photo_alone is not None and dataset.settings.inputs == "all":
        without, both = (
            own.forecast(trials.constant, trials.forecasts, encoded.has_photo[held.rows])
            for own in (replace(weights, photos={}), weights)
        )
        photo = evaluation.photo_value(held.target, trials.photo_alone, without, both, used=bool(weights.photos))
    return Validation(
        scheme=held.split.scheme,
        rows=len(held.rows),
        scores=verdict.scores,
        baseline=verdict.rivals["constant"],
        baseline_published=not weights.needed,
        leaderboard=tuple(sorted(entries, key=lambda entry: entry.scores.error)),
        photo=photo,
        learning_curve=evaluation.learning_curve(encoded.features, trials.target, held.split, trials.ridge),
        notes=encoded.notes,
        **verdict.details,
    )


def _export(
    dataset: Dataset, version: str, encoded: _Encoded, blend: Blend, doubt: Linear | None, verdict: Verdict
) -> bytes:
    front, settings = encoded.front, dataset.settings
    arguments = {spec.name: argument(encoded.prepared[spec.name]) for spec in encoded.inputs} | dict(front.arguments)
    signals = {signal: arguments[spec.name] for signal, spec in encoded.for_head.items()}
    signals |= {"location": blend.fragment(front, arguments.get(encoded.flag or "")), "novelty": front.novelty}
    signals |= {"doubt": doubt.fragment(front.without_photo())} if doubt else {}
    answers = verdict.head.answers(signals)
    manifest = Manifest(
        model=dataset.name,
        version=version,
        task=settings.task,
        id=dataset.id,
        inputs=encoded.inputs,
        outputs=tuple(answers),
        embedding=encoded.photos.embedding if encoded.photos else None,
        weeks=settings.weeks if settings.labels_from_sales else None,
        service_level=settings.service_level if settings.task == "sell_through" else None,
        provenance=Provenance(
            shelfcast=installed_version("shelfcast"),
            trained_at=datetime.now(UTC).isoformat(timespec="seconds"),
            rows=len(dataset.target),
            learners=tuple(blend.weights.needed),
        ),
    )
    content = compose(arguments, answers, manifest, encoded.photos.graph if encoded.photos else None)

    rows = spread_rows(len(encoded.features), CHECKED_ROWS)
    sample = encoded.features.take(rows)
    doubts = doubt.predict(sample.without_photo()) if doubt else sample.novelty
    wanted = head_answers(verdict.head, encoded.signals(rows, blend.predict(sample, encoded.has_photo[rows]), doubts))
    check_export(content, take_rows({spec.name: encoded.prepared[spec.name] for spec in encoded.inputs}, rows), wanted)
    return content
