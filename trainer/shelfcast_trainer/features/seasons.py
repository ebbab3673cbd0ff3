"""Decides what a date tells. One year of history misleads, so a season must win on later rows, again and again."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from shelfcast.scoring.manifest import Input
from shelfcast.scoring.runtime import Prepared, take_rows
from shelfcast_exporter.encoders.dates import YEAR, Use
from shelfcast_exporter.features import compute_features
from shelfcast_exporter.graph import spread_rows
from shelfcast_exporter.preprocessor import fit_preprocessor
from shelfcast_trainer.learners.linear import Ridge
from shelfcast_trainer.learners.target import Target
from shelfcast_trainer.learners.trees import Boosting
from shelfcast_trainer.model_selection.splits import forward_folds
from shelfcast_trainer.model_selection.trials import CrossValidator

SAMPLE_ROWS = 10_000
SPLITS, WINS_NEEDED = 4, 3
_PROBE = Boosting(rounds=80, leaves=7, rate=0.1, ridge=Ridge(), compared=(), seed=0)


NOTES: dict[Use, str] = {
    "nothing": 'The model reads no trend or season from "{}": the history is too short, or neither held on later rows.',
    "season": 'The season of "{}" counts: it improved forecasts of later rows.',
}


def date_uses(inputs: Sequence[Input], prepared: Prepared, target: Target, time: str | None) -> dict[str, Use]:
    """Future rows lie beyond every `time` that was learnt from, so for that column a trend too must prove itself."""
    rows = spread_rows(len(target.values), SAMPLE_ROWS)
    plain = [spec for spec in inputs if spec.kind in ("number", "date", "category") and not spec.key]
    sample = take_rows({spec.name: prepared[spec.name] for spec in plain}, rows)
    return {
        spec.name: _best_use(spec, "nothing" if spec.column == time else "trend", plain, sample, target.take(rows))
        for spec in plain
        if spec.kind == "date"
    }


def _best_use(date: Input, plainest: Use, inputs: Sequence[Input], sample: Prepared, target: Target) -> Use:
    days = sample[date.name]
    folds = forward_folds(days, 0, target.buckets, SPLITS)
    if len(folds) < WINS_NEEDED or np.nanmax(days) - np.nanmin(days) < 1.25 * YEAR:
        return plainest
    held = target.take(np.concatenate([fold.held for fold in folds]))

    @cache
    def losses(use: Use) -> np.ndarray:
        features = compute_features(fit_preprocessor(inputs, sample, {date.name: use}), sample)
        return held.losses(CrossValidator(features, target, folds).forecasts(_PROBE))

    best = plainest
    for use in ("trend", "season"):
        gains = losses(best) - losses(use)
        by_fold = np.split(gains, np.cumsum([len(fold.held) for fold in folds])[:-1])
        if sum(own.mean() > 0 for own in by_fold) >= WINS_NEEDED and gains.mean() > gains.std() / np.sqrt(len(gains)):
            best = use
    return best
