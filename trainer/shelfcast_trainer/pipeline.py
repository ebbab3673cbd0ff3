"""From a dataset to a checked ONNX file: encode, try the learners, blend, calibrate, export."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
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
from shelfcast_exporter.compose import Head, compose, head_answers
from shelfcast_exporter.golden_rows import golden_rows
from shelfcast_exporter.graph import argument, spread_rows
from shelfcast_trainer.features.encoding import Encoded, encode
from shelfcast_trainer.learners.outliers import winsorise
from shelfcast_trainer.learners.target import Target, TobitParams
from shelfcast_trainer.model_selection import evaluation, splits
from shelfcast_trainer.model_selection.blend import Blend, Weights
from shelfcast_trainer.model_selection.cross_fitting import Procedure
from shelfcast_trainer.model_selection.holdout import AuxiliaryModel, HeadFitter, Sample
from shelfcast_trainer.model_selection.plan import make_plan
from shelfcast_trainer.model_selection.trials import Trials, run_trials

Progress = Callable[[str, float], None]
"""Hears each step's name, and the share of the work that is done."""

PROCEDURE = 2
"""Raised whenever errors are measured in a way that cannot be compared with the last."""
OWN_ROWS = 20_000
CHECKED_ROWS = 200
_DONE_BEFORE = {"linear": 0.25, "mlp": 0.3, "gru": 0.3, "trees": 0.6, "photos": 0.75}


@dataclass(frozen=True)
class Trained:
    onnx: bytes
    golden: dict[str, Any]
    validation: Validation
    holdout: pd.DataFrame


@dataclass(frozen=True)
class TabularTask:
    """What a task with one label for each row brings to the pipeline."""

    target: Callable[[Dataset], Target]
    head_fitter: Callable[[Dataset, Encoded, Trials], HeadFitter[Any]]
    head_inputs: Callable[[Dataset, tuple[Input, ...]], dict[str, Input]] = lambda dataset, inputs: {}

    def train(self, dataset: Dataset, inputs: Sequence[Input], version: str, progress: Progress) -> Trained:
        require_labels(dataset)
        with threadpool_limits(1):  # folds run side by side instead, which is faster and repeatable
            return _train(self, dataset, tuple(inputs), version, progress)


def make_target(dataset: Dataset, values: np.ndarray, is_binary: bool = False) -> Target:
    tame = values if is_binary else winsorise(values[:, 0])[:, None]
    bought, tobit_params = np.log1p(dataset.bought[:, None]), TobitParams(noise=float(tame.std()))
    is_wild = (tame != values).any(axis=1)
    return Target(
        tame, dataset.sold_out, bought, splits.buckets(dataset), tobit_params, is_binary, tuple(np.flatnonzero(is_wild))
    )


def require_labels(dataset: Dataset) -> None:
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
    features, has_photo = encoded.features, encoded.has_photo
    plan = make_plan(features, target, settings)
    split = splits.split(dataset, target.buckets, plan.folds)
    trials = run_trials(
        features, has_photo, target, split, plan, settings, lambda step: progress(step, _DONE_BEFORE[step])
    )

    progress("final model", 0.8)
    learners = () if settings.inputs == "photo" else plan.learners
    procedure = Procedure(encoded, trials, learners, task.head_fitter(dataset, encoded, trials))
    every_held_row = np.arange(len(split.held))
    weights = procedure.weights(every_held_row)
    blend = Blend.fit(weights, trials, features)

    progress("ranges", 0.9)
    procedure = procedure.with_auxiliary(weights)
    own = procedure.sample(weights, blend.forecasts(features, has_photo, spread_rows(len(features), OWN_ROWS)))
    head = procedure.head(weights, every_held_row, own)
    validation, holdout = _validate(dataset, procedure, weights, head, own)

    progress("export", 0.95)
    content = _export(dataset, version, encoded, blend, head, procedure.auxiliary)
    _check(content, encoded, head, own)
    made_up = golden_rows(encoded.inputs, encoded.prepared)
    return Trained(content, golden.record(Model(content), made_up), validation, holdout)


def _validate(
    dataset: Dataset, procedure: Procedure, weights: Weights, head: Head, own: Sample
) -> tuple[Validation, pd.DataFrame]:
    encoded, trials, unseen = procedure.encoded, procedure.trials, procedure.cross_fit(weights)
    rows = trials.held.rows
    outcomes = unseen.answers.assign(id=dataset.ids[rows], actual=dataset.target[rows], sold_out=dataset.sold_out[rows])
    evaluated = procedure.fitter.evaluate(outcomes, _rivals(encoded, trials), head, own)

    used = {**weights.attributes, **weights.photos}
    shares = {name: weight / (sum(used.values()) or 1) for name, weight in used.items()}
    entries = [Entry(name=name, scores=scores, weight=shares.get(name, 0)) for name, scores in evaluated.rivals.items()]
    entries.insert(0, Entry(name="published", scores=evaluated.scores))
    photo, noise = None, metrics.sell_out_noise(evaluated.holdout)
    if trials.photo_alone is not None and dataset.settings.inputs == "all":
        forecasts = trials.photo_alone, unseen.without_photos, unseen.with_photos
        photo = evaluation.photo_value(trials.target.take(rows), *forecasts, bool(weights.photos), noise)
    validation = Validation(
        scheme=trials.split.scheme,
        procedure=PROCEDURE,
        rows=len(rows),
        scores=evaluated.scores,
        baseline=evaluated.rivals["constant"],
        baseline_published=not weights.needed,
        leaderboard=tuple(sorted(entries, key=lambda entry: entry.scores.error)),
        photo=photo,
        learning_curve=evaluation.learning_curve(encoded.features, trials.target, trials.split, trials.ridge, noise),
        notes=(*encoded.notes, *_wild_values(dataset, trials.target)),
        **evaluated.details,
    )
    return validation, evaluated.holdout


def _rivals(encoded: Encoded, trials: Trials) -> dict[str, np.ndarray]:
    rivals = {**trials.held.by_learner, "constant": trials.held.constant}
    categories = [encoded.prepared[spec.name] for spec in encoded.inputs if spec.kind == "category"]
    if (by_category := evaluation.category_average(categories, trials.target, trials.split)) is not None:
        rivals["category average"] = by_category
    return rivals


def _wild_values(dataset: Dataset, target: Target) -> list[str]:
    wild = [f'{dataset.target[row]:,.10g} (id "{dataset.ids[row]}")' for row in target.tamed]
    return (
        [f"These lie far beyond all other values, so they were learnt as less extreme: {', '.join(wild)}."]
        if wild
        else []
    )


def _export(
    dataset: Dataset, version: str, encoded: Encoded, blend: Blend, head: Head, auxiliary: AuxiliaryModel | None
) -> bytes:
    preprocessor, settings = encoded.preprocessor, dataset.settings
    arguments = {spec.name: argument(encoded.prepared[spec.name]) for spec in encoded.inputs} | dict(
        preprocessor.arguments
    )
    signals = {signal: arguments[spec.name] for signal, spec in encoded.for_head.items()}
    signals |= {
        "location": blend.fragment(preprocessor, arguments.get(encoded.flag or "")),
        "novelty": preprocessor.novelty,
    }
    if auxiliary:
        signals[auxiliary.signal] = auxiliary.model.fragment(preprocessor.without_photo())
    answers = head.answers(signals)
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
        provenance=Provenance.now(len(dataset.target), blend.weights.needed),
    )
    return compose(arguments, answers, manifest, encoded.photos.graph if encoded.photos else None)


def _check(content: bytes, encoded: Encoded, head: Head, own: Sample) -> None:
    """The file must answer as the learners themselves do."""
    checked = own.take(spread_rows(len(own.rows), CHECKED_ROWS))
    given = take_rows({spec.name: encoded.prepared[spec.name] for spec in encoded.inputs}, checked.rows)
    check_export(content, given, head_answers(head, checked.signals))
