"""Which learners a weekly model has, and how long each learns."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Protocol

import numpy as np

from shelfcast.scoring.runtime import CORES
from shelfcast.settings import ModelSettings
from shelfcast_exporter.arrays import Array
from shelfcast_exporter.encoders.series.encoder import SeriesFeatures
from shelfcast_trainer.weekly.origins import Origins
from shelfcast_trainer.weekly.regressors import Cells, Linear, Trees

USUAL_CELLS, MOST_CELLS = 450_000, 3_000_000
"""Weeks to learn from, counted once for each origin: for a thousand series, and for any number."""
USUAL_TIME_LIMIT = 300
NETWORKS = 2


class Fitted(Protocol):
    def predict(self, features: SeriesFeatures[np.ndarray]) -> dict[str, np.ndarray]:
        """Its signals for the head."""

    def fragment(self, features: SeriesFeatures[Array], sample: SeriesFeatures[np.ndarray]) -> dict[str, Array]:
        """The same in the graph. `sample` shows the features' shapes."""


def origins_wanted(series: int, settings: ModelSettings) -> int:
    """From the data's size and `time_limit`, never from the clock, so that the same data gives the same model."""
    cells = min(USUAL_CELLS * max(series / 1000, 1) ** 0.4, MOST_CELLS)
    return int(cells * np.clip(settings.time_limit / USUAL_TIME_LIMIT, 0.05, 2) ** 0.5 / settings.weeks)


class Learners:
    def __init__(self, settings: ModelSettings, sample: Origins, sizes: Sequence[int]) -> None:
        self._method, self._seed = settings.method, settings.seed
        self._ensemble = None
        if self._method in ("auto", "mlp", "gru"):
            from shelfcast_trainer.weekly import network  # TensorFlow takes seconds to load

            seeds = range(self._seed, self._seed + NETWORKS)
            self._ensemble = network.Ensemble([network.Network(sample.features, sizes, seed) for seed in seeds])

    def fit(self, origins: Origins, effort: float) -> list[Fitted]:
        """Networks go on from what they have learnt. `effort` is 1 for the model that is published."""
        cells, random = origins.actual.size, np.random.default_rng(self._seed)
        jobs: list[Callable[[], Fitted | None]] = []
        if self._method in ("auto", "trees"):
            rounds = int(np.clip(np.sqrt(cells) / 3.5, 40, 300) * effort)
            jobs.append(
                lambda: Trees.fit(
                    Cells.sample(origins, int(max(cells / 2.5 * effort, 50_000)), random), rounds, self._seed
                )
            )
        if self._method == "linear":
            jobs.append(lambda: Linear.fit(Cells.sample(origins, 100_000, random)))
        if self._ensemble:
            steps = int(np.clip(cells / 450, 250, 6000) * effort)
            jobs += [partial(network.fit, origins, steps) for network in self._ensemble.networks]
        with ThreadPoolExecutor(CORES) as pool:
            fitted = list(pool.map(lambda job: job(), jobs))
        return [learner for learner in (self._ensemble, *fitted) if learner]
