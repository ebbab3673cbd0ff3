"""The level that a series starts from before it has sold: from its product's columns and photo, and its location."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from shelfcast.data.dataset import FEWEST_LABELS, Dataset
from shelfcast.sales.series import WeeklySeries
from shelfcast.scoring.inputs import with_photo_flags
from shelfcast.scoring.manifest import Input
from shelfcast.scoring.runtime import Prepared
from shelfcast_exporter.arrays import Array, gather
from shelfcast_exporter.graph import argument, evaluate
from shelfcast_trainer.features.encoding import Encoded, encode
from shelfcast_trainer.learners.linear import Linear, Ridge
from shelfcast_trainer.learners.target import Target

FOLDS = 4
LOCATION_SHRINKAGE = 5


@dataclass(frozen=True)
class ColdStart:
    encoded: Encoded | None
    linear: Linear | None
    average: float
    bounds: tuple[float, float]
    by_location: np.ndarray
    """What each location's code adds. All of these are logarithms."""
    priors: np.ndarray
    """For each series, in units, from a regression that had not seen its product."""

    def fragment(self, locations: Array) -> Array:
        """In `float64`, where no rounding is large enough to reach the trees."""
        logs = locations * 0 + self.average
        if self.encoded and self.linear:
            columns = self.encoded.preprocessor
            dense = Array(columns.dense).astype(np.float64) @ self.linear.dense + self.linear.intercept
            logs = Array(columns.tokens.sum_rows(self.linear.tokens)) + dense
        return (logs.clip(*self.bounds) + gather(self.by_location, locations)).exp()

    def published(self, prepared: Prepared, locations: np.ndarray) -> np.ndarray:
        """What `fragment` gives those rows."""
        arguments = dict(self.encoded.preprocessor.arguments) if self.encoded else {}
        given = {
            **with_photo_flags(prepared, self.encoded.inputs if self.encoded else ()),
            "codes": 1.0 * locations[:, None],
        }
        arguments["codes"] = argument(given["codes"])
        batches = evaluate(arguments, {"priors": self.fragment(Array(arguments["codes"])).var}, given)
        return np.concatenate([batch["priors"][:, 0] for batch in batches])


def fit_cold_start(
    dataset: Dataset,
    series: WeeklySeries,
    inputs: tuple[Input, ...],
    locations: np.ndarray,
    progress: Callable[[str, float], None],
) -> ColdStart:
    least = max(float(np.median(dataset.target)), 1e-3) / 20 if len(dataset.target) else 0.05
    logs = np.log(np.append(dataset.target, np.nan) + least)  # the last stands for the products that never sold
    known = logs[:-1] if len(dataset.target) else np.log([least])
    average, bounds = float(known.mean()), (float(known.min()), float(known.max()))
    unseen, encoded, linear = np.full(len(logs), average), None, None
    if inputs and len(known) >= FEWEST_LABELS and np.ptp(known):
        families = pd.factorize(dataset.ids if dataset.groups is None else dataset.groups)[0]
        target = Target(known[:, None], np.zeros(len(known), bool), np.full((len(known), 1), np.nan), families)
        encoded = encode(dataset, inputs, {}, target, progress)
        for held in (families % FOLDS == fold for fold in range(FOLDS)):
            if held.any() and not held.all():
                fitted = Ridge().fit(encoded.features, target, np.flatnonzero(~held))
                unseen[:-1][held] = fitted.predict(encoded.features.take(np.flatnonzero(held)))[:, 0]
        linear = Ridge().fit(encoded.features, target, np.arange(len(known)))

    products = pd.Index(dataset.ids).get_indexer(series.keys["id"])
    weeks = (~np.isnan(series.units)).sum(axis=1)
    means = np.nansum(series.units, axis=1) / np.maximum(weeks, 1)
    gaps = pd.Series(np.log(means + least) - logs[products]).where(means > 0)
    by_location = (
        (gaps - gaps.mean()).groupby(locations).agg(lambda own: own.sum() / (own.count() + LOCATION_SHRINKAGE))
    )
    effects = np.r_[0, by_location.reindex(range(1, locations.max() + 1), fill_value=0)]
    return ColdStart(
        encoded, linear, average, bounds, effects, np.exp(unseen.clip(*bounds)[products] + effects[locations])
    )
