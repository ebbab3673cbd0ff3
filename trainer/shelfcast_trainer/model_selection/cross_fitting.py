"""The steps that follow the learners, blend and calibration: run once to be published, and again to be measured."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from shelfcast_exporter.compose import Head
from shelfcast_trainer.features.encoding import Encoded
from shelfcast_trainer.model_selection import splits
from shelfcast_trainer.model_selection.blend import Weights, choose_weights
from shelfcast_trainer.model_selection.holdout import AuxiliaryModel, HeadFitter, Sample
from shelfcast_trainer.model_selection.trials import Forecasts, Trials


@dataclass(frozen=True)
class CrossFitted:
    """For each held row, from weights and a head that were fitted without its part."""

    answers: pd.DataFrame
    with_photos: np.ndarray
    without_photos: np.ndarray
    """The blend's forecast, as it is and with the photo learners left out."""


@dataclass(frozen=True)
class Procedure:
    encoded: Encoded
    trials: Trials
    learners: Sequence[str]
    """Those that may enter the blend, besides the photo learners."""
    fitter: HeadFitter[Any]
    auxiliary: AuxiliaryModel | None = None

    def weights(self, places: np.ndarray) -> Weights:
        """From those of the held rows."""
        trials, held = self.trials, self.trials.held.take(places)
        loss = self.fitter.row_loss(held.rows)
        return choose_weights(held, trials.target.take(held.rows), self.learners, trials.photo_learners, loss)

    def with_auxiliary(self, weights: Weights) -> Procedure:
        if not weights.needed:
            return self
        parts = [places for _, places in self._parts()]
        return replace(self, auxiliary=self.fitter.auxiliary(self.sample(weights, self.trials.held), parts))

    def head(self, weights: Weights, places: np.ndarray, own: Sample) -> Head:
        """Calibrated on those of the held rows."""
        return self.fitter.fit(self._held(weights, places), own) if weights.needed else self.fitter.fit_baseline(own)

    def sample(self, weights: Weights, forecasts: Forecasts, auxiliary: np.ndarray | None = None) -> Sample:
        rows = forecasts.rows
        signals = {"location": weights.location(forecasts), **self.encoded.signals(rows)}
        if self.auxiliary and weights.needed:
            if auxiliary is None:
                auxiliary = self.auxiliary.model.predict(self.encoded.features.take(rows).without_photo())
            signals[self.auxiliary.signal] = auxiliary
        return Sample(rows, self.trials.target.take(rows), signals, forecasts.constant)

    def cross_fit(self, published: Weights) -> CrossFitted:
        """Where the simple rule is published, it is the rule that is measured."""
        held, answers = self.trials.held, []
        with_photos, without_photos = np.zeros((2, *held.constant.shape))
        for part, (fold, places) in enumerate(self._parts()):
            others = np.delete(np.arange(len(held.rows)), places)
            weights = self.weights(others) if published.needed else published
            head = self.head(weights, others, self.sample(weights, self.trials.own[fold]))
            answers.append(self.fitter.answers(head, self._held(weights, places)).set_axis(places).assign(part=part))
            with_photos[places] = weights.forecast(held.take(places))
            without_photos[places] = replace(weights, photos={}).forecast(held.take(places))
        return CrossFitted(pd.concat(answers).sort_index().reset_index(drop=True), with_photos, without_photos)

    def _held(self, weights: Weights, places: np.ndarray) -> Sample:
        auxiliary = self.auxiliary.held[places] if self.auxiliary else None
        return self.sample(weights, self.trials.held.take(places), auxiliary)

    def _parts(self) -> list[tuple[int, np.ndarray]]:
        return splits.parts(self.trials.split.folds, self.trials.target.buckets)
