"""From a dataset to a checked ONNX file: encode, try the learners, blend, calibrate, export."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from importlib.metadata import version as installed_version
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from shelfcast.data.dataset import FEWEST_LABELS, Dataset
from shelfcast.errors import InputError
from shelfcast.monitoring import metrics
from shelfcast.scoring.manifest import Input, Manifest, Provenance
from shelfcast.scoring.model import Model
from shelfcast.scoring.runtime import take_rows
from shelfcast.store import golden
from shelfcast.store.validation import Entry, Validation
from shelfcast_exporter.check import check_export
from shelfcast_exporter.compose import compose, head_answers
from shelfcast_exporter.golden_rows import golden_rows
from shelfcast_exporter.graph import argument, spread_rows
from shelfcast_trainer.features.encoding import Encoded, encode
from shelfcast_trainer.learners.target import Target, TobitParams
from shelfcast_trainer.model_selection import evaluation, splits
from shelfcast_trainer.model_selection.blend import Blend, RowLoss, Weights, choose_weights
from shelfcast_trainer.model_selection.holdout import Evaluation, Holdout
from shelfcast_trainer.model_selection.plan import make_plan
from shelfcast_trainer.model_selection.trials import Trials, run_trials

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


type Evaluate = Callable[[Dataset, Encoded, Trials, Weights, Holdout, Mapping[str, np.ndarray]], Evaluation]


@dataclass(frozen=True)
class TabularTask:
    """What a task with one label for each row brings to the pipeline."""

    target: Callable[[Dataset], Target]
    evaluate: Evaluate
    """Fits the head to the held-out rows, and scores it beside the rivals' forecasts."""
    head_inputs: Callable[[Dataset, tuple[Input, ...]], dict[str, Input]] = lambda dataset, inputs: {}
    row_loss: Callable[[Dataset, np.ndarray], RowLoss] | None = None
    """What the blend is chosen by, if not the target's own loss."""

    def train(self, dataset: Dataset, inputs: Sequence[Input], version: str, progress: Progress) -> Trained:
        _require_labels(dataset)
        with threadpool_limits(1):  # folds run side by side instead, which is faster and repeatable
            return _train(self, dataset, tuple(inputs), version, progress)


def make_target(dataset: Dataset, values: np.ndarray, is_binary: bool = False) -> Target:
    bought, tobit_params = np.log1p(dataset.bought[:, None]), TobitParams(noise=float(values.std()))
    return Target(values, dataset.sold_out, bought, splits.buckets(dataset), tobit_params, is_binary)


def _require_labels(dataset: Dataset) -> None:
    place, label = f"models.{dataset.name}", dataset.settings.target or "units"
    if len(dataset.target) < FEWEST_LABELS:
        raise InputError(
            f"{place}: only {len(dataset.target)} of {dataset.rows_read:,} rows have a usable label, and learning "
            f"takes {FEWEST_LABELS} or more. Add history; `shelfcast dataset {dataset.name}` shows what was left out."
        )
    if np.ptp(dataset.target) == 0:
        raise InputError(
            f'{place}: "{label}" is {dataset.target[0]:g} in every row, so there is nothing to learn. Check the column.'
        )


def _train(task: TabularTask, dataset: Dataset, inputs: tuple[Input, ...], version: str, progress: Progress) -> Trained:
    settings, target = dataset.settings, task.target(dataset)
    encoded = encode(dataset, inputs, task.head_inputs(dataset, inputs), target, progress)
    plan = make_plan(encoded.features, target, settings)
    split = splits.split(dataset, target.buckets, plan.folds)
    trials = run_trials(
        encoded.features, target, split, plan, settings, lambda step: progress(step, _DONE_BEFORE[step])
    )

    progress("final model", 0.8)
    held_target, has_photo = trials.target.take(split.held), encoded.has_photo[split.held]
    learners = () if settings.inputs == "photo" else plan.learners
    losses = task.row_loss(dataset, split.held) if task.row_loss else held_target.losses
    weights = choose_weights(trials, held_target, learners, has_photo, losses)
    blend = Blend.fit(weights, trials, encoded.features)

    progress("ranges", 0.9)
    location = weights.location(trials.constant, trials.forecasts, has_photo)
    held = Holdout(split, held_target, {"location": location, **encoded.signals(split.held)}, trials.constant)
    evaluated = task.evaluate(dataset, encoded, trials, weights, held, _rivals(encoded, trials, held))
    validation = _validation(dataset, encoded, trials, weights, held, evaluated)

    progress("export", 0.95)
    content = _export(dataset, version, encoded, blend, evaluated)
    _check(content, encoded, blend, evaluated)
    made_up = golden_rows(encoded.inputs, encoded.prepared)
    return Trained(content, golden.record(Model(content), made_up), validation, evaluated.holdout)


def _rivals(encoded: Encoded, trials: Trials, held: Holdout) -> dict[str, np.ndarray]:
    rivals = {**trials.forecasts, "constant": trials.constant}
    categories = [encoded.prepared[spec.name] for spec in encoded.inputs if spec.kind == "category"]
    if (by_category := evaluation.category_average(categories, trials.target, held.split)) is not None:
        rivals["category average"] = by_category
    return rivals


def _validation(
    dataset: Dataset, encoded: Encoded, trials: Trials, weights: Weights, held: Holdout, evaluated: Evaluation
) -> Validation:
    used = {**weights.attributes, **weights.photos}
    shares = {name: weight / (sum(used.values()) or 1) for name, weight in used.items()}
    entries = [Entry(name=name, scores=scores, weight=shares.get(name, 0)) for name, scores in evaluated.rivals.items()]
    entries.insert(0, Entry(name="published", scores=evaluated.scores))
    photo, noise = None, metrics.sell_out_noise(evaluated.holdout)
    if trials.photo_alone is not None and dataset.settings.inputs == "all":
        without, both = (
            own.forecast(trials.constant, trials.forecasts, encoded.has_photo[held.rows])
            for own in (replace(weights, photos={}), weights)
        )
        photo = evaluation.photo_value(held.target, trials.photo_alone, without, both, bool(weights.photos), noise)
    return Validation(
        scheme=held.split.scheme,
        rows=len(held.rows),
        scores=evaluated.scores,
        baseline=evaluated.rivals["constant"],
        baseline_published=not weights.needed,
        leaderboard=tuple(sorted(entries, key=lambda entry: entry.scores.error)),
        photo=photo,
        learning_curve=evaluation.learning_curve(encoded.features, trials.target, held.split, trials.ridge, noise),
        notes=encoded.notes,
        **evaluated.details,
    )


def _export(dataset: Dataset, version: str, encoded: Encoded, blend: Blend, evaluated: Evaluation) -> bytes:
    preprocessor, settings = encoded.preprocessor, dataset.settings
    arguments = {spec.name: argument(encoded.prepared[spec.name]) for spec in encoded.inputs} | dict(
        preprocessor.arguments
    )
    signals = {signal: arguments[spec.name] for signal, spec in encoded.for_head.items()}
    signals |= {
        "location": blend.fragment(preprocessor, arguments.get(encoded.flag or "")),
        "novelty": preprocessor.novelty,
    }
    if auxiliary := evaluated.auxiliary:
        signals[auxiliary.signal] = auxiliary.model.fragment(preprocessor.without_photo())
    answers = evaluated.head.answers(signals)
    manifest = Manifest(
        model=dataset.name,
        version=version,
        task=settings.task,
        id=dataset.id,
        inputs=encoded.inputs,
        outputs=tuple(answers),
        embedding=encoded.photos.embedding if encoded.photos else None,
        weeks=settings.weeks if settings.labels_from_sales else None,
        service_level=settings.service_level if "service_level" in settings.definition.settings else None,
        provenance=Provenance(
            shelfcast=installed_version("shelfcast"),
            trained_at=datetime.now(UTC).isoformat(timespec="seconds"),
            rows=len(dataset.target),
            learners=tuple(blend.weights.needed),
        ),
    )
    return compose(arguments, answers, manifest, encoded.photos.graph if encoded.photos else None)


def _check(content: bytes, encoded: Encoded, blend: Blend, evaluated: Evaluation) -> None:
    """The file must answer as the learners themselves do."""
    rows = spread_rows(len(encoded.features), CHECKED_ROWS)
    sample = encoded.features.take(rows)
    signals = {"location": blend.predict(sample, encoded.has_photo[rows]), **encoded.signals(rows)}
    if auxiliary := evaluated.auxiliary:
        signals[auxiliary.signal] = auxiliary.model.predict(sample.without_photo())
    given = take_rows({spec.name: encoded.prepared[spec.name] for spec in encoded.inputs}, rows)
    check_export(content, given, head_answers(evaluated.head, signals))
