"""What all tasks share: a target to learn, held-out rows to fit a head to, and the verdict on them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from exporter.compose import Head
from shelfcast.dataset import FEWEST_LABELS, Dataset
from shelfcast.errors import InputError
from shelfcast.runtime import Prepared
from shelfcast.validation import Scores
from trainer import splits
from trainer.learner import Fitted
from trainer.splits import Split
from trainer.target import Surprise, Target

FEWEST_IN_STOCK = 10


def make_target(dataset: Dataset) -> Target:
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
    if np.sum(~dataset.sold_out) < FEWEST_IN_STOCK:
        raise InputError(
            f"{place}: all but {np.sum(~dataset.sold_out)} products sold out, so nothing shows how high demand was. "
            'Check the receipts and stock, or choose fewer "weeks".'
        )
    if dataset.settings.sold_out and dataset.sold_out.any() and np.isnan(dataset.bought).mean() > 0.5:
        # A buyer who guessed well and one who bought far too few leave the same sales and flags behind.
        raise InputError(
            f'{place}: "sold_out" needs the quantity bought of most products, or nothing shows how far demand lay '
            'above sales. Name that column as "buy", or remove "sold_out" to forecast sales in place of demand.'
        )
    is_rating = dataset.settings.task == "rating"
    # Demand is whole units, so to sell out of n is to round to n or more.
    amounts = np.maximum(dataset.target - 0.5 * dataset.sold_out, 0)[:, None]
    values = amounts > rating_scale(dataset)[:-1] if is_rating else np.log1p(amounts)
    bought, surprise = np.log1p(dataset.bought[:, None]), Surprise(noise=float(values.std()))
    return Target(values.astype(np.float64), dataset.sold_out, bought, splits.buckets(dataset), surprise)


@dataclass(frozen=True)
class Aside:
    """A second model, which only the head hears."""

    signal: str
    model: Fitted
    held: np.ndarray
    """What it says of each held row without having seen it."""


@dataclass(frozen=True)
class Held:
    """The held-out rows."""

    split: Split
    target: Target
    signals: Prepared
    constant: np.ndarray

    def hearing(self, aside: Aside) -> "Held":
        return replace(self, signals={**self.signals, aside.signal: aside.held})

    @property
    def rows(self) -> np.ndarray:
        return self.split.held


@dataclass(frozen=True)
class Verdict:
    head: Head
    aside: Aside | None
    holdout: pd.DataFrame
    scores: Scores
    rivals: dict[str, Scores]
    details: dict[str, Any]
    """The task's own fields of `Validation`."""


def holdout_rows(dataset: Dataset, held: Held, baseline: np.ndarray) -> pd.DataFrame:
    columns = {"id": dataset.ids, "actual": dataset.target, "sold_out": dataset.sold_out}
    return pd.DataFrame({name: column[held.rows] for name, column in columns.items()}).assign(baseline=baseline)


def rating_scale(dataset: Dataset) -> np.ndarray:
    return np.arange(min(1, int(dataset.target.min())), max(5, int(dataset.target.max())) + 1)
