"""Which learners a weekly model has, and how long each learns."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from typing import TYPE_CHECKING, ClassVar, Protocol

import numpy as np

from shelfcast.scoring.runtime import CORES
from shelfcast.settings import ModelSettings
from shelfcast_exporter.arrays import Array
from shelfcast_exporter.encoders.series.encoder import SeriesFeatures
from shelfcast_trainer.weekly.origins import Origins
from shelfcast_trainer.weekly.regressors import Cells, Linear, Trees

if TYPE_CHECKING:
    from shelfcast_trainer.weekly.network import Ensemble

USUAL_CELLS, MOST_CELLS = 450_000, 3_000_000
"""Weeks to learn from, counted once for each origin: for a thousand series, and for any number."""
USUAL_TIME_LIMIT = 300
NETWORKS = 2


class Fitted(Protocol):
    name: ClassVar[str]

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
        self._method, self._seed, self._sample, self._sizes = settings.method, settings.seed, sample, sizes

    @cached_property
    def _ensemble(self) -> Ensemble | None:
        if self._method not in ("auto", "mlp", "gru"):
            return None
        from shelfcast_trainer.weekly.network import Ensemble, Network  # TensorFlow takes seconds to load

        return Ensemble([Network(self._sample.features, self._sizes, self._seed + n) for n in range(NETWORKS)])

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
            steps = int(np.clip(cells / 320, 250, 8000) * effort)
            jobs += [partial(network.fit, origins, steps) for network in self._ensemble.networks]
        with ThreadPoolExecutor(CORES) as pool:
            fitted = list(pool.map(lambda job: job(), jobs))
        return [learner for learner in (self._ensemble, *fitted) if learner]
