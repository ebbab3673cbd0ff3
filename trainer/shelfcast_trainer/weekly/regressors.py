"""The learners that forecast only a week's mean: trees with Tweedie's loss, and a Poisson regression."""

from dataclasses import dataclass
from typing import ClassVar, Self

import lightgbm
import numpy as np
from sklearn.linear_model import PoissonRegressor

from shelfcast_exporter.arrays import Array, beside
from shelfcast_exporter.encoders.series.encoder import SeriesFeatures
from shelfcast_trainer.learners.booster_graph import raw_scores
from shelfcast_trainer.weekly.origins import Origins

PRICE_COLUMNS = 2
"""The first columns, with which demand may only fall."""
LARGEST_SCORE = 6


@dataclass(frozen=True)
class Cells:
    """A row for each origin and week ahead."""

    columns: np.ndarray
    ratios: np.ndarray
    weights: np.ndarray

    @classmethod
    def sample(cls, origins: Origins, count: int, random: np.random.Generator) -> Self:
        """A week that sold out counts only where it passed the usual level, as a lower bound that says something."""
        ratios = origins.ratios
        rows, weeks = np.nonzero(~np.isnan(ratios) & ~(origins.sold_out & (ratios < 1)))
        chances = np.sqrt(origins.weight[rows])
        chances = np.minimum(chances * count / chances.sum(), 1)
        kept = random.random(len(rows)) < chances
        rows, weeks = rows[kept], weeks[kept]
        return cls(_columns(origins.features, rows, weeks), ratios[rows, weeks], origins.weight[rows] / chances[kept])


@dataclass(frozen=True)
class Trees:
    name: ClassVar[str] = "trees"
    booster: lightgbm.Booster

    @classmethod
    def fit(cls, cells: Cells, rounds: int, seed: int) -> Self:
        settings = {
            "objective": "tweedie",
            "tweedie_variance_power": 1.3,
            "monotone_constraints": [-1] * PRICE_COLUMNS + [0] * (cells.columns.shape[1] - PRICE_COLUMNS),
            "num_leaves": 64,
            "learning_rate": min(18 / rounds, 0.25),
            "min_data_in_leaf": int(np.clip(len(cells.ratios) / 1000, 10, 150)),
            "extra_trees": True,
            "lambda_l2": 10,
            "feature_fraction": 0.3,
            "max_bin": 63,
            "bin_construct_sample_cnt": 20_000,
            "force_col_wise": True,
            "num_threads": 1,
            "seed": seed,
            "verbose": -1,
        }
        rows = lightgbm.Dataset(cells.columns, cells.ratios, weight=cells.weights / cells.weights.mean())
        return cls(lightgbm.train(settings, rows, rounds))

    def predict(self, features: SeriesFeatures[np.ndarray]) -> dict[str, np.ndarray]:
        scores = self.booster.predict(_every_cell(features), raw_score=True, num_threads=1)
        return {self.name: _means(np.asarray(scores), features)}

    def fragment(self, features: SeriesFeatures[Array], sample: SeriesFeatures[np.ndarray]) -> dict[str, Array]:
        scores = Array(raw_scores(self.booster, _graph_columns(features, sample).var))
        return {self.name: scores.minimum(LARGEST_SCORE).exp().reshape(-1, sample.ahead.shape[1], 1)}


@dataclass(frozen=True)
class Linear:
    name: ClassVar[str] = "linear"
    weights: np.ndarray
    intercept: float
    bounds: np.ndarray
    """`[2, columns]`. Features stay within what it has learnt from, or a series' age alone would run away with it."""

    @classmethod
    def fit(cls, cells: Cells) -> Self:
        means, spreads = cells.columns.mean(axis=0), cells.columns.std(axis=0) + 0.05
        standard = (cells.columns - means) / spreads
        standard[:, 0] = 0  # one price column is enough, and two could not both be held below 0
        regression = PoissonRegressor(alpha=0.01 + 100 / len(standard), solver="newton-cholesky", tol=1e-3)
        weights = regression.fit(standard.astype(np.float64), cells.ratios, cells.weights).coef_ / spreads
        weights[:PRICE_COLUMNS] = np.minimum(weights[:PRICE_COLUMNS], 0)
        bounds = np.quantile(cells.columns, [0.001, 0.999], axis=0)
        bounds[:, :PRICE_COLUMNS] = [[-np.inf], [np.inf]]
        return cls(weights, regression.intercept_ - means @ weights, bounds)

    def predict(self, features: SeriesFeatures[np.ndarray]) -> dict[str, np.ndarray]:
        return {self.name: _means(_every_cell(features).clip(*self.bounds) @ self.weights + self.intercept, features)}

    def fragment(self, features: SeriesFeatures[Array], sample: SeriesFeatures[np.ndarray]) -> dict[str, Array]:
        columns = _graph_columns(features, sample).maximum(self.bounds[0]).minimum(self.bounds[1])
        scores = columns @ self.weights[:, None] + self.intercept
        return {self.name: scores.minimum(LARGEST_SCORE).exp().reshape(-1, sample.ahead.shape[1], 1)}


def _columns(features: SeriesFeatures[np.ndarray], rows: np.ndarray, weeks: np.ndarray) -> np.ndarray:
    return np.hstack([features.price_changes[rows, weeks], features.ahead[rows, weeks], features.past[rows]])


def _every_cell(features: SeriesFeatures[np.ndarray]) -> np.ndarray:
    return _columns(features, *np.indices(features.ahead.shape[:2]).reshape(2, -1))


def _graph_columns(features: SeriesFeatures[Array], sample: SeriesFeatures[np.ndarray]) -> Array:
    (_, weeks, ahead), past = sample.ahead.shape, sample.past.shape[1]
    repeated = features.past.reshape(-1, 1, past) + np.zeros((weeks, 1))
    return beside([features.price_changes, features.ahead, repeated], axis=2).reshape(-1, PRICE_COLUMNS + ahead + past)


def _means(scores: np.ndarray, features: SeriesFeatures[np.ndarray]) -> np.ndarray:
    return np.exp(np.minimum(scores, LARGEST_SCORE)).astype(np.float32).reshape(*features.ahead.shape[:2], 1)
