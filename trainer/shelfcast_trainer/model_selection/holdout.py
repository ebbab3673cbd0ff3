"""The held-out rows that a head is fitted to, and the evaluation on them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from shelfcast.data.dataset import Dataset
from shelfcast.scoring.runtime import Prepared
from shelfcast.store.validation import Scores
from shelfcast_exporter.compose import Head
from shelfcast_trainer.learners.learner import Fitted
from shelfcast_trainer.learners.target import Target
from shelfcast_trainer.model_selection.splits import Split


@dataclass(frozen=True)
class AuxiliaryModel:
    """A second model, which only the head reads."""

    signal: str
    model: Fitted
    held: np.ndarray
    """What it says of each held row without having seen it."""


@dataclass(frozen=True)
class Holdout:
    """The held-out rows."""

    split: Split
    target: Target
    signals: Prepared
    constant: np.ndarray

    def with_auxiliary(self, auxiliary: AuxiliaryModel) -> Holdout:
        return replace(self, signals={**self.signals, auxiliary.signal: auxiliary.held})

    @property
    def rows(self) -> np.ndarray:
        return self.split.held


@dataclass(frozen=True)
class Evaluation:
    head: Head
    auxiliary: AuxiliaryModel | None
    holdout: pd.DataFrame
    scores: Scores
    rivals: dict[str, Scores]
    details: dict[str, Any]
    """The task's own fields of `Validation`."""


def holdout_rows(dataset: Dataset, held: Holdout, baseline: np.ndarray) -> pd.DataFrame:
    columns = {"id": dataset.ids, "actual": dataset.target, "sold_out": dataset.sold_out}
    return pd.DataFrame({name: column[held.rows] for name, column in columns.items()}).assign(baseline=baseline)
