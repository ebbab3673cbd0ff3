"""Finds the pairs of numbers that tell more together than apart."""

from itertools import combinations

import numpy as np
from scipy import stats

from shelfcast_exporter.features import Features
from shelfcast_exporter.graph import spread_rows
from shelfcast_trainer.learners.linear import Ridge
from shelfcast_trainer.learners.target import Target

SAMPLE_ROWS, FEWEST_ROWS = 20_000, 1000
MOST_NUMBERS, MOST_PAIRS = 24, 2
FEWEST_VALUES = 20
WORTHWHILE_SHARE = 0.03
"""Of the squared error that a model of each number by itself leaves."""
_SIDES = (4, 8, 16, 32, 64)
_FOLDS = 5
_SHRINKAGE = 10


def find_interactions(features: Features, target: Target) -> list[tuple[int, int]]:
    """As places among the number columns."""
    rows = spread_rows(len(features), SAMPLE_ROWS)
    ranks = _ranks(features.numbers[rows, : features.columns])
    if len(ranks) < 2 or len(rows) < FEWEST_ROWS:
        return []
    sample, own = features.without_photo().take(rows), target.take(rows).as_one_number()
    forecast = Ridge().fit(sample, own, np.arange(len(rows))).predict(sample)
    errors, folds = (own.completed(forecast) - forecast)[:, 0], own.buckets % _FOLDS

    def explained(pair: tuple[int, int]) -> np.ndarray:
        nearby = _nearby_errors(ranks[pair[0]], ranks[pair[1]], errors, folds)
        return nearby * max(nearby @ errors, 0) / (nearby @ nearby + 1e-12)

    pairs: list[tuple[int, int]] = []
    for _ in range(MOST_PAIRS):
        best = max(combinations(ranks, 2), key=lambda pair: explained(pair) @ errors)
        found = explained(best)
        if best in pairs or found @ errors <= WORTHWHILE_SHARE * (errors @ errors):
            break
        pairs.append(best)
        errors = errors - found
    return pairs


def _ranks(numbers: np.ndarray) -> dict[int, np.ndarray]:
    """From 0 to below 1, for the columns with the most values. The missing come last."""
    values = np.array([len(np.unique(column)) for column in numbers.T])
    varied = sorted(
        place for place in np.argsort(-values, kind="stable")[:MOST_NUMBERS] if values[place] >= FEWEST_VALUES
    )
    filled = np.nan_to_num(numbers, nan=np.inf)
    return {int(place): (stats.rankdata(filled[:, place], "min") - 1) / len(numbers) for place in varied}


def _nearby_errors(first: np.ndarray, second: np.ndarray, errors: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """For each row, the mean error of the other folds' rows in its square, summed over grids."""
    total = np.zeros(len(errors))
    for side in _SIDES:
        squares = (first * side).astype(np.int64) * side + (second * side).astype(np.int64)
        in_fold = squares * _FOLDS + folds
        sums, counts = (np.bincount(squares, by)[squares] - np.bincount(in_fold, by)[in_fold] for by in (errors, None))
        total += sums / (counts + _SHRINKAGE)
    return total
