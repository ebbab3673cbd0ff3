"""From a dataset to a checked ONNX file: encode, try the learners, blend, calibrate, export."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from importlib.metadata import version as installed_version
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from exporter.check import check_export
from exporter.compose import compose, head_answers
from exporter.graph import argument, spread_rows
from exporter.made_up_rows import made_up_rows
from shelfcast import golden, metrics
from shelfcast.dataset import Dataset
from shelfcast.manifest import Input, Manifest, Provenance
from shelfcast.model import Model
from shelfcast.runtime import take_rows
from shelfcast.validation import Entry, Validation
from trainer import amounts, evaluation, ratings, splits, tasks
from trainer.blend import Blend, Weights, choose_weights
from trainer.encoding import Encoded, encode
from trainer.plan import make_plan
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


def train(dataset: Dataset, inputs: Sequence[Input], version: str, progress: Progress) -> Trained:
    with threadpool_limits(1):  # folds run side by side instead, which is faster and repeatable
        return _train(dataset, tuple(inputs), version, progress)


def _train(dataset: Dataset, inputs: tuple[Input, ...], version: str, progress: Progress) -> Trained:
    settings, target = dataset.settings, tasks.make_target(dataset)
    encoded = encode(dataset, inputs, target, progress)
    plan = make_plan(encoded.features, target, settings)
    split = splits.split(dataset, target.buckets, plan.folds)
    trials = hold_trials(
        encoded.features, target, split, plan, settings, lambda step: progress(step, _DONE_BEFORE[step])
    )

    progress("final model", 0.8)
    held_target, has_photo = trials.target.take(split.held), encoded.has_photo[split.held]
    learners = () if settings.inputs == "photo" else plan.learners
    losses = ratings.loss_judge(dataset, split.held) if target.is_rating else held_target.losses
    weights = choose_weights(trials, held_target, learners, has_photo, losses)
    blend = Blend.fit(weights, trials, encoded.features)

    progress("ranges", 0.9)
    location = weights.location(trials.constant, trials.forecasts, has_photo)
    held = Held(split, held_target, {"location": location, **encoded.signals(split.held)}, trials.constant)
    verdict = _judge(dataset, encoded, trials, weights, held)
    validation = _validation(dataset, encoded, trials, weights, held, verdict)

    progress("export", 0.95)
    content = _export(dataset, version, encoded, blend, verdict)
    _check(content, encoded, blend, verdict)
    made_up = made_up_rows(encoded.inputs, encoded.prepared)
    return Trained(content, golden.record(Model(content), made_up), validation, verdict.holdout)


def _judge(dataset: Dataset, encoded: Encoded, trials: Trials, weights: Weights, held: Held) -> Verdict:
    rivals = {**trials.forecasts, "constant": trials.constant}
    categories = [encoded.prepared[spec.name] for spec in encoded.inputs if spec.kind == "category"]
    if (by_category := evaluation.category_average(categories, trials.target, held.split)) is not None:
        rivals["category average"] = by_category
    if held.target.is_rating:
        return ratings.judge(dataset, encoded.features.without_photo(), trials, held, rivals, bool(weights.attributes))
    return amounts.judge(dataset, encoded, trials, held, rivals)


def _validation(
    dataset: Dataset, encoded: Encoded, trials: Trials, weights: Weights, held: Held, verdict: Verdict
) -> Validation:
    used = {**weights.attributes, **weights.photos}
    shares = {name: weight / (sum(used.values()) or 1) for name, weight in used.items()}
    entries = [Entry(name=name, scores=scores, weight=shares.get(name, 0)) for name, scores in verdict.rivals.items()]
    entries.insert(0, Entry(name="published", scores=verdict.scores))
    photo, noise = None, metrics.sell_out_noise(verdict.holdout)
    if trials.photo_alone is not None and dataset.settings.inputs == "all":
        without, both = (
            own.forecast(trials.constant, trials.forecasts, encoded.has_photo[held.rows])
            for own in (replace(weights, photos={}), weights)
        )
        photo = evaluation.photo_value(held.target, trials.photo_alone, without, both, bool(weights.photos), noise)
    return Validation(
        scheme=held.split.scheme,
        rows=len(held.rows),
        scores=verdict.scores,
        baseline=verdict.rivals["constant"],
        baseline_published=not weights.needed,
        leaderboard=tuple(sorted(entries, key=lambda entry: entry.scores.error)),
        photo=photo,
        learning_curve=evaluation.learning_curve(encoded.features, trials.target, held.split, trials.ridge, noise),
        notes=encoded.notes,
        **verdict.details,
    )


def _export(dataset: Dataset, version: str, encoded: Encoded, blend: Blend, verdict: Verdict) -> bytes:
    front, settings = encoded.front, dataset.settings
    arguments = {spec.name: argument(encoded.prepared[spec.name]) for spec in encoded.inputs} | dict(front.arguments)
    signals = {signal: arguments[spec.name] for signal, spec in encoded.for_head.items()}
    signals |= {"location": blend.fragment(front, arguments.get(encoded.flag or "")), "novelty": front.novelty}
    if aside := verdict.aside:
        signals[aside.signal] = aside.model.fragment(front.without_photo())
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
    return compose(arguments, answers, manifest, encoded.photos.graph if encoded.photos else None)


def _check(content: bytes, encoded: Encoded, blend: Blend, verdict: Verdict) -> None:
    """The file must answer as the learners themselves do."""
    rows = spread_rows(len(encoded.features), CHECKED_ROWS)
    sample = encoded.features.take(rows)
    signals = {"location": blend.predict(sample, encoded.has_photo[rows]), **encoded.signals(rows)}
    if aside := verdict.aside:
        signals[aside.signal] = aside.model.predict(sample.without_photo())
    given = take_rows({spec.name: encoded.prepared[spec.name] for spec in encoded.inputs}, rows)
    check_export(content, given, head_answers(verdict.head, signals))
