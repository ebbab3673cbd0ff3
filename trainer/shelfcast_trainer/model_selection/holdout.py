"""What a task does with held-out forecasts: it fits its head to them, and scores that head's answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
import pandas as pd

from shelfcast.scoring.runtime import Prepared, take_rows
from shelfcast.store.validation import Scores
from shelfcast_exporter.compose import Head
from shelfcast_trainer.learners.learner import Fitted
from shelfcast_trainer.learners.target import Target
from shelfcast_trainer.model_selection.blend import RowLoss


@dataclass(frozen=True)
class Sample:
    """Some of the dataset's rows, as a head meets them."""

    rows: np.ndarray
    target: Target
    signals: Prepared
    constant: np.ndarray
    """For each row, the average of the rows that its forecast was learnt from."""

    def take(self, places: np.ndarray) -> Sample:
        signals = take_rows(self.signals, places)
        return Sample(self.rows[places], self.target.take(places), signals, self.constant[places])

    def with_signals(self, signals: Prepared) -> Sample:
        return replace(self, signals={**self.signals, **signals})


@dataclass(frozen=True)
class AuxiliaryModel:
    """A second model, which only the head reads."""

    signal: str
    model: Fitted
    held: np.ndarray
    """What it says of each held row without having seen it."""


@dataclass(frozen=True)
class Evaluation:
    holdout: pd.DataFrame
    scores: Scores
    rivals: dict[str, Scores]
    details: dict[str, Any]
    """The task's own fields of `Validation`."""


class HeadFitter[H: Head](Protocol):
    """`held` rows were forecast by learners that had not seen them, and `own` rows by those that the head serves."""

    def row_loss(self, rows: np.ndarray) -> RowLoss:
        """What the blend is chosen by."""

    def auxiliary(self, held: Sample, parts: Sequence[np.ndarray]) -> AuxiliaryModel | None: ...

    def fit(self, held: Sample, own: Sample) -> H: ...

    def fit_baseline(self, own: Sample) -> H:
        """The head that answers with the simple rule."""

    def answers(self, head: H, held: Sample) -> pd.DataFrame:
        """All that `evaluate` needs of each row."""

    def evaluate(
        self, outcomes: pd.DataFrame, rivals: Mapping[str, np.ndarray], published: H, own: Sample
    ) -> Evaluation:
        """`outcomes` has each held row's id, actual, sold_out and part, and the answers of a head that never saw it."""
