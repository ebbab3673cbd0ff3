"""Decides which dates' seasons count. One year of history misleads, so a season must win on later rows, repeatedly."""

from collections.abc import Sequence

import numpy as np

from exporter.dates import YEAR
from exporter.features import compute_features
from exporter.front import fit_front
from exporter.graph import spread_rows, take_rows
from shelfcast.manifest import Input
from shelfcast.runtime import Prepared
from trainer.linear import Ridge
from trainer.splits import forward_folds
from trainer.target import Target
from trainer.trees import Boosting
from trainer.trials import Bench

SAMPLE_ROWS = 10_000
SPLITS, WINS_NEEDED = 4, 3
_JUDGE = Boosting(rounds=80, leaves=7, rate=0.1, ridge=Ridge(), seed=0)


def seasonal_dates(inputs: Sequence[Input], prepared: Prepared, target: Target) -> list[str]:
    rows = spread_rows(len(target.values), SAMPLE_ROWS)
    plain = [spec for spec in inputs if spec.kind in ("number", "date", "category") and not spec.key]
    sample = take_rows({spec.name: prepared[spec.name] for spec in plain}, rows)
    return [spec.name for spec in plain if spec.kind == "date" and _season_wins(spec, plain, sample, target.take(rows))]


def _season_wins(date: Input, inputs: Sequence[Input], sample: Prepared, target: Target) -> bool:
    days = sample[date.name]
    folds = forward_folds(days, 0, target.buckets, SPLITS)
    if len(folds) < WINS_NEEDED or np.nanmax(days) - np.nanmin(days) < 1.25 * YEAR:
        return False
    held = target.take(np.concatenate([fold.held for fold in folds]))

    def losses(seasonal: list[str]) -> np.ndarray:
        features = compute_features(fit_front(inputs, sample, seasonal, sequences=False), sample)
        return held.losses(Bench(features, target, folds).forecasts(_JUDGE))

    gains = losses([]) - losses([date.name])
    by_fold = np.split(gains, np.cumsum([len(fold.held) for fold in folds])[:-1])
    return sum(own.mean() > 0 for own in by_fold) >= WINS_NEEDED and gains.mean() > gains.std() / np.sqrt(len(gains))
