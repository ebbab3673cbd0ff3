"""Which rows are held out, so that a model is judged as it will be used."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from shelfcast.data.dataset import Dataset
from shelfcast.errors import InputError
from shelfcast.settings import ModelSettings
from shelfcast_exporter.graph import spread_rows

MIN_LEARNING_ROWS = 10
MIN_LEARNING_SHARE = 0.1
"""A model of fewer rows says little about the one that will be published."""
FORWARD_SHARE = 0.12
"""The share of the rows that each forward split holds out."""
MAX_SINGLE_FOLD = 100_000
OWN_ROWS = 3000


@dataclass(frozen=True)
class Fold:
    learn: np.ndarray
    held: np.ndarray
    own: np.ndarray = field(default_factory=lambda: np.arange(0))
    """Some of `learn`. What a model says of its own rows sets its level."""


@dataclass(frozen=True)
class Split:
    folds: tuple[Fold, ...]
    scheme: str
    is_forward: bool = False

    @property
    def held(self) -> np.ndarray:
        return np.concatenate([fold.held for fold in self.folds])


def buckets(dataset: Dataset) -> np.ndarray:
    """A number for each row that stays the same from night to night, and that a group shares."""
    keys = dataset.ids if dataset.groups is None else dataset.groups
    return (pd.util.hash_array(keys, categorize=False) >> np.uint64(1)).astype(np.int64)


def split(dataset: Dataset, row_buckets: np.ndarray, folds: int) -> Split:
    """By time where there is one, else by group or id. One fold means a single holdout."""
    found = _split(dataset, row_buckets, folds)
    with_own = (replace(fold, own=fold.learn[spread_rows(len(fold.learn), OWN_ROWS)]) for fold in found.folds)
    return replace(found, folds=tuple(with_own))


def parts(folds: Sequence[Fold], row_buckets: np.ndarray) -> list[tuple[int, np.ndarray]]:
    """For cross-fitting: each part's fold, and its places among the held rows.

    A part is a fold, or a third of one that holds most of the rows, so that the rest are enough to calibrate on.
    """
    ends, found = np.cumsum([len(fold.held) for fold in folds]), []
    for number, (fold, end) in enumerate(zip(folds, ends, strict=True)):
        places = np.arange(end - len(fold.held), end)
        groups = np.unique(row_buckets[fold.held], return_inverse=True)[1]
        thirds = (groups if groups.max() >= 2 else places) % (3 if len(places) > ends[-1] / 2 else 1)
        found += [(number, places[thirds == third]) for third in np.unique(thirds)]
    return found


def _split(dataset: Dataset, row_buckets: np.ndarray, folds: int) -> Split:
    times, window = dataset.times, _window(dataset.settings)
    if times is not None and (forward := forward_folds(times, window, row_buckets, folds)):
        held = sum(len(fold.held) for fold in forward) / len(row_buckets)
        return Split(forward, f"the latest {held:.0%} of rows, each forecast from earlier ones", is_forward=True)
    has_variants = dataset.groups is not None and not dataset.settings.group
    unit = "product with its variants" if has_variants else f'"{dataset.settings.group or dataset.id}"'
    unit += "" if dataset.times is None else " (the dates are too close together to split by)"
    count = folds if folds > 1 else max(5, len(row_buckets) // MAX_SINGLE_FOLD)
    # Past the bits that the learners' inner folds use.
    hashed = _folds_of((row_buckets >> 8) % count) or _folds_of(np.unique(row_buckets, return_inverse=True)[1] % count)
    if not hashed:
        raise InputError(
            f'models.{dataset.name}: nearly all rows share one {unit}, so none can be held out. Remove "group".'
        )
    if folds > 1:
        return Split(hashed, f"{len(hashed)}-fold cross-validation by {unit}")
    return Split(hashed[:1], f"a holdout of {1 / count:.0%} by {unit}")


def forward_folds(times: np.ndarray, window: int, row_buckets: np.ndarray, folds: int) -> tuple[Fold, ...]:
    """Latest first. A fold learns only from other groups, and from windows that ended before it begins."""
    if np.isnan(times).all():
        return ()
    share = FORWARD_SHARE if folds > 1 else 0.2
    starts = np.unique(np.nanquantile(times, 1 - share * np.arange(1, folds + 1), method="higher"))
    found = []
    for start, stop in zip(starts, [*starts[1:], np.inf], strict=True):
        held = (times >= start) & (times < stop)
        learn = _ended(times, window, start) & ~np.isin(row_buckets, row_buckets[held])
        if learn.sum() >= max(MIN_LEARNING_ROWS, MIN_LEARNING_SHARE * len(times)):
            found.append(Fold(np.flatnonzero(learn), np.flatnonzero(held)))
    return tuple(found[::-1]) if sum(len(fold.held) for fold in found) >= MIN_LEARNING_ROWS else ()


def known_on(dataset: Dataset, day: float) -> np.ndarray:
    """Which rows had their label on the morning of that day."""
    assert dataset.times is not None
    return _ended(dataset.times, _window(dataset.settings), day)


def _window(settings: ModelSettings) -> int:
    """The days from a row's time until its label is known. A ready target has a window only if `weeks` says so."""
    return 7 * settings.weeks if settings.labels_from_sales or "weeks" in settings.model_fields_set else 0


def _ended(times: np.ndarray, window: int, day: float) -> np.ndarray:
    """An undated row counts as old."""
    return ~(np.floor(times) + max(window, 1) > day)


def _folds_of(numbers: np.ndarray) -> tuple[Fold, ...]:
    folds = (Fold(np.flatnonzero(numbers != own), np.flatnonzero(numbers == own)) for own in np.unique(numbers))
    return tuple(fold for fold in folds if len(fold.learn) >= MIN_LEARNING_ROWS)
