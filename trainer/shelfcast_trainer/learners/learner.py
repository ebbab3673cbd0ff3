"""What every learner offers."""

from typing import Protocol

import numpy as np
from spox import Var

from shelfcast_exporter.features import Features
from shelfcast_exporter.preprocessor import Preprocessor
from shelfcast_trainer.learners.target import Target


class Fitted(Protocol):
    def predict(self, features: Features) -> np.ndarray:
        """Forecasts shaped like the target's values."""

    def fragment(self, preprocessor: Preprocessor) -> Var:
        """The same forecasts, as `float32` in the graph."""


class Learner(Protocol):
    """A learner with all its settings chosen."""

    @property
    def scoring_penalty(self) -> float:
        """The share of the loss that these settings must save to be worth their time in scoring."""
        return 0.0

    def fit(self, features: Features, target: Target, rows: np.ndarray) -> Fitted:
        """Learns from those rows alone, on one thread, and the same way each time."""

    def seconds(self, features: Features, target: Target) -> float:
        """About how long fitting all rows takes one core. An estimate, so that plans do not depend on the clock."""
